"""Finds the calls that a model wrote in its text although it has native calling, as its server did not parse them."""

import re
from dataclasses import dataclass

from tui_console.models.llm.written.dialects import BARE, MARKUP, Dialect, dialect_at
from tui_console.models.llm.written.quoting import first_unquoted
from tui_console.models.llm.written.reading import Written, from_markup
from tui_console.models.llm.written.syntax import UnreadableCallError

UNDECIDED = re.compile(r"(?:\A\s*[\[{](?s:.{0,60})|<\|(?:start|channel|end)\|>.{0,60}|[<\[][^\s>\]]{0,40} ?\w{0,4})?\Z")
"""The end of a text that more text could turn into the start of a call."""

_START = re.compile(f"{MARKUP}|{BARE.start}")
_CLOSERS = re.compile(r"(?:[\s\];`]|<[^<>\n]{1,40}>)*+")


@dataclass(frozen=True)
class StrayCalls:
    start: int
    dialect: Dialect
    calls: list[Written]


def next_start(text: str, position: int) -> re.Match[str] | None:
    """Find where a call may begin, in a text that has none before `position`."""
    return _START.search(text, position) and first_unquoted(_START.pattern, text)


def find_calls(text: str) -> StrayCalls | None:
    """Find the calls that stand together at the first markup. Those in the middle of a sentence are only mentioned."""
    if not (found := next_start(text, 0)):
        return None
    start = found.start()
    dialect = dialect_at(text[start:])
    markup = dialect.translate(text[start:])
    try:
        read = list(from_markup(markup))
    except UnreadableCallError:
        return None
    if not read or not (closers := _CLOSERS.match(markup, read[-1][1])):
        return None
    goes_on = closers.end() < len(markup)
    if dialect is BARE and (goes_on or not all(call.is_plain for call, _ in read)):
        return None
    if goes_on and "\n" not in closers[0][len(closers[0].rstrip()) :]:
        return None
    return StrayCalls(start, dialect, [call for call, _ in read])
