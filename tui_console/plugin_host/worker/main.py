"""Runs a worker. The console's requests arrive on one thread, and the plugin's code runs on the main one."""

import asyncio
import atexit
import faulthandler
import gc
import importlib
import inspect
import io
import os
import socket
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from tui_console.api.context import Context
from tui_console.api.requests import ContextRequest
from tui_console.api.tools import ToolError
from tui_console.base import collector
from tui_console.plugin_host.worker import protocol
from tui_console.plugin_host.worker.construction import Constructor
from tui_console.plugin_host.worker.failures import explain, left_debugger
from tui_console.plugin_host.worker.functions import Invocation
from tui_console.plugin_host.worker.imports import Importer
from tui_console.plugin_host.worker.main_thread import Job, MainThread
from tui_console.plugin_host.worker.module_contents import find_plugins
from tui_console.plugin_host.worker.output import Output, show_logging
from tui_console.plugin_host.worker.plugin_tools import Plugin
from tui_console.plugin_host.worker.preloading import Preloader
from tui_console.plugin_host.worker.protocol import PIECE, PluginError
from tui_console.plugin_host.worker.references import evaluate
from tui_console.plugin_host.worker.scripts import import_plugin
from tui_console.plugin_host.worker.server_object import ServerPipes
from tui_console.plugin_host.worker.signatures import Signature
from tui_console.process.attached import claim_pipes
from tui_console.process.channel import MAX_MESSAGE, Channel, ChannelClosedError, Emit, RemoteError, claim_stdio
from tui_console.process.child import kill_group
from tui_console.process.forking import serve_forks
from tui_console.tools.tool import Json, Location

GRACE = 1.0
"""Seconds that a tool gets to notice `ctx.cancelled`, and that a worker gets to end once the console has gone."""


class Worker:
    def __init__(self, output: Output | None, preloader: Preloader) -> None:
        """With no `output` it has the terminal, and a failure opens the debugger."""
        self._output = output
        self._main = MainThread()
        self._importer = Importer(lambda path, checksum: self._ask(protocol.FileRead(path, checksum)))
        self._preloader = preloader
        self._packages: set[str] = set()
        """The top-level names of the modules that hold its plugins."""
        self._server: ServerPipes | None = None
        preloader.begin()
        self._plugins: dict[str, Plugin] = {}
        self._jobs: dict[str, Job] = {}

    def run(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        async def listen() -> None:
            self._loop = asyncio.get_running_loop()
            self._channel = Channel(reader, writer, self._handle)
            await self._channel.closed
            self._main.submit(None)
            await asyncio.sleep(GRACE)
            _vanish()

        threading.Thread(target=asyncio.run, args=(listen(),), daemon=True, name="console").start()
        self._main.serve()
        atexit._run_exitfuncs()
        for held in gc.get_objects():
            if issubclass(type(held), io.TextIOWrapper | io.BufferedWriter | io.BufferedRandom):
                with suppress(OSError, ValueError):
                    held.flush()
        _vanish()

    async def _handle(self, method: str, params: Json, emit: Emit) -> Any:
        request = protocol.read_message(protocol.Request.__subclasses__(), method, params["body"])
        ticket = params["ticket"]
        value: Any = None
        error = None
        match request:
            case protocol.CallTool():
                value = await self._call(request, ticket, emit)
            case protocol.AwaitEnd():
                await self._await_end(request.ticket)
            case protocol.GetImports():
                value = self._preloader.report(self._packages)
            case protocol.SendToServer(text) if self._server:
                self._server.send(text)
            case protocol.Serve(plugin):
                [server] = self._plugins[plugin].values().values()
                self._server = ServerPipes(emit)
                _, error = await self._run(ticket, partial(self._server.serve, server), grace=GRACE)
            case _:
                value, error = await self._run(ticket, lambda: self._step(request))
        if error:
            return {"failure": protocol.encode(explain(error, protocol.decode(Location, params["near"])))}
        return {"value": protocol.encode(value, protocol.answer_type(request))}

    def _step(self, request: protocol.Request[Any]) -> Any:
        """Run the author's code outside any call. This is on the main thread."""
        match request:
            case protocol.Load():
                return self._load(request)
            case protocol.Configure(plugin, settings):
                return self._plugins[plugin].configure(settings)
            case protocol.Start(plugin, name, context):
                return self._plugins[plugin].start(name, lambda: self._make_context(context))
            case protocol.Renew(plugin):
                return self._plugins[plugin].renew()
            case protocol.Provide():
                return self._provide(request)
        raise ValueError(f"{type(request).__name__} is not a step")

    def _load(self, request: protocol.Load) -> list[protocol.Found]:
        self._packages.add("" if request.module.is_path else request.module.code.partition(".")[0])
        main, notes = import_plugin(self._importer, request.module)
        modules = [main, *(importlib.import_module(f"{main.__name__}.{name}") for name in request.inner)]
        found = []
        for name, plugin in find_plugins(modules, request.members, self._main.wait).items():
            plugin.notes += notes
            self._plugins[protocol.handle(request.module.code, name)] = plugin
            found.append(protocol.Found(name, plugin.location, plugin.config_schema(), plugin.notes))
        return found

    def _evaluate(self, reference: protocol.Reference) -> Any:
        return evaluate(self._importer.load(reference.module), reference.member, self._main.wait)

    def _make_context(self, reference: protocol.Reference | None) -> Any:
        context = reference and self._evaluate(reference)
        return context() if isinstance(context, type) else context

    def _provide(self, request: protocol.Provide) -> list[str]:
        constructor = Constructor(self._evaluate(request.provider))
        constructor.configure(request.settings)
        provider: Any = constructor.make()
        paths = provider.fetch(Path(request.cache))
        paths = self._main.wait(paths) if inspect.isawaitable(paths) else paths
        return [str(Path(path).absolute()) for path in ([paths] if isinstance(paths, str | Path) else paths)]

    async def _call(self, request: protocol.CallTool, ticket: str, emit: Emit) -> protocol.Returned:
        async def ask(message: ContextRequest) -> Any:
            try:
                return await asyncio.wrap_future(self._ask(message, ticket))
            except (RemoteError, ChannelClosedError) as error:
                raise ToolError(str(error) or "The console has gone.") from None

        function = self._plugins[request.plugin].functions[request.tool]
        progress = _Progress(emit)
        context = Context(ask, progress.report)
        begin = partial(function.start, Invocation(request.arguments, context, request.by_model))
        try:
            result, error = await self._run(ticket, begin, context, GRACE if function.takes_context else 0.05)
        finally:
            progress.flush()
        result = function.failed(error) if error else result
        if len(result.text) > MAX_MESSAGE:
            raise ValueError(f"a result of {len(result.text) >> 20} MB is over the limit of {MAX_MESSAGE >> 20} MB")
        for start in range(PIECE, len(result.text), PIECE):
            emit(result.text[start : start + PIECE])
        return protocol.Returned(result.text[:PIECE], result.data is not None, result.images, result.failure)

    async def _run(
        self, ticket: str, work: Callable[[], Any], context: Context | None = None, grace: float = 0.0
    ) -> tuple[Any, BaseException | None]:
        def begin() -> Any:
            if self._output:
                self._output.begin(ticket)
            return work()

        job = self._jobs[ticket] = Job(begin)
        job.outcome.add_done_callback(lambda _: self._ended(ticket))
        self._main.submit(job)
        try:
            value, error = await asyncio.wrap_future(job.outcome)
        except asyncio.CancelledError:
            if context:
                context.cancelled = True
            self._main.cancel(job)
            self._loop.call_later(grace, self._main.interrupt, job)
            raise
        cause = error.__cause__ if isinstance(error, PluginError) else error
        if cause and not self._output and not isinstance(cause, ToolError):
            self._main.submit(debugger := Job(lambda: _post_mortem(cause)))
            await asyncio.wrap_future(debugger.outcome)
        return value, error

    def _ended(self, ticket: str) -> None:
        del self._jobs[ticket]
        if self._output:
            with suppress(OSError):
                self._output.end(ticket)

    async def _await_end(self, ticket: str) -> None:
        while (job := self._jobs.get(ticket)) and not self._main.is_held_up(job):
            await asyncio.sleep(0.02)

    def _ask(self, message: ContextRequest | protocol.FileRead, ticket: str = "") -> Future[Any]:
        asking = self._channel.request(type(message).__name__, {"ticket": ticket, "body": protocol.encode(message)})
        return asyncio.run_coroutine_threadsafe(asking, self._loop)


class _Progress:
    """Passes reports on in batches, and only the last few of a batch, so that a tight loop floods nothing."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._loop = asyncio.get_running_loop()
        self._waiting: deque[tuple[float, float | None, str]] = deque(maxlen=20)
        self._is_due = False

    def report(self, done: float, total: float | None, message: str) -> None:
        self._waiting.append((done, total, message))
        if not self._is_due:
            self._is_due = True
            self._loop.call_soon_threadsafe(self._loop.call_later, 0.02, self.flush)

    def flush(self) -> None:
        self._is_due = False
        for _ in range(len(self._waiting)):
            self._emit(self._waiting.popleft())


def _post_mortem(error: BaseException) -> None:
    import pdb

    if not isinstance(error, SyntaxError) and not left_debugger(error):
        print(explain(error).detail, file=sys.stderr)
        pdb.post_mortem(error.__traceback__)


def _vanish() -> None:
    """End at once, with whatever the plugin started."""
    with suppress(Exception):
        sys.stdout.flush()
    kill_group(os.getpid())
    os._exit(0)


def _warm_up() -> None:
    """Make pydantic import what it would on first use, so that this is not done after a save."""

    def sample(text: str, count: int | None = None) -> None:
        """A sample.

        Args:
            text: Some text.
        """

    Signature(sample).bind({"text": ""})


def main(mode: str, descriptors: list[int]) -> None:
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them reads every installed package
    _warm_up()
    preloader = Preloader()
    if mode == "fork":
        serve_forks(socket.socket(fileno=descriptors[0]))
    collector.resume()
    del sys.argv[1:]  # a plugin may parse its arguments on import
    pipes = claim_pipes(*descriptors) if mode == "debug" else claim_stdio()
    faulthandler.enable(2)
    output = None if mode == "debug" else Output()
    show_logging()
    Worker(output, preloader).run(*pipes)
