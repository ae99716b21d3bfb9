"""Tests and lint, from the screen."""

import asyncio
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.table import Table
from rich.text import Text
from textual.strip import Strip

from tui_console.base.text import count, one_line
from tui_console.checks.scenarios.recording.recorder import Recorder
from tui_console.tools.events import Activity, Event, SourceChanged
from tui_console.tools.tool import Json
from tui_console.ui.controllers.pages import note
from tui_console.ui.controllers.part import Part
from tui_console.ui.controllers.source_pages import finding_blocks
from tui_console.ui.dialogs.dialog import Sheet
from tui_console.ui.dialogs.form import Form, text_schema
from tui_console.ui.dialogs.picker import Option
from tui_console.ui.lines.blocks import Block, Paragraph, paragraphs
from tui_console.ui.lines.rows import RowView
from tui_console.ui.look import Look

if TYPE_CHECKING:
    from tui_console.checks.lint.rules import Finding
    from tui_console.checks.scenarios.running.report import Report

LINT_DELAY = 1.0
COMPARE_FORM = text_schema(
    ["models"],
    models="litellm names, with commas between them.",
    repeat={"type": "integer", "minimum": 1, "default": 1, "description": "Runs of each scenario on each model."},
)


class Grid(Block):
    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self._rows = rows

    def draw(self, width: int, look: Look) -> list[Strip]:
        table = Table(box=None, header_style="heading", pad_edge=False)
        columns = list(zip(*self._rows, strict=True))
        fits = sum(max(map(len, column)) + 2 for column in columns) <= width
        titles, *rows = self._rows if fits else columns  # turned on its side
        for title in titles:
            table.add_column(Text(title), overflow="fold")
        for row in rows:
            table.add_row(*(Text(one_line(cell)) for cell in row))
        return look.draw(table, width)


class Checks(Part):
    def set_up(self) -> None:
        self.findings: Sequence[Finding] = ()
        self._recorder = Recorder(self.console)

    def on_event(self, event: Event) -> None:
        source = self.console.toolbox.sources.get(event.name) if isinstance(event, SourceChanged) else None
        if source and source.state == "ready" and not source.bundled:
            self.desk.soon(self._lint_when_idle, LINT_DELAY)

    async def save_chat_as_test(self) -> None:
        await self._save("Save this chat as a test", self._recorder.save_chat)

    async def save_call_as_test(self) -> None:
        call = self.desk.calls.current
        await self._save(f"Save {call.tool} as a test", lambda name: self._recorder.save_call(call, name))

    def run_tests(self) -> None:
        self.desk.talk.start(self._run)

    async def compare_models(self) -> None:
        if values := await self.ask(Form("Compare models", COMPARE_FORM, {"models": self.console.model_name})):
            models = values["models"].replace(",", " ").split()
            self.desk.talk.start(lambda: self._run(live=True, models=models, repeat=values.get("repeat", 1)))

    async def show_lint(self) -> None:
        await self._lint()
        blocks = finding_blocks(self.findings) or note("Nothing to fix.")
        await self.ask(Sheet(f"Lint: {count(len(self.findings), 'finding')}", blocks))

    async def _lint_when_idle(self) -> None:
        if self.desk.talk.activity:
            self.desk.soon(self._lint_when_idle, LINT_DELAY)
        else:
            await self._lint()

    async def _lint(self) -> None:
        self.findings = await (await _load("lint.rules")).lint(self.console)
        self.desk.sources.refresh()

    async def _save(self, title: str, save: Callable[[str], Path]) -> None:
        def write(values: Json) -> None:
            self.desk.tell(
                f"Wrote {save(values['name'])}. Press {self.app.keymap.label('run_tests')} to run the tests."
            )

        fields = text_schema(["name"], name="The file will be NAME.scenario.toml.")
        await self.ask(Form(title, fields, verb="Save", act=write))

    async def _run(self, **how: Any) -> None:
        suite, plan = await _load("scenarios.running.suite"), await _load("scenarios.running.options")
        emit = self.console.events.emit
        try:
            report = await suite.run_suite(
                plan.Plan(self.console.config.options, **how),
                progress=lambda done, total: emit(Activity("tests", f"testing {done} of {total}")),
            )
        finally:
            emit(Activity("tests", ""))
        self.desk.spawn(lambda: self._show(report))

    async def _show(self, report: "Report") -> None:
        blocks: list[Block] = [Grid(report.table()), Block(), *map(Paragraph, report.lines())]
        for run in report.failed:
            title = Option(f"✗ {run.title}", run, "", "enter inspects" * bool(run.calls))
            blocks += [Block(), title, *paragraphs(run.message, "muted", "  ")]
        chosen = await self.ask(Sheet("Tests passed" if report.passed else "Tests failed", blocks, RowView))
        if isinstance(chosen, Option):
            self.desk.tell(f"{chosen.value.title}\n{chosen.value.message}", "error")
            for call in chosen.value.calls:
                self.desk.inspector.reveal(call)


async def _load(name: str) -> Any:
    return await asyncio.to_thread(import_module, f"tui_console.checks.{name}")
