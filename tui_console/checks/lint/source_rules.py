"""The rules that read all that one source lists. Each is given a SourceListing."""

from collections import Counter
from collections.abc import Iterator

from tui_console.base.text import one_line
from tui_console.checks.findings import STRAY_OUTPUT
from tui_console.checks.lint.rule import Problem, SourceListing, rule
from tui_console.tools.schema import problems
from tui_console.tools.tool import Json

IDENTITIES = {"tools": "name", "prompts": "name", "resources": "uri", "resourceTemplates": "uriTemplate"}
_TEXTS = {key: {"type": "string"} for key in ("name", "title", "description", "mimeType", "uri", "uriTemplate")}
_ARGUMENT = {"type": "object", "required": ["name"], "properties": _TEXTS | {"required": {"type": "boolean"}}}
_FIELDS = _TEXTS | {"size": {"type": "number"}, "arguments": {"type": "array", "items": _ARGUMENT}}


def page_of(tool: Json) -> str | None:
    """Gives the URI of the page that an MCP App shows for a tool."""
    match tool.get("_meta"):
        case {"ui": {"resourceUri": str(uri)}} | {"ui/resourceUri": str(uri)} | {"openai/outputTemplate": str(uri)}:
            return uri
    return None


@rule("duplicate", "error")
def duplicate(listing: SourceListing) -> Iterator[Problem]:
    for key, identity in IDENTITIES.items():
        names = Counter(entry[identity] for entry in listing.entries(key) if isinstance(entry.get(identity), str))
        for name in (name for name, times in names.items() if times > 1):
            cause = f"Several {key} have the same {identity}, so only one can be reached. Give each its own."
            yield Problem(cause, tool=f"{listing.source}.{name}") if key == "tools" else Problem(cause, name)


@rule("invalid-definition", "error")
def invalid_entry(listing: SourceListing) -> Iterator[Problem]:
    for key, identity in IDENTITIES.items():
        shape = {"type": "object", "required": sorted({"name", identity}), "properties": _FIELDS}
        for entry in listing.listed.get(key, ()):
            if not (key == "tools" and isinstance(entry, dict)) and (found := problems(entry, shape)):
                name = entry.get(identity, "") if isinstance(entry, dict) else ""
                cause = f"One of its {key} breaks the protocol, so the TypeScript client refuses the whole list."
                yield Problem(cause, f"{name} {found[0]}".strip())


@rule("protocol", "warning")
def protocol(listing: SourceListing) -> Iterator[Problem]:
    for flaw in dict.fromkeys(listing.flaws):
        yield Problem(f"Strays from the protocol, which a strict client may refuse: {flaw}.")


@rule("stdout", "error")
def stdout(listing: SourceListing) -> Iterator[Problem]:
    if listing.stray_output:
        yield Problem(STRAY_OUTPUT, f'"{one_line(listing.stray_output[0], 60)}"')


@rule("dead-link", "error")
def dead_link(listing: SourceListing) -> Iterator[Problem]:
    for tool in listing.entries("tools"):
        if (uri := page_of(tool)) in listing.unreadable:
            fix = "Serve it as a resource, or mend the link."
            cause = f"Its page {uri} cannot be shown: {listing.unreadable[uri]}. {fix}"
            yield Problem(cause, tool=f"{listing.source}.{tool.get('name')}")
