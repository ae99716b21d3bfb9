"""Turns the entries of a server's lists, as it sent them, into our tools, resources and prompts."""

from collections.abc import Sequence

from mcp import InvalidUriTemplate, UriTemplate

from tui_console.base.nesting import MAX_DEPTH, TOO_DEEP, depth
from tui_console.servers.client.catalog import Resource, ServerPrompt, Template
from tui_console.servers.client.fields import Fields
from tui_console.tools.tool import Json, Tool


class MalformedError(Exception):
    """An entry is past mending. The message says why."""


def tool(entry: Fields, source: str) -> Tool:
    if depth(entry.data) > MAX_DEPTH:
        raise MalformedError(TOO_DEEP)
    hints, meta = entry.get("annotations", dict), _meta(entry)
    is_read_only = hints.get("readOnlyHint") is True
    return Tool(
        source,
        _identity(entry, "name"),
        entry.get("description", str) or entry.get("title", str),
        _input_schema(entry),
        needs_approval=not (is_read_only or hints.get("destructiveHint") is False),
        output_schema=_output_schema(entry),
        is_read_only=is_read_only,
        annotations=hints,
        meta=meta,
        is_for_models=_is_for_models(Fields(meta, entry.flaws, "_meta.").within("ui")),
    )


def resource(entry: Fields, _: str) -> Resource:
    uri = _identity(entry, "uri")
    return Resource(uri, entry.get("name", str, True) or uri, entry.get("description", str), entry.get("mimeType", str))


def template(entry: Fields, _: str) -> Template:
    uri = _identity(entry, "uriTemplate")
    try:
        parsed = UriTemplate.parse(uri)
        variables = [(name, "", name not in parsed.query_variable_names) for name in parsed.variable_names]
    except InvalidUriTemplate:
        entry.flag("uriTemplate", "is no URI template")
        variables = []
    name = entry.get("name", str, required=True) or uri
    return Template(uri, name, entry.get("description", str), _strings(variables), entry.get("mimeType", str))


def prompt(entry: Fields, _: str) -> ServerPrompt:
    arguments = [
        (name, argument.get("description", str), argument.get("required", bool))
        for argument in entry.each("arguments")
        if (name := argument.get("name", str, required=True))
    ]
    return ServerPrompt(_identity(entry, "name"), entry.get("description", str), _strings(arguments))


def _identity(entry: Fields, key: str) -> str:
    if not (text := entry.get(key, str)):
        raise MalformedError(f"{key} is missing")
    return text


def _input_schema(entry: Fields) -> Json:
    """Read it as an object's schema, whatever it says or leaves out, since arguments can be nothing else."""
    fields = entry.within("inputSchema", required=True)
    sent = entry.data.get("inputSchema")
    if sent and sent is not True and not fields.data:
        raise MalformedError("inputSchema is no JSON Schema")
    schema = dict(fields.data)
    if schema.get("type") != "object":
        entry.flag("inputSchema", 'lacks "type": "object"')
        schema["type"] = "object"
    if "properties" in schema:
        schema["properties"] = fields.get("properties", dict)
    if "required" in schema:
        schema["required"] = [name for name in fields.get("required", list) if isinstance(name, str)]
    return schema


def _output_schema(entry: Fields) -> Json | None:
    """Read it. An empty one promises nothing, not even that there is structured content."""
    if entry.data.get("outputSchema") == {}:
        entry.flag("outputSchema", "is empty")
    return entry.get("outputSchema", dict) or None


def _meta(entry: Fields) -> Json:
    """Read `_meta`, where the first version of MCP Apps had one flat key for what is now `ui.resourceUri`."""
    fields = entry.within("_meta")
    ui = fields.get("ui", dict)
    if uri := fields.get("ui/resourceUri", str):
        ui = {"resourceUri": uri} | ui
    return fields.data | {"ui": ui} if ui or "ui" in fields.data else fields.data


def _is_for_models(ui: Fields) -> bool:
    return "model" in ui.get("visibility", list) or ui.data.get("visibility") is None


def _strings(fields: Sequence[tuple[str, str, bool]]) -> Json:
    """Make the schema of an object of strings, from each one's name, description and whether it is required."""
    return {
        "type": "object",
        "properties": {name: {"type": "string"} | ({"description": text} if text else {}) for name, text, _ in fields},
        "required": [name for name, _, required in fields if required],
        "additionalProperties": False,
    }
