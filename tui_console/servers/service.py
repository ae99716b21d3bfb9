"""What the supervisor needs of a server: how to build it, how to connect, and what to watch."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tui_console.servers.client.catalog import ServerError, SetupError
from tui_console.servers.connector import Connector
from tui_console.servers.environment import command_of, files_of
from tui_console.servers.server import Server
from tui_console.servers.tracebacks import with_cause
from tui_console.servers.watched_files import WatchedFiles
from tui_console.sources.declaration import SourceService
from tui_console.sources.registry import Registry
from tui_console.sources.supervisor import Ending, Run, State
from tui_console.tools.tool import Failure

if TYPE_CHECKING:
    from tui_console.servers.client.connection import Connection


class ServerService(SourceService[Server]):
    _server: Server
    _files: WatchedFiles

    def __init__(self, registry: Registry, connector: Connector) -> None:
        super().__init__(registry.watcher, registry.is_attended)
        self._connector = connector
        self._build_failure: Failure | None = None

    def update(self, sources: Sequence[Server], has_changed: bool) -> None:
        [self._server] = sources
        if has_changed and (settings := self._server.entry.settings):
            self._files = files_of(settings, self._server.entry.base)
            self.is_exclusive = bool(settings.command and settings.url)
            self._server.supervisor = self.supervisor
        super().update(sources, has_changed)

    def watched(self) -> Iterable[Path]:
        return self._files.with_imports()

    def needs_reload(self, changed: set[Path]) -> bool:
        return self._files.need_restart(changed)

    def show(self, state: State, failure: Failure | None = None, status: str = "") -> None:
        if state == "ready":
            self._server.show_catalog(failure)
        else:
            super().show(state, failure, status)

    async def build(self) -> Failure | None:
        context = self._connector.context(self._server, self._server.entry)
        self._build_failure = None
        if context.settings.build:
            self.show("starting", status="building")
            try:
                command = command_of(context.settings, context.base, context.config, context.log)
                with self._files.building():
                    await command.build(context.settings.build, self._server.log, context.start_timeout)
            except ServerError as error:
                self._build_failure = with_cause(error.failure)
            else:
                self.show("starting")
        return self._build_failure

    async def connect(self, run: Run) -> Ending:
        server = self._server
        context = self._connector.context(server, server.entry_to_connect)
        listed: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

        def on_listed(connection: "Connection") -> None:
            if not context.ended.done() and not listed.done():
                server.connection = connection
                server.run = run
                run.is_up = True
                listed.set_result(None)
            if not context.ended.done() and run.is_current:
                server.show_catalog(self._build_failure)

        try:
            self._files.drop_stale_bytecode()
            await self._connector.open(context, run.cleanup, on_listed, server.show_update)
            async with context.clock.limit(context.start_timeout):
                await asyncio.wait([listed, context.ended], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([context.ended])
        except ServerError as error:
            context.end(error)
        finally:
            context.end(ServerError("The server was stopped."))
        reason = context.ended.result()
        server.log(str(reason))
        if run.is_up and not (context.settings.command or context.is_in_use):  # a remote server's author may restart it
            server.is_renewing = True
        said = "\n".join(context.last_lines) if context.settings.command else ""
        failure = with_cause(replace(reason.failure, detail=reason.failure.detail or said))
        return Ending(failure, is_final=isinstance(reason, SetupError))
