"""Choose from a list by typing. The palette is one of these."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from rich.text import Text
from textual.strip import Strip
from textual.widget import Widget

from tui_console.base.text import one_line
from tui_console.ui.dialogs.dialog import Dialog
from tui_console.ui.line import Line, arrows
from tui_console.ui.lines.blocks import Block, Paragraph, spread
from tui_console.ui.lines.rows import RowView
from tui_console.ui.look import Look

T = TypeVar("T")


@dataclass(eq=False)
class Option(Block, Generic[T]):
    title: str
    value: T
    detail: str = ""
    key: str = ""
    selectable = True

    def draw(self, width: int, look: Look) -> list[Strip]:
        left = Text.assemble(one_line(self.title), "  ", (one_line(self.detail), "muted"))
        return [spread(left, Text(self.key, "accent"), width, look)]


def narrow(options: Sequence[Option[T]], query: str) -> list[Option[T]]:
    """Those that hold every word: first in their title, then with their detail, then as letters in order."""
    words = query.lower().replace("_", " ").replace("colour", "color").split()

    def rank(option: Option[T]) -> int:
        title = option.title.lower().replace("_", " ")
        letters = iter(title)
        tests = (
            title.startswith(" ".join(words)),
            all(word in title for word in words),
            all(word in f"{title} {option.detail.lower().replace('_', ' ')}" for word in words),
            all(letter in letters for letter in "".join(words)),
        )
        return tests.index(True) if any(tests) else -1

    ranks = {option: rank(option) for option in options}
    return sorted((option for option in options if ranks[option] >= 0), key=ranks.__getitem__)


class Picker(Dialog[T]):
    def __init__(
        self,
        title: str,
        options: Sequence[Option[T]],
        empty: str = "Nothing matches.",
        other: Callable[[str], Option[T]] | None = None,
    ) -> None:
        """`other` turns the typed text into one more option."""
        super().__init__(title)
        self._options, self._empty, self._other = options, empty, other
        self._input = Line(placeholder="Type to search")
        pages = {"pageup": lambda: self._step(-10), "pagedown": lambda: self._step(10)}
        self._input.keys = {"enter": self._choose, **arrows(self._step), **pages}
        self._rows = RowView()
        self._rows.can_focus, self._rows.always_lit = False, True
        self._rows.when_chosen = lambda block: self.finish(block.value) if isinstance(block, Option) else None
        self._shown_for: str | None = None

    def body(self) -> Iterable[Widget]:
        return self._input, self._rows

    def offer(self, options: Sequence[Option[T]]) -> None:
        """Replace the options, as when they took time to find."""
        self._options, self._shown_for = options, None
        self._narrow()

    def on_mount(self) -> None:
        self._narrow()

    def on_input_changed(self) -> None:
        self._narrow()

    def _step(self, rows: int) -> None:
        self._narrow()
        if self._rows.at is not None:
            self._rows.put_cursor(max(0, min(self._rows.at + rows, len(self._rows.blocks) - 1)))

    def _choose(self) -> None:
        self._narrow()
        self._rows.action_choose()

    def _narrow(self) -> None:
        query = self._input.value.strip()
        if query != self._shown_for:
            self._shown_for = query
            found = narrow(self._options, query) + ([self._other(query)] if self._other and query else [])
            self._rows.show(found or [Paragraph(self._empty, "muted")])
            self._rows.put_cursor(0 if found else None)
