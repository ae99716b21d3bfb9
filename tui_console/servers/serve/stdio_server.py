"""Runs the MCP server of `serve` on standard input and output, and tells the client when a reload changes its tools."""

import asyncio
import io
import math
from importlib.metadata import version
from typing import Any, cast

import anyio
from mcp import ServerSession, stdio_server, types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from tui_console.base import paths
from tui_console.process.channel import claim_stdio
from tui_console.process.pipes import read_lines
from tui_console.servers.client.context import MAX_FRAME
from tui_console.servers.serve.client_user import ClientUser
from tui_console.servers.serve.handlers import Handlers
from tui_console.servers.serve.tool_list import definitions, served_tools
from tui_console.tools.events import Event, SourceChanged
from tui_console.tools.toolbox import Toolbox


async def serve(toolbox: Toolbox, user: ClientUser) -> None:
    """Returns when the client closes our input."""
    handlers, changes = Handlers(toolbox, user), _Changes(toolbox)
    server = Server(
        paths.APP,
        version=version(paths.APP),
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_subscriptions_listen=ListenHandler(changes.bus),
    )
    server.add_notification_handler("notifications/initialized", types.NotificationParams, changes.note_session)
    reader, writer = claim_stdio()
    deliver, lines = anyio.create_memory_object_stream[str](math.inf)  # the library's own reader cannot be cancelled
    reading = read_lines(reader, lambda line: deliver.send_nowait(line.decode(errors="replace")), MAX_FRAME)
    reading.add_done_callback(lambda _: deliver.close())
    output = anyio.wrap_file(io.TextIOWrapper(writer, encoding="utf-8", newline="\n"))
    announcing = asyncio.create_task(changes.announce())
    try:
        async with stdio_server(cast(Any, lines), output) as (incoming, outgoing):
            options = server.create_initialization_options(NotificationOptions(tools_changed=True))
            await server.run(incoming, outgoing, options)
    finally:
        announcing.cancel()


class _Changes:
    """A client that shook hands is told through its session, and a stateless one through `bus`, if it listens."""

    def __init__(self, toolbox: Toolbox) -> None:
        self.bus = InMemorySubscriptionBus()
        self._toolbox = toolbox
        self._session: ServerSession | None = None
        self._source_changed = asyncio.Event()
        toolbox.events.subscribe(self._notice)

    async def note_session(self, ctx: ServerRequestContext[Any], _: types.NotificationParams) -> None:
        self._session = ctx.session

    async def announce(self) -> None:
        listed = definitions(await served_tools(self._toolbox))
        while await self._source_changed.wait():
            self._source_changed.clear()
            before, listed = listed, definitions(await served_tools(self._toolbox))
            if listed != before:
                await (
                    self._session.send_tool_list_changed() if self._session else self.bus.publish(ToolsListChanged())
                )

    def _notice(self, event: Event) -> None:
        if isinstance(event, SourceChanged):
            self._source_changed.set()
