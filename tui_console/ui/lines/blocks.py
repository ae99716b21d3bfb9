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
        return 1 + self.text.count("\n", 0, 300) + len(self.text) // width


class Paragraph(Block):
    """Wrapped text, hanging behind a marker."""

    def __init__(self, text: str, style: str = "", marker: str = "", marker_style: str = "") -> None:
        self.text = text
        self.style = style
        self.marker = marker
        self.marker_style = marker_style or style

    def draw(self, width: int, look: Look) -> list[Strip]:
        return hang(Text(self.marker, self.marker_style), Text(printable(self.text), self.style), width, look)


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
    return [Paragraph(part, style, indent if n else marker, marker_style) for n, part in enumerate(chunks(text))]


def section(title: str, blocks: list[Block]) -> list[Block]:
    """Blocks under a heading, or nothing if there are none."""
    return [Block(), Paragraph(title, "heading"), *blocks] if blocks else []


def note(text: str) -> list[Block]:
    return paragraphs(text, "muted")


def chunks(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > CHUNK:
        cut = text.rfind("\n", start, start + CHUNK)
        yield text[start : start + CHUNK] if cut < 0 else text[start:cut].removesuffix("\r")
        start = start + CHUNK if cut < 0 else cut + 1
    yield text[start:]


def restyle(strip: Strip, start: int, end: int, style: Style) -> Strip:
    """Paint over the characters from `start` up to `end`."""
    left, right = cell_len(strip.text[:start]), cell_len(strip.text[:end])
    middle = Strip(Segment.apply_style(strip.crop(left, right), post_style=style))
    return Strip.join([strip.crop(0, left), middle, strip.crop(right)])


def matches(query: str, text: str) -> Iterator[re.Match[str]]:
    return re.finditer(re.escape(query), text, re.IGNORECASE)
