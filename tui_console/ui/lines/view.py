"""A scrolling list of blocks whose cost depends on what is in view, not on how many there are."""

import time
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.selection import Selection
from textual.strip import Strip

from tui_console.tools.events import Event
from tui_console.ui.events import Emit
from tui_console.ui.lines.blocks import Block, matches, restyle
from tui_console.ui.lines.copying import selected_text
from tui_console.ui.shell import shell

FRAME = 1 / 20
KEPT_SCREENS = 4
"""Drawings are many small objects, which would make each full garbage collection long."""


@dataclass(frozen=True)
class Chosen(Event):
    """A block was clicked, or Enter was pressed on it."""

    view: "LineView"
    block: Block


class LineView(ScrollView, can_focus=True):
    """A block's height is a guess until it has been drawn; the view holds its place while guesses are corrected."""

    DEFAULT_CSS = "LineView { overflow: hidden auto; scrollbar-gutter: stable; scrollbar-size-vertical: 1; }"
    ALLOW_SELECT = True

    def __init__(
        self, blocks: Sequence[Block] = (), emit: Emit = lambda _: None, tail: bool = False, id: str | None = None
    ) -> None:
        """With `tail`, the view follows new blocks for as long as it is scrolled to the end."""
        super().__init__(id=id)
        self.emit = emit
        self.blocks: list[Block] = []
        self.tail = tail
        self.following = tail
        self.sought = ""
        """Text to mark wherever it is in view."""
        self._heights: list[int] = []
        self._starts = [0]
        """The first line of each block, then the total; cut short where a height has changed."""
        self._drawings: OrderedDict[Block, list[Strip]] = OrderedDict()
        self._window: list[tuple[int, Strip]] = []
        self._painted: dict[int, tuple[Strip, object, Strip]] = {}
        self._blank = Strip([])
        self._drawn_for: object = None
        self._wanted: int | None = None
        self._wanted_line: int | None = None
        self._settled_at = 0.0
        self._due = False
        self._settling = False
        self._put(0, 0, blocks)

    def show(self, blocks: Sequence[Block], keep_place: bool = False) -> None:
        if not keep_place:
            self.following = self.tail
            self._wanted = None if self.tail else 0
        self._drawings.clear()
        self.splice(0, len(self.blocks), blocks)

    @property
    def height_needed(self) -> int:
        """About how many lines all the blocks take."""
        return sum(self._heights)

    def add(self, *blocks: Block) -> None:
        self.splice(len(self.blocks), len(self.blocks), blocks)

    def splice(self, start: int, end: int, blocks: Sequence[Block]) -> None:
        self._put(start, end, blocks)
        self.redraw()

    def index(self, block: Block) -> int | None:
        """Where a block is. Those near the end are found soonest."""
        return next((i for i in range(len(self.blocks) - 1, -1, -1) if self.blocks[i] is block), None)

    def redraw(self, *blocks: Block) -> None:
        """These blocks have changed. However often this is called, the view is drawn once a frame."""
        for block in blocks:
            self._drawings.pop(block, None)
        if not self._due and self.is_attached:
            self._due = True
            wait = self._settled_at + FRAME - time.monotonic()
            if wait > 0:
                self.set_timer(wait, self._settle)
            else:
                self.call_later(self._settle)

    def redraw_all(self) -> None:
        self._drawings.clear()
        self.redraw()

    def reveal(self, index: int) -> None:
        """Scroll as little as it takes to show a block."""
        self.following = False
        self._wanted = index
        self.redraw()

    def put_at_top(self, index: int, line: int = 0) -> None:
        """Scroll until the view starts this many lines below the start of a block."""
        self._wanted_line = line
        self.reveal(index)

    def reveal_match(self, index: int, number: int) -> None:
        """Put a block's match of `sought` into the middle of the view."""
        lines = [y for y, strip in enumerate(self._drawing(index)) for _ in matches(self.sought, strip.text)] or [0]
        self.put_at_top(index, lines[min(number, len(lines) - 1)] - self.size.height // 2)

    def follow(self) -> None:
        self.following = True
        self._wanted = None
        self.redraw()

    def on_resize(self) -> None:
        self._settle()

    def on_show(self) -> None:
        self._settle()

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if at and at.y < len(self._window) and self._window[at.y][0] < len(self.blocks) and not self.text_selection:
            self.clicked(self._window[at.y][0])

    def clicked(self, index: int) -> None:
        self.choose(index)

    def choose(self, index: int) -> None:
        self.emit(Chosen(self, self.blocks[index]))

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        if not self._settling:
            self.vertical_scrollbar.window_virtual_size = self.virtual_size.height
            super().watch_scroll_y(old_value, new_value)
            self.following = self.tail and new_value >= self.max_scroll_y
            self._settle()

    def render_lines(self, crop: Region) -> list[Strip]:
        """A line that has only moved is the same object as before, so Textual's caches for it still hold."""
        strips = [self.render_line(y) for y in crop.line_range]
        background = self.background_colors[1]
        for line_filter in self.get_line_filters():
            strips = [strip.apply_filter(line_filter, background) for strip in strips]
        return [strip.crop(crop.x, crop.right) for strip in strips]

    def render_line(self, y: int) -> Strip:
        index, strip = self._window[y] if y < len(self._window) else (None, self._blank)
        line, selection = y + self.scroll_offset.y, self.text_selection
        marks = (self.sought, selection and selection.get_span(line), self.highlight(index))
        known = self._painted.get(line)
        if not known or known[0] is not strip or known[1] != marks:
            known = self._painted[line] = (strip, marks, self._paint(strip, *marks).apply_offsets(0, line))
        return known[2]

    def highlight(self, index: int | None) -> Style | None:
        """What is painted over the whole of a block."""
        return None

    def _paint(self, strip: Strip, sought: str, span: tuple[int, int] | None, highlight: Style | None) -> Strip:
        look = shell(self).look
        padded = [*strip, Segment(" " * (self.outer_size.width - strip.cell_length))]
        strip = Strip(Segment.apply_style(padded, look.paper, highlight))
        for found in matches(sought, strip.text) if sought else ():
            strip = restyle(strip, found.start(), found.end(), look.found)
        return restyle(strip, span[0], len(strip.text) if span[1] < 0 else span[1], look.selection) if span else strip

    def get_selection(self, selection: Selection) -> tuple[str, str] | None:
        self._measure()
        first = self._block_at(selection.start.y) if selection.start else 0
        last = self._block_at(selection.end.y) if selection.end else len(self.blocks) - 1
        strips = (strip for index in range(first, last + 1) if self.blocks for strip in self._drawing(index))
        numbered = enumerate(strips, self._starts[first])
        return selected_text((strip, span) for line, strip in numbered if (span := selection.get_span(line))), "\n"

    def _put(self, start: int, end: int, blocks: Sequence[Block]) -> None:
        width = self.size.width if self.is_attached and self.size.width else 80
        self.blocks[start:end] = blocks
        self._heights[start:end] = [block.estimate(width) for block in blocks]
        del self._starts[start + 1 :]

    def _drawing(self, index: int) -> list[Strip]:
        block = self.blocks[index]
        if block not in self._drawings:
            self._drawings[block] = block.draw(max(self.scrollable_content_region.width - 1, 8), shell(self).look)
            if len(self._drawings) > KEPT_SCREENS * max(self.outer_size.height, 20):
                self._drawings.popitem(last=False)
        self._drawings.move_to_end(block)
        if len(self._drawings[block]) != self._heights[index]:
            self._heights[index] = len(self._drawings[block])
            del self._starts[index + 1 :]
        return self._drawings[block]

    def _draw_lines(self, indexes: range, lines: int) -> None:
        for index in indexes:
            if lines <= 0:
                break
            lines -= len(self._drawing(index))

    def _measure(self) -> None:
        known = len(self._starts) - 1
        self._starts[known:] = accumulate(self._heights[known:], initial=self._starts[known])

    def _block_at(self, line: int) -> int:
        return max(0, min(bisect_right(self._starts, line), len(self.blocks)) - 1)

    def _settle(self) -> None:
        """Draw what is in view, and bring the scroll position into line with it."""
        self._due = False
        width, height = self.scrollable_content_region.size
        if not width or not height:
            return
        if self._drawn_for != (width, shell(self).look):
            self._drawn_for = (width, shell(self).look)
            self._drawings.clear()
            self._painted.clear()
        top = self._find_top(height) if self.blocks else 0
        self._measure()
        top = max(0, min(top, self._starts[-1] - height))
        first = self._block_at(top)
        skipped, lines = top - self._starts[first], list[tuple[int, Strip]]()
        for index in range(first, len(self.blocks)):
            if len(lines) >= skipped + height:
                break
            lines += [(index, strip) for strip in self._drawing(index)]
        self._measure()
        self._window = lines[skipped : skipped + height]
        self._wanted = None
        self._settling = True
        self._painted = {line: self._painted[line] for line in range(top, top + height) if line in self._painted}
        self._grow_to(Size(width, self._starts[-1]), height)
        self.scroll_target_y = self.scroll_y = top  # `scroll_to` would end an animation from within its own step
        if self.show_vertical_scrollbar:
            self._move_thumb(top, height)
        self._settling = False
        self._settled_at = time.monotonic()
        self.refresh()

    def _grow_to(self, size: Size, height: int) -> None:
        """Setting `virtual_size` lays out the whole screen, which is needed only where the scrollbar comes or goes."""
        if self.show_vertical_scrollbar != (size.height > height) or self.styles.is_auto_height:
            self.virtual_size = size
        else:
            self.set_reactive(ScrollView.virtual_size, size)

    def _move_thumb(self, top: int, height: int) -> None:
        """Drawing the scrollbar costs as much as drawing the text, so it is told only of changes that would show."""
        bar, total = self.vertical_scrollbar, self._starts[-1]
        if max(abs(bar.position - top), abs(bar.window_virtual_size - total)) * height * 4 > total:
            bar.window_virtual_size, bar.position = total, top

    def _find_top(self, height: int) -> int:
        last = len(self.blocks) - 1
        self._measure()
        anchor = self._block_at(self.scroll_offset.y)
        offset = self.scroll_offset.y - self._starts[anchor]
        middle = last if self.following else anchor if self._wanted is None else min(self._wanted, last)
        self._draw_lines(range(middle, last + 1), height + (offset if middle == anchor else 0))
        self._draw_lines(range(middle - 1, -1, -1), height)
        self._measure()
        if self.following:
            return self._starts[-1] - height
        top = self._starts[anchor] + offset
        if self._wanted_line is not None:
            top = self._starts[middle] + self._wanted_line
            self._wanted_line = None
        elif self._wanted is not None:
            top = min(max(top, self._starts[middle + 1] - height), self._starts[middle])
        return top
