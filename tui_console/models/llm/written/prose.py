"""The part of a prompted model's text that is meant for the user."""

import re
from collections.abc import Callable

from tui_console.models.llm.written.finding import IsTool, starts
from tui_console.models.protocol import Delta, Text

_UNDECIDED = re.compile(r"(?:(?<![^\n])(?:Action:(?s:.{0,100})|[ \t`\[]{0,8}[\w.-]{0,201})|[<\[`{](?s:.{0,100}))?\Z")
"""The end of a text that more text could turn into the start of a call."""


class Prose:
    """Shows an answer as it streams in, up to the first thing that might be a call."""

    def __init__(self, emit: Callable[[Delta], None], is_tool: IsTool) -> None:
        self._emit, self._is_tool = emit, is_tool
        self.shown = ""
        self.begin()

    def begin(self) -> None:
        """A new try starts."""
        self._text, self._passed, self._held = "", 0, False

    def feed(self, delta: Delta) -> None:
        if not isinstance(delta, Text):
            self._emit(delta)
        elif not self._held:
            self._text += delta.text
            stop = next(starts(self._text, self._passed, self._is_tool), None)
            self._held = stop is not None
            stop = stop or _UNDECIDED.search(self._text, max(self._passed, len(self._text) - 256))
            self.show_up_to(self._text, stop.start() if stop else 0)

    def show_up_to(self, text: str, end: int) -> None:
        if piece := text[self._passed : end].rstrip():
            first, self._passed = self._passed == 0, self._passed + len(piece)
            self.add(piece.lstrip() if first else piece, apart=first)

    def add(self, piece: str, apart: bool) -> None:
        if piece:
            piece = f"\n\n{piece}" if apart and self.shown else piece
            self.shown += piece
            self._emit(Text(piece))
