"""The pieces that long content is made of. Each is drawn only when it comes into view."""

import re
from collections.abc import Iterator

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from tui_console.base.text import printable
from tui_console.ui.look import Look

CHUNK = 3_000
"""The most characters in one block, so that drawing it never takes long."""


class Block:
    text = ""
    """What a search looks through."""
    selectable = False
    """Whether a cursor stops on it."""

    @property
    def key(self) -> object:
        """What it stands for, which stays the same when its list is made anew."""
        return self

    def draw(self, width: int, look: Look) -> list[Strip]:
        """A blank line, unless overridden."""
        return [Strip.blank(0)]

    def estimate(self, width: int) -> int:
        """Its height, until it has been drawn."""
        text = self.text
        return 1 + text.count("\n", 0, 300) + len(text) // width


class Paragraph(Block):
    """Wrapped text, hanging behind a marker. With `part`, it shows that part of a long text, and keeps no copy."""

    def __init__(
        self, text: str, style: str = "", marker: str = "", marker_style: str = "", part: slice = slice(None)
    ) -> None:
        self._whole = text
        self._part = part
        self._style = style
        self._marker = marker, marker_style or style

    @property
    def text(self) -> str:  # type: ignore[override]
        return self._whole[self._part]

    def draw(self, width: int, look: Look) -> list[Strip]:
        return hang(Text(*self._marker), Text(printable(self.text), self._style), width, look)


class Styled(Block):
    """Wrapped Rich text."""

    def __init__(self, content: Text) -> None:
        self.text = content.plain
        self._content = content

    def draw(self, width: int, look: Look) -> list[Strip]:
        return hang(Text(), self._content, width, look)


def hang(marker: Text, body: Text, width: int, look: Look) -> list[Strip]:
    """`body` wrapped beside `marker`."""
    marker.truncate(width // 2)
    body.overflow = "fold"
    body.expand_tabs(4)
    lines = look.draw(body, width - marker.cell_len) or [Strip.blank(0)]
    first, others = Strip(marker.render(look.console)), Strip.blank(marker.cell_len)
    first = first.apply_style(look.console.get_style(marker.style or "none"))
    return [(others if number else first) + line for number, line in enumerate(lines)]


def spread(left: Text, right: Text, width: int, look: Look) -> Strip:
    """One line with `right` at its end; `left` is cut short where there is no room."""
    right.truncate(width // 2, overflow="ellipsis")
    left.truncate(max(width - right.cell_len - bool(right), 1), overflow="ellipsis", pad=True)
    line = Text.assemble(left, " " if right else "", right, no_wrap=True)
    return look.draw(line, width)[0]


def paragraphs(text: str, style: str = "", marker: str = "", marker_style: str = "") -> list[Block]:
    """Text of any length."""
    indent = " " * Text(marker).cell_len
    return [Paragraph(text, style, indent if n else marker, marker_style, part) for n, part in enumerate(chunks(text))]


def section(title: str, blocks: list[Block]) -> list[Block]:
    """Blocks under a heading, or nothing if there are none."""
    return [Block(), Paragraph(title, "heading"), *blocks] if blocks else []


def note(text: str) -> list[Block]:
    return paragraphs(text, "muted")


def chunks(text: str) -> Iterator[slice]:
    """Cut a text into parts of at most CHUNK characters, between lines where it has any."""
    start = 0
    while len(text) - start > CHUNK:
        cut = text.rfind("\n", start, start + CHUNK)
        yield slice(start, start + CHUNK if cut < 0 else cut - text.endswith("\r", start, cut))
        start = start + CHUNK if cut < 0 else cut + 1
    yield slice(start, None)


def restyle(strip: Strip, start: int, end: int, style: Style) -> Strip:
    """Paint over the characters from `start` up to `end`."""
    left, right = cell_len(strip.text[:start]), cell_len(strip.text[:end])
    middle = Strip(Segment.apply_style(strip.crop(left, right), post_style=style))
    return Strip.join([strip.crop(0, left), middle, strip.crop(right)])


def matches(query: str, text: str) -> Iterator[re.Match[str]]:
    return re.finditer(re.escape(query), text, re.IGNORECASE)
