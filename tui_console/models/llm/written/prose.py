"""Shows the part of a model's text that is meant for the user, and holds back the calls that it writes."""

import re
from collections.abc import Callable

from tui_console.models.protocol import Delta, Text


class Prose:
    """Passes an answer on as it streams in, up to the first thing that might be a call."""

    def __init__(
        self,
        emit: Callable[[Delta], None],
        next_start: Callable[[str, int], re.Match[str] | None],
        undecided: re.Pattern[str],
    ) -> None:
        """`next_start` finds a call from a position on, and `undecided` an end of the text that may become one."""
        self._emit = emit
        self._next_start = next_start
        self._undecided = undecided
        self.shown = ""
        self.begin()

    def begin(self) -> None:
        """Start on the text of another try."""
        self._text = ""
        self._passed = 0
        self._is_held = False
        self._shown_before = self.shown

    def feed(self, delta: Delta) -> None:
        if not isinstance(delta, Text):
            self._emit(delta)
            return
        if delta.replaces:
            self._take_back()
        if not self._is_held:
            self._text += delta.text
            stop = self._next_start(self._text, self._passed)
            self._is_held = stop is not None
            stop = stop or self._undecided.search(self._text, max(self._passed, len(self._text) - 256))
            self._pass_on(self._text, stop.start() if stop else 0)

    def show_up_to(self, text: str, end: int) -> None:
        """Finish a try, whose prose is now known to end there."""
        if end < self._passed:
            self._take_back()
        self._pass_on(text, end)

    def add(self, piece: str, apart: bool) -> None:
        if piece:
            piece = f"\n\n{piece}" if apart and self.shown else piece
            self.shown += piece
            self._emit(Text(piece))

    def _pass_on(self, text: str, end: int) -> None:
        if piece := text[self._passed : end].rstrip():
            is_first = self._passed == 0
            self._passed += len(piece)
            self.add(piece.lstrip() if is_first else piece, apart=is_first)

    def _take_back(self) -> None:
        self.shown = self._shown_before
        self._emit(Text(self.shown, replaces=True))
        self.begin()
