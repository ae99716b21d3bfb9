"""The functions that list, describe, reload, switch and add plugins and servers."""

from collections.abc import Iterable

from tui_console.api.tools import ToolError, tool
from tui_console.base.errors import suggestion
from tui_console.base.text import letters
from tui_console.console import describe
from tui_console.console.console import Console
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Tool
from tui_console.tools.toolbox import UnknownToolError


def with_name(tools: Iterable[Tool], name: str) -> list[Tool]:
    """Finds the tools that have a name or an id, whatever its case and separators."""
    return [each for each in tools if letters(name) in (letters(each.name), letters(each.id))]


class SourceFunctions:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._toolbox = console.toolbox

    @tool(read_only=True)
    def list_plugins(self, details: bool = False) -> str:
        """List the loaded plugins and MCP servers.

        Args:
            details: Also list their tools in detail.
        """
        return "\n".join(self._describe(source, details) for _, source in sorted(self._toolbox.sources.items()))

    @tool(read_only=True)
    def describe_tool(self, name: str) -> str:
        """Give detailed information about one tool or function, and its parameters."""
        alike = with_name(self._toolbox.tools, name)
        try:
            return "\n\n".join(map(describe.describe_tool, alike or [self._toolbox.find(name)]))
        except UnknownToolError as error:
            raise ToolError(str(error)) from error

    @tool(destructive=True)
    async def reload(self, name: str = "") -> str:
        """Reload a plugin or restart an MCP server; all of the user's, if no name is given."""
        await self._toolbox.settle()
        own = [source for source in self._toolbox.sources.values() if not source.bundled and source.state != "off"]
        sources = [self._find(name)[0]] if name else own
        if not sources:
            raise ToolError("You have no plugin or server of your own to reload.")
        for source in sources:
            if source.state == "off":
                raise ToolError(f"{source.name} is switched off. Enable it first.")
            await source.restart()
        return self._outcome("Reloaded", sources)

    @tool(destructive=True)
    async def enable(self, name: str) -> str:
        """Enable a plugin, server or tool."""
        source, named = self._find(name)
        if self._is_on(source, named):
            return f"{named.id if named else source.name} is on already."
        self._console.toggle(source, named)
        await self._toolbox.settle()
        return f"Switched {named.id} on." if named else self._outcome("Switched on", [self._find(source.name)[0]])

    @tool
    def disable(self, name: str) -> str:
        """Disable a plugin, server or tool."""
        source, named = self._find(name)
        if not self._is_on(source, named):
            return f"{named.id if named else source.name} is off already."
        self._console.toggle(source, named)
        return f"Switched {named.id if named else source.name} off."

    @tool(destructive=True)
    async def add_server(self, target: str) -> str:
        """Add an MCP server, by its command line or URL."""
        if "${" in target:
            raise ToolError("A server added here cannot hold ${...}, which would read the environment.")
        before = set(self._toolbox.sources)
        self._console.servers.save("", target)
        await self._toolbox.settle()
        return self._outcome("Added", [source for name, source in self._toolbox.sources.items() if name not in before])

    @tool(destructive=True)
    async def new_plugin(self, name: str) -> str:
        """Create a new plugin file."""
        return f"Wrote {await self._console.plugins.new(name)}. It reloads each time that you save it."

    def _find(self, name: str) -> tuple[ToolSource, Tool | None]:
        """Finds a source or a tool by its name, in any case, even if it is switched off."""
        sources = self._toolbox.sources
        if found := sources.get(name) or next((s for s in sources.values() if letters(s.name) == letters(name)), None):
            return found, None
        every = [each for source in sources.values() for each in source.tools]
        named = with_name(every, name)
        named = [each for each in named if not sources[each.source].bundled] or named
        if len(named) > 1:
            raise ToolError(f"{name!r} could be {' or '.join(each.id for each in named)}.")
        if not named:
            known = [*sources, *(each.name for each in every)]
            raise ToolError(f"There is no plugin, server or tool {name!r}.{suggestion(name, known)}")
        return sources[named[0].source], named[0]

    def _is_on(self, source: ToolSource, named: Tool | None) -> bool:
        return self._toolbox.is_on(named) if named else source.state != "off"

    def _describe(self, source: ToolSource, details: bool = False) -> str:
        return describe.describe_source(source, self._toolbox.tools_of(source), details)

    def _outcome(self, verb: str, sources: list[ToolSource]) -> str:
        text = "\n".join(f"{verb} {self._describe(source)}" for source in sources)
        if any(source.state != "ready" for source in sources):
            raise ToolError(text)
        return text
