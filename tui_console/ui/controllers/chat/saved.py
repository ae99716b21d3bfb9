"""What the user can do with saved chats."""

import asyncio
import time

from tui_console.base import collector
from tui_console.chat.saved import SavedChat, SavedChats
from tui_console.console.console import Console
from tui_console.ui.controllers.chat.turns import Turns
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.functions import perform_from_form
from tui_console.ui.dialogs.form import Form, text_schema
from tui_console.ui.dialogs.picker import Option, Picker
from tui_console.ui.dialogs.question import agrees
from tui_console.ui.keys import Handler, Handlers


class ChatActions(Controller):
    def __init__(self, console: Console, turns: Turns) -> None:
        self._console = console
        self._turns = turns
        self._saved = SavedChats(console.chat, console.events, console.config.secrets)

    def handlers(self) -> Handlers:
        return {
            "new_chat": Handler(self._new_chat),
            "resume_chat": Handler(self._resume_chat),
            "rename_chat": Handler(self._rename_chat),
            "delete_chat": Handler(self._delete_chat),
            "export_chat": Handler(
                lambda: perform_from_form(self._console, "export_chat"),
                lambda: self._console.chat.conversation.transcript,
            ),
        }

    async def close(self) -> None:
        self._saved.close()

    async def _new_chat(self) -> None:
        await self._turns.stop()
        await self._console.perform("new_chat")

    async def _resume_chat(self) -> None:
        if chat := await self._choose("Resume a chat"):
            await self._turns.stop()
            with collector.paused():  # a long chat is many objects, and none of them is garbage
                await self._saved.resume(chat.path)

    async def _rename_chat(self) -> None:
        if chat := await self._choose("Rename a chat"):
            form = Form("Rename the chat", text_schema(["title"], title=""), {"title": chat.title}, verb="Rename")
            if values := await form.ask():
                self._saved.rename(chat.path, values["title"])

    async def _delete_chat(self) -> None:
        chat = await self._choose("Delete a chat")
        if chat and await agrees("Confirm", f"Delete {chat.title!r} for good?"):
            if chat.path == self._saved.path:
                await self._turns.stop()
            await self._saved.delete(chat.path)

    async def _choose(self, title: str) -> SavedChat | None:
        options = [
            Option(chat.title, chat, "open" if chat.path == self._saved.path else "", _date(chat.changed))
            for chat in await asyncio.to_thread(self._saved.all)
        ]
        return await Picker(title, options, "No saved chat matches.").ask()


def _date(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
