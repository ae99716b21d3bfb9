"""Watches the HTTP behind the library's transports, which tell neither statuses nor that a server has gone."""

import json
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
from mcp import SessionNotFoundError
from mcp.client.oauth import OAuthError, UserAuth
from mcp.client.streamable_http import MCP_SESSION_ID

from tui_console.base import http
from tui_console.secrets.names import is_secret_name
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.messages import decode
from tui_console.servers.client.wire import Wire
from tui_console.servers.errors import BusyError, ServerError, SessionExpiredError, SetupError, WrongTransportError
from tui_console.servers.transports.bodies import BodyReader, answering
from tui_console.servers.transports.exchanges import address, describe
from tui_console.servers.transports.oauth import explain_sign_in
from tui_console.tools.tool import Json

EXCERPT = 2000
"""How many characters of an error's body are kept."""
MAX_ERROR_BODY = 1024 * 1024


class WatchedClient(httpx2.AsyncClient):
    """Notes each exchange, fails the request that an HTTP error was meant for, and gives messages to the wire."""

    def __init__(self, context: ConnectionContext, wire: Wire, is_sse: bool, **options: Any) -> None:
        super().__init__(**options)
        self._context = context
        self._wire = wire
        self._is_sse = is_sse
        self._has_worked: set[str] = set()
        """The HTTP methods that have had a success."""
        self.event_hooks["response"].append(self._note_challenge)

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        message: Json = json.loads(request.content) if request.method == "POST" else {}
        number = message.get("id") if "method" in message else None
        opens_sse = self._is_sse and request.method == "GET"
        try:
            response = await super().send(request, **options)
        except SessionNotFoundError:  # the sign-in code raises this in place of some 404s
            response = httpx2.Response(404, request=request)
        except OAuthError as error:
            if opens_sse:
                raise explain_sign_in(error) from error
            self._wire.fail(number, explain_sign_in(error))
            raise
        except httpx2.RequestError as error:
            self._take_failure(request, message, error)
            raise
        if response.is_success or _is_followed(response):
            self._note(response)
            return self._with_body_read(response, number) if response.is_success else response
        body = await _start_of_body(response)
        excerpt = self._context.excerpt(body, EXCERPT)
        if not self._is_challenge(response):
            self._note(response, excerpt)
        if self._is_forgotten(response, body):
            self._mark_undelivered(message)
            self._context.end(SessionExpiredError("The server no longer knows this session.", excerpt))
        refusal = _refusal(response, excerpt, message)
        if opens_sse:
            raise refusal
        if number is not None and not isinstance(refusal, SetupError | BusyError):
            self._wire.receive(answering(number, decode(body), errors_only=True))
        self._wire.fail(number, refusal)
        # After an error status the library's SSE transport would send nothing more.
        return httpx2.Response(202 if self._is_sse else response.status_code, request=request)

    async def _note_challenge(self, response: httpx2.Response) -> None:
        """Note a refusal that starts a sign-in, since that never comes back from `send`."""
        if self._is_challenge(response):
            self._note(response)

    def _is_challenge(self, response: httpx2.Response) -> bool:
        return isinstance(self.auth, UserAuth) and response.status_code in (401, 403)

    def _note(self, response: httpx2.Response, body: str = "") -> None:
        headers = {name: value for name, value in response.headers.items() if not is_secret_name(name)}
        self._context.note(describe(response), {"headers": headers} | ({"body": body} if body else {}))

    def _with_body_read(self, response: httpx2.Response, number: object) -> httpx2.Response:
        self._has_worked.add(response.request.method)
        reader = BodyReader(self._context, self._wire, response, number)
        if response.request.method == "GET":
            has_messages = reader.is_event_stream
        else:
            has_messages = number is not None and not self._is_sse and response.status_code != 202
        return reader.for_the_library() if has_messages else response

    def _take_failure(self, request: httpx2.Request, message: Json, error: httpx2.RequestError) -> None:
        reason = f"Cannot reach {address(request.url)}: {http.reason(error)}."
        self._context.note(reason)
        never_left = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
        if never_left:
            self._mark_undelivered(message)
        if never_left or request.method == "POST":
            self._context.end(ServerError(reason))

    def _is_forgotten(self, response: httpx2.Response, body: str) -> bool:
        """Tell whether the server has lost our session. It should say 404 then, and many say 400."""
        request, status = response.request, response.status_code
        was_known = request.method in self._has_worked and (self._is_sse or MCP_SESSION_ID in request.headers)
        return was_known and (status == 404 or (status == 400 and "session" in body.lower()))

    def _mark_undelivered(self, message: Json) -> None:
        if self._context.call and message.get("method") == "tools/call":
            self._context.undelivered.add(self._context.call)


def _is_followed(response: httpx2.Response) -> bool:
    """Tell whether the library follows a redirect: only if it keeps the method and host, or moves up to https."""
    sent, following = response.request, response.next_request
    if following is None or (following.method, following.url.host) != (sent.method, sent.url.host):
        return False
    return following.url.port == sent.url.port and following.url.scheme in (sent.url.scheme, "https")


def _refusal(response: httpx2.Response, body: str, message: Json) -> ServerError:
    text, status = f"The server answered {describe(response)}.", response.status_code
    if response.next_request:
        return WrongTransportError(f"{text} Redirect to {address(response.next_request.url)} not followed.", body)
    if status in (401, 403):
        return SetupError(text, body)
    if status in (404, 405):
        return WrongTransportError(text, body)
    # After a 503 from a gateway, a call may have run.
    is_repeatable = status == 429 or (status == 503 and message.get("method") != "tools/call")
    if is_repeatable and (seconds := _retry_after(response)) is not None:
        busy = BusyError(f"{text} It asks for a wait of {seconds:g} s.", body)
        busy.seconds = seconds
        return busy
    return ServerError(text, body)


def _retry_after(response: httpx2.Response) -> float | None:
    """Read the seconds to wait from the header, which holds a number or a date."""
    value = response.headers.get("retry-after", "")
    with suppress(ValueError, OverflowError):
        is_number = value.replace(".", "", 1).isdigit()
        return float(value) if is_number else max(0, round(parsedate_to_datetime(value).timestamp() - time.time()))
    return None


async def _start_of_body(response: httpx2.Response) -> str:
    """Close the response. A body of unknown length and type may never end, so it is left unread."""
    body = b""
    try:
        if "json" in response.headers.get("content-type", "") or "content-length" in response.headers:
            with suppress(httpx2.RequestError, StopAsyncIteration):
                body = await anext(response.aiter_bytes(MAX_ERROR_BODY))
    finally:
        await response.aclose()
    return body.decode(errors="replace")
