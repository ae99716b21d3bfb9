"""What a model is told and offered."""

from collections.abc import Sequence
from datetime import date

from tui_console.config.tables.model import RoleSettings
from tui_console.tools.tool import Tool
from tui_console.tools.toolbox import Toolbox

DEFAULT_ROLE = "default"
DEFAULT_MESSAGE = "You are a helpful assistant. Use the tools when they help, and answer in Markdown."
DATE_PREFIX = "Today's date is "

MINE = RoleSettings.model_construct()
"""The role that offers only the user's own sources, whatever their names are."""

SHIPPED_ROLES = {
    DEFAULT_ROLE: RoleSettings.model_construct(),
    "mine": MINE,
    "translator": RoleSettings.model_construct(
        tools=["translation", "files"],
        system_message="You translate texts and files with the tools, and save a translation when asked to.",
    ),
}


def allowed(role: RoleSettings, toolbox: Toolbox) -> list[Tool]:
    """Give the tools of a role, with those that can only be called by hand."""
    if role is MINE:
        return [tool for tool in toolbox.tools if not toolbox.sources[tool.source].bundled]
    names = role.tools
    return [tool for tool in toolbox.tools if names is None or {tool.source, tool.id, tool.name} & set(names)]


def offered(role: RoleSettings, toolbox: Toolbox) -> list[Tool]:
    """Give the tools that a model gets in a role."""
    return [tool for tool in allowed(role, toolbox) if tool.is_for_models]


def unmatched(role: RoleSettings, toolbox: Toolbox) -> list[str]:
    """List the names in a role that are neither a source nor a tool."""
    sources = toolbox.sources.values()
    known = {name for source in sources for tool in source.tools for name in (tool.id, tool.name)}
    known |= toolbox.sources.keys()
    absent = tuple(f"{source.name}." for source in sources if source.state != "ready")
    return [name for name in role.tools or () if name not in known and not name.startswith(absent)]


def system_message(role: RoleSettings, toolbox: Toolbox, tools: Sequence[Tool]) -> str:
    own = role.system_message or toolbox.config.model.system_message or DEFAULT_MESSAGE
    instructions = [toolbox.sources[name].instructions for name in dict.fromkeys(tool.source for tool in tools)]
    return "\n\n".join(filter(None, [own, *instructions, f"{DATE_PREFIX}{date.today():%A, %Y-%m-%d}."]))
