"""Stands between a transport and the library's dispatcher, and records each JSON-RPC message on its way."""

import math
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self
from weakref import WeakValueDictionary

import anyio
from mcp import types
from mcp.shared.message import SessionMessage

from tui_console.base.nesting import MAX_DEPTH
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.fields import Fields, member
from tui_console.servers.client.messages import Decoded, rpc_error, summary
from tui_console.servers.errors import ServerError
from tui_console.tools.call import Call, Frame
from tui_console.tools.tool import Json

MAX_TEXT, MAX_ITEMS = 32 * 1024, 1000
"""How much of each string and array a recorded frame keeps. A call's result is kept whole."""
MAX_CHATTER = 1000
"""How many log messages and progress reports in a row are kept as frames. The server's log has every message."""
_CHATTER = ("notifications/message", "notifications/progress")

Direction = Literal["sent", "received"]
Send = Callable[[SessionMessage], Awaitable[None]]
Transport = Callable[["Wire"], AbstractAsyncContextManager[Send]]
"""Opens a connection, and gives what arrives on it to the wire's `receive`."""


class Answer(NamedTuple):
    result: Any
    """As the server sent it."""
    flaws: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Request:
    summary: str
    call: Call | None
    time: float


class Wire:
    """For the dispatcher, this is the stream to write to, and `incoming` the one to read.

    A response reaches it as `{"outcome": an Answer or a ServerError}`, so that it copies and refuses nothing.
    """

    def __init__(self, context: ConnectionContext, on_notification: Callable[[str, Json, Call | None], None]) -> None:
        self.transmit: Send
        self._context = context
        self._on_notification = on_notification
        self._deliver, self.incoming = anyio.create_memory_object_stream[SessionMessage](math.inf)
        self._open: dict[tuple[Direction, str], _Request] = {}
        self._by_progress_token: WeakValueDictionary[str, Call] = WeakValueDictionary()
        self._chatter = 0

    async def send(self, item: SessionMessage) -> None:
        body = item.message.model_dump(by_alias=True, exclude_unset=True)
        call = self._record("sent", body)
        if call and (token := member(body, "params", "_meta", "progressToken")):
            self._by_progress_token[str(token)] = call
        await self.transmit(item)

    def receive(self, decoded: Decoded) -> None:
        for body in decoded.messages:
            number, method, params = body.get("id"), body.get("method"), Fields(body).get("params", dict)
            self._chatter = self._chatter + 1 if method in _CHATTER else 0
            if self._chatter == MAX_CHATTER + 1:
                self._context.note("The log messages and progress reports that follow are left out here.")
            is_kept = self._chatter <= MAX_CHATTER
            call = self._record("received", body) if is_kept else self._notified("received", str(method), params)
            if not isinstance(method, str):
                failed = body.get("error") is not None
                self._answer(number, rpc_error(body["error"]) if failed else Answer(body["result"], decoded.flaws))
            elif isinstance(number, int | str):
                self._pass_on(types.JSONRPCRequest(jsonrpc="2.0", id=number, method=method, params=params))
            elif method == "notifications/cancelled":
                self._pass_on(types.JSONRPCNotification(jsonrpc="2.0", method=method, params=params))
            else:
                self._on_notification(method, params, call)

    def fail(self, number: object, error: ServerError) -> None:
        """End a request that the server will not answer. Nothing happens if it has ended already."""
        if request := self._open.pop(("sent", str(number)), None):
            frame = Frame("note", f"no answer to #{number}: {error}", ms=_ms_since(request))
            self._context.source.record(frame, request.call)
            self._answer(number, error)

    def call_behind(self, number: object) -> Call | None:
        """Give the call during which the server made this request."""
        request = self._open.get(("received", str(number)))
        return request.call if request else None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        self._deliver.close()

    def _answer(self, number: object, outcome: Answer | ServerError) -> None:
        if isinstance(number, int | str):
            self._pass_on(types.JSONRPCResponse(jsonrpc="2.0", id=number, result={"outcome": outcome}))

    def _pass_on(self, message: types.JSONRPCMessage) -> None:
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            self._deliver.send_nowait(SessionMessage(message))

    def _record(self, direction: Direction, body: Json) -> Call | None:
        """Keep a frame, and return the call that it belongs to."""
        method, number, request = body.get("method"), body.get("id"), None
        if not isinstance(method, str):
            request = self._open.pop(("sent" if direction == "received" else "received", str(number)), None)
            call = request.call if request else None
        elif number is not None:
            is_for_a_call = direction == "received" or method.startswith(("tools/call", "tasks/"))
            call = self._context.call if is_for_a_call else None
            self._open[direction, str(number)] = _Request(summary(body), call, time.perf_counter())
        else:
            call = self._notified(direction, method, Fields(body).get("params", dict))
        words, ms = (summary(body, request.summary), _ms_since(request)) if request else (summary(body), None)
        self._context.source.record(Frame(direction, words, self._clipped(body, MAX_DEPTH), ms=ms), call)
        return call

    def _notified(self, direction: Direction, method: str, params: Json) -> Call | None:
        if method == "notifications/progress":
            return self._by_progress_token.get(str(params.get("progressToken")))
        if method == "notifications/cancelled":
            request = self._open.pop((direction, str(params.get("requestId"))), None)
            return request.call if request else None
        return self._context.call

    def _clipped(self, value: Any, levels: int) -> Any:
        if isinstance(value, dict | list) and not levels:
            return "… (nested too deeply)"
        if isinstance(value, dict):
            return {key: self._clipped(item, levels - 1) for key, item in value.items()}
        if isinstance(value, list):
            rest = [f"… ({len(value) - MAX_ITEMS:,} more items)"] if len(value) > MAX_ITEMS else []
            return [self._clipped(item, levels - 1) for item in value[:MAX_ITEMS]] + rest
        return self._context.excerpt(value, MAX_TEXT) if isinstance(value, str) and len(value) > MAX_TEXT else value


def _ms_since(request: _Request) -> float:
    return (time.perf_counter() - request.time) * 1000
