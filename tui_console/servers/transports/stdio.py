"""The stdio transport, over a process that was started before the library was loaded."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp.shared.message import SessionMessage

from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.wire import Send, Transport, Wire
from tui_console.servers.transports.process import LocalProcess


class Stdio:
    def __init__(self, process: LocalProcess, link: ConnectionContext) -> None:
        self._process = process
        self._link = link

    def transports(self) -> dict[str, Transport]:
        return {"stdio": self._open}

    def close_input(self) -> None:
        self._process.input.close()

    @asynccontextmanager
    async def _open(self, wire: Wire) -> AsyncIterator[Send]:
        """The pipes outlast one attempt to agree on a revision; the process closes them."""
        self._process.on_messages = wire.receive
        yield self._send

    async def _send(self, item: SessionMessage) -> None:
        self._process.input.write(item.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")
