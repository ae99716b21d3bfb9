"""Choose from a list by typing. The palette is one of these."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from rich.text import Text
from textual.strip import Strip
from textual.widget import Widget

from tui_console.base.text import one_line
from tui_console.tools.events import Event
from tui_console.ui.dialogs.dialog import Dialog
from tui_console.ui.line import Line, arrows
from tui_console.ui.lines.blocks import Block, Paragraph, spread
from tui_console.ui.lines.rows import RowView
from tui_console.ui.lines.view import Chosen
from tui_console.ui.look import Look

T = TypeVar("T")
Preview = Callable[[T | None], object]
"""It is given the value under the cursor."""


@dataclass(eq=False)
class Option(Block, Generic[T]):
    title: str
    value: T
    detail: str = ""
    key: str = ""
    """What stands at the end of its line."""
    is_listed: bool = True
    """If not, it shows only where it fits what was typed."""
    selectable = True

    @cached_property
    def words(self) -> tuple[str, str]:
        """Its title and its detail, as they are searched."""
        return _plain(self.title), _plain(self.detail)

    def draw(self, width: int, look: Look) -> list[Strip]:
        left = Text.assemble(one_line(self.title), "  ", (one_line(self.detail), "muted"))
        return [spread(left, Text(self.key, "accent"), width, look)]


def _plain(text: str) -> str:
    """Lower-case words, each with a space before and after it."""
    return f" {' '.join(re.split(r'[ _.:,/-]+', text.lower().replace('colour', 'color'))).strip()} "


def narrow(options: Sequence[Option[T]], query: str) -> list[Option[T]]:
    """The options that fit a query, the best first. Among equals, the order stays."""
    words = _plain(query).split()
    if not words:
        return [option for option in options if option.is_listed]
    phrase = " ".join(words)

    def misfit(option: Option[T]) -> int | None:
        title, detail = option.words
        if title == f" {phrase} ":
            return 0
        if all(f" {word} " in title for word in words):
            return 1
        if all(f" {word}" in title for word in words):
            return 2 if title.startswith(f" {phrase}") else 3
        if all(word in title for word in words):
            return 4
        if all(f" {word}" in title + detail for word in words):
            return 5
        letters = iter(title)
        return 6 if all(letter in letters for letter in "".join(words)) else None

    ranks = {option: rank for option in options if (rank := misfit(option)) is not None}
    if min(ranks.values(), default=6) < 6:  # scattered letters are a last resort
        ranks = {option: rank for option, rank in ranks.items() if rank < 6}
    return sorted(ranks, key=ranks.__getitem__)


class Picker(Dialog[T]):
    def __init__(
        self,
        title: str,
        options: Sequence[Option[T]],
        empty: str = "Nothing matches.",
        other: Callable[[str], Option[T]] | None = None,
        preview: Preview[T] = lambda _: None,
    ) -> None:
        """`other` turns the typed text into one more option."""
        super().__init__(title)
        self._options = options
        self._empty = empty
        self._other = other
        self._preview = preview
        pages = {"pageup": lambda: self._step(-10), "pagedown": lambda: self._step(10)}
        self._input = Line({"enter": self._choose, **arrows(self._step), **pages}, placeholder="Type to search")
        self._rows = RowView(emit=self._on_rows_event)
        self._rows.can_focus = False
        self._rows.always_lit = True
        self._shown_for: str | None = None

    def body(self) -> Iterable[Widget]:
        return self._input, self._rows

    def offer(self, options: Sequence[Option[T]]) -> None:
        """Replace the options, as when they took time to find. The cursor stays on its option."""
        chosen = self._rows.current if self._rows.at else None
        self._options = options
        self._shown_for = None
        self._narrow()
        if chosen and (index := self._rows.index(chosen)):
            self._go_to(index)

    def on_mount(self) -> None:
        self._narrow()

    def on_input_changed(self) -> None:
        self._narrow()

    def _on_rows_event(self, event: Event) -> None:
        if isinstance(event, Chosen) and isinstance(event.block, Option):
            self.finish(event.block.value)

    def _step(self, rows: int) -> None:
        self._narrow()
        if self._rows.at is not None:
            self._go_to(max(0, min(self._rows.at + rows, len(self._rows.blocks) - 1)))

    def _choose(self) -> None:
        self._narrow()
        self._rows.action_choose()

    def _narrow(self) -> None:
        query = self._input.value.strip()
        if query != self._shown_for:
            self._shown_for = query
            found = narrow(self._options, query) + ([self._other(query)] if self._other and query else [])
            self._rows.show(found or [Paragraph(self._empty, "muted")])
            self._go_to(0 if found else None)

    def _go_to(self, index: int | None) -> None:
        self._rows.put_cursor(index)
        self._preview(self._rows.current.value if isinstance(self._rows.current, Option) else None)


async def pick(
    title: str, details: Mapping[str, str], in_use: str | None = None, preview: Preview[str] = lambda _: None
) -> str | None:
    """Choose one of some names, each of which has a few words about it."""
    options = [Option(name, name, detail, "in use" if name == in_use else "") for name, detail in details.items()]
    return await Picker(title, options, preview=preview).ask()
