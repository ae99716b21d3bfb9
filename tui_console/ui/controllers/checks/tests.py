"""The inspector's Tests view: each scenario with its latest result, and the tools that have none."""

import asyncio
import posixpath
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from textual.content import Content

from tui_console.base.errors import UserError
from tui_console.checks.events import SuiteChanged
from tui_console.checks.functions import CheckFunctions
from tui_console.console.console import Console
from tui_console.tools.events import Event, Notice, SourceChanged
from tui_console.tools.tool import Location
from tui_console.ui.controllers.checks.rows import MARKS, Grid, ScenarioRow, UntestedRow, scenario_page
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.evals import EvalRow, Evals, EvalsChanged
from tui_console.ui.controllers.inspector.call_list import CallList
from tui_console.ui.controllers.inspector.details import Details, Subject
from tui_console.ui.controllers.inspector.pages import schema_page
from tui_console.ui.controllers.inspector.rows import Group, ItemRow
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.controllers.tool_forms import ToolForms
from tui_console.ui.dialogs.dialog import Sheet
from tui_console.ui.dialogs.form import Form, text_schema
from tui_console.ui.events import Focused
from tui_console.ui.keys import Handler, Handlers, Keymap, clickable
from tui_console.ui.lines.blocks import Block, Paragraph, note
from tui_console.ui.lines.events import Chosen, Moved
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

        return {
            "run_tests": Handler(self._start),
            "run_test": Handler(self._run_chosen, lambda: isinstance(self._view.current, ScenarioRow | EvalRow)),
            "run_failed_tests": Handler(lambda: self._start(failed()), failed),
            "accept_test": Handler(
                lambda: self._tasks.start(self._accept), lambda: self._entry and self._entry.can_accept
            ),
            "compare_models": Handler(self._compare_models),
        }

    def on_event(self, event: Event) -> None:
        match event:
            case Focused(self._view):
                self._show_details()
                self._tasks.soon(self._discover, 0)
            case SuiteChanged():
                self._suite = CheckFunctions.of(self._console).suite
                self._tasks.soon(self._draw)
            case EvalsChanged() | SourceChanged(renewed=False) if self._suite:
                self._tasks.soon(self._draw)
            case Moved(self._view) | Focused(self._workbench.composer):
                self._show_details()
            case SourceChanged(name, renewed=True) if self._suite:
                self._tasks.spawn(lambda: self._rerun(name))
                self._tasks.soon(self._draw)
            case Chosen(self._view, UntestedRow(tool=tool)):
                self._tasks.spawn(lambda: self._forms.run(tool))
            case Chosen(self._view, ScenarioRow()) | Chosen(self._workbench.inspector.details, ItemRow()):
                self._go_to_calls()

    @property
    def _entry(self) -> "Entry | None":
        return row.entry if isinstance(row := self._view.current, ScenarioRow) else None

    def _require_entry(self) -> "Entry":
        if not self._entry:
            raise UserError("Choose a test first.")
        return self._entry

    async def _open_suite(self) -> "Suite":
        await asyncio.to_thread(import_module, "tui_console.checks.scenarios.suite")
        return CheckFunctions.of(self._console).suite

    async def _discover(self) -> None:
        await (await self._open_suite()).discover()
        await self._evals.discover()

    def _run_chosen(self) -> None:
        if isinstance(row := self._view.current, EvalRow):
            self._evals.start([row.path])
        else:
            self._start([self._require_entry()])

    def _start(self, entries: Sequence["Entry"] | None = None) -> None:
        async def run() -> None:
            suite = await self._open_suite()
            await suite.run(entries)
            self._draw()
            if suite.failed and entries is None:
                rows = [row.entry if isinstance(row, ScenarioRow) else None for row in self._view.blocks]
                self._view.put_cursor(rows.index(suite.failed[0]))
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

    async def _accept(self) -> None:
        entry = self._require_entry()
        await (await self._open_suite()).accept(entry)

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
        rows: list[Block] = note(f"None yet. {self._keymap.label('save_chat_as_test')} saves the chat as a test.")
        if states:
            rows = [
                Group(", ".join(f"{states[state]} {word}" for state, (_, _, word) in MARKS.items() if states[state]))
            ]
        folder = posixpath.commonpath([posixpath.dirname(entry.name) for entry in self._suite.entries] or [""])
        rows += [ScenarioRow(entry, folder) for entry in self._suite.entries]
        rows += self._evals.rows()
        sources = self._console.toolbox.sources
        untested = [tool for tool in self._suite.untested if not sources[tool.source].bundled]
        untested.sort(key=lambda tool: sources[tool.source].kind)
        if untested:
            rows += [Group("tools with no test"), *map(UntestedRow, untested)]
        chosen = self._view.current
        self._view.show(rows, keep_place=True)
        selectable = [index for index, row in enumerate(rows) if row.selectable]
        same = [index for index in selectable if chosen and rows[index].text == chosen.text]
        self._view.at = next(iter(same or selectable), None)
        self._show_details()
        passed = states["passed"] + states["stale"]
        verdict = (
            (f" ✗{states['failed']}", "$error") if states["failed"] else (f" ✓{passed}" if passed else "", "$success")
        )
        self._workbench.inspector.show_verdict(clickable(Content.styled(*verdict), "go_to_tests"))

    def _show_details(self) -> None:
        if not self._workbench.shows_details_of(self._view):
            return
        match self._view.current:
            case ScenarioRow(entry=entry):
                key = self._keymap.label("accept_test")
                pages = {"Test": lambda: scenario_page(entry, key)}
                self._details.show(Subject(entry, lambda: pages, lambda: Location(str(entry.path))))
            case EvalRow() as row:
                self._details.show(row.subject)
            case UntestedRow(tool=tool):
                self._details.show(Subject(tool.id, lambda: {"Tool": lambda: schema_page(tool)}, lambda: tool.location))
            case _:
                self._details.show(Subject())
