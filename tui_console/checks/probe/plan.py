"""What a probe is asked to do, and which tools and servers it may touch."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tui_console.base import http
from tui_console.base.errors import UserError
from tui_console.checks.probe.shapes import Shape, shape_of
from tui_console.checks.sources import checked_sources, checked_tools, own_sources
from tui_console.config.tables.server import ServerSettings
from tui_console.console.console import Console
from tui_console.ranking.words import split
from tui_console.servers.server import Server
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Tool
from tui_console.tools.toolbox import Toolbox, UnknownToolError

REMOTE = "not on this machine"
_ADDRESS_WORD = re.compile(
    r"(url|uri|href|host|hostname|endpoint|domain|website|site|link|webhook|ip|addr|server|dsn)s?"
)
_ADDRESS_FORMAT = re.compile(r"ur[il].*|iri.*|.*hostname|ipv[46]")
_ADDRESS_IN_PROSE = re.compile(r"(?i)\b(URLs?|host ?names?|(IP|web|network|server|host) address(es)?|domain name)\b")


@dataclass(frozen=True)
class Plan:
    targets: Sequence[str] = ()
    """The sources and tools that the user named; empty for all of their own."""
    is_confirmed: bool = False
    """The user agrees that what they named is called, whatever it may do."""
    seed: int = 0
    inputs: int = 100
    """How many inputs each tool gets."""
    timeout: float = 10.0
    """How many seconds without an answer count as a hang."""
    save: bool = False
    is_beside_a_console: bool = False
    """Another console runs the sources too, so a server that it starts on a port is used as it is."""


@dataclass
class Selection:
    sources: list[ToolSource] = field(default_factory=list)
    """Those that are probed as a whole, a server's protocol included."""
    tools: list[Tool] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason for each tool or server that is left alone."""


def select(console: Console, plan: Plan) -> Selection:
    """Choose what may be probed. Raises UserError for a name that is wrong, or that needs `--yes`."""
    toolbox, selection = console.toolbox, Selection()
    named_tools = [_find(toolbox, name) for name in plan.targets if name not in toolbox.sources]
    for tool in named_tools:
        _require_consent(tool.id, reason_to_skip(toolbox.sources[tool.source], tool), plan)
    named_sources = [toolbox.sources[name] for name in dict.fromkeys(plan.targets) if name in toolbox.sources]
    for source in named_sources if plan.targets else _unnamed_sources(console):
        if _is_remote(source) and not plan.targets:
            selection.skipped[source.name] = REMOTE
        elif source.state != "off":
            _require_consent(source.name, reason_to_skip(source), plan)
            selection.sources.append(source)
    tools = [tool for each in selection.sources for tool in toolbox.tools_of(each)]
    in_role = {tool.id for tool in (tools if plan.targets else checked_tools(console))}
    for tool in (tool for tool in tools if tool.id in in_role and tool not in named_tools):
        if reason := _caution(tool):
            selection.skipped[tool.id] = reason
        else:
            selection.tools.append(tool)
    selection.tools += {tool.id: tool for tool in named_tools}.values()
    return selection


def _unnamed_sources(console: Console) -> list[ToolSource]:
    """Give those that lint would check, and those that are not up, which are reported."""
    checked = checked_sources(console)
    return [source for source in own_sources(console) if source in checked or source.state != "ready"]


def reason_to_skip(source: ToolSource, tool: Tool | None = None) -> str | None:
    """Say why a source, or one of its tools, is probed only with the user's consent."""
    if _is_remote(source):
        return REMOTE
    return _caution(tool) if tool else None


def is_elsewhere(settings: ServerSettings) -> bool:
    """Whether a server is on another machine, also where a local command such as mcp-remote only leads there."""
    addresses = [word for word in (settings.url, *settings.args) if word and re.match(r"(?i)(http|ws)s?://", word)]
    return not all(map(http.is_loopback, addresses))


def _is_remote(source: ToolSource) -> bool:
    return isinstance(source, Server) and bool(source.entry.settings and is_elsewhere(source.entry.settings))


def _find(toolbox: Toolbox, name: str) -> Tool:
    try:
        return toolbox.find(name)
    except UnknownToolError as error:
        raise UserError(f"{error} The sources are {', '.join(sorted(toolbox.sources))}.") from error


def _require_consent(name: str, reason: str | None, plan: Plan) -> None:
    if reason and not plan.is_confirmed:
        raise UserError(f"{name} was skipped: {reason}. To call it with made-up values all the same, add --yes.")


def _caution(tool: Tool) -> str | None:
    if tool.annotations.get("destructiveHint") is True:
        return "marked destructive"
    if not tool.is_read_only:
        return "not marked read-only"
    if tool.annotations.get("openWorldHint") is True:
        return "marked openWorldHint"
    return "takes a URL or a host" if takes_address("", shape_of(tool.schema, tool.schema)) else None


def takes_address(name: str, shape: Shape) -> bool:
    """Whether a parameter, or anything in it, is a URL or a host."""
    for branch in shape:
        is_named = any(map(_ADDRESS_WORD.fullmatch, split(name))) or split(name) == ["address"]
        is_declared = _ADDRESS_FORMAT.fullmatch(branch.get("format", "")) or "http" in branch.get("pattern", "")
        is_described = _ADDRESS_IN_PROSE.search(branch.get("description", ""))
        if branch["type"] in ("string", "array") and "enum" not in branch and (is_named or is_declared or is_described):
            return True
        fields = [*branch.get("properties", {}).items(), (name, branch.get("items", []))]
        if any(takes_address(*each) for each in fields):
            return True
    return False
