"""How calls and model requests look as rows."""

import time
from dataclasses import dataclass, field

from rich.text import Text
from textual.strip import Strip

from tui_console.base.text import brief, count, duration, one_line
from tui_console.chat.events import Exchange
from tui_console.tools.call import Call, Progress
from tui_console.ui.lines.blocks import Block, Paragraph, spread
from tui_console.ui.look import Look

MARKS = {
    "waiting": ("◌", "muted"),
    "asking": ("?", "warning"),
    "running": ("◐", "warning"),
    "ok": ("✓", "success"),
    "failed": ("✗", "error"),
    "invalid": ("!", "error"),
    "denied": ("⊘", "warning"),
    "held": ("⊘", "warning"),
    "cancelled": ("■", "muted"),
}
BAR = 6
PREVIEW_LINES = 24
PREVIEW_WIDTH = 400
"""Of a result of the user's own call, the chat shows this many lines, and this many characters of each."""


def mark(item: Call | Exchange) -> tuple[str, str]:
    sign, style = MARKS[item.state]
    return f"{sign} ", style


def outcome(item: Call | Exchange) -> Text:
    """Its progress while it runs, then its duration or how it ended."""
    if item.state in ("ok", "failed"):
        return Text(duration(item.ms), "muted")
    if item.state == "running" and isinstance(item, Call) and item.progress:
        return _progress(item.progress)
    return Text(item.state, MARKS[item.state][1])


def _progress(progress: Progress) -> Text:
    if not progress.total or not 0 <= progress.done <= progress.total < float("inf"):
        return Text(f"{progress.done:g}", "warning")
    filled = round(5 * progress.done / progress.total)
    return Text(f"{'▰' * filled}{'▱' * (5 - filled)} {progress.done:g} of {progress.total:g}", "warning")


class ChatCall(Block):
    """A call in the chat: one line, then its error, or the start of its result if the user made it."""

    def __init__(self, call: Call, gap: bool = False) -> None:
        self.call, self._gap = call, gap

    @property
    def text(self) -> str:  # type: ignore[override]
        return f"{self.call.tool} {brief(self.call.arguments)} {self._preview()}"

    def estimate(self, width: int) -> int:
        return 1

    def draw(self, width: int, look: Look) -> list[Strip]:
        call = self.call
        left = Text.assemble("  ", mark(call), (one_line(call.tool), "primary"), "  ", (brief(call.arguments), "muted"))
        lines = [Strip.blank(0)] * self._gap + [spread(left, outcome(call), width, look)]
        if preview := self._preview():
            style = "error" if call.state in ("failed", "invalid") else "assistant" if call.ok else "muted"
            lines += Paragraph(preview, style, "    ").draw(width, look)
        return lines

    def _preview(self) -> str:
        call = self.call
        if not call.result:
            return one_line(call.progress.message) if call.progress else ""
        if call.error or call.by_model:
            return one_line(call.error or "", 400)
        text = call.result.text[: PREVIEW_LINES * 100 + 100].rstrip()
        shown = "\n".join(line[:PREVIEW_WIDTH] for line in text[: PREVIEW_LINES * 100].split("\n")[:PREVIEW_LINES])
        hidden = ["the rest"] * (shown != text) + [count(len(call.result.images), "image")] * bool(call.result.images)
        return f"{shown}\n… {' and '.join(hidden)} in the inspector".lstrip("\n") if hidden else shown


@dataclass
class Span:
    """The time that one turn took."""

    start: float = field(default_factory=time.time)
    end: float | None = None


class InspectorRow(Block):
    selectable = True
    pinned = False
    changes: list[str] | None = None
    """For a rerun, the diff against the last result."""

    def __init__(self, item: Call | Exchange, span: Span | None, nested: bool = False) -> None:
        self.item, self.span, self.nested = item, span, nested

    @property
    def text(self) -> str:  # type: ignore[override]
        item = self.item
        name = f"{item.tool} {brief(item.arguments)}" if isinstance(item, Call) else f"model {item.model}"
        return f"{name} {item.state} {item.error or ''}"

    def estimate(self, width: int) -> int:
        return 1

    def draw(self, width: int, look: Look) -> list[Strip]:
        item = self.item
        name = (
            Text.assemble(one_line(item.tool), (f"  {brief(item.arguments)}".rstrip(), "muted"))
            if isinstance(item, Call)
            else Text(f"model {one_line(item.model)}", "muted")
        )
        left = Text.assemble(("  ↳ " if self.nested else "", "muted"), mark(item), ("⚑ " * self.pinned, "accent"), name)
        right = outcome(item)
        if item.state in ("ok", "failed"):
            right.align("right", 7)
            right = Text.assemble(self._bar(), right) if width >= 36 else right
        return [spread(left, right, width, look)]

    def _bar(self) -> Text:
        """Where in its turn it ran, and for what share of it."""
        if not self.span:
            return Text()
        whole = max((self.span.end or time.time()) - self.span.start, 1e-6)
        length = min(max(round(BAR * self.item.ms / 1000 / whole), 1), BAR)
        offset = min(max(int(BAR * (self.item.started - self.span.start) / whole), 0), BAR - length)
        style = "primary" if isinstance(self.item, Call) else "accent"
        return Text.assemble(("─" * offset, "border"), ("━" * length, style), ("─" * (BAR - offset - length), "border"))
