"""Reaches a server by its URL, over streamable HTTP or SSE."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
import httpx2
from mcp import types
from mcp.client.oauth import OAuthError
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from tui_console.base import http
from tui_console.base.errors import UserError
from tui_console.secrets.names import is_secret_name
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.wire import Send, Transport, Wire
from tui_console.servers.errors import ServerError, SetupError, UnansweredError
from tui_console.servers.transports.oauth import SignIn
from tui_console.servers.transports.watched_client import WatchedClient

CONNECT_TIMEOUT = 15.0


class Remote:
    """A server behind a URL. Making one may read the system's certificates. Raises SetupError."""

    def __init__(self, context: ConnectionContext) -> None:
        assert context.settings.url
        self._context = context
        self._url = context.settings.url
        headers = dict(context.settings.headers)
        if key := context.settings.api_key:
            name, bearer = context.settings.api_key_header, f"Bearer {key.removeprefix('Bearer ')}"
            headers[name or "Authorization"] = key if name else bearer
        has_key = key or httpx2.URL(self._url).userinfo or any(map(is_secret_name, headers))
        self._sign_in = SignIn(context)
        try:
            self._options = http.options(self._url, context.config.env) | {
                "headers": headers,
                "auth": self._sign_in.auth if context.settings.oauth or not has_key else None,
                "timeout": httpx2.Timeout(None, connect=CONNECT_TIMEOUT),
                "limits": httpx2.Limits(max_connections=None),
                "event_hooks": {"request": [self._sign_in.learn_tokens]},
            }
        except UserError as error:
            raise SetupError(str(error)) from error

    def transports(self) -> dict[str, Transport]:
        both: dict[str, Transport] = {"http": self._streamable, "sse": self._sse}
        order = ["sse", "http"] if httpx2.URL(self._url).path.rstrip("/").endswith("/sse") else ["http", "sse"]
        return {name: both[name] for name in order if self._context.settings.transport in ("auto", name)}

    def close_input(self) -> None:
        pass

    async def sign_out(self) -> None:
        try:
            await self._sign_in.auth.delete_tokens()
        except OAuthError as error:
            raise ServerError(f"Cannot sign out: {error}") from error

    @asynccontextmanager
    async def _streamable(self, wire: Wire) -> AsyncIterator[Send]:
        async with (
            WatchedClient(self._context, wire, is_sse=False, **self._options) as client,
            streamable_http_client(self._url, http_client=client, keep_open_on_network_error=True) as streams,
            self._draining(streams[0], wire),
        ):
            yield streams[1].send

    @asynccontextmanager
    async def _sse(self, wire: Wire) -> AsyncIterator[Send]:
        def client(headers: Any = None, timeout: Any = None, auth: Any = None) -> httpx2.AsyncClient:
            return WatchedClient(self._context, wire, is_sse=True, **self._options)

        async with sse_client(self._url, httpx_client_factory=client) as streams, self._draining(streams[0], wire):
            yield streams[1].send

    @asynccontextmanager
    async def _draining(self, incoming: Any, wire: Wire) -> AsyncIterator[None]:
        """Hear why the library gives up. That is all it has to tell, since messages go straight to the wire."""

        async def drain() -> None:
            async for item in incoming:
                if isinstance(item, SessionMessage) and isinstance(failed := item.message, types.JSONRPCError):
                    if failed.error.code == types.CONNECTION_CLOSED:
                        wire.fail(failed.id, UnansweredError(f"The connection was lost: {failed.error.message}."))
                    else:
                        wire.fail(failed.id, ServerError(failed.error.message))
            self._context.end(ServerError("The server closed the connection."))

        async with anyio.create_task_group() as group:
            group.start_soon(drain)
            yield
            group.cancel_scope.cancel()
