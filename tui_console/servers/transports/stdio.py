"""The stdio transport, over a process that was started before the library was loaded."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp.shared.message import SessionMessage

from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.messages import decode
from tui_console.servers.client.wire import Send, Transport, Wire
from tui_console.servers.transports.process import Line, LocalProcess, log_stray


class Stdio:
    def __init__(self, process: LocalProcess, link: ConnectionContext) -> None:
        self._process = process
        self._link = link

    def transports(self) -> dict[str, Transport]:
        return {"stdio": self._open}

    @asynccontextmanager
    async def _open(self, wire: Wire) -> AsyncIterator[Send]:
        """The pipes outlast one attempt to agree on a revision; the process closes them."""

        def receive(line: Line) -> None:
            decoded = decode(line.text)
            log_stray(decoded.stray.encode(), self._link)
            wire.receive(decoded)

        self._process.on_line = receive
        yield self._send

    async def _send(self, item: SessionMessage) -> None:
        self._process.input.write(item.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")
