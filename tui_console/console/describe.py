"""Sources and tools in plain text."""

from collections.abc import Sequence
from itertools import zip_longest

from tui_console.base.text import count, one_line
from tui_console.tools import schema
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Json, Tool

SUGGESTIONS = 4
BUNDLED = ("set user prompt color to cyan", "how many processes are running?", "list the plugins", "/system.get_time")


def type_name(field: Json, root: Json) -> str:
    if named := schema.choices(field, root):
        return " | ".join(map(str, named))
    return " | ".join(dict.fromkeys(map(_branch_type, schema.alternatives(field, root))))


def _branch_type(branch: Json) -> str:
    """For a string of a known shape, that shape, such as "date"."""
    kind = branch.get("type", "any")
    return str(branch.get("format", kind) if kind == "string" else kind)


def signature(tool: Tool) -> str:
    """For example `weather.get_weather(city, days?)`."""
    required = schema.required(tool.schema)
    names = [name if name in required else f"{name}?" for name in schema.properties(tool.schema, tool.schema)]
    return f"{tool.id}({', '.join(names)})"


def summary(tool: Tool) -> str:
    return one_line(tool.description.strip().partition("\n")[0])


def _marks(tool: Tool) -> str:
    ui = tool.meta.get("ui")
    marks = {"MCP App": isinstance(ui, dict) and "resourceUri" in ui, "by hand only": not tool.is_for_models}
    return " ".join(f"[{mark}]" for mark, holds in marks.items() if holds)


def describe_tool(tool: Tool) -> str:
    lines = [signature(tool), tool.description.strip() or "No description."]
    for name, field in schema.properties(tool.schema, tool.schema).items():
        default = f", default {field['default']!r}" if "default" in field else ""
        lines.append(f"  {name} ({type_name(field, tool.schema)}{default}) {field.get('description', '')}".rstrip())
    if tool.needs_approval:
        lines.append("A model's call asks first.")
    lines += [f"Example: {example}" for example in tool.examples]
    return "\n".join(lines)


def describe_source(source: ToolSource, tools: list[Tool], details: bool) -> str:
    state = count(len(tools), "tool") if source.state == "ready" else source.state
    lines = [f"{source.name} ({source.kind}, {state})"]
    if source.failure:
        lines.append(f"  {source.failure}")
    if details:
        lines += [f"  ! {reason}" for reason in source.facts.get("skipped", ())]
        lines += [f"  ! {name}: {flaw}" for name, flaw in source.misdeclared.items()]
        lines += ["  " + "  ".join(filter(None, [signature(tool), _marks(tool), summary(tool)])) for tool in tools]
    return "\n".join(lines)


def suggestions(offered: Sequence[Tool], sources: dict[str, ToolSource]) -> list[str]:
    """Give lines to try. The user's sources take turns, each with its most inviting tool first."""
    by_source: dict[str, list[Tool]] = {}
    for tool in offered:
        if not sources[tool.source].bundled and (_only_reads(tool) or not tool.needs_approval):
            by_source.setdefault(tool.source, []).append(tool)
    ranked = [sorted(tools, key=_reluctance) for tools in by_source.values()]
    turns = [tool for tools in zip_longest(*ranked) for tool in tools if tool]
    best = sorted(turns, key=lambda tool: not tool.examples)[: SUGGESTIONS - 1]
    return [*dict.fromkeys(map(_line_for, best)), "what can you do?"] if best else list(BUNDLED)


def _only_reads(tool: Tool) -> bool:
    return tool.is_read_only or tool.name.lower().startswith(("get", "list", "find", "search"))


def _reluctance(tool: Tool) -> tuple[bool, bool, bool, int]:
    return not tool.examples, not _only_reads(tool), _line_for(tool).startswith("/"), len(schema.required(tool.schema))


def _line_for(tool: Tool) -> str:
    """Give the author's example, else a sentence such as "get order with id 1", else the line that opens its form."""
    if tool.examples:
        return tool.examples[0]
    words, fields = tool.name.replace("-", "_").split("_"), schema.properties(tool.schema, tool.schema)
    values = {name: _sample(fields.get(name, {}), tool.schema) for name in schema.required(tool.schema)}
    if len(words) < 2 or None in values.values() or (values and not _only_reads(tool)):
        return f"/{tool.id}"
    given = " and ".join(f"{name} {value}" for name, value in values.items())
    return " ".join([*words, "with", given] if given else words)


def _sample(field: Json, root: Json) -> object:
    """Give a value that the schema names, or a small whole number, or else None."""
    number = field.get("minimum", 1) if field.get("type") == "integer" else None
    return next(iter(schema.suggestions(field, root)), number)
