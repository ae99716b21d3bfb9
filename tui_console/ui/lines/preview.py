"""The start of some JSON data, to read at a glance: a table for records, and else indented, coloured JSON."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from rich.text import Text

from tui_console.base.text import printable
from tui_console.ui.lines.table import Columns, is_records, style_of

MOST_INLINE = 12
"""A list or an object with more members never goes on one line."""


def preview(data: Any, width: int, most: int) -> tuple[list[Text], bool]:
    """At most `most` lines, none wider than `width`, and whether anything was left out."""
    lines = list(islice(_lines(data, width), most + 1))
    is_cut = len(lines) > most or any(line.cell_len > width for line in lines)
    for line in lines:
        line.truncate(width, overflow="ellipsis")
    return lines[:most], is_cut


def _lines(data: Any, width: int) -> Iterator[Text]:
    members = list(islice(data.items(), MOST_INLINE + 1)) if isinstance(data, dict) else []
    nested = [value for _, value in members if isinstance(value, dict | list)]
    if len(members) <= MOST_INLINE and len(nested) == 1 and is_records(nested[0]):
        for key, value in members:  # a table with a few facts about it, such as a total
            if value is not nested[0]:
                yield Text.assemble((f"{_quoted(key, width)[1:-1]}: ", "primary"), _plain(value, width))
        data = nested[0]
    if is_records(data):
        columns = Columns(data)
        yield columns.heading(width)
        yield from (columns.record(each, width) if isinstance(each, dict) else Text("…", "muted") for each in data)
    else:
        yield from _json_lines(Text(), data, "", 0, width)


def _json_lines(label: Text, value: Any, comma: str, depth: int, width: int) -> Iterator[Text]:
    indent = "  " * depth
    if not isinstance(value, dict | list) or not value:
        yield Text.assemble(indent, label, _plain(value, width), (comma, "muted"))
        return
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    if depth and len(value) <= MOST_INLINE:
        members = list(_members(value, width))
        if not any(isinstance(item, dict | list) and item for _, item in members):
            inside = Text(", ", "muted").join(Text.assemble(key, _plain(item, width)) for key, item in members)
            line = Text.assemble(indent, label, (opening, "muted"), inside, (closing + comma, "muted"))
            if line.cell_len <= width:
                yield line
                return
    yield Text.assemble(indent, label, (opening, "muted"))
    for number, (key, item) in enumerate(_members(value, width), 1):
        yield from _json_lines(key, item, "," if number < len(value) else "", depth + 1, width)
    yield Text.assemble(indent, (closing + comma, "muted"))


def _members(value: dict[str, Any] | list[Any], width: int) -> Iterator[tuple[Text, Any]]:
    if isinstance(value, list):
        return ((Text(), item) for item in value)
    return ((Text.assemble((_quoted(key, width), "primary"), (": ", "muted")), item) for key, item in value.items())


def _plain(value: Any, width: int) -> Text:
    return Text(_quoted(value, width) if isinstance(value, str) else json.dumps(value, default=str), style_of(value))


def _quoted(text: object, width: int) -> str:
    return printable(json.dumps(str(text)[:width], ensure_ascii=False))
