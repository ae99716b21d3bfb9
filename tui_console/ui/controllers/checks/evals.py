"""Evals on the screen: their rows in the Tests view, a chat's sentence as a case, and what an edit flipped."""

import asyncio
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from tui_console.base.errors import UserError
from tui_console.base.text import count, one_line
from tui_console.checks.evals import SUFFIX
from tui_console.checks.scenarios.format.discovery import under
from tui_console.console.console import Console
from tui_console.tools.events import Activity, Event, Notice, SourceChanged
from tui_console.tools.messages import Message
from tui_console.ui.controllers.checks.rows import eval_page, eval_row
from tui_console.ui.controllers.controller import Controller, needing
from tui_console.ui.controllers.inspector.rows import Group
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.dialogs.dialog import Sheet
from tui_console.ui.dialogs.picker import Option, Picker
from tui_console.ui.keys import Handler, Handlers, Keymap
from tui_console.ui.lines.blocks import Block

if TYPE_CHECKING:
    from tui_console.checks.evals.session import EvalSession


class EvalsChanged(Event):
    """The Tests view has to draw the evals' rows again."""


class Evals(Controller):
    def __init__(self, console: Console, tasks: Tasks, keymap: Keymap) -> None:
        self._console = console
        self._tasks = tasks
        self._keymap = keymap
        self._paths: list[Path] = []
        self._session: EvalSession | None = None
        """Made at first use, since it takes a while to import."""
        self._latest: dict[str, str] = {}
        """The description of each of the user's tools."""
        self._earlier: dict[str, str] = {}
        """Those that have changed since evals were last run, as they were."""

    def handlers(self) -> Handlers:
        chat = self._console.chat
        return {
            "run_evals": Handler(lambda: self.start(None)),
            "save_as_case": needing(lambda: chat.conversation.last_said, self._save_case, "Say something first."),
        }

    def on_event(self, event: Event) -> None:
        source = self._console.toolbox.sources.get(event.name) if isinstance(event, SourceChanged) else None
        if source and source.state == "ready" and not source.bundled:
            now = {tool.id: tool.description for tool in source.tools}
            changed = {name: self._latest[name] for name in now if self._latest.get(name, now[name]) != now[name]}
            self._latest |= now
            self._earlier = changed | self._earlier
            if changed:
                self._tasks.soon(self._offer_to_measure)

    def rows(self) -> list[Block]:
        """What the Tests view shows of the evals."""
        measured = self._session.latest if self._session else {}
        return [Group("evals"), *(eval_row(path, measured.get(path)) for path in self._paths)] if self._paths else []

    async def discover(self) -> None:
        self._paths = await asyncio.to_thread(under, self._console.config.options.folder, SUFFIX)
        self._console.events.emit(EvalsChanged())

    def start(self, paths: Sequence[Path] | None) -> None:
        """Run these evals, or with None, run all and show what came of them."""
        self._tasks.start(lambda: self._run(paths))

    async def _open_session(self) -> "EvalSession":
        module = await asyncio.to_thread(import_module, "tui_console.checks.evals.session")
        self._session = self._session or module.EvalSession(self._console)
        await self.discover()
        return self._session

    async def _offer_to_measure(self) -> None:
        await self.discover()
        if self._paths:
            key = self._keymap.label("run_evals")
            self._console.events.emit(Notice(f"A description has changed. Press {key} to see what that flips."))

    async def _run(self, paths: Sequence[Path] | None) -> None:
        session, events = await self._open_session(), self._console.events
        if not self._paths:
            raise UserError(f"There is no eval yet. {self._keymap.label('save_as_case')} makes a sentence a case.")

        def show_progress(done: int, total: int) -> None:
            events.emit(Activity("evals", f"{done:,} of {count(total, 'sentence')} answered"))

        try:
            await session.run(paths or self._paths, self._earlier, show_progress)
        finally:
            events.emit(Activity("evals", ""))
            events.emit(EvalsChanged())
        if paths is None:
            self._earlier = {}
            blocks = [block for path in self._paths for block in (*eval_page(path, session.latest.get(path)), Block())]
            self._tasks.spawn(lambda: Sheet("Evals", blocks[:-1]).ask())

    async def _save_case(self, said: Message) -> None:
        history = self._console.chat.conversation.history
        after = history[next(at for at, message in enumerate(history) if message is said) :]
        made = next((call for message in after for call in message.calls), None)
        options = [
            Option("no call", ""),
            *(Option(tool.id, tool.id, tool.description) for tool in self._console.offered),
        ]
        options.sort(key=lambda option: option.value != (made.tool if made else ""))
        if (tool := await Picker(f"The right tool for: {one_line(said.text, 50)}", options).ask()) is not None:
            session = await self._open_session()
            arguments = made.arguments if made and made.tool == tool else {}
            path = session.add_case(self._paths, said.text, tool or None, arguments)
            self._console.events.emit(Notice(f"Added the case to {path.name}."))
            await self.discover()
