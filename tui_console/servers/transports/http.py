"""The two HTTP transports."""

import ipaddress
import json
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Any, cast

import httpx2
from mcp import MCPError
from mcp.client.oauth import OAuthError
from mcp.client.sse import sse_client
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client

from tui_console.secrets.masking import is_secret_name
from tui_console.servers.client.catalog import ServerError, SessionExpiredError, SetupError
from tui_console.servers.client.context import MAX_FRAME, ConnectionContext
from tui_console.servers.client.failures import explain, innermost
from tui_console.servers.client.wire import STAND_INS, Transport
from tui_console.servers.transports.oauth import browser_auth, explain_sign_in

CONNECT_TIMEOUT = 15.0
EXCERPT = 2000
"""How many characters of an error's body are kept."""


class Remote:
    """Sees every HTTP exchange, because the library tells neither statuses nor that a server has gone."""

    def __init__(self, link: ConnectionContext) -> None:
        assert link.settings.url
        self._link, self._url = link, link.settings.url
        self._headers = dict(link.settings.headers)
        if key := link.settings.api_key:
            name, bearer = link.settings.api_key_header, f"Bearer {key.removeprefix('Bearer ')}"
            self._headers[name or "Authorization"] = key if name else bearer
        self._has_key = bool(key or httpx2.URL(self._url).userinfo or any(map(is_secret_name, self._headers)))
        self._tls = _tls_context()
        self._had_stream = False
        self._auth = browser_auth(link, self._oauth_client)
        self._refusal: ServerError | None = None
        """What the server said in HTTP to the latest request, if that was no success."""

    def transports(self) -> dict[str, Callable[[], Transport]]:
        both: dict[str, Callable[[], Transport]] = {"http": self._streamable, "sse": self._sse}
        order = ["sse", "http"] if httpx2.URL(self._url).path.rstrip("/").endswith("/sse") else ["http", "sse"]
        return {name: both[name] for name in order if self._link.settings.transport in ("auto", name)}

    def explain(self, error: Exception) -> ServerError:
        match cause := innermost(error):
            case OAuthError():
                return explain_sign_in(cause)
            case MCPError() if self._refusal and (isinstance(self._refusal, SetupError) or cause.message in STAND_INS):
                return self._refusal
            case httpx2.HTTPStatusError(response=response):
                redirect = f"Redirect to {response.headers.get('location')} not followed."
                return self._refusal or ServerError(f"The server answered {_exchange(response)}. {redirect}")
        return explain(cause)

    @asynccontextmanager
    async def _streamable(self) -> AsyncIterator[tuple[Any, Any]]:
        async with (
            self._client() as client,
            streamable_http_client(
                self._url, http_client=client, max_sse_event_size=MAX_FRAME, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams

    @asynccontextmanager
    async def _sse(self) -> AsyncIterator[tuple[Any, Any]]:
        def client(headers: Any = None, timeout: Any = None, auth: Any = None) -> httpx2.AsyncClient:
            return self._client(sse=True)

        async with sse_client(self._url, httpx_client_factory=client, max_sse_event_size=MAX_FRAME) as streams:
            yield streams

    async def sign_out(self) -> None:
        try:
            await self._auth.delete_tokens()
        except OAuthError as error:
            raise ServerError(f"Cannot sign out: {error}") from error

    def _client(self, sse: bool = False) -> httpx2.AsyncClient:
        async def watch(response: httpx2.Response) -> None:
            await self._judge(response)
            if sse and self._refusal and response.request.method == "POST" and response.status_code not in (401, 403):
                self._link.end(self._refusal)  # the library stops sending, and lets the request wait for ever

        return _Client(
            self._link,
            headers=self._headers,
            auth=self._auth if self._link.settings.oauth or not self._has_key else None,
            timeout=httpx2.Timeout(None, connect=CONNECT_TIMEOUT),
            limits=httpx2.Limits(max_connections=None),
            verify=self._tls,
            trust_env=not _is_loopback(httpx2.URL(self._url).host),
            event_hooks={"request": [self._learn_token], "response": [watch]},
        )

    def _oauth_client(self) -> httpx2.AsyncClient:
        async def note(response: httpx2.Response) -> None:
            self._link.note(f"OAuth: {_exchange(response)}")

        direct = dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]"))
        return httpx2.AsyncClient(verify=self._tls, mounts=direct, event_hooks={"response": [note]})

    async def _learn_token(self, request: httpx2.Request) -> None:
        self._link.config.secrets.add(request.headers.get("Authorization", ""))

    async def _judge(self, response: httpx2.Response) -> None:
        request, status = response.request, response.status_code
        if not response.headers.get("content-type", "").startswith("text/event-stream"):
            response.stream = _Bounded(cast(httpx2.AsyncByteStream, response.stream), self._link)
        text = self._link.excerpt(await _body(response), EXCERPT) if status >= 400 else ""
        headers = {name: value for name, value in response.headers.items() if not is_secret_name(name)}
        self._link.note(_exchange(response), {"headers": headers} | ({"body": text} if text else {}))
        in_session = MCP_SESSION_ID in request.headers
        if request.method == "GET" and response.is_success:
            self._had_stream = True
        forgotten = in_session and (status == 404 or (status == 400 and "session" in text.lower()))
        if forgotten and (request.method == "POST" or (request.method == "GET" and self._had_stream)):
            _mark_undelivered(request, self._link)
            self._link.end(SessionExpiredError("The server no longer knows this session.", text))
        elif request.method == "POST" or not in_session:
            kind = SetupError if status in (401, 403) else ServerError
            self._refusal = kind(f"The server answered {_exchange(response)}.", text) if status >= 400 else None


class _Client(httpx2.AsyncClient):
    def __init__(self, link: ConnectionContext, **options: Any) -> None:
        super().__init__(**options)
        self._link = link

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        try:
            return await super().send(request, **options)
        except httpx2.RequestError as error:
            reason = f"Cannot reach {_address(request.url)}: {_root_cause(error)}."
            self._link.note(reason)
            if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
                _mark_undelivered(request, self._link)
                self._link.end(ServerError(reason))
            elif request.method == "POST":
                self._link.end(ServerError(reason))
            raise


class _Bounded(httpx2.AsyncByteStream):
    """The library limits the size of an event, but not that of a plain response."""

    def __init__(self, stream: httpx2.AsyncByteStream, link: ConnectionContext) -> None:
        self._stream, self._link = stream, link

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_FRAME:
                self._link.end(ServerError(f"The server sent a message over the limit of {MAX_FRAME >> 20} MB."))
                raise httpx2.ReadError("over the limit")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def _mark_undelivered(request: httpx2.Request, link: ConnectionContext) -> None:
    body = json.loads(request.content) if request.method == "POST" else {}
    if link.call and body.get("method") == "tools/call":
        link.undelivered.add(link.call)


@cache
def _tls_context() -> ssl.SSLContext:
    """Reading the certificates takes tens of milliseconds."""
    return httpx2.create_ssl_context()


async def _body(response: httpx2.Response) -> str:
    """A body of unknown length may never end, so it is left unread."""
    is_json = response.headers.get("content-type", "").startswith("application/json")
    if not (is_json or "content-length" in response.headers):
        return ""
    return (await response.aread()).decode(errors="replace")


def _exchange(response: httpx2.Response) -> str:
    request = response.request
    return f"HTTP {response.status_code} {response.reason_phrase} to {request.method} {_address(request.url)}"


def _address(url: httpx2.URL) -> httpx2.URL:
    return url.copy_with(userinfo=b"", query=None, fragment=None)


def _root_cause(error: BaseException) -> str:
    reason = str(error) or type(error).__name__
    while cause := error.__cause__ or error.__context__:
        error = cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else cause
        if isinstance(error, ConnectionRefusedError):
            return "connection refused"
    return reason.rstrip(".")


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified
    return host == "localhost" or host.endswith(".localhost")
