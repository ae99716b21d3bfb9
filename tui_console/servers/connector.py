"""Opens connections to servers: starts the process, loads the mcp library, and shakes hands."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from tui_console.config.config import Entry
from tui_console.config.tables.server import ServerSettings
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.library import Library
from tui_console.servers.environment import command_of
from tui_console.servers.errors import ServerError, UnansweredError
from tui_console.servers.transports.process import LocalProcess
from tui_console.sources.registry import Registry
from tui_console.tools.host import Host
from tui_console.tools.source import ToolSource

if TYPE_CHECKING:
    from tui_console.servers.client.connection import Connection
    from tui_console.servers.transports.http import Remote

GOODBYE = 1.0
"""How long a remote server may take to end its session."""

Start = Callable[[ConnectionContext], LocalProcess]


class Connector:
    def __init__(self, registry: Registry, host: Host) -> None:
        self._host = host
        self._registry = registry
        self.library = Library()
        self._turns = asyncio.Lock()
        """Servers start one by one, so that the screen gets its turns in between."""

    def context(self, source: ToolSource, entry: Entry[ServerSettings]) -> ConnectionContext:
        return ConnectionContext(source, entry, self._registry.toolbox.config, self._host, self._registry.is_attended)

    async def open(
        self,
        context: ConnectionContext,
        cleanup: AsyncExitStack,
        start: Start,
        on_listed: Callable[["Connection"], None],
        on_updated: Callable[[str], None],
    ) -> None:
        """Begin to connect. `on_listed` is called each time that the lists have come. Raises ServerError."""
        process = None
        if context.settings.command and context.settings.url and await _is_listening(context.settings.url):
            raise ServerError(f"Another program listens at {context.settings.url} already. End it, or change the port.")
        async with self._turns:
            if context.settings.command:
                process = start(context)
                cleanup.push_async_callback(process.stop)
            await asyncio.sleep(0)
        async with self._turns:  # now behind all the others, whose processes start while the library loads
            await self.library.load(remote=bool(context.settings.url))
        from tui_console.servers.client.connection import Connection

        if process and context.settings.url:
            await _until_listening(context.settings.url, context)
        peer = process if process and not context.settings.url else await self.reach(context)
        connection = Connection(context, peer, self._registry.wanted is not None, on_listed, on_updated)
        cleanup.push_async_callback(_hang_up, asyncio.create_task(connection.run()))

    async def reach(self, context: ConnectionContext) -> "Remote":
        await self.library.load(remote=True)
        from tui_console.servers.transports.http import Remote

        return await asyncio.to_thread(Remote, context)  # the first one reads the system's certificates


def start_command(context: ConnectionContext) -> LocalProcess:
    """Start the command of a server's entry. Raises SetupError."""
    command = command_of(context.settings, context.base, context.config, context.log)
    context.source.passed = set(command.env)
    program = command.start()
    return LocalProcess(program, program.stop, context)


async def _hang_up(running: asyncio.Task[None]) -> None:
    for _ in range(2):  # the second cuts the goodbye short
        running.cancel()
        await asyncio.wait([running], timeout=GOODBYE)


async def _is_listening(url: str) -> bool:
    address = urlsplit(url)
    with suppress(OSError):
        async with asyncio.timeout(1):
            port = address.port or (443 if address.scheme == "https" else 80)
            _, writer = await asyncio.open_connection(address.hostname, port)
        writer.close()
        return True
    return False


async def _until_listening(url: str, context: ConnectionContext) -> None:
    try:
        async with context.clock.limit(context.start_timeout):
            while not (context.ended.done() or await _is_listening(url)):
                await asyncio.sleep(0.03)
    except UnansweredError:
        message = f"The server did not listen at {url} within {context.start_timeout:g} s."
        raise ServerError(message, kind="timeout") from None
    if context.ended.done():
        raise context.ended.result()
