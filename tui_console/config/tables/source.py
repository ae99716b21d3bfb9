"""The keys that a plugin's table and a server's table share."""

from pydantic import Field

from tui_console.config.tables.section import Section


class SourceSettings(Section):
    enabled: bool = True
    enabled_tools: list[str] | None = None
    """Where it is given, all other tools are off, also those that the source gains later."""
    disabled_tools: list[str] = Field(default_factory=list)

    def is_on(self, tool: str) -> bool:
        return tool not in self.disabled_tools and (self.enabled_tools is None or tool in self.enabled_tools)

    def toggled(self, tool: str) -> dict[str, list[str] | None]:
        """The keys to save so that a tool that is on is off, or the reverse. None removes a key."""
        if self.is_on(tool):
            return {"disabled_tools": sorted({*self.disabled_tools, tool})}
        changes = {"disabled_tools": sorted(set(self.disabled_tools) - {tool}) or None}
        if self.enabled_tools is not None:
            changes["enabled_tools"] = sorted({*self.enabled_tools, tool})
        return changes
