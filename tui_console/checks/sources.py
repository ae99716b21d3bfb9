"""Which sources the checks are about."""

from tui_console.console.console import Console
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Tool

NOTHING_OWN = "Name your sources with --plugin, --mcp or --trust, or a bundled one with --only."


def own_sources(console: Console) -> list[ToolSource]:
    """Gives the user's sources that are ready. A bundled one counts only where `--only` names it."""
    only = console.config.options.only
    sources = (source for _, source in sorted(console.toolbox.sources.items()) if source.state == "ready")
    return [source for source in sources if not source.bundled or source.name in only]


def own_tools(console: Console) -> list[Tool]:
    """Gives the tools of those sources that are switched on."""
    return [tool for source in own_sources(console) for tool in console.toolbox.tools_of(source)]


def checked_tools(console: Console) -> list[Tool]:
    """Gives those of them that the role offers. With no role to narrow them, those that only an app calls count too."""
    offered = {tool.id for tool in console.offered}
    is_whole = console.role.tools is None
    return [tool for tool in own_tools(console) if tool.id in offered or (is_whole and not tool.is_for_models)]


def checked_sources(console: Console) -> list[ToolSource]:
    """Gives the user's sources of which the role offers anything."""
    offering = {tool.source for tool in console.offered}
    return [source for source in own_sources(console) if console.role.tools is None or source.name in offering]
