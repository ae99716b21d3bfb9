"""Records each JSON-RPC message on its way between a transport and the client."""

import time
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from contextvars import Context
from dataclasses import dataclass
from typing import Any, Literal, Self

import anyio
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCResponse

from tui_console.servers.client.catalog import ServerError
from tui_console.servers.client.context import ConnectionContext
from tui_console.tools.call import Call, Frame
from tui_console.tools.schema import MAX_DEPTH
from tui_console.tools.tool import Json

MAX_TEXT, MAX_ITEMS = 32 * 1024, 1000
"""How much of each string and array a recorded frame keeps. A call's result is kept whole."""
STAND_INS = ("Server returned an error response", "Not Found", "Session terminated")
"""What the library says in place of an HTTP status."""

Direction = Literal["sent", "received"]
Transport = AbstractAsyncContextManager[tuple[Any, Any]]


@dataclass(frozen=True)
class _Request:
    label: str
    call: Call | None
    time: float


@asynccontextmanager
async def tapped(transport: Transport, link: ConnectionContext) -> AsyncIterator[tuple[Any, Any]]:
    wire = _Wire(link)
    async with transport as (incoming, outgoing):
        yield _Tap(incoming, wire), _Tap(outgoing, wire)


class _Wire:
    def __init__(self, link: ConnectionContext) -> None:
        self.link = link
        self._open: dict[tuple[Direction, str], _Request] = {}

    def see(self, direction: Direction, body: Json) -> None:
        params, number, ms = body.get("params") or {}, str(body.get("id")), None
        if "method" not in body:
            request = self._open.pop(("sent" if direction == "received" else "received", number), None)
            outcome = f"error {body['error']['code']}" if "error" in body else "result"
            summary = f"{outcome} for {request.label if request else 'an unknown request'} #{number}"
            call, ms = (request.call, (time.perf_counter() - request.time) * 1000) if request else (None, None)
        elif "id" in body:
            label = f"{body['method']} {params.get('name') or params.get('uri') or ''}".strip()
            call = self.link.call if direction == "received" or body["method"] == "tools/call" else None
            self._open[direction, number] = _Request(label, call, time.perf_counter())
            summary = f"{label} #{number}"
        else:
            summary, call = body["method"], self._notified(direction, body["method"], params)
        if direction == "received" and _is_the_librarys_own(body.get("error")):
            self.link.source.record(Frame("note", f"no answer to #{number}: {body['error']['message']}", ms=ms), call)
        else:
            self.link.source.record(Frame(direction, summary, self._clipped(body, MAX_DEPTH), ms=ms), call)
        match body:
            case {"result": {"structuredContent": dict() as data} as result} if direction == "received" and call:
                self.link.set_aside[call], result["structuredContent"] = data, {}

    def _clipped(self, value: Any, levels: int) -> Any:
        if isinstance(value, dict | list) and not levels:
            return "… (nested too deeply)"
        if isinstance(value, dict):
            return {key: self._clipped(item, levels - 1) for key, item in value.items()}
        if isinstance(value, list):
            rest = [f"… ({len(value) - MAX_ITEMS:,} more items)"] if len(value) > MAX_ITEMS else []
            return [self._clipped(item, levels - 1) for item in value[:MAX_ITEMS]] + rest
        return self.link.excerpt(value, MAX_TEXT) if isinstance(value, str) and len(value) > MAX_TEXT else value

    def _notified(self, direction: Direction, method: str, params: Json) -> Call | None:
        if method == "notifications/cancelled":
            request = self._open.pop((direction, str(params.get("requestId"))), None)
        else:
            request = self._open.get(("sent", str(params.get("progressToken"))))
        return request.call if request else self.link.call


class _Tap:
    """Stands in for either of a transport's streams."""

    def __init__(self, stream: Any, wire: _Wire) -> None:
        self._stream, self._wire = stream, wire

    @property
    def last_context(self) -> Context | None:
        """The client runs its handlers in this, which over HTTP tells the call that a message belongs to."""
        return getattr(self._stream, "last_context", None)

    async def send(self, item: SessionMessage) -> None:
        self._wire.see("sent", _body(item))
        await self._stream.send(item)

    async def __anext__(self) -> SessionMessage | Exception:
        try:
            item: SessionMessage | Exception = await self._stream.receive()
        except anyio.EndOfStream:
            self._wire.link.end(ServerError("The server closed the connection."))
            raise StopAsyncIteration from None
        if isinstance(item, SessionMessage):
            (self.last_context or Context()).copy().run(self._wire.see, "received", _body(item))
        return item

    def __aiter__(self) -> Self:
        return self

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stream.aclose()


def _is_the_librarys_own(error: Json | None) -> bool:
    """The HTTP transports report their own failures as if the server had sent them."""
    return error is not None and (
        error["message"] in STAND_INS or error["message"].startswith(("HTTP request", "SSE stream"))
    )


def _body(item: SessionMessage) -> Json:
    if isinstance(item.message, JSONRPCResponse):  # plain data already, and too large at times to copy whole
        return dict(item.message)
    return item.message.model_dump(by_alias=True, exclude_unset=True)
