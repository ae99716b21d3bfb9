"""Tells the supervisor how to build a `[servers]` entry, how to connect to it, and what to watch."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tui_console.servers.environment import command_of, files_of
from tui_console.servers.errors import ServerError
from tui_console.servers.server import Server
from tui_console.servers.tracebacks import with_cause
from tui_console.servers.watched_files import WatchedFiles
from tui_console.sources.declaration import SourceService
from tui_console.sources.supervisor import Ending, Run, State
from tui_console.tools.tool import Failure


class ServerService(SourceService[Server]):
    _server: Server
    _files: WatchedFiles

    def update(self, sources: Sequence[Server], has_changed: bool) -> None:
        [self._server] = sources
        if has_changed and (settings := self._server.entry.settings):
            self._files = files_of(settings, self._server.entry.base)
            self.is_exclusive = bool(settings.command and settings.url)
        super().update(sources, has_changed)

    def watched(self) -> Iterable[Path]:
        return self._files.with_imports()

    def needs_reload(self, changed: set[Path]) -> bool:
        return self._files.need_restart(changed)

    def show(self, state: State, failure: Failure | None = None, status: str = "") -> None:
        if state == "ready":
            self._server.show_catalog()
        else:
            super().show(state, failure, status)

    async def build(self) -> Failure | None:
        server = self._server
        context = server.connector.context(server, server.entry)
        server.build_failure = None
        if context.settings.build:
            self.show("starting", status="building")
            try:
                command = command_of(context.settings, context.base, context.config, context.log)
                with self._files.building():
                    await command.build(context.settings.build, server.log, context.start_timeout)
            except ServerError as error:
                server.build_failure = with_cause(error.failure)
            else:
                self.show("starting")
        return server.build_failure

    async def connect(self, run: Run) -> Ending:
        self._files.drop_stale_bytecode()
        return await self._server.connect(run)
