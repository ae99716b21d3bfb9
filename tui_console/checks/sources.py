"""Which sources the checks are about."""

from tui_console.console.console import Console
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Tool


def own_sources(console: Console) -> list[ToolSource]:
    """Gives the user's sources that are ready. A bundled one counts only where `--only` names it."""
    only = console.config.options.only
    sources = (source for _, source in sorted(console.toolbox.sources.items()) if source.state == "ready")
    return [source for source in sources if not source.bundled or source.name in only]


def own_tools(console: Console) -> list[Tool]:
    """Gives the tools of those sources that are switched on."""
    return [tool for source in own_sources(console) for tool in console.toolbox.tools_of(source)]
