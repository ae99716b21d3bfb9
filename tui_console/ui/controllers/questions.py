"""Puts the console's questions on the screen, one at a time."""

import asyncio
import contextvars
import threading
import webbrowser
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, TypeVar

from tui_console.base.text import pretty
from tui_console.console.console import Console
from tui_console.tools.call import Call
from tui_console.tools.events import Notice
from tui_console.tools.host import Answer, Elicited
from tui_console.tools.schema import defaults
from tui_console.tools.tool import Json
from tui_console.ui.dialogs.form import Form
from tui_console.ui.dialogs.question import Choice, Question
from tui_console.ui.lines.blocks import Block, Paragraph, chunks, note, paragraphs
from tui_console.ui.lines.markdown import Code

T = TypeVar("T")


async def ask_for_trust(folder: Path) -> bool:
    found = "a config.toml for tuiconsole" if (folder / "config.toml").exists() else "a plugins/ folder"
    text = (
        f"{folder} has {found}.\n\n"
        "A folder's config.toml, .env and plugins/ can run code and redirect your keys. "
        "Trust it only if you know where it came from. A yes is remembered."
    )
    question = Question("Trust this folder?", paragraphs(text), {"once": "Trust", "no": "Not now"})
    return await question.ask(invited=False) == "once"


class ScreenUser:
    """The `User` at the screen. It is made before its Console, which `console` returns from then on."""

    def __init__(self, yes: bool, console: Callable[[], Console]) -> None:
        self._yes = yes
        self._console = console
        self._context = contextvars.copy_context()
        self._turn = asyncio.Lock()

    async def approve(self, call: Call) -> tuple[Answer, Json]:
        return await self._in_turn(lambda: self._approve(call))

    async def confirm(self, question: str, call: Call | None, can_remember: bool) -> Answer:
        return await self._in_turn(lambda: self._confirm(question, call, can_remember))

    async def elicit(self, source: str, message: str, schema: Json) -> Elicited:
        return await self._in_turn(lambda: _elicit(source, message, schema))

    def open_url(self, source: str, url: str) -> None:
        self._console().events.emit(Notice(f"{source} asks you to open {url}"))
        if url.startswith(("http://", "https://")):
            threading.Thread(target=_open_in_window, args=[url], daemon=True).start()

    async def _in_turn(self, ask: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Ask in the app's own context: the asker's task may have been started from a thread, which has none."""
        async with self._turn:
            return await asyncio.create_task(ask(), context=self._context.copy())

    async def _approve(self, call: Call) -> tuple[Answer, Json]:
        console, arguments, invited = self._console(), call.sent, False
        schema = console.toolbox.find(call.tool).schema
        while call.is_guess or not (self._yes or console.consent.always_allows(call)):
            shown = console.toolbox.mask_arguments(call.tool, arguments, by_model=True)
            choice = await _approval(call, shown).ask(invited)
            if choice != "edit":
                return choice or "no", arguments
            edited = await Form(call.tool, schema, arguments, verb="Run" if call.is_guess else "Keep").ask()
            invited = True
            if edited is not None:
                changed = {name: value for name, value in edited.items() if value != arguments.get(name)}
                console.toolbox.mask_arguments(call.tool, changed)
                arguments = edited
                if call.is_guess:  # whoever has put it right has meant it
                    break
        return "once", arguments

    async def _confirm(self, question: str, call: Call | None, can_remember: bool) -> Answer:
        if self._yes or (call and can_remember and self._console().consent.always_allows(call)):
            return "once"
        answers: dict[Choice, str] = {"once": "Yes", "always": "Always for this tool", "no": "No"}
        if not can_remember:
            del answers["always"]
        choice = await Question(f"{call.tool} asks" if call else "Confirm", paragraphs(question), answers).ask(False)
        return choice if choice in ("once", "always") else "no"


def _approval(call: Call, arguments: Json) -> Question:
    text = pretty(arguments)
    shown = [Code(text[part], "json") for part in chunks(text)] if arguments else note("It takes no arguments.")
    if call.is_guess:
        why = note("This is a guess, and the tool may change something. Nothing has run.")
        blocks = [Paragraph(call.tool, "heading"), *shown, Block(), *why]
        return Question("Did you mean this call?", blocks, {"once": "Run it", "edit": "Edit", "no": "No"})
    blocks = [Paragraph(f"The model wants to call {call.tool}", "strong"), Block(), *shown]
    answers: dict[Choice, str] = {"once": "Once", "always": "Always for this tool", "edit": "Edit", "no": "No"}
    return Question("Allow this call?", blocks, answers)


async def _elicit(source: str, message: str, schema: Json) -> Elicited:
    form = Form(f"{source} asks", schema, defaults(schema), message, verb="Send", refusal="Decline")
    content = await form.ask(invited=False)
    return Elicited("decline" if form.refused else "cancel") if content is None else Elicited("accept", content)


def _open_in_window(url: str) -> None:
    """A browser that runs in the terminal would draw over the console."""
    try:
        browser = webbrowser.get()
    except webbrowser.Error:
        return
    if browser.name not in ("www-browser", "links", "elinks", "lynx", "w3m"):
        browser.open(url)
