"""What the user can do with saved chats."""

import asyncio
import time
from pathlib import Path

from tui_console.base import collector
from tui_console.base.errors import UserError
from tui_console.base.files import write_atomic
from tui_console.chat import export
from tui_console.chat.saved import SavedChat, SavedChats
from tui_console.tools.tool import Json
from tui_console.ui.controllers.part import Part
from tui_console.ui.dialogs.form import Form, text_schema
from tui_console.ui.dialogs.picker import Option, Picker

EXPORTS = {".md": export.to_markdown, ".json": export.to_json}


class Chats(Part):
    def set_up(self) -> None:
        self.saved = SavedChats(self.console.chat, self.console.events, self.console.config.secrets)

    def close(self) -> None:
        self.saved.close()

    async def new_chat(self) -> None:
        await self.desk.talk.stop()
        await self.saved.start_new()

    async def resume_chat(self) -> None:
        if chat := await self._choose("Resume a chat"):
            await self.resume(chat.path)

    async def resume(self, path: Path) -> None:
        await self.desk.talk.stop()
        with collector.paused():  # a long chat is many objects, and none of them is garbage
            await self.saved.resume(path)

    async def rename_chat(self) -> None:
        if chat := await self._choose("Rename a chat"):
            form = Form("Rename the chat", text_schema(["title"], title=""), {"title": chat.title}, verb="Rename")
            if values := await self.ask(form):
                self.saved.rename(chat.path, values["title"])

    async def delete_chat(self) -> None:
        chat = await self._choose("Delete a chat")
        if chat and await self.agrees("Confirm", f"Delete {chat.title!r} for good?"):
            if chat.path == self.saved.path:
                await self.desk.talk.stop()
            await self.saved.delete(chat.path)

    async def export_chat(self) -> None:
        fields = text_schema(["path"], path="A file that ends in .md or .json.")
        await self.ask(Form("Export this chat", fields, {"path": "chat.md"}, verb="Export", act=self._export))

    async def _export(self, values: Json) -> None:
        path = self.path(values)
        if path.suffix.lower() not in EXPORTS:
            raise UserError(f"{path.name} should end in .md or .json.")
        if path.exists() and not await self.agrees("Confirm", f"Replace {path}?"):
            raise UserError(f"{path.name} exists.")
        text = await asyncio.to_thread(
            EXPORTS[path.suffix.lower()], list(self.console.chat.conversation.transcript), self.console.config.secrets
        )
        write_atomic(path, text)
        self.desk.tell(f"Wrote {path}.")

    async def _choose(self, title: str) -> SavedChat | None:
        options = [
            Option(chat.title, chat, "open" * (chat.path == self.saved.path), _date(chat.changed))
            for chat in await asyncio.to_thread(self.saved.all)
        ]
        return await self.ask(Picker(title, options, "No saved chat matches."))


def _date(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
