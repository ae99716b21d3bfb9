"""The rows of the Tests view, and their pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rich.table import Table
from rich.text import Text
from textual.strip import Strip

from tui_console.base.text import one_line
from tui_console.checks.evals import SUFFIX
from tui_console.tools.tool import Location, Tool
from tui_console.ui.controllers.inspector.details import Subject
from tui_console.ui.controllers.inspector.pages import schema_page
from tui_console.ui.controllers.inspector.results import diff_blocks
from tui_console.ui.controllers.inspector.rows import ItemRow, Row
from tui_console.ui.lines.blocks import Block, Paragraph, note, section, spread
from tui_console.ui.look import Look

if TYPE_CHECKING:
    from tui_console.checks.evals.session import Measured
    from tui_console.checks.scenarios.suite import Entry

MARKS = {
    "new": ("·", "muted", "not run"),
    "waiting": ("◌", "muted", "waiting"),
    "running": ("◐", "warning", "running"),
    "passed": ("✓", "success", "passed"),
    "stale": ("✓", "warning", "stale"),
    "failed": ("✗", "error", "failed"),
}


@dataclass(eq=False)
class CheckRow(Row):
    """A scenario, an eval or a tool with no test. The key of its `subject` is that entry, path or tool."""

    subject: Subject
    sign: tuple[str, str]
    name: str
    verdict: tuple[str, str] = ("", "")

    @property
    def key(self) -> object:
        return type(self.subject.key), self.name

    def draw(self, width: int, look: Look) -> list[Strip]:
        return [spread(Text.assemble("  ", self.sign, " ", one_line(self.name)), Text(*self.verdict), width, look)]


def scenario_row(entry: "Entry", folder: str, accept_key: str) -> CheckRow:
    """`folder` is the part of the name that all scenarios share."""
    sign, style, word = MARKS[entry.state]
    verdict = "changed" if entry.can_accept else word, "muted" if style == "success" else style
    subject = Subject(entry, {"Test": lambda: _scenario_page(entry, accept_key)}, lambda: Location(str(entry.path)))
    return CheckRow(subject, (sign, style), entry.name.removeprefix(f"{folder}/"), verdict)


def eval_row(path: Path, measured: "Measured | None") -> CheckRow:
    sign, verdict = ("·", "muted"), "not run"
    if measured:
        sign = ("✓", "success") if 0 < measured.score.right == measured.score.total else ("≈", "warning")
        verdict = f"{measured.score.right}/{measured.score.total}"
    subject = Subject(path, {"Eval": lambda: eval_page(path, measured)}, lambda: Location(str(path)))
    return CheckRow(subject, sign, path.name[: -len(SUFFIX)], (verdict, "muted"))


def untested_row(tool: Tool) -> CheckRow:
    return CheckRow(Subject(tool, {"Tool": lambda: schema_page(tool)}, lambda: tool.location), ("○", "muted"), tool.id)


def eval_page(path: Path, measured: "Measured | None") -> list[Block]:
    title: list[Block] = [Paragraph(path.name, "strong")]
    if not measured:
        return title + note("It has not been run. Running it asks the model, and runs no tool.")
    score, comparison = measured.score, measured.comparison
    title += note(f"{score.model}: {score.right} of {score.total} right.")
    flips: list[Block] = [Paragraph(line) for line in comparison.lines()] if comparison else []
    return title + section("Since before", flips) + section("Misses", list(map(Paragraph, score.misses())))


def _scenario_page(entry: "Entry", accept_key: str) -> list[Block]:
    blocks: list[Block] = [Paragraph(entry.name, "strong")]
    if not (run := entry.run):
        return blocks + note("It has not been run since it was last saved.")
    if not run.fault:
        blocks += note("Passed, with the model's replies from the recording." if run.replayed else "Passed.")
        blocks += section("Stale", note(f"Since it was recorded: {run.staleness}.") if run.stale else [])
        return blocks + section("It called", [Paragraph(tool) for tool in sorted(run.called)])
    blocks += section(run.step or "Failed", diff_blocks(run.message.splitlines()))
    if entry.can_accept:
        blocks += [Block(), *note(f"If the new result is right, press {accept_key} to write it into the test.")]
    calls: list[Block] = [ItemRow(call) for call in run.calls]
    return blocks + section("Calls", calls)


class Grid(Block):
    """A table of texts, turned on its side where it is too wide."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self._rows = rows

    def draw(self, width: int, look: Look) -> list[Strip]:
        table = Table(box=None, header_style="heading", pad_edge=False)
        columns = list(zip(*self._rows, strict=True))
        fits = sum(max(map(len, column)) + 2 for column in columns) <= width
        titles, *rows = self._rows if fits else columns
        for title in titles:
            table.add_column(Text(title), overflow="fold")
        for row in rows:
            table.add_row(*(Text(one_line(cell)) for cell in row))
        return look.draw(table, width)
