"""Shows one MCP server as a source of tools, resources and prompts."""

import asyncio
import re
import shlex
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from tui_console.config.config import Entry
from tui_console.config.tables.server import ServerSettings
from tui_console.servers.client.catalog import Catalog, Resource, ServerPrompt, Template
from tui_console.servers.client.messages import INTERNAL_ERROR
from tui_console.servers.connector import Connector, Start, start_command
from tui_console.servers.environment import files_of
from tui_console.servers.errors import ServerError, SessionExpiredError, SetupError, UnansweredError
from tui_console.servers.tracebacks import FAILURE_LINES, LATE_LINES, NODE_FAREWELL, from_log, locate, with_cause
from tui_console.sources.registry import Registry
from tui_console.sources.supervisor import Ending, Run
from tui_console.tools.call import Call
from tui_console.tools.events import Notice, SourceChanged
from tui_console.tools.schema import problems
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Failure, Json, Location, Result, Tool

if TYPE_CHECKING:
    from tui_console.servers.client.connection import Connection

T = TypeVar("T")


class Server(ToolSource):
    """All but `call` raise ServerError, and give out text with its secrets masked."""

    kind = "server"

    def __init__(self, name: str, registry: Registry, connector: Connector) -> None:
        super().__init__(name, registry.toolbox.events, registry.toolbox.config.secrets)
        self.catalog = Catalog()
        self.resources: tuple[Resource, ...] = ()
        self.templates: tuple[Template, ...] = ()
        self.prompts: tuple[ServerPrompt, ...] = ()
        self.subscribed: set[str] = set()
        self.facts = {"transport": "", "revision": ""}
        self.entry: Entry[ServerSettings] = Entry(None, None, Path())
        self.connection: Connection | None = None
        """The latest connection, which is in use while the state is "ready"."""
        self.connector = connector
        self.build_failure: Failure | None = None
        self.traceback_wait = 0.05
        """The seconds that a failure waits for its traceback, which comes by another pipe."""
        self._registry = registry
        self._run: Run
        """The supervisor's run that the connection belongs to."""
        self._better_revision: str | None = None
        self._shown: Connection | None = None
        """The connection whose catalog this is."""
        self._resubscribing: asyncio.Task[None] | None = None

    @property
    def origin(self) -> str:
        """Its URL or its command line, with no secret, since approvals are stored."""
        if not (settings := self.entry.settings):
            return ""
        return self._secrets.mask(
            shlex.join([settings.command, *settings.args]) if settings.command else settings.url or ""
        )

    @property
    def stray_output(self) -> list[str]:
        """The first lines on its standard output that were no part of the protocol."""
        return self._secrets.mask(self.connection.context.stray_output) if self.connection else []

    def configure(self, entry: Entry[ServerSettings]) -> None:
        self._better_revision = None
        self.entry = entry
        if settings := entry.settings:
            transport = settings.transport.replace("auto", "http") if settings.url else "stdio"
            self.facts = {"transport": transport, "revision": "", "target": self.origin}
            files = reversed(files_of(settings, entry.base).paths)
            self.location = next((Location(str(path)) for path in files if path.is_file()), None)

    async def connect(self, run: Run, start: Start = start_command) -> Ending:
        """Connect, and return when that has failed or the connection has ended."""
        entry = self.entry
        if entry.settings and self._better_revision:
            entry = replace(entry, settings=entry.settings.model_copy(update={"protocol": self._better_revision}))
        context = self.connector.context(self, entry)
        listed: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

        def on_listed(connection: "Connection") -> None:
            if not context.ended.done() and not listed.done():
                self.connection = connection
                self._run = run
                run.is_up = True
                listed.set_result(None)
            if not context.ended.done() and run.is_current:
                self.show_catalog()

        try:
            await self.connector.open(context, run.cleanup, start, on_listed, self._show_update)
            async with context.clock.limit(context.start_timeout):
                await asyncio.wait([listed, context.ended], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([context.ended])
        except ServerError as error:
            context.end(error)
        finally:
            context.end(ServerError("The server was stopped."))
        reason = context.ended.result()
        self.log(str(reason))
        if run.is_up and not (context.settings.command or context.is_in_use):  # a remote server's author may restart it
            self.is_renewing = True
        said = "\n".join(context.last_lines) if context.settings.command else ""
        failure = with_cause(replace(reason.failure, detail=reason.failure.detail or said))
        return Ending(failure, is_final=isinstance(reason, SetupError))

    async def restart(self) -> None:
        await self._registry.restart(self)

    async def refresh(self) -> None:
        if self.connection and not self.connection.context.ended.done():
            await self.connection.refresh()

    async def call(self, tool: Tool, arguments: Json, call: Call) -> Result:
        try:
            result = await self._ask(lambda connection: connection.call_tool(tool, arguments, call), call)
        except ServerError as error:
            is_unhandled = error.code == INTERNAL_ERROR
            result = Result(failure=replace(error.failure, kind="exception") if is_unhandled else error.failure)
        if not (failure := result.failure):
            return result
        if not failure.detail and self.entry.settings and self.entry.settings.command:
            await asyncio.sleep(self.traceback_wait)
        if not failure.detail:
            failure = from_log(failure, "\n".join(list(call.logs)[-FAILURE_LINES:]))
        failure = locate(failure)
        if failure.kind == "refused" and _was_unhandled(failure, tool):
            failure = replace(failure, kind="exception")
        return replace(result, failure=failure)

    async def read(self, uri: str, arguments: Json | None = None) -> Result:
        """Read a resource. With `arguments`, `uri` is a template that they fill."""
        _check(arguments or {}, [template.schema for template in self.templates if template.uri == uri])
        return self._secrets.mask(await self._ask(lambda connection: connection.read(uri, arguments)))

    async def request(self, method: str, params: Json) -> Json:
        """Send any request as it is, and return its result."""
        return await self._ask(lambda connection: connection.request(method, params))

    async def subscribe(self, uri: str, on: bool) -> None:
        await self._ask(lambda connection: connection.subscribe(uri, on))
        self.subscribed = self.subscribed | {uri} if on else self.subscribed - {uri}
        self._events.emit(SourceChanged(self.name))

    async def get_prompt(self, name: str, arguments: Json, is_unchecked: bool = False) -> list[tuple[str, str]]:
        """List the role and the text of each message."""
        if not is_unchecked:
            _check(arguments, [prompt.schema for prompt in self.prompts if prompt.name == name])
        return self._secrets.mask(await self._ask(lambda connection: connection.get_prompt(name, arguments)))

    async def complete(
        self, prompt_or_template: str, argument: str, prefix: str, known: Json | None = None
    ) -> list[str]:
        """Suggest values for one argument. `known` holds the others that are filled in."""
        is_prompt = all(template.uri != prompt_or_template for template in self.templates)
        values = await self._ask(lambda to: to.complete(prompt_or_template, is_prompt, argument, prefix, known or {}))
        return self._secrets.mask(values)

    async def sign_out(self) -> None:
        """Drop the connection, and forget the stored tokens. A restart signs in again."""
        if not (self.entry.settings and self.entry.settings.url):
            raise ServerError(f"{self.name} has no URL, and so no sign-in.")
        if self.state != "off":
            self.set_state("failed", Failure("Signed out. Restart the server to sign in."))
        if service := self._registry.service_of(self):
            await service.supervisor.close()
        await (await self.connector.reach(self.connector.context(self, self.entry))).sign_out()

    async def _ask(
        self, request: Callable[["Connection"], Awaitable[T]], call: Call | None = None, again: bool = True
    ) -> T:
        """Make a request. It is repeated only where the connection was lost and it provably did nothing."""
        connection = await self._connected()
        logged = connection.context.lines_logged
        try:
            with self._run.serving():
                return await request(connection)
        except ServerError as error:
            failure, context, unanswered = error.failure, connection.context, isinstance(error, UnansweredError)
            code = error.code
        if unanswered and failure.kind != "timeout" and context.settings.command:  # its exit says more than its socket
            await asyncio.wait([context.ended], timeout=LATE_LINES)
        if context.ended.done():
            harmless = call in context.undelivered if call else isinstance(context.ended.result(), SessionExpiredError)
            if harmless and again:
                return await self._ask(request, call, again=False)
            failure, unanswered = context.ended.result().failure, not harmless
            if failure.kind == "crash" and not NODE_FAREWELL.search(failure.detail):  # earlier lines are not the cause
                failure = replace(failure, detail=context.logged_since(logged))
            failure = with_cause(failure)
        elif not call:
            await asyncio.sleep(self.traceback_wait)
            if log := context.logged_since(logged):
                failure = from_log(failure, f"{log}\n{failure.detail}".rstrip())
        message = f"{failure.message.rstrip('.')}. The call may have run." if call and unanswered else failure.message
        raise ServerError(self._secrets.mask(message), self._secrets.mask(failure.detail), failure.kind, code)

    async def _connected(self) -> "Connection":
        def is_settled() -> bool:
            has_just_ended = self.state == "ready" and self.connection and self.connection.context.ended.done()
            return not (self.state == "starting" or has_just_ended)

        await self._registry.toolbox.until(is_settled)
        if not (self.state == "ready" and self.connection):
            raise ServerError(f"{self.name} is not available: {self.failure or self.state}")
        return self.connection

    def show_catalog(self) -> None:
        """Be ready, with what the connection has listed."""
        connection = self.connection
        assert connection
        settings, revision = connection.context.settings, connection.catalog.better_revision
        if revision and settings.protocol == "auto" and (service := self._registry.service_of(self)):
            self.log(f"A tool runs only as a task, which this server has only in {revision}. Connecting again.")
            self._better_revision = revision
            service.supervisor.start()
            return
        before, catalog, is_new = self.catalog, connection.catalog, connection is not self._shown
        self.catalog = catalog
        self._shown = connection
        self.resources = self._secrets.mask(catalog.resources)
        self.templates = self._secrets.mask(catalog.templates)
        self.prompts = self._secrets.mask(catalog.prompts)
        if self.state == "ready" and not is_new and before.listed["tools"] == catalog.listed["tools"]:
            self._events.emit(SourceChanged(self.name))
            return
        if self.subscribed and is_new:
            self._resubscribing = asyncio.create_task(self._resubscribe())
        self.misdeclared = catalog.misdeclared
        self.facts |= catalog.facts
        self.description = catalog.description
        self.instructions = "\n\n".join(filter(None, (settings.system_message, catalog.instructions)))
        self.set_ready(catalog.tools, self.build_failure or catalog.failure)

    def _show_update(self, uri: str) -> None:
        self._events.emit(Notice(f"{self.name}: {uri} was updated."))

    async def _resubscribe(self) -> None:
        for uri in self.subscribed:
            try:
                await self.subscribe(uri, True)
            except ServerError as error:
                self.subscribed = self.subscribed - {uri}
                self._events.emit(Notice(f"{self.name}: no longer subscribed to {uri}: {error}", "warning"))


def _was_unhandled(failure: Failure, tool: Tool) -> bool:
    """Tell an exception, which an SDK reports as any error, by its traceback or its withheld reason."""
    has_traceback = failure.location is not None and not re.search(r"\bToolError\b", failure.detail.partition("\n")[0])
    return has_traceback or failure.message == f"Error executing tool {tool.name}"


def _check(arguments: Json, schemas: list[Json]) -> None:
    if found := [problem for schema in schemas for problem in problems(arguments, schema)]:
        raise ServerError(f"Invalid arguments: {'; '.join(found)}")
