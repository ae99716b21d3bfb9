"""Markdown in pieces, so that a growing answer redraws only its last one."""

import copy
from functools import lru_cache
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments.token import Comment, Generic, Keyword, Name, Number, String
from rich.cells import cell_len, chop_cells
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement, TableElement
from rich.segment import Segment
from rich.style import Style
from rich.syntax import ANSISyntaxTheme, Syntax
from rich.table import Column, Table
from rich.text import Text
from textual.strip import Strip

from tui_console.base.text import printable
from tui_console.ui.lines.blocks import Block, hang
from tui_console.ui.lines.copying import gutter
from tui_console.ui.look import Look

PIECE = 3_000
"""A block is cut only if it has more characters than this."""
LONG_LIST = 20
NARROWEST = 10
"""A table's column is not squeezed below this width."""

TOKEN_STYLES: dict[Any, str] = {
    Comment: "muted",
    Keyword: "accent",
    String: "success",
    Number: "warning",
    Name.Function: "primary",
    Name.Class: "primary",
    Name.Builtin: "primary",
    Name.Tag: "primary",
    Generic.Inserted: "success",
    Generic.Deleted: "error",
}

# HTML and link definitions would vanish from the screen, so they stay text; so does a line break. An image is a link.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable(["reference", "image"])
_OUTLINER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["reference", "inline"])


@lru_cache(maxsize=64)
def _lexer(name: str) -> Any:
    return Syntax("", name).lexer or Syntax("", "text").lexer


def _highlighted(code: str, language: str, console: Console) -> Text:
    """Code in the colours of the console's theme."""
    theme = ANSISyntaxTheme({token: console.get_style(name) for token, name in TOKEN_STYLES.items()})
    text = Syntax("", _lexer(language), theme=theme).highlight(code)
    text.remove_suffix("\n")
    return text


class Code(Block):
    """Indented code, in colour."""

    def __init__(self, text: str, language: str) -> None:
        self.text = text
        self._language = language

    def draw(self, width: int, look: Look) -> list[Strip]:
        code = _highlighted(printable(self.text), self._language, look.console)
        code.no_wrap = False
        return hang(Text("  "), code, width, look)


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = _highlighted(str(self.text).removesuffix("\n"), self.lexer_name, console)
        code.expand_tabs()
        surface, width = Style(bgcolor=console.get_style("surface").color), max(options.max_width - 1, 2)
        for line in code.split(allow_blank=True):
            cuts = list(accumulate(map(len, chop_cells(line.plain, width))))[:-1]
            for number, piece in enumerate(line.divide(cuts)):
                padding = Segment(" " * (width - piece.cell_len))
                segments = [gutter(len(piece), number > 0), *piece.render(console), padding]
                yield from Segment.apply_style(segments, post_style=surface)
                yield Segment.line()


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            table.show_edge = False
            for column in table.columns:
                column.overflow = "fold"
            needs = [min(NARROWEST, max(map(_cells, (each.header, *each.cells)))) + 2 for each in table.columns]
            yield _as_records(table) if table.rows and sum(needs) > options.max_width else table


def _cells(text: object) -> int:
    return cell_len(str(text))


def _as_records(table: Table) -> Table:
    """Where the columns do not fit side by side: a line for each cell, beside its heading."""
    records = Table.grid(Column(style="muted", overflow="fold"), Column(overflow="fold"), padding=(0, 2))
    for row in zip(*(column.cells for column in table.columns), strict=True):
        if records.rows:
            records.add_row()
        for column, cell in zip(table.columns, row, strict=True):
            records.add_row(str(column.header), cell)
    return records


class _Markdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }


_EMPTY = _Markdown("", hyperlinks=False)


def _parse(text: str) -> Markdown:
    markdown = copy.copy(_EMPTY)  # a new one would build a parser of its own
    markdown.parsed = _PARSER.parse(printable(text))
    for token in markdown.parsed:
        for child in token.children or ():
            child.content = printable(child.content)  # an entity can stand for a control character
            child.type = "hardbreak" if child.type == "softbreak" else child.type
    return markdown


class MarkdownBlock(Block):
    def __init__(self, text: str, gap: bool = False) -> None:
        self.text = text
        self.gap = gap

    def draw(self, width: int, look: Look) -> list[Strip]:
        lines = look.draw(_parse(self.text), width, "assistant")
        filled = [
            n for n, line in enumerate(lines) if any(s.text.strip() or (s.style and s.style.bgcolor) for s in line)
        ]
        above = [Strip.blank(0)] if self.gap else []
        return above + lines[filled[0] : filled[-1] + 1] if filled else []


def split(text: str, gap: bool = False) -> list[MarkdownBlock]:
    """Pieces of at most about PIECE characters, of which more text can change only the last."""
    pieces, reopen, at = list[MarkdownBlock](), "", 0
    while True:
        window = reopen + text[at : at + PIECE]
        lines = [f"{line}\n" for line in window.split("\n")[:-1]]
        tokens = [token for token in _OUTLINER.parse("".join(lines).replace("\r", " ")) if token.map]
        too_long = len(text) - at > PIECE
        cut = _between_blocks(lines, tokens, len(reopen)) or (too_long and _inside(window, lines, tokens, len(reopen)))
        if not cut:
            return [*pieces, MarkdownBlock(window, gap)]
        pieces.append(MarkdownBlock(window[: cut.at], gap))
        at, reopen, gap = at + cut.at - len(reopen), cut.reopen, cut.gap


class _Cut(NamedTuple):
    at: int
    gap: bool
    """Whether a blank line goes between the pieces."""
    reopen: str = ""
    """The lines that open the block again."""


def _between_blocks(lines: list[str], tokens: list[Token], least: int) -> _Cut | None:
    """Before the last block, or else before the last item of a long list."""
    blocks = [token for token in tokens if token.level == 0]
    items = [token for token in tokens if token.level == 1 and token.type == "list_item_open"]
    for starts, gap in ((blocks, True), (items if len(items) > LONG_LIST else [], False)):
        before = "".join(lines[: starts[-1].map[0]]) if starts and starts[-1].map else ""
        if len(before) > least and before.strip():
            return _Cut(len(before), gap)
    return None


def _inside(window: str, lines: list[str], tokens: list[Token], least: int) -> _Cut:
    """After the last whole line of one long block, or else after a word."""
    whole, reopen = "".join(lines), ""
    if tokens and tokens[0].map and tokens[0].type in ("fence", "table_open"):
        first, end = tokens[0].map
        closed = tokens[0].type == "fence" and tokens[0].content.count("\n") == end - first - 2
        if not closed and end == len(lines):
            reopen = "".join(lines[first : first + (1 if tokens[0].type == "fence" else 2)])
    at = len(whole) if len(whole) > max(least, len(reopen)) else window.rfind(" ", least + PIECE // 2) + 1
    return _Cut(at or len(window), whole.endswith("\n\n") and not reopen, reopen if len(reopen) < PIECE else "")
