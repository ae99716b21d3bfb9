"""Keeps one server connected: builds it, starts it, restarts it when its source changes, and brings it back."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tui_console.config.config import Entry
from tui_console.config.tables.server import ServerSettings
from tui_console.servers.client.catalog import ServerError, SessionExpiredError, SetupError
from tui_console.servers.client.context import ConnectionContext, Shared
from tui_console.servers.tracebacks import with_cause
from tui_console.servers.transports.process import LocalProcess, build
from tui_console.servers.watched_files import Sources
from tui_console.tools.source import SourceState, ToolSource
from tui_console.tools.tool import Failure

if TYPE_CHECKING:
    from tui_console.servers.client.connection import Connection
    from tui_console.servers.transports.http import Remote

FIRST_DELAY, LONGEST_DELAY = 0.5, 30.0
"""The wait before connecting again doubles from the one to the other."""
STEADY = 10.0
"""A connection that lasted this long starts the waits afresh."""
GOODBYE = 1.0
"""How long a remote server may take to end its session."""


class Keeper:
    """Sets its source's state. `on_listed` and `on_updated` hear of new lists and of changed resources."""

    def __init__(
        self,
        source: ToolSource,
        shared: Shared,
        on_listed: Callable[["Connection"], None],
        on_updated: Callable[[str], None],
    ) -> None:
        self.connection: Connection | None = None
        self.build_failure: Failure | None = None
        self._source, self._shared, self._on_listed, self._on_updated = source, shared, on_listed, on_updated
        self._wanted: tuple[Entry[ServerSettings], Sources] | None = None
        self._launcher: asyncio.Task[None] | None = None
        self._life: asyncio.Task[None] | None = None
        self._building: asyncio.Task[None] | None = None
        self._due = False

    def keep(self, entry: Entry[ServerSettings], sources: Sources) -> None:
        def on_change(files: set[Path]) -> None:
            if sources.need_restart(files):
                watch()
                self._relaunch()

        def watch() -> None:
            if self._shared.watcher.enabled:
                self._shared.watcher.watch(self, sources.with_imports(), on_change)

        self._wanted = entry, sources
        self._cancel_build()
        watch()
        self._relaunch()

    def release(self) -> asyncio.Task[None]:
        """Stop the server, and leave the source's state alone from now on. The result is done once it has stopped."""
        self._wanted = self.connection = None
        self._shared.watcher.forget(self)
        self._cancel_build()
        return self._launch_soon()

    def _relaunch(self) -> None:
        self._source.is_renewing = True
        self._source.set_state("starting")
        self._launch_soon()

    def _cancel_build(self) -> None:
        if self._building:
            self._building.cancel()

    def _launch_soon(self) -> asyncio.Task[None]:
        self._due = True
        if not self._launcher or self._launcher.done():
            self._launcher = asyncio.create_task(self._launch())
        return self._launcher

    async def _launch(self) -> None:
        """Runs until no further launch has been asked for, so that only one is ever under way."""
        while self._due:
            self._due, self.build_failure, wanted = False, None, self._wanted
            if wanted and wanted[0].settings and wanted[0].settings.build:
                self._building = asyncio.create_task(self._build(*wanted))
                await asyncio.wait([self._building])
            if self._life and not self._due and not self.build_failure:
                self.connection = None
                self._life.cancel()
                await asyncio.wait([self._life])
            if self._due or not wanted:
                continue
            if not self.build_failure:
                self._life = asyncio.create_task(self._live(wanted[0]))
            elif self.connection:
                self._on_listed(self.connection)
                self._source.set_state("ready", self.build_failure)
            else:
                self._source.set_state("failed", self.build_failure)

    async def _build(self, entry: Entry[ServerSettings], sources: Sources) -> None:
        self._source.set_state("starting", status="building")
        try:
            with sources.building():
                await build(ConnectionContext(self._source, entry, self._shared))
        except ServerError as error:
            self.build_failure = with_cause(error.failure)
        else:
            self._source.set_state("starting")

    async def _live(self, entry: Entry[ServerSettings]) -> None:
        delay = FIRST_DELAY
        while True:
            began = time.monotonic()
            reason, was_ready = await self._connect(ConnectionContext(self._source, entry, self._shared))
            self._source.log(str(reason))
            if was_ready and time.monotonic() - began > STEADY:
                delay = FIRST_DELAY
            if was_ready and isinstance(reason, SessionExpiredError):
                continue
            if isinstance(reason, SetupError) or not self._shared.watcher.enabled:
                return self._show("failed", with_cause(reason.failure))
            self._show("reconnecting", with_cause(reason.failure), f"next try in {delay:g} s")
            await asyncio.sleep(delay)
            delay = min(2 * delay, LONGEST_DELAY)

    async def _connect(self, link: ConnectionContext) -> tuple[ServerError, bool]:
        """One connection, to its end. Returns why it ended, and whether it ever was ready."""
        ready: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        process, running = None, None

        def on_listed(connection: "Connection") -> None:
            if not link.ended.done():
                self.connection = connection
                if not ready.done():
                    ready.set_result(None)
                if self._in_charge:
                    self._on_listed(connection)

        try:
            async with self._shared.turns:
                process = LocalProcess(link) if link.settings.command else None
                await asyncio.sleep(0)
            async with self._shared.turns:  # now behind all the others, whose processes start while the library loads
                await self._shared.library.load(remote=process is None)
            from tui_console.servers.client.connection import Connection
            from tui_console.servers.transports.stdio import Stdio

            peer = Stdio(process, link) if process else await reach(link)
            connection = Connection(link, peer, self._shared.tools_only, on_listed, self._on_updated)
            running = asyncio.create_task(connection.run())
            async with link.clock.limit(link.start_timeout):
                await asyncio.wait([ready, link.ended], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([link.ended])
        except ServerError as error:
            link.end(error)
        except Exception as error:  # such as a URL or a certificate file that the HTTP client refuses
            link.end(SetupError(f"Cannot connect: {type(error).__name__}: {error}"))
        finally:
            link.end(ServerError("The server was stopped."))
            self.connection = None
            if ready.done():  # its tools go at once; stopping may take a moment
                self._source.is_renewing |= not (process or link.is_in_use)  # a remote server's author may restart it
                reason = link.ended.result()
                expired = isinstance(reason, SessionExpiredError)
                state: SourceState = "reconnecting" if self._shared.watcher.enabled else "failed"
                self._show("starting" if expired else state, None if expired else with_cause(reason.failure))
            await _stop(running, process)
        reason = link.ended.result()
        if process and not reason.failure.detail:
            reason = type(reason)(str(reason), "\n".join(link.last_lines))
        return reason, ready.done()

    @property
    def _in_charge(self) -> bool:
        """Whether the connection's state is the source's: not while a restart or a stop is under way."""
        return bool(self._wanted and self._launcher and self._launcher.done())

    def _show(self, state: SourceState, failure: Failure | None, status: str = "") -> None:
        if self._in_charge:
            self._source.set_state(state, failure, status)


async def reach(link: ConnectionContext) -> "Remote":
    """Once the library is loaded. The first one reads the system's certificates, hence the thread."""
    from tui_console.servers.transports.http import Remote

    return await asyncio.to_thread(Remote, link)


async def _stop(running: asyncio.Task[None] | None, process: LocalProcess | None) -> None:
    try:
        while running and not running.done():
            running.cancel()
            await asyncio.wait([running], timeout=GOODBYE)
    finally:
        if process:
            await process.stop()
