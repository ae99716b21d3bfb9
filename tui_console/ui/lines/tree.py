"""JSON-like data as rows that fold. Only the unfolded rows exist."""

import json
from collections import deque
from itertools import islice
from typing import Any

from rich.text import Text
from textual.strip import Strip

from tui_console.base.text import count, one_line, printable
from tui_console.ui.lines.blocks import Block, hang, paragraphs
from tui_console.ui.lines.rows import RowView
from tui_console.ui.lines.table import Columns, is_records, style_of
from tui_console.ui.look import Look

PAGE = 200
"""Children shown at a time."""
OPEN_AT_FIRST = 120
"""About this many rows start unfolded."""
LONG = 300
"""A longer string folds."""


class Node(Block):
    selectable = True

    def __init__(self, label: str, value: Any, depth: int = 0, skip: int = 0, tables: bool = False) -> None:
        """With `skip`, the row stands for the children of `value` past that many. With `tables`, records are one."""
        self.label = label
        self.value = value
        self.depth = depth
        self.skip = skip
        self.tables = tables
        self.children: list[Block] | None = None
        """None while it is folded."""

    @property
    def folds(self) -> bool:
        if isinstance(self.value, str):
            return len(self.value) > LONG
        return isinstance(self.value, dict | list) and bool(self.value)

    @property
    def arrow(self) -> str:
        return "  " if not self.folds else "▸ " if self.children is None else "▾ "

    def unfold(self) -> list[Block]:
        depth = self.depth + (not self.skip)
        self.children = (
            paragraphs(self.value, "success", "  " * (depth + 1))
            if isinstance(self.value, str)
            else _children(self.value, depth, self.tables, self.skip)
        )
        return self.children

    def draw(self, width: int, look: Look) -> list[Strip]:
        label = Text(f"{one_line(self.label)}: " if self.label else "", "primary")
        return hang(Text("  " * self.depth + self.arrow, "muted"), Text.assemble(label, self._summary()), width, look)

    def _summary(self) -> Text:
        value = self.value
        if self.skip:
            return Text(f"{len(value) - self.skip:,} more", "muted")
        if isinstance(value, str) and self.folds:
            start = f'"{one_line(value, 60)}" ' if self.children is None else ""
            return Text.assemble((start, "success"), (count(len(value), "character"), "muted"))
        if isinstance(value, str):
            return Text(f'"{printable(value)}"', "success")
        if self.folds:
            return Text(count(len(value), "key" if isinstance(value, dict) else "item"), "muted")
        return Text(json.dumps(value, default=str), style_of(value))


class Heading(Block):
    """The first line of a table."""

    def __init__(self, columns: Columns, depth: int) -> None:
        self._columns = columns
        self._indent = "  " * (depth + 1)

    def draw(self, width: int, look: Look) -> list[Strip]:
        heading = self._columns.heading(width - len(self._indent))
        return look.draw(Text.assemble(self._indent, heading, no_wrap=True), width)


class Record(Node):
    """A line of a table, which unfolds into all of its record."""

    def __init__(self, columns: Columns, record: dict[str, Any], depth: int) -> None:
        super().__init__("", record, depth, tables=True)
        self._columns = columns

    def draw(self, width: int, look: Look) -> list[Strip]:
        marker = "  " * self.depth + self.arrow
        cells = self._columns.record(self.value, width - len(marker))
        return look.draw(Text.assemble((marker, "muted"), cells, no_wrap=True), width)


def _children(value: dict[str, Any] | list[Any], depth: int, tables: bool, skip: int = 0) -> list[Block]:
    items = list(islice(value.items() if isinstance(value, dict) else enumerate(value), skip, skip + PAGE))
    rows: list[Block]
    if tables and isinstance(value, list) and is_records(records := value[skip : skip + PAGE]):
        columns = Columns(records)
        rows = [Heading(columns, depth), *(Record(columns, record, depth) for record in records)]
    else:
        rows = [Node(str(key), item, depth, tables=tables) for key, item in items]
    return rows + ([Node("", value, depth, skip + PAGE, tables)] if len(value) > skip + PAGE else [])


def flatten(blocks: list[Block]) -> list[Block]:
    return [
        row
        for block in blocks
        for row in (block, *(flatten(block.children) if isinstance(block, Node) and block.children else ()))
    ]


def tree(value: Any, tables: bool = False) -> list[Block]:
    return flatten(top_rows(value, 0, tables))


def top_rows(value: Any, depth: int, tables: bool = False) -> list[Block]:
    """The outermost rows for a value, unfolded level by level as far as is comfortable to read."""
    has_members = isinstance(value, dict | list) and bool(value)
    top: list[Block] = _children(value, depth, tables) if has_members else [Node("", value, depth)]
    waiting, room = deque(top), OPEN_AT_FIRST - len(top)
    while waiting:
        node = waiting.popleft()
        if isinstance(node, Node) and node.folds and not node.skip and not isinstance(node, Record):
            size = len(node.value) // 60 if isinstance(node.value, str) else len(node.value)
            if size <= room:
                room -= size
                waiting.extend(node.unfold())
    return top


class TreeView(RowView):
    """Choosing a node folds or unfolds it."""

    def choose(self, index: int) -> None:
        node = self.blocks[index]
        if not isinstance(node, Node):
            super().choose(index)
        elif node.folds:
            shown = len(flatten(node.children or []))
            node.children = node.unfold() if node.children is None else None
            self.splice(index + 1, index + 1 + shown, flatten(node.children or []))
            self.redraw(node)
