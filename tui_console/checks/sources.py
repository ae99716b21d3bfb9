"""Which sources the checks are about."""

from tui_console.console.console import Console
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Tool

NOTHING_OWN = "Name your sources with --plugin, --mcp or --trust, or a bundled one with --only."


def own_sources(console: Console) -> list[ToolSource]:
    """Gives the user's sources, in any state. A bundled one counts only where `--only` names it."""
    only = console.config.options.only
    return [source for name, source in sorted(console.toolbox.sources.items()) if not source.bundled or name in only]


def own_tools(console: Console) -> list[Tool]:
    """Gives the tools that are switched on, of those sources that are ready."""
    return [tool for source in _ready(console) for tool in console.toolbox.tools_of(source)]


def checked_tools(console: Console) -> list[Tool]:
    """Gives those of them that the role offers. With no role to narrow them, those that only an app calls count too."""
    offered = {tool.id for tool in console.offered}
    is_whole = console.role.tools is None
    return [tool for tool in own_tools(console) if tool.id in offered or (is_whole and not tool.is_for_models)]


def checked_sources(console: Console) -> list[ToolSource]:
    """Gives the user's sources that are ready, and of which the role offers anything."""
    offering = {tool.source for tool in console.offered}
    return [source for source in _ready(console) if console.role.tools is None or source.name in offering]


def _ready(console: Console) -> list[ToolSource]:
    return [source for source in own_sources(console) if source.state == "ready"]
