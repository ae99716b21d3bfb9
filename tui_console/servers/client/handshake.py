"""Finds a transport and a revision that the server speaks."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol

from mcp import MCPError, RequestTimeoutError, types
from mcp.client import MCPMessage, SendNext
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_MODERN_VERSION, MODERN_PROTOCOL_VERSIONS

from tui_console.servers.client.catalog import ServerError
from tui_console.servers.client.wire import Transport
from tui_console.tools.tool import Json


class Peer(Protocol):
    """The far end: a child process, or a URL."""

    def transports(self) -> dict[str, Callable[[], Transport]]:
        """The ways to reach it, by name, in the order in which to try them."""

    def explain(self, error: Exception) -> ServerError: ...


@dataclass
class Attempt:
    transport: str
    open: Callable[[], Transport]
    revision: str
    """A revision, or "legacy" for the newest that the server has among those with a handshake."""
    _probe_error: MCPError | None = None

    @property
    def stateless(self) -> bool:
        return self.revision in MODERN_PROTOCOL_VERSIONS

    async def insist(self, message: MCPMessage[Any], call_next: SendNext) -> Json:
        """Middleware that keeps the library to this attempt's revision."""
        if message.method == "server/discover":
            return await self._probe(message, call_next)
        if message.method == "initialize" and self.stateless:
            raise self._probe_error or MCPError(types.UNSUPPORTED_PROTOCOL_VERSION, "The server lists older ones")
        if message.method == "initialize" and self.revision in HANDSHAKE_PROTOCOL_VERSIONS:
            message = replace(message, params={**message.params, "protocolVersion": self.revision})
        return await call_next(message)

    async def _probe(self, message: MCPMessage[Any], call_next: SendNext) -> Json:
        try:
            while True:
                with suppress(RequestTimeoutError):  # a slow start is for our own timeout to judge
                    return await call_next(message)
        except MCPError as error:
            self._probe_error = error
            raise


def attempts(peer: Peer, protocol: str) -> list[Attempt]:
    """The handshake comes first: a stateless server refuses it at once, while its probe stalls or kills old ones."""
    revisions = ["legacy", LATEST_MODERN_VERSION] if protocol == "auto" else [protocol]
    return [
        Attempt(name, opener, revision)
        for name, opener in peer.transports().items()
        for revision in (revisions[:1] if name == "sse" else revisions)
    ]
