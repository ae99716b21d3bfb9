"""Puts the console's questions on the screen, one at a time."""

import asyncio
import contextvars
import webbrowser
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar, cast

from tui_console.base.text import pretty
from tui_console.tools.call import Call
from tui_console.tools.host import Answer, Elicited
from tui_console.tools.schema import defaults
from tui_console.tools.tool import Json
from tui_console.ui.dialogs.form import Form
from tui_console.ui.dialogs.question import Question
from tui_console.ui.lines.blocks import Block, Paragraph, paragraphs

if TYPE_CHECKING:
    from tui_console.ui.app import ConsoleApp
    from tui_console.ui.controllers.desk import Desk

T = TypeVar("T")
YES_OR_NO = {"once": "Yes", "no": "No"}


async def ask_for_trust(app: "ConsoleApp") -> bool:
    text = (
        f"{app.options.folder} has a config.toml for tuiconsole.\n\n"
        "A folder's config.toml, .env and plugins/ can run code and redirect your keys. "
        "Trust it only if you know where it came from. A yes is remembered."
    )
    return (
        await Question("Trust this folder?", paragraphs(text), {"once": "Trust", "no": "Not now"}).ask(app, False)
        == "once"
    )


class ScreenUser:
    def __init__(self, app: "ConsoleApp") -> None:
        self._app, self._context = app, contextvars.copy_context()
        self._turn = asyncio.Lock()

    async def approve(self, call: Call) -> tuple[Answer, Json]:
        return await self._in_turn(lambda: self._approve(call))

    async def confirm(self, question: str, call: Call | None, can_remember: bool) -> Answer:
        return await self._in_turn(lambda: self._confirm(question, call, can_remember))

    async def elicit(self, source: str, message: str, schema: Json) -> Elicited:
        return await self._in_turn(lambda: self._elicit(source, message, schema))

    def open_url(self, source: str, url: str) -> None:
        self._desk.tell(f"{source} asks you to open {url}")
        if url.startswith(("http://", "https://")):
            self._desk.spawn(lambda: asyncio.to_thread(_open_in_window, url))

    @property
    def _desk(self) -> "Desk":
        assert self._app.desk
        return self._app.desk

    async def _in_turn(self, ask: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """In the app's own context: the asker's task may have been started from a thread, which has none."""
        async with self._turn:
            return await asyncio.create_task(ask(), context=self._context.copy())

    async def _approve(self, call: Call) -> tuple[Answer, Json]:
        arguments, console, invited = call.sent, self._desk.console, False
        answers = {"once": "Once", "always": "Always for this tool", "edit": "Edit", "no": "No"}
        while not self._app.yes and not console.consent.always_allows(call):
            shown = pretty(console.config.secrets.mask_data(arguments))
            blocks = [Paragraph(f"The model wants to call {call.tool}", "strong"), Block(), *paragraphs(shown)]
            answer = await Question("Allow this call?", blocks, answers).ask(self._app, invited)
            if answer != "edit":
                return cast(Answer, answer or "no"), arguments
            edited = await Form(call.tool, self._desk.calls.schema_of(call), arguments, verb="Keep").ask(self._app)
            changed = {name: value for name, value in (edited or {}).items() if value != arguments.get(name)}
            console.toolbox.learn_passwords(changed, self._desk.calls.schema_of(call))
            arguments, invited = arguments if edited is None else edited, True
        return "once", arguments

    async def _confirm(self, question: str, call: Call | None, can_remember: bool) -> Answer:
        if self._app.yes or (call and can_remember and self._desk.console.consent.always_allows(call)):
            return "once"
        answers = {"once": "Yes", "always": "Always for this tool", "no": "No"} if can_remember else YES_OR_NO
        dialog = Question(f"{call.tool} asks" if call else "Confirm", paragraphs(question), answers)
        return cast(Answer, await dialog.ask(self._app, invited=False) or "no")

    async def _elicit(self, source: str, message: str, schema: Json) -> Elicited:
        form = Form(f"{source} asks", schema, defaults(schema), message, verb="Send", refusal="Decline")
        content = await form.ask(self._app, invited=False)
        return Elicited("decline" if form.refused else "cancel") if content is None else Elicited("accept", content)


def _open_in_window(url: str) -> None:
    """A browser that runs in the terminal would draw over the console."""
    try:
        browser = webbrowser.get()
    except webbrowser.Error:
        return
    if browser.name not in ("www-browser", "links", "elinks", "lynx", "w3m"):
        browser.open(url)
