"""The stdio transport, over a process that was started before the library was loaded."""

import json
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from mcp import types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from tui_console.servers.client.catalog import ServerError
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.failures import explain
from tui_console.servers.client.wire import Transport
from tui_console.servers.transports.process import Line, LocalProcess, log_stray

BACKLOG = 10_000
"""With this many messages waiting, further log lines and progress reports are dropped."""


class Stdio:
    def __init__(self, process: LocalProcess, link: ConnectionContext) -> None:
        self._process, self._link = process, link

    def transports(self) -> dict[str, Callable[[], Transport]]:
        return {"stdio": self._open}

    def explain(self, error: Exception) -> ServerError:
        return explain(error)

    async def send(self, item: SessionMessage) -> None:
        self._process.input.write(item.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    async def aclose(self) -> None:
        """The pipe outlasts one attempt to agree on a revision; the process closes it."""

    @asynccontextmanager
    async def _open(self) -> AsyncIterator[tuple[Any, Any]]:
        deliver, incoming = anyio.create_memory_object_stream[SessionMessage](math.inf)

        def receive(line: Line) -> None:
            message = _from_data(line.data) or _parse(line.text, self._link)
            is_chatter = getattr(message, "method", "") in ("notifications/message", "notifications/progress")
            if message and not (is_chatter and deliver.statistics().current_buffer_used > BACKLOG):
                with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                    deliver.send_nowait(SessionMessage(message))

        self._process.on_line = receive
        with deliver, incoming:
            yield incoming, self


def _from_data(data: Any) -> types.JSONRPCMessage | None:
    with suppress(ValidationError):
        return types.jsonrpc_message_adapter.validate_python(data, by_name=False) if data else None
    return None


def _parse(line: bytes, link: ConnectionContext) -> types.JSONRPCMessage | None:
    """A server that prints without a newline leaves its text in front of the next message."""
    for start in dict.fromkeys((0, max(0, line.find(b'{"')))):
        with suppress(ValidationError):
            message = types.jsonrpc_message_adapter.validate_json(line[start:], by_name=False)
            log_stray(line[:start], link)
            return message
    log_stray(line, link)
    return _unreadable_answer(line)


def _unreadable_answer(line: bytes) -> types.JSONRPCError | None:
    """The request that a malformed response was meant for fails now, and not at its timeout."""
    with suppress(ValueError, RecursionError):
        match json.loads(line.decode(errors="replace")):
            case {"jsonrpc": _, "id": int() | str() as number} as body if "method" not in body:
                error = types.ErrorData(
                    code=types.PARSE_ERROR, message="The server's answer is not valid JSON-RPC in UTF-8"
                )
                return types.JSONRPCError(jsonrpc="2.0", id=number, error=error)
    return None
