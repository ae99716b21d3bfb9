"""The pages that the inspector shows for a call, a model request or a turn."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from rich.text import Text
from textual.strip import Strip

from tui_console.base.text import count, duration, one_line
from tui_console.chat.events import Exchange
from tui_console.models.protocol import Sent
from tui_console.tools.call import Call, Frame
from tui_console.tools.tool import Tool
from tui_console.tools.toolbox import Toolbox, UnknownToolError
from tui_console.ui.controllers.inspector.results import failure_blocks, result_blocks
from tui_console.ui.controllers.inspector.rows import Pages, mark, outcome
from tui_console.ui.lines.blocks import Block, Paragraph, Styled, note, paragraphs, section, spread
from tui_console.ui.lines.tree import Node, top_rows, tree
from tui_console.ui.look import Look

ARROWS = {"sent": ("→ ", "primary"), "received": ("← ", "success"), "note": ("· ", "muted")}


class FrameRow(Node):
    """A line of the wire log, which unfolds into the frame's JSON."""

    def __init__(self, frame: Frame) -> None:
        super().__init__("", frame.body)
        self._frame = frame

    @property
    def key(self) -> object:
        return id(self._frame)

    def unfold(self) -> list[Block]:
        self.children = top_rows(self.value, 1)
        return self.children

    def draw(self, width: int, look: Look) -> list[Strip]:
        frame = self._frame
        clock = time.strftime("%H:%M:%S", time.localtime(frame.time)) + f"{frame.time % 1:.3f}"[1:]
        left = Text.assemble((self.arrow, "muted"), ARROWS[frame.direction], one_line(frame.summary))
        return [spread(left, Text(clock if frame.ms is None else duration(frame.ms), "muted"), width, look)]


def bullets(texts: Iterable[str], style: str = "") -> list[Block]:
    return [block for text in texts for block in paragraphs(text, style, "· ")]


def logs_page(lines: Iterable[str]) -> list[Block]:
    text = "\n".join(lines)
    return paragraphs(text) if text else note("Nothing was printed or logged.")


def wire_page(frames: Iterable[Frame]) -> list[Block]:
    return [FrameRow(frame) for frame in frames] or note("No frames. Only MCP servers have a wire.")


def app_of(tool: Tool) -> str | None:
    """The address of the tool's MCP App, if it has one."""
    ui = tool.meta.get("ui")
    return ui.get("resourceUri") if isinstance(ui, dict) else None


def schema_page(tool: Tool) -> list[Block]:
    remarks = {
        "A model's call asks first.": tool.needs_approval,
        "It is not offered to models.": not tool.is_for_models,
        f"It has an MCP App, {app_of(tool)}, which is not drawn here.": app_of(tool),
    }
    blocks: list[Block] = [Paragraph(tool.id, "strong")]
    blocks += paragraphs(tool.description.strip()) if tool.description.strip() else note("No description.")
    blocks += bullets((remark for remark, holds in remarks.items() if holds), "muted")
    parts = {
        "Arguments": tool.schema,
        "Result": tool.output_schema,
        "Annotations": tool.annotations,
        "_meta": tool.meta,
    }
    return blocks + [block for title, part in parts.items() if part for block in section(title, tree(part))]


def _title(item: Call | Exchange, name: str) -> Block:
    return Styled(Text.assemble(mark(item), (one_line(name), "strong"), "  ", outcome(item)))


def tool_of(call: Call, toolbox: Toolbox) -> Tool | None:
    with suppress(UnknownToolError):
        return toolbox.find(call.tool)
    return None


def call_pages(call: Call, changes: Callable[[], list[Block]], toolbox: Toolbox) -> Pages:
    """`changes` says how the result differs from an earlier one."""

    def main() -> list[Block]:
        blocks = [_title(call, call.tool), *(tree(call.arguments) if call.arguments else [])]
        blocks += note("The arguments were sent unchecked.") if call.is_unchecked else []
        if call.result is None:
            return blocks + section("Progress", note(call.progress.message) if call.progress else [])
        blocks += changes()
        if call.state in ("held", "denied", "cancelled"):
            blocks += [Block(), *note(call.error or "")]
        elif call.result.failure:
            blocks += section("Error", failure_blocks(call.result.failure))
        else:
            blocks += section("Result", result_blocks(call.result) or note("Nothing."))
        blocks += section("Flaws", bullets(call.result.flaws, "warning"))
        return blocks + section("Last output", note("\n".join(list(call.logs)[-5:])) if call.logs else [])

    return {
        "Call": main,
        "Logs": lambda: logs_page(call.logs),
        "Wire": lambda: wire_page(call.frames),
        "Schema": lambda: schema_page(tool) if (tool := tool_of(call, toolbox)) else note("No such tool is loaded."),
    }


def request_pages(label: str, requests: Callable[[], list[Exchange]]) -> Pages:
    """Show each request in short under `label`, and the last one in full."""

    def summaries() -> list[Block]:
        blocks = [block for request in requests() for block in (*_request_page(request), Block())]
        return blocks or note("There is no request to show. A saved chat keeps none.")

    def of_the_last(page: Callable[[Sent], list[Block]]) -> list[Block]:
        sent = requests()[-1].sent if requests() else None
        return page(sent) if sent else note("Nothing was sent, or this is not one of the latest requests.")

    return {
        label: summaries,
        "Sent": lambda: of_the_last(lambda sent: tree(sent.body)),
        "Tools": lambda: of_the_last(_tools_page),
    }


def _request_page(exchange: Exchange) -> list[Block]:
    blocks = [_title(exchange, exchange.model)]
    if exchange.reply and (usage := exchange.reply.usage).input_tokens:
        cost = f", ${usage.cost:.4f}" if usage.cost else ""
        blocks += note(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out{cost}")
    blocks += section("Error", paragraphs(exchange.error, "error") if exchange.error else [])
    blocks += section("Notes", bullets(exchange.notes))
    if exchange.reply:
        message = exchange.reply.message
        calls = [block for call in message.calls for block in tree({call.tool: call.arguments})]
        blocks += section("Reply", (paragraphs(message.text) if message.text else []) + calls)
    return blocks


def _tools_page(sent: Sent) -> list[Block]:
    costs = sorted(sent.tool_tokens.items(), key=lambda cost: -cost[1])
    total = f"{count(len(costs), 'tool')} offered, about {count(sum(cost for _, cost in costs), 'token')}"
    return [Paragraph(total, "strong"), *(Paragraph(name, "", f"{cost:>6,}  ", "muted") for name, cost in costs)]
