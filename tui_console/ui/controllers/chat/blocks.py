"""The blocks that only the chat has: a call with the start of its result, and a model's reasoning."""

from rich.text import Text
from textual.strip import Strip

from tui_console.base.text import brief, count, one_line
from tui_console.tools.call import Call
from tui_console.tools.tool import Result
from tui_console.ui.controllers.inspector.results import DIFF_STYLES, data_of, prose_of
from tui_console.ui.controllers.inspector.rows import call_line, standing
from tui_console.ui.lines.blocks import Block, Paragraph, paragraphs, spread
from tui_console.ui.lines.preview import preview
from tui_console.ui.look import Look

INDENT = "    "
DATA_LINES = 14
TEXT_LINES = 40
TEXT_LENGTH = 4_000
"""The chat shows this much of a result."""


class ChatCall(Block):
    """A call in the chat: one line, then its error, or the start of its result where no answer will tell of that."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.shows_result = not call.by_model
        self.changes: list[str] = []
        """Lines of a diff, shown in place of the result."""

    @property
    def text(self) -> str:  # type: ignore[override]
        call = self.call
        result = call.result.text[:TEXT_LENGTH] if call.result and self.shows_result else ""
        return f"{call.tool} {brief(call.arguments)} {call.error or result}"

    def estimate(self, width: int) -> int:
        return 1

    def draw(self, width: int, look: Look) -> list[Strip]:
        call = self.call
        lines = [] if call.by_model else [Strip.blank(0)]
        sign, right = standing(call, bool(self.changes))
        lines.append(call_line(Text.assemble("  ", sign), call, right, width, look, "primary"))
        if remark := call.error or (call.progress.message if call.progress and not call.result else ""):
            style = "error" if call.state in ("failed", "invalid") else "muted"
            return lines + Paragraph(one_line(remark, 400), style, INDENT).draw(width, look)
        for change in self.changes[:DATA_LINES]:
            line = Text.assemble(INDENT, (f"{change[0]} {one_line(change[1:])}", DIFF_STYLES[change[0]]))
            lines.append(spread(line, Text(), width, look))
        return lines + (_result_lines(call.result, width, look) if call.result and self.shows_result else [])


def _result_lines(result: Result, width: int, look: Look) -> list[Strip]:
    prose, data = prose_of(result)[: TEXT_LENGTH + 100].rstrip(), data_of(result)
    shown = "\n".join(prose[:TEXT_LENGTH].split("\n")[:TEXT_LINES])
    lines = Paragraph(shown, "assistant", INDENT).draw(width, look) if shown else []
    is_cut = shown != prose
    if data is not None and not is_cut:
        rows, is_cut = preview(data, width - len(INDENT), DATA_LINES)
        lines += [line for row in rows for line in look.draw(Text.assemble(INDENT, row, no_wrap=True), width)]
    hidden = ["the rest"] if is_cut else []
    hidden += [count(len(result.images), "image")] if result.images else []
    hidden += [count(len(result.flaws), "flaw")] if result.flaws else []
    if hidden:
        lines += Paragraph(f"… {' and '.join(hidden)} in the inspector", "muted", INDENT).draw(width, look)
    return lines


class Thought(Block):
    """The model's reasoning, folded at first."""

    def __init__(self, text: str, unfolded: bool) -> None:
        self.text = text
        self.unfolded = unfolded

    def estimate(self, width: int) -> int:
        return 1

    def draw(self, width: int, look: Look) -> list[Strip]:
        title = f"{'▾' if self.unfolded else '▸'} reasoning, {count(self.text.count(' ') + 1, 'word')}"
        body = paragraphs(self.text.strip(), "faint", "  ") if self.unfolded else []
        return [line for block in (Paragraph(title, "muted"), *body) for line in block.draw(width, look)]
