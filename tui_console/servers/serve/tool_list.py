"""Decides which tools `serve` offers, and under which names."""

import re
from collections import Counter

from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Json, Tool
from tui_console.tools.toolbox import Toolbox


def served(toolbox: Toolbox) -> list[ToolSource]:
    """List the user's own plugins, and the bundled ones that `--only` names."""
    named = set(toolbox.config.options.only) - {"console"}
    plugins = [source for _, source in sorted(toolbox.sources.items()) if source.section == "plugins"]
    return [source for source in plugins if source.name in named or not (source.bundled or source.name == "console")]


async def served_tools(toolbox: Toolbox) -> dict[str, Tool]:
    """List each tool under its bare name where that is unique, since many clients refuse a name with a dot.

    A plugin that a save has broken keeps its last tools, so that a call of one can tell the client what is wrong.
    """
    await toolbox.until(lambda: all(source.state != "starting" for source in served(toolbox)))
    sources = [source for source in served(toolbox) if source.state != "off"]
    tools = [tool for source in sources for tool in source.tools if toolbox.is_on(tool)]
    uses = Counter(tool.name for tool in tools)
    return {tool.name if uses[tool.name] == 1 else re.sub(r"[^\w-]", "_", tool.id): tool for tool in tools}


def definitions(tools: dict[str, Tool]) -> list[Json]:
    """Make the entries of `tools/list`. A hint that the author did not give is left to the client's own default."""
    return [
        {"name": name, "description": tool.description, "inputSchema": tool.schema}
        | ({"annotations": tool.annotations} if tool.annotations else {})
        for name, tool in tools.items()
    ]
