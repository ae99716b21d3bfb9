"""The rows of the Tests view, and the page of a scenario."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.table import Table
from rich.text import Text
from textual.strip import Strip

from tui_console.base.text import one_line
from tui_console.tools.tool import Tool
from tui_console.ui.controllers.inspector.results import diff_blocks
from tui_console.ui.controllers.inspector.rows import ItemRow, Row
from tui_console.ui.lines.blocks import Block, Paragraph, note, section, spread
from tui_console.ui.look import Look

if TYPE_CHECKING:
    from tui_console.checks.scenarios.suite import Entry

MARKS = {
    "new": ("·", "muted", "not run"),
    "waiting": ("◌", "muted", "waiting"),
    "running": ("◐", "warning", "running"),
    "passed": ("✓", "success", "passed"),
    "stale": ("✓", "warning", "stale"),
    "failed": ("✗", "error", "failed"),
}


class ScenarioRow(Row):
    def __init__(self, entry: "Entry", folder: str) -> None:
        """`folder` is the part of the name that all scenarios share."""
        self.entry = entry
        self._name = entry.name.removeprefix(f"{folder}/")
        self.text = str(entry.path)

    def draw(self, width: int, look: Look) -> list[Strip]:
        sign, style, word = MARKS[self.entry.state]
        left = Text.assemble((f"  {sign} ", style), one_line(self._name))
        right = Text("changed" if self.entry.can_accept else word, "muted" if style == "success" else style)
        return [spread(left, right, width, look)]


class UntestedRow(Row):
    def __init__(self, tool: Tool) -> None:
        self.tool = tool
        self.text = tool.id

    def draw(self, width: int, look: Look) -> list[Strip]:
        return [spread(Text(f"  ○ {one_line(self.tool.id)}", "muted"), Text(), width, look)]


def scenario_page(entry: "Entry", accept_key: str) -> list[Block]:
    blocks: list[Block] = [Paragraph(entry.name, "strong")]
    if not (run := entry.run):
        return blocks + note("It has not been run since it was last saved.")
    if not run.fault:
        blocks += note("Passed, with the model's replies from the recording." if run.replayed else "Passed.")
        return blocks + section("Stale", note(f"Since it was recorded: {run.staleness}.") if run.stale else [])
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
