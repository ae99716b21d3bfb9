"""Runs the MCP server of `serve` on standard input and output, and tells the client when a reload changes its tools."""

import asyncio
import io
import math
import sys
from typing import Any, cast

import anyio
from mcp import ServerSession, stdio_server, types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from tui_console.base import paths
from tui_console.base.text import printable
from tui_console.process.channel import claim_stdio
from tui_console.process.pipes import read_lines
from tui_console.servers.client.context import MAX_FRAME
from tui_console.servers.proxy.capture import Capture
from tui_console.servers.serve.client_user import ClientUser
from tui_console.servers.serve.handlers import Handlers
from tui_console.servers.serve.tool_list import definitions, served_tools
from tui_console.tools.events import Event, SourceChanged
from tui_console.tools.toolbox import Toolbox


async def serve(toolbox: Toolbox, user: ClientUser, capture: Capture) -> None:
    """Serve until the client closes our input."""

    def receive(line: bytes) -> None:
        capture.add("client", line)
        deliver.send_nowait(line.decode(errors="replace"))

    def log(line: str) -> None:
        capture.add("stderr", line.encode(errors="replace"))
        print(printable(line), file=sys.stderr)

    handlers, changes = Handlers(toolbox, user, log), _Changes(toolbox)
    server = Server(
        paths.APP,
        version=paths.VERSION,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_subscriptions_listen=ListenHandler(changes.bus),
    )
    server.add_notification_handler("notifications/initialized", types.NotificationParams, changes.note_session)
    reader, writer = claim_stdio()
    deliver, lines = anyio.create_memory_object_stream[str](math.inf)  # the library's own reader cannot be cancelled
    reading = read_lines(reader, receive, MAX_FRAME)
    reading.add_done_callback(lambda _: deliver.close())
    output = anyio.wrap_file(_CapturedOutput(writer, capture))
    announcing = asyncio.create_task(changes.announce())
    try:
        async with stdio_server(cast(Any, lines), output) as (incoming, outgoing):
            options = server.create_initialization_options(NotificationOptions(tools_changed=True))
            await server.run(incoming, outgoing, options)
    finally:
        announcing.cancel()


class _CapturedOutput(io.TextIOWrapper):
    """The library writes one whole message at a time."""

    def __init__(self, stream: Any, capture: Capture) -> None:
        super().__init__(stream, encoding="utf-8", newline="\n")
        self._capture = capture

    def write(self, text: str) -> int:
        self._capture.add("server", text.encode())
        return super().write(text)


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
