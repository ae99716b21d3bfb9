"""A list of records as a table whose columns fit the width."""

import json
from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from tui_console.base.text import count, one_line

SAMPLE = 200
"""The columns and their widths come from this many records."""
MOST_COLUMNS = 30
WIDEST = 60
NARROWEST = 12
"""A column is not squeezed below this width; the last columns are left out instead."""
GAP = 2


def is_records(value: Any) -> bool:
    """Whether a value is a list of objects that mostly have the same keys, with mostly plain values."""
    if not isinstance(value, list) or len(value) < 2:
        return False
    sample = value[:SAMPLE]
    if not all(isinstance(record, dict) and 0 < len(record) <= MOST_COLUMNS for record in sample):
        return False
    plain = sum(not isinstance(cell, dict | list) for record in sample for cell in record.values())
    return 2 * plain >= len(sample) * len({key for record in sample for key in record})


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def style_of(value: Any) -> str:
    """The style of a plain JSON value."""
    return "success" if isinstance(value, str) else "warning" if is_number(value) else "accent"


def _cell(value: Any) -> Text:
    if isinstance(value, str):
        return Text(one_line(value, WIDEST))
    if isinstance(value, list) and 0 < len(value) <= 5 and all(isinstance(item, str | int | float) for item in value):
        return Text(one_line(", ".join(str(item)[:WIDEST] for item in value), WIDEST))
    if isinstance(value, dict | list):
        return Text(count(len(value), "key" if isinstance(value, dict) else "item"), "muted")
    return Text(json.dumps(value, default=str), "muted" if value is None else style_of(value))


class Columns:
    """Draws the heading and the records of one table, each on one line."""

    def __init__(self, records: Sequence[dict[str, Any]]) -> None:
        self._widths: dict[str, int] = {}
        self._numeric: dict[str, bool] = {}
        for record in records[:SAMPLE]:
            for key, value in record.items():
                known = self._widths.get(key) or cell_len(one_line(str(key), WIDEST))
                self._widths[key] = max(known, _cell(value).cell_len)
                self._numeric[key] = self._numeric.get(key, True) and (value is None or is_number(value))

    def heading(self, width: int) -> Text:
        line = self._line({key: Text(one_line(str(key), WIDEST), "primary") for key in self._widths}, width)
        left_out = len(self._widths) - len(self._fit(width))
        return line.append(f" +{left_out}", "muted") if left_out else line

    def record(self, record: dict[str, Any], width: int) -> Text:
        return self._line({key: _cell(record[key]) for key in self._widths if key in record}, width)

    def _line(self, cells: dict[str, Text], width: int) -> Text:
        line = []
        for key, room in self._fit(width).items():
            cell = cells.get(key, Text())
            cell.truncate(room, overflow="ellipsis")
            cell.align("right" if self._numeric[key] else "left", room)
            line.append(cell)
        return Text(" " * GAP, no_wrap=True, overflow="ellipsis").join(line)

    def _fit(self, width: int) -> dict[str, int]:
        """The width of each column that has room. Numbers are never cut."""
        least = {key: full if self._numeric[key] else min(full, NARROWEST) for key, full in self._widths.items()}
        spare = width + GAP - sum(room + GAP for room in least.values())
        if spare < 0:
            spare -= len(" +99")
        while spare < 0 and len(least) > 1:
            spare += least.popitem()[1] + GAP
        wanting = sorted(least, key=lambda key: self._widths[key] - least[key])
        for number, key in enumerate(wanting):
            extra = min(self._widths[key] - least[key], max(spare, 0) // (len(wanting) - number))
            least[key] += extra
            spare -= extra
        return least
