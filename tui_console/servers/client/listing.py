"""Fetches a server's lists: every page, each entry once, and without the malformed ones."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from mcp import Client, InvalidUriTemplate, UriTemplate, types
from mcp.client import MCPMessage, SendNext
from mcp.types.methods import validate_server_result
from pydantic import ValidationError

from tui_console.servers.client.catalog import Catalog, Resource, ServerError, ServerPrompt, Template
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.failures import first_fault
from tui_console.tools.schema import MAX_DEPTH, depth
from tui_console.tools.tool import Json, Tool

MAX_PAGES = 1000


@dataclass(frozen=True)
class Kind:
    field: str
    """Its field in a Catalog."""
    method: str
    key: str
    """The field of a page that holds the entries."""
    request: Callable[..., Any]
    entries: Callable[[Any], list[Any]]
    convert: Callable[[Any, str], Any]


def _tool(tool: types.Tool, source: str) -> Tool:
    hints = tool.annotations or types.ToolAnnotations()
    harmless = hints.read_only_hint is True or hints.destructive_hint is False
    description = tool.description or tool.title or ""
    plain = Tool(source, tool.name, description, tool.input_schema, (), not harmless, tool.output_schema)
    return replace(plain, is_read_only=hints.read_only_hint is True)


def _resource(resource: types.Resource, _: str) -> Resource:
    return Resource(resource.uri, resource.name, resource.description or "")


def _template(template: types.ResourceTemplate, _: str) -> Template:
    try:
        parsed = UriTemplate.parse(template.uri_template)
        fields = [(name, None, name not in parsed.query_variable_names) for name in parsed.variable_names]
    except InvalidUriTemplate:
        fields = []
    return Template(template.uri_template, template.name, template.description or "", _strings(fields))


def _prompt(prompt: types.Prompt, _: str) -> ServerPrompt:
    fields = [(argument.name, argument.description, bool(argument.required)) for argument in prompt.arguments or ()]
    return ServerPrompt(prompt.name, prompt.description or "", _strings(fields))


def _strings(fields: Iterable[tuple[str, str | None, bool]]) -> Json:
    return {
        "type": "object",
        "properties": {name: {"type": "string"} | ({"description": text} if text else {}) for name, text, _ in fields},
        "required": [name for name, _, required in fields if required],
        "additionalProperties": False,
    }


TOOLS = Kind("tools", "tools/list", "tools", Client.list_tools, lambda page: page.tools, _tool)
PROMPTS = Kind("prompts", "prompts/list", "prompts", Client.list_prompts, lambda page: page.prompts, _prompt)
RESOURCES = Kind(
    "resources", "resources/list", "resources", Client.list_resources, lambda page: page.resources, _resource
)
TEMPLATES = Kind(
    "templates",
    "resources/templates/list",
    "resourceTemplates",
    Client.list_resource_templates,
    lambda page: page.resource_templates,
    _template,
)
KINDS = {kind.method: kind for kind in (TOOLS, PROMPTS, RESOURCES, TEMPLATES)}


class Listing:
    def __init__(self, link: ConnectionContext) -> None:
        self._link = link
        self.catalog = Catalog()
        self.listed: Json = {}
        self.left_out: dict[Kind, dict[str, str]] = {}
        """The malformed entries, each with its fault."""
        self.mended: dict[str, str] = {}
        """Likewise, the tools that are kept all the same."""

    @property
    def misdeclared_tools(self) -> dict[str, str]:
        return self.mended | self.left_out.get(TOOLS, {})

    async def fetch(self, client: Client, kind: Kind) -> None:
        self.left_out[kind] = {}
        self.listed = self.listed | {kind.key: []}
        self.mended = {} if kind is TOOLS else self.mended
        found: dict[str, Any] = {}
        cursors: list[str | None] = [None]
        while len(cursors) <= MAX_PAGES:
            page = await kind.request(client, cursor=cursors[-1])
            for entry in kind.entries(page):
                entry = kind.convert(entry, self._link.source.name)
                found.setdefault(getattr(entry, "uri", entry.name), entry)
            if not page.next_cursor or page.next_cursor in cursors:
                if page.next_cursor:
                    self._link.log(f"{kind.method} repeated the cursor {page.next_cursor!r}; the list ends there")
                changed: Json = {kind.field: tuple(found.values())}
                self.catalog = replace(self.catalog, **changed)
                return
            cursors.append(page.next_cursor)
        raise ServerError(f"{kind.method} goes on past the limit of {MAX_PAGES} pages.")

    async def sift(self, message: MCPMessage[Any], call_next: SendNext) -> Json:
        """Middleware. The library refuses a whole page for one malformed entry."""
        page, kind = await call_next(message), KINDS.get(message.method)
        if kind is None or not isinstance(page.get(kind.key), list):
            return page
        self.listed[kind.key] = self.listed.get(kind.key, []) + page[kind.key]
        revision, entries = message.context.protocol_version, [self._as_object(entry) for entry in page[kind.key]]
        rest = page | {"ttlMs": 0, "cacheScope": "private"}
        if _fault(kind, revision, rest | {kind.key: []}):
            return page
        if _fault(kind, revision, rest | {kind.key: entries}):
            entries = [entry for entry in entries if self._is_sound(entry, kind, revision, rest)]
        return page | {kind.key: entries}

    def _as_object(self, entry: Any) -> Any:
        """Many servers leave the type out of a tool's schema, which can only be that of an object."""
        match entry:
            case {"inputSchema": dict() as schema} if "type" not in schema:
                self._link.log(f'the inputSchema of {entry.get("name")} lacks "type": "object", which was added')
                self.mended[str(entry.get("name"))] = 'inputSchema lacks "type": "object"'
                return entry | {"inputSchema": {"type": "object"} | schema}
        return entry

    def _is_sound(self, entry: Any, kind: Kind, revision: str, page: Json) -> bool:
        if fault := _fault(kind, revision, page | {kind.key: [entry]}):
            name = str((isinstance(entry, dict) and entry.get("name")) or "an entry with no name")
            self.left_out.setdefault(kind, {})[name] = fault
            self._link.log(f"{kind.method}: left out {name} ({fault})")
        return not fault


def _fault(kind: Kind, revision: str, page: Json) -> str | None:
    if depth(page) > MAX_DEPTH:
        return f"nested more than {MAX_DEPTH} levels deep"
    try:
        validate_server_result(kind.method, revision, page)
    except ValidationError as error:
        return first_fault(error).removeprefix(f"{kind.key}.0.")
    return None
