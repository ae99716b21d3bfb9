"""Fetches a server's lists: every page, each entry once, and with each flaw named."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mcp.shared.inbound import find_invalid_x_mcp_header

from tui_console.servers.client.fields import Fields, type_name
from tui_console.servers.client.lists import definitions
from tui_console.servers.client.session import Session
from tui_console.servers.errors import ServerError
from tui_console.tools.tool import Tool

MAX_PAGES = 1000


@dataclass(frozen=True)
class Kind:
    method: str
    key: str
    """The field of a page that holds the entries."""
    identity: str
    """The field that tells one entry from another."""
    convert: Callable[[Fields, str], Any]


TOOLS = Kind("tools/list", "tools", "name", definitions.tool)
PROMPTS = Kind("prompts/list", "prompts", "name", definitions.prompt)
RESOURCES = Kind("resources/list", "resources", "uri", definitions.resource)
TEMPLATES = Kind("resources/templates/list", "resourceTemplates", "uriTemplate", definitions.template)


@dataclass
class Listing:
    """One whole list."""

    sent: list[Any] = field(default_factory=list)
    """The entries as they arrived."""
    entries: dict[str, Any] = field(default_factory=dict)
    """Those that can be used, as our own types, by name or URI."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why each of the others cannot."""
    mended: dict[str, str] = field(default_factory=dict)
    """What is wrong with each entry that was kept all the same."""
    flaws: list[str] = field(default_factory=list)
    """What is wrong with the pages."""
    task_support: dict[str, str] = field(default_factory=dict)
    """Whether each tool may run as a task of 2025-11-25: "required", "optional", or else it may not."""
    expires: float = math.inf
    """The time, on the monotonic clock, at which its `ttlMs` runs out."""


async def fetch(session: Session, kind: Kind, source: str) -> Listing:
    listing = Listing()
    for page in await _pages(session, kind, listing):
        listing.sent += page
    for sent in listing.sent:
        entry = Fields(sent)
        name = Fields(entry.data).get(kind.identity, str) or "an entry with no name"
        if name in listing.entries:
            listing.mended[name] = f"two {kind.key} have this {kind.identity}; the first is used"
            continue
        try:
            converted = kind.convert(entry, source)
            if isinstance(converted, Tool):
                _check_headers(converted, entry, session)
                listing.task_support[name] = entry.within("execution").get("taskSupport", str)
        except definitions.MalformedError as error:
            listing.left_out[name] = str(error)
            continue
        listing.entries[name] = converted
        if entry.flaws:
            listing.mended[name] = "; ".join(dict.fromkeys(entry.flaws))
    return listing


async def _pages(session: Session, kind: Kind, listing: Listing) -> list[list[Any]]:
    """Fetch every page. An empty cursor is followed too, although many servers mean by it that the list ends."""
    pages: list[list[Any]] = []
    cursors: list[Any] = []
    while len(pages) < MAX_PAGES:
        try:
            answer = await session.request(kind.method, {"cursor": cursors[-1]} if cursors else {})
        except ServerError as error:
            if error.code is None or cursors[-1:] != [""]:
                raise
            listing.flaws.append('nextCursor is "" on the last page')
            return pages
        listing.flaws += answer.flaws
        page = _page(answer.result, kind, listing)
        entries, cursor = page.get(kind.key, list, required=True), page.value("nextCursor")
        if cursors[-1:] == [""] and entries in pages:
            listing.flaws.append('nextCursor is "" on the last page')
            return pages
        pages.append(entries)
        if cursor in cursors:
            listing.flaws.append(f"the cursor {cursor!r} is repeated; the list ends there")
        elif cursor is None and page.has("nextCursor"):
            listing.flaws.append("nextCursor is null on the last page")
        if cursor is None or cursor in cursors:
            return pages
        cursors.append(cursor)
    raise ServerError(f"{kind.method} goes on past the limit of {MAX_PAGES} pages.")


def _page(result: Any, kind: Kind, listing: Listing) -> Fields:
    if not isinstance(result, dict):
        listing.flaws.append(f"the result should be an object, but is {type_name(result)}")
        result = {kind.key: result}
    if isinstance(ttl := result.get("ttlMs"), int | float):
        listing.expires = min(listing.expires, time.monotonic() + min(ttl, 1e12) / 1000)
    return Fields(result, listing.flaws)


def _check_headers(tool: Tool, entry: Fields, session: Session) -> None:
    """Flag a wrong `x-mcp-header`. Where such headers are sent, the specification has the tool dropped."""
    if fault := find_invalid_x_mcp_header(tool.schema):
        if session.is_stateless and session.transport != "stdio":
            raise definitions.MalformedError(fault)
        entry.flaws.append(fault)
