"""A LineView with a cursor."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.style import Style
from textual.binding import Binding, BindingType

from tui_console.tools.events import Event
from tui_console.ui.lines.blocks import Block
from tui_console.ui.lines.view import LineView
from tui_console.ui.shell import shell


@dataclass(frozen=True)
class Moved(Event):
    """The user has put a view's cursor on another block."""

    view: "RowView"


class RowView(LineView):
    """The cursor goes to the next selectable block where that is in view, and else the view scrolls."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "step(-1)"),
        Binding("down", "step(1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("home", "edge(1)"),
        Binding("end", "edge(-1)"),
        Binding("enter", "choose"),
    ]

    at: int | None = None
    """The index of the block under the cursor."""
    always_lit = False
    """Show the cursor in full without the focus, as in a picker."""

    @property
    def current(self) -> Block | None:
        return None if self.at is None else self.blocks[self.at]

    def splice(self, start: int, end: int, blocks: Sequence[Block]) -> None:
        if self.at is not None and self.at >= start:
            self.at = self.at + len(blocks) - (end - start) if self.at >= end else None
        super().splice(start, end, blocks)

    def replace(self, blocks: Sequence[Block]) -> None:
        """Show a newer version of the list, with the cursor on the block that has the same key, if any."""
        chosen = self.current
        self.show(blocks, keep_place=True)
        self.at = next((at for at, block in enumerate(blocks) if chosen and block.key == chosen.key), None)

    def put_cursor(self, index: int | None) -> None:
        self.at = index
        if index is not None:
            self.reveal(index)
        self.redraw()

    def on_resize(self) -> None:
        if self.at is not None and not self.following:
            self.reveal(self.at)

    def highlight(self, index: int | None) -> Style | None:
        if index is None or index != self.at:
            return None
        look = shell(self).look
        return look.cursor if self.has_focus or self.always_lit else look.resting_cursor

    def clicked(self, index: int) -> None:
        if self.blocks[index].selectable:
            self._move([index])
            self.choose(index)

    def action_choose(self) -> None:
        if self.at is not None:
            self.choose(self.at)

    def action_step(self, direction: int) -> None:
        first, last = self._in_view()
        here = self.at if self.at is not None and first - 1 <= self.at <= last + 1 else None
        if direction > 0:
            nearby = range(first if here is None else here + 1, min(max(last, here or 0) + 3, len(self.blocks)))
        else:
            nearby = range(last if here is None else here - 1, max(first - 3, -1), -1)
        if not self._move(nearby):
            self.scroll_to(y=self.scroll_y + direction, animate=False)

    def action_page(self, direction: int) -> None:
        self.scroll_to(y=self.scroll_y + direction * self.size.height, animate=False)
        first, last = self._in_view()
        self._move(range(last, first - 1, -1) if direction > 0 else range(first, last + 1))

    def action_edge(self, direction: int) -> None:
        """Go to the first or the last block, and put the cursor on the nearest that is in view and takes one."""
        self.reveal(0 if direction > 0 else max(len(self.blocks) - 1, 0))
        self._settle()
        first, last = self._in_view()
        self._move(range(first, last + 1)[::direction])
        self.following = self.tail and direction < 0

    def _in_view(self) -> tuple[int, int]:
        if self._due:
            self._settle()
        last = len(self.blocks) - 1
        return (min(self._window[0][0], last), min(self._window[-1][0], last)) if self._window else (0, last)

    def _move(self, candidates: Iterable[int]) -> bool:
        index = next((index for index in candidates if index >= 0 and self.blocks[index].selectable), None)
        if index is not None:
            self.put_cursor(index)
            self.emit(Moved(self))
        return index is not None
