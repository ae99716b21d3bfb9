"""What an empty chat shows: a few things to try, with the user's own tools where there are any."""

from collections.abc import Sequence
from itertools import zip_longest

from rich.text import Text

from tui_console.tools import schema
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Tool
from tui_console.ui.keys import Keymap
from tui_console.ui.lines.blocks import Block, Drawn, Paragraph

SUGGESTIONS = 4
BUNDLED = ("set user prompt color to cyan", "how many processes are running?", "list the plugins", "/system.get_time")
KEYS = {"switch_model": "model", "run_tool": "run a tool", "resume_chat": "resume"}


class Suggestion(Paragraph):
    """Clicking it puts it into the input."""


def suggestions(offered: Sequence[Tool], sources: dict[str, ToolSource]) -> list[str]:
    """Lines to try. The user's sources take turns, each with its most inviting tool first."""
    by_source: dict[str, list[Tool]] = {}
    for tool in offered:
        if not sources[tool.source].bundled and not tool.needs_approval:
            by_source.setdefault(tool.source, []).append(tool)
    ranked = [sorted(tools, key=_reluctance) for tools in by_source.values()]
    turns = [tool for tools in zip_longest(*ranked) for tool in tools if tool]
    best = sorted(turns, key=lambda tool: not tool.examples)[: SUGGESTIONS - 1]
    return [*dict.fromkeys(map(_line_for, best)), "what can you do?"] if best else list(BUNDLED)


def _reluctance(tool: Tool) -> tuple[bool, bool, int]:
    return not tool.examples, not tool.is_read_only, len(schema.required(tool.schema))


def _line_for(tool: Tool) -> str:
    """The author's example, else the words of a name such as `list_orders`, else the line that opens its form."""
    if tool.examples:
        return tool.examples[0]
    words = tool.name.replace("-", "_").split("_")
    return " ".join(words) if len(words) > 1 and not schema.required(tool.schema) else f"/{tool.id}"


def welcome(lines: Sequence[str], keymap: Keymap) -> list[Block]:
    def keys() -> Text:
        return Text("  ").join(
            Text.assemble((keymap.label(name), "accent"), (f" {word}", "muted"), meta={"action": name})
            for name, word in KEYS.items()
            if keymap.label(name)
        )

    return [
        Block(),
        Paragraph("tuiconsole", "heading"),
        Paragraph("Say something, watch the call, edit the code, keep it as a test.", "muted"),
        Block(),
        Paragraph("Try one of these:"),
        *(Suggestion(line[:200], "primary", "  › ", "muted") for line in lines),
        Block(),
        Drawn(keys),
        Block(),
    ]
