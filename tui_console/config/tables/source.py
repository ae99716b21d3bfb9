"""The keys that a plugin's table and a server's table share."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from pydantic import Field

from tui_console.base.errors import UserError
from tui_console.config.tables.section import Section


class SourceSettings(Section):
    enabled: bool = True
    enabled_tools: list[str] | None = None
    """Where it is given, all other tools are off, also those that the source gains later."""
    disabled_tools: list[str] = Field(default_factory=list)
    """In both lists, `*` stands for any text."""

    def is_on(self, tool: str) -> bool:
        is_allowed = self.enabled_tools is None or _matches(tool, self.enabled_tools)
        return is_allowed and not _matches(tool, self.disabled_tools)

    def toggled(self, tool: str) -> dict[str, list[str] | None]:
        """The keys to save so that a tool that is on is off, or the reverse. None removes a key."""
        if self.is_on(tool):
            return {"disabled_tools": sorted({*self.disabled_tools, tool})}
        if _matches(tool, set(self.disabled_tools) - {tool}):
            raise UserError(f"{tool} is switched off by a pattern in disabled_tools. Change it in config.toml.")
        changes = {"disabled_tools": sorted(set(self.disabled_tools) - {tool}) or None}
        if self.enabled_tools is not None:
            changes["enabled_tools"] = sorted({*self.enabled_tools, tool})
        return changes


def _matches(tool: str, names: Iterable[str]) -> bool:
    return any(fnmatchcase(tool, name) if "*" in name else tool == name for name in names)
