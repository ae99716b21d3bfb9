"""The pages that the inspector shows for a call or a model request."""

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from rich.text import Text
from textual.strip import Strip

from tui_console.base.text import count, duration, one_line
from tui_console.chat.events import Exchange
from tui_console.tools.call import Call, Frame
from tui_console.tools.tool import Failure, Result, Tool
from tui_console.ui.controllers.rows import InspectorRow, mark, outcome
from tui_console.ui.lines.blocks import CHUNK, Block, Drawn, Paragraph, paragraphs, spread
from tui_console.ui.lines.picture import Picture
from tui_console.ui.lines.tree import Node, top_rows, tree
from tui_console.ui.look import Look

Pages = dict[str, Callable[[], list[Block]]]
"""For each tab's label, what makes its content."""

DIFF_STYLES = {"+": "success", "-": "error", "@": "muted"}


def section(title: str, blocks: list[Block]) -> list[Block]:
    return [Block(), Paragraph(title, "heading"), *blocks] if blocks else []


def note(text: str) -> list[Block]:
    return paragraphs(text, "muted")


class Pair(Block):
    """A name, with a figure at the end of the line."""

    def __init__(self, name: str, figure: str) -> None:
        self.text, self._figure = name, figure

    def draw(self, width: int, look: Look) -> list[Strip]:
        return [spread(Text(one_line(self.text)), Text(self._figure, "muted"), width, look)]


class FrameRow(Node):
    """Unfolds into the frame's JSON."""

    def __init__(self, frame: Frame) -> None:
        super().__init__("", frame.body)
        self._frame, self.key = frame, id(frame)

    def unfold(self) -> list[Block]:
        self.children = top_rows(self.value, 1)
        return self.children

    def draw(self, width: int, look: Look) -> list[Strip]:
        frame = self._frame
        arrow = {"sent": ("→ ", "primary"), "received": ("← ", "success"), "note": ("· ", "muted")}[frame.direction]
        clock = time.strftime("%H:%M:%S", time.localtime(frame.time)) + f"{frame.time % 1:.3f}"[1:]
        left = Text.assemble((self.arrow, "muted"), arrow, one_line(frame.summary))
        return [spread(left, Text(clock if frame.ms is None else duration(frame.ms), "muted"), width, look)]


def logs_page(lines: Iterable[str]) -> list[Block]:
    text = "\n".join(lines)
    return paragraphs(text) if text else note("Nothing was printed or logged.")


def wire_page(frames: Iterable[Frame]) -> list[Block]:
    return [FrameRow(frame) for frame in frames] or note("No frames. Only MCP servers have a wire.")


def failure_blocks(failure: Failure, open_key: str) -> list[Block]:
    def shorten(text: str) -> str:
        return text.replace(f"{Path.cwd()}{os.sep}", "")

    blocks = paragraphs(failure.message, "error")
    if failure.location:
        place = f"{shorten(failure.location.path)}:{failure.location.line}"
        blocks.append(Paragraph(f"{place}  ({open_key} opens it)", "primary"))
    return blocks + (note(shorten(failure.detail.rstrip())) if failure.detail else [])


def result_blocks(result: Result) -> list[Block]:
    if result.is_structured:
        blocks = tree(result.data)
        if result.text and not result.text[:100].lstrip().startswith(("{", "[")):
            blocks = paragraphs(result.text) + blocks
    else:
        blocks = paragraphs(result.text) if result.text else []
    return blocks + [Picture(image) for image in result.images]


def schema_page(tool: Tool) -> list[Block]:
    about = paragraphs(tool.description.strip()) if tool.description.strip() else note("No description.")
    output = section("Result", tree(tool.output_schema)) if tool.output_schema else []
    return [Paragraph(tool.id, "strong"), *about, *section("Arguments", tree(tool.schema)), *output]


def call_pages(row: InspectorRow, call: Call, tool: Tool | None, open_key: str) -> Pages:
    def main() -> list[Block]:
        title = Text.assemble(mark(call), (one_line(call.tool), "strong"), "  ", outcome(call))
        blocks: list[Block] = [Drawn(title.copy), *(tree(call.arguments) if call.arguments else [])]
        if call.result is None:
            return blocks + section("Progress", note(call.progress.message) if call.progress else [])
        if row.changes is not None:
            changes: list[Block] = [Paragraph(line[:CHUNK], DIFF_STYLES.get(line[:1], "")) for line in row.changes]
            blocks += section("Since the last run", changes or note("The result is the same."))
        if call.result.failure:
            blocks += section("Error", failure_blocks(call.result.failure, open_key))
        else:
            blocks += section("Result", result_blocks(call.result) or note("Nothing."))
        return blocks + section("Last output", note("\n".join(list(call.logs)[-5:])) if call.logs else [])

    return {
        "Call": main,
        "Logs": lambda: logs_page(call.logs),
        "Wire": lambda: wire_page(call.frames),
        "Schema": lambda: schema_page(tool) if tool else note("No such tool is loaded."),
    }


def exchange_pages(exchange: Exchange) -> Pages:
    def main() -> list[Block]:
        title = Text.assemble(mark(exchange), (one_line(exchange.model), "strong"), "  ", outcome(exchange))
        blocks: list[Block] = [Drawn(title.copy)]
        if exchange.reply and (usage := exchange.reply.usage).input_tokens:
            cost = f", ${usage.cost:.4f}" if usage.cost else ""
            blocks += note(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out{cost}")
        blocks += section("Error", paragraphs(exchange.error, "error") if exchange.error else [])
        blocks += section("Notes", [block for text in exchange.notes for block in paragraphs(text, "", "· ")])
        if exchange.reply:
            message = exchange.reply.message
            calls = [block for call in message.calls for block in tree({call.tool: call.arguments})]
            blocks += section("Reply", (paragraphs(message.text) if message.text else []) + calls)
        return blocks

    def tools() -> list[Block]:
        costs = sorted(exchange.sent.tool_tokens.items(), key=lambda cost: -cost[1]) if exchange.sent else []
        total = f"{count(len(costs), 'tool')} offered, about {count(sum(cost for _, cost in costs), 'token')}"
        return [Paragraph(total, "strong"), *(Pair(name, f"{cost:,}") for name, cost in costs)] if costs else unsent()

    def unsent() -> list[Block]:
        return note("Nothing was sent, or this is not one of the latest requests.")

    return {"Request": main, "Sent": lambda: tree(exchange.sent.body) if exchange.sent else unsent(), "Tools": tools}
