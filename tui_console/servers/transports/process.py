"""Follows a server that runs as our child, and speaks stdio to it. This works before the library is loaded."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from tui_console.process.child import Process, describe_exit
from tui_console.process.pipes import Writer, read_lines
from tui_console.servers.client.context import MAX_FRAME, ConnectionContext, too_large
from tui_console.servers.client.messages import Decoded, decode
from tui_console.servers.errors import ServerError

if TYPE_CHECKING:
    from mcp.shared.message import SessionMessage

    from tui_console.servers.client.wire import Send, Transport, Wire

END_OF_INPUT_GRACE, SAVING_GRACE = 0.02, 2.0


class LocalProcess:
    """When it ends, so does the connection. `stop` ends the child, after the given seconds of grace."""

    def __init__(self, child: Process, stop: Callable[[float], Awaitable[None]], context: ConnectionContext) -> None:
        self._context = context
        self._is_stdio = not context.settings.url
        self._child = child
        self._stop = stop
        self._input = Writer(self._child.stdin)
        self._on_messages: Callable[[Decoded], object] = lambda _: None
        output = read_lines(self._child.stdout, self._receive, MAX_FRAME, self._decode)
        self._watching = asyncio.create_task(self._watch(output, self._child.follow_stderr(context.log)))

    async def stop(self) -> None:
        self._watching.cancel()
        self._input.close()
        await self._stop(SAVING_GRACE if self._is_stdio and self._context.may_have_changes else END_OF_INPUT_GRACE)

    def transports(self) -> dict[str, "Transport"]:
        return {"stdio": self._open}

    def close_input(self) -> None:
        self._input.close()

    @asynccontextmanager
    async def _open(self, wire: "Wire") -> AsyncIterator["Send"]:
        """Connect a wire to the pipes, which outlast one attempt to agree on a revision."""
        self._on_messages = wire.receive
        yield self._send

    async def _send(self, item: "SessionMessage") -> None:
        self._input.write(item.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    def _decode(self, line: bytes) -> Decoded | None:
        """Runs on the thread that reads. None stands for a line past the limit."""
        if not self._is_stdio:
            return Decoded([], stray=line.decode(errors="replace"))
        return None if len(line) == MAX_FRAME and not line.endswith(b"\n") else decode(line)

    def _receive(self, decoded: Decoded | None) -> None:
        if decoded is None:
            self._context.end(too_large(MAX_FRAME))
        elif not self._context.ended.done():
            if text := decoded.stray.rstrip():
                (self._context.log_stray if self._is_stdio else self._context.log)(text)
            self._on_messages(decoded)

    async def _watch(self, output: asyncio.Future[Any], errors: asyncio.Future[Any]) -> None:
        exited = asyncio.ensure_future(self._child.wait())
        try:
            await asyncio.wait([output, exited] if self._is_stdio else [exited], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([output, errors, exited], timeout=1)
            how = describe_exit(exited.result()) if exited.done() else "closed its standard output"
        finally:
            exited.cancel()
        self._context.end(ServerError(f"The server {how}.", "\n".join(self._context.last_lines), "crash"))
