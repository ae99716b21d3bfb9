"""Reads the messages out of a response's body, and gives them to the wire.

The library would parse them on the event loop, and refuse one for any flaw. It gets a stand-in for each body, which
holds just what it needs to close and resume streams.
"""

import asyncio
from collections.abc import AsyncIterator
from urllib.parse import urljoin, urlsplit

import httpx2
from mcp.client.streamable_http import MCP_SESSION_ID

from tui_console.servers.client.context import MAX_FRAME, ConnectionContext, too_large
from tui_console.servers.client.messages import LARGE, Decoded, decode
from tui_console.servers.client.wire import Wire
from tui_console.servers.errors import SetupError, WrongTransportError
from tui_console.servers.transports.exchanges import address, describe

EVENT_STREAM = "text/event-stream"
_ANSWERED = '{"jsonrpc": "2.0", "id": null, "error": {"code": 0, "message": "The server sent no answer."}}'


class BodyReader(httpx2.AsyncByteStream):
    """`number` is the id of the request that the body answers, if there is one."""

    def __init__(self, context: ConnectionContext, wire: Wire, response: httpx2.Response, number: object) -> None:
        self._context = context
        self._wire = wire
        self._response = response
        self._number = number
        self._type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        self.is_event_stream = self._type == EVENT_STREAM

    def for_the_library(self) -> httpx2.Response:
        headers = {name: value for name, value in self._response.headers.items() if name == MCP_SESSION_ID}
        headers["content-type"] = EVENT_STREAM if self.is_event_stream else "application/json"
        return httpx2.Response(self._response.status_code, headers=headers, stream=self, request=self._response.request)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        if not self.is_event_stream:
            await self._read_whole()
            yield _ANSWERED.encode()
            return
        try:
            async for event in httpx2.EventSource(self._response, MAX_FRAME):
                fields = {"event": event.event, "id": event.id, "retry": event.retry, "data": await self._read(event)}
                lines = [f"{name}: {value}\n" for name, value in fields.items() if value not in (None, "")]
                yield "".join([*lines, "\n"]).encode()
        except httpx2.SSEError:
            self._context.end(too_large(MAX_FRAME))
            raise

    async def aclose(self) -> None:
        await self._response.aclose()

    async def _read_whole(self) -> None:
        body = bytearray()
        async for chunk in self._response.aiter_bytes():
            body += chunk
            if len(body) > MAX_FRAME:
                return self._context.end(too_large(MAX_FRAME))
        decoded = await self._deliver(body)
        message = f"The server answered {describe(self._response)} with no JSON-RPC (content type: {self._type})."
        return self._wire.fail(self._number, WrongTransportError(message, self._context.excerpt(decoded.stray, 2000)))

    async def _read(self, event: httpx2.ServerSentEvent) -> str:
        """Return the data that the library gets in this event's place."""
        if event.event == "endpoint":
            self._check_endpoint(event.data)
            return event.data.partition("\n")[0]
        if not event.data:
            return ""
        decoded = await self._deliver(event.data)
        if decoded.stray.strip():
            self._context.log(f"event stream, not JSON-RPC: {decoded.stray}")
        return _ANSWERED if any("method" not in message for message in decoded.messages) else ""

    async def _deliver(self, data: bytearray | str) -> Decoded:
        decoded = await asyncio.to_thread(decode, data) if len(data) > LARGE else decode(data)
        self._wire.receive(decoded if self._number is None else answering(self._number, decoded))
        return decoded

    def _check_endpoint(self, endpoint: str) -> None:
        """Fail on another origin. The library refuses it, so that no key goes there, but then waits for ever."""
        own = self._response.request.url
        named = urljoin(str(address(own)), endpoint)
        if urlsplit(named)[:2] != urlsplit(str(address(own)))[:2]:
            origin = "://".join(urlsplit(named)[:2])
            advice = "If that is the same server, use that name in `url`."
            self._context.end(SetupError(f"The server wants its messages sent to another origin, {origin}. {advice}"))


def answering(number: object, decoded: Decoded, errors_only: bool = False) -> Decoded:
    """Give the messages in the body for one request. A response there answers it, whatever id it has."""
    messages = [message for message in decoded.messages if not errors_only or isinstance(message.get("error"), dict)]
    for message in messages:
        if "method" not in message and str(message.get("id")) != str(number):
            message["id"] = number
    return decoded._replace(messages=messages)
