"""The inspector's Tests view: each scenario with its latest result, and the tools that have none."""

import asyncio
import posixpath
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from textual.content import Content

from tui_console.checks.events import SuiteChanged
from tui_console.checks.functions import CheckFunctions
from tui_console.console.console import Console
from tui_console.tools.events import Event, Notice, SourceChanged
from tui_console.tools.tool import Tool
from tui_console.ui.controllers.checks.evals import Evals, EvalsChanged
from tui_console.ui.controllers.checks.rows import MARKS, CheckRow, Grid, scenario_row, untested_row
from tui_console.ui.controllers.controller import Controller, needing
from tui_console.ui.controllers.inspector.call_list import CallList
from tui_console.ui.controllers.inspector.details import Details, Subject
from tui_console.ui.controllers.inspector.rows import Group, ItemRow
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.controllers.tool_forms import ToolForms
from tui_console.ui.dialogs.dialog import Sheet
from tui_console.ui.dialogs.form import Form, text_schema
from tui_console.ui.events import Focused
from tui_console.ui.keys import Handler, Handlers, Keymap, clickable
from tui_console.ui.lines.blocks import Block, Paragraph, note
from tui_console.ui.lines.rows import Moved
from tui_console.ui.lines.view import Chosen
from tui_console.ui.panes.workbench import Workbench

if TYPE_CHECKING:
    from tui_console.checks.scenarios.suite import Entry, Suite

COMPARE_FORM = text_schema(
    ["models"],
    models="litellm names, with commas between them.",
    repeat={"type": "integer", "minimum": 1, "default": 1, "description": "Runs of each scenario on each model."},
)


class Tests(Controller):
    def __init__(
        self,
        console: Console,
        tasks: Tasks,
        keymap: Keymap,
        workbench: Workbench,
        details: Details,
        calls: CallList,
        forms: ToolForms,
        evals: Evals,
    ) -> None:
        self._console = console
        self._tasks = tasks
        self._keymap = keymap
        self._workbench = workbench
        self._view = workbench.inspector.tests
        self._details = details
        self._calls = calls
        self._forms = forms
        self._evals = evals
        self._suite: Suite | None = None
        """None until it is first used, since it takes a while to import."""

    def handlers(self) -> Handlers:
        def failed() -> list["Entry"]:
            return self._suite.failed if self._suite else []

        def changed() -> "Entry | None":
            return self._entry if self._entry and self._entry.can_accept else None

        return {
            "run_tests": Handler(self._start),
            "run_test": needing(lambda: self._entry or self._eval, self._run_one, "Choose a test first."),
            "run_failed_tests": needing(failed, self._start, "No test has failed."),
            "accept_test": needing(changed, self._accept, "Choose a test whose result has changed first."),
            "compare_models": Handler(self._compare_models),
        }

    def on_event(self, event: Event) -> None:
        match event:
            case Focused(self._view):
                self._show_details()
                self._tasks.soon(self._discover, 0)
            case SuiteChanged():
                self._suite = CheckFunctions.of(self._console).suite
                self._tasks.soon(self._draw, 0.1)  # a run changes it twice for each test
            case EvalsChanged() | SourceChanged(renewed=False) if self._suite:
                self._tasks.soon(self._draw)
            case Moved(self._view) | Focused(self._workbench.composer):
                self._show_details()
            case SourceChanged(name, renewed=True) if self._suite:
                self._tasks.spawn(lambda: self._rerun(name))
                self._tasks.soon(self._draw)
            case Chosen(self._view, CheckRow(subject=Subject(key=Tool() as tool))):
                self._tasks.spawn(lambda: self._forms.run(tool))
            case Chosen(self._view) | Chosen(self._workbench.inspector.details, ItemRow()):
                self._go_to_calls()

    @property
    def _subject(self) -> Subject:
        return row.subject if isinstance(row := self._view.current, CheckRow) else Subject()

    @property
    def _entry(self) -> "Entry | None":
        key = self._subject.key
        return next((entry for entry in self._suite.entries if entry is key), None) if self._suite else None

    @property
    def _eval(self) -> Path | None:
        return path if isinstance(path := self._subject.key, Path) else None

    async def _open_suite(self) -> "Suite":
        await asyncio.to_thread(import_module, "tui_console.checks.scenarios.suite")
        return CheckFunctions.of(self._console).suite

    async def _discover(self) -> None:
        await (await self._open_suite()).discover()
        await self._evals.discover()

    def _run_one(self, test: "Entry | Path") -> None:
        if isinstance(test, Path):
            self._evals.start([test])
        else:
            self._start([test])

    def _start(self, entries: Sequence["Entry"] | None = None) -> None:
        async def run() -> None:
            suite = await self._open_suite()
            await suite.run(entries)
            self._draw()
            if suite.failed and entries is None:
                self._view.put_cursor(1 + suite.entries.index(suite.failed[0]))  # below the heading
                self._show_details()

        self._workbench.go_to_list(self._view)
        self._tasks.start(run)

    async def _rerun(self, source: str) -> None:
        suite = await self._open_suite()
        known = suite.failed
        await suite.rerun(source)
        if new := [entry.name for entry in suite.failed if entry not in known]:
            key = self._keymap.label("go_to_tests")
            self._console.events.emit(Notice(f"Now failing: {', '.join(new)}. Press {key} to see why.", "error"))

    def _accept(self, entry: "Entry") -> None:
        self._tasks.start(lambda: CheckFunctions.of(self._console).suite.accept(entry))

    async def _compare_models(self) -> None:
        async def compare(models: list[str], repeat: int) -> None:
            report = await (await self._open_suite()).run(live=True, models=models, repeat=repeat)
            blocks: list[Block] = [Grid(report.table()), Block()] if report.table() else note("No test asks a model.")
            self._tasks.spawn(lambda: Sheet("Models compared", [*blocks, *map(Paragraph, report.lines())]).ask(False))

        if values := await Form("Compare models", COMPARE_FORM, {"models": self._console.model_name}).ask():
            self._workbench.go_to_list(self._view)
            self._tasks.start(lambda: compare(values["models"].replace(",", " ").split(), values.get("repeat", 1)))

    def _go_to_calls(self) -> None:
        if (entry := self._entry) and entry.run:
            for call in entry.run.calls:
                self._calls.reveal(call, f"test {entry.name}")

    def _draw(self) -> None:
        assert self._suite
        states = Counter[str](entry.state for entry in self._suite.entries)
        label = self._keymap.label
        totals = ", ".join(f"{states[state]} {word}" for state, (_, _, word) in MARKS.items() if states[state])
        rows: list[Block] = (
            [Group(totals)] if states else note(f"None yet. {label('save_chat_as_test')} saves the chat as a test.")
        )
        folder = posixpath.commonpath([posixpath.dirname(entry.name) for entry in self._suite.entries] or [""])
        rows += [scenario_row(entry, folder, label("accept_test")) for entry in self._suite.entries]
        rows += self._evals.rows()
        sources = self._console.toolbox.sources
        untested = [tool for tool in self._suite.untested if not sources[tool.source].bundled]
        untested.sort(key=lambda tool: sources[tool.source].kind)
        if untested:
            rows += [Group("tools with no test"), *map(untested_row, untested)]
        self._view.replace(rows)
        if self._view.at is None:
            self._view.at = next((index for index, row in enumerate(rows) if row.selectable), None)
        self._show_details()
        passed = states["passed"] + states["stale"]
        verdict = (
            (f" ✗{states['failed']}", "$error") if states["failed"] else (f" ✓{passed}" if passed else "", "$success")
        )
        self._workbench.inspector.show_verdict(clickable(Content.styled(*verdict), "go_to_tests"))

    def _show_details(self) -> None:
        if self._workbench.shows_details_of(self._view):
            self._details.show(self._subject)
