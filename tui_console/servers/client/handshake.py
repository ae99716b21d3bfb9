"""Says what the console declares to a server in each revision, and in which order it tries the revisions."""

from collections.abc import Collection
from typing import Any, NamedTuple

from mcp import types
from mcp.types.version import LATEST_HANDSHAKE_VERSION, LATEST_MODERN_VERSION, MODERN_PROTOCOL_VERSIONS

from tui_console.config.tables.server import Capability
from tui_console.servers.client.fields import Fields
from tui_console.servers.errors import ServerError, WrongTransportError
from tui_console.tools.tool import Json

TASKS_EXTENSION = "io.modelcontextprotocol/tasks"
HANDSHAKES = (LATEST_HANDSHAKE_VERSION, "2025-06-18", "2025-03-26")
"""Each declares less than the one before. Older Java servers refuse a capability that they do not know."""


class _Declaration(NamedTuple):
    capability: Capability
    since: str
    fields: Json


_DECLARATIONS = (
    _Declaration("roots", "2024-11-05", {"roots": {"listChanged": True}}),
    _Declaration("sampling", "2024-11-05", {"sampling": {}}),
    _Declaration("sampling.tools", "2024-11-05", {"sampling": {}}),
    _Declaration("sampling.tools", "2025-11-25", {"sampling": {"tools": {}}}),
    _Declaration("elicitation", "2025-06-18", {"elicitation": {}}),
    _Declaration("elicitation.url", "2025-06-18", {"elicitation": {}}),
    _Declaration("elicitation.url", "2025-11-25", {"elicitation": {"form": {}, "url": {}}}),
    _Declaration("tasks", "2026-07-28", {"extensions": {TASKS_EXTENSION: {}}}),
)
"""A later row replaces the same key of an earlier one."""


def declared(capabilities: Collection[Capability], revision: str) -> Json:
    """Give the client's capabilities, as far as a revision has them."""
    rows = [row for row in _DECLARATIONS if row.capability in capabilities and row.since <= revision]
    return {key: value for row in rows for key, value in row.fields.items()}


def revisions(protocol: str, transport: str) -> list[str]:
    """List those to try. The handshake is first, since the stateless probe stalls or kills old servers."""
    if protocol not in ("auto", "legacy"):
        return [protocol]
    return [*HANDSHAKES, LATEST_MODERN_VERSION] if protocol == "auto" and transport != "sse" else [*HANDSHAKES]


def is_worth_trying(revision: str, refusal: ServerError) -> bool:
    """Tell whether this revision may fare better than the last one, which met with `refusal`."""
    if revision in MODERN_PROTOCOL_VERSIONS:
        return True
    if refusal.code == types.UNSUPPORTED_PROTOCOL_VERSION:
        return revision in supported_revisions(refusal)
    return not (isinstance(refusal, WrongTransportError) or refusal.code == types.METHOD_NOT_FOUND)


def supported_revisions(refusal: ServerError) -> list[Any]:
    """List the revisions that a server names when it refuses ours."""
    is_about_revisions = refusal.code == types.UNSUPPORTED_PROTOCOL_VERSION
    return Fields(refusal.data).get("supported", list) if is_about_revisions else []
