"""A worker's life: the console's requests arrive on one thread, and the plugin's code runs on the main one."""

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
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from tui_console.api.context import Context
from tui_console.api.tools import Mark, ToolError
from tui_console.base import collector
from tui_console.plugin_host.worker.construction import Constructor
from tui_console.plugin_host.worker.failures import explain, left_debugger
from tui_console.plugin_host.worker.functions import Function, LoadError
from tui_console.plugin_host.worker.imports import Importer
from tui_console.plugin_host.worker.main_thread import Job, MainThread
from tui_console.plugin_host.worker.output import Output, show_logging
from tui_console.plugin_host.worker.plugins import Plugin, find_plugins, member_of
from tui_console.process.attached import claim_pipes
from tui_console.process.channel import MAX_MESSAGE, Channel, ChannelClosedError, Emit, RemoteError, claim_stdio
from tui_console.process.child import kill_group
from tui_console.process.forking import serve_forks
from tui_console.tools.tool import Json, Location, Result

PIECE = 256 * 1024
"""A longer result is sent in pieces, since the console can do nothing else while it reads one."""
GRACE = 1.0
"""Seconds that a tool gets to notice `ctx.cancelled`, and that a worker gets to end once the console has gone."""


class Worker:
    def __init__(self, output: Output | None) -> None:
        """With no `output` it has the terminal, and a failure opens the debugger."""
        self._output = output
        self._main = MainThread()
        self._importer = Importer(self._note_read)
        self._plugins: dict[str, Plugin] = {}
        self._jobs: dict[str, Job] = {}

    def run(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        async def listen() -> None:
            self._loop, self._channel = asyncio.get_running_loop(), Channel(reader, writer, self._handle)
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
        if method == "call":
            return await self._call(emit, **params)
        if method == "await_end":
            return await self._await_end(**params)
        steps: Json = {"load": self._load, "provide": self._provide}
        ticket, near = params.pop("ticket"), params.pop("near")
        step = steps.get(method) or getattr(self._plugins[params.pop("plugin")], method)  # configure, start or renew
        value, error = await self._run(ticket, lambda: step(**params))
        if error:
            failure = error.failure if isinstance(error, LoadError) else explain(error, near and Location(**near))
            return {"failure": asdict(failure)}
        return {"value": value}

    def _load(self, module: Json, inner: list[str], members: list[str]) -> Json:
        main = self._importer.load(**module)
        found = find_plugins([main, *(importlib.import_module(f"{main.__name__}.{name}") for name in inner)], members)
        self._plugins |= {f"{module['code']}:{name}": plugin for name, plugin in found.items()}
        return {name: plugin.location and asdict(plugin.location) for name, plugin in found.items()}

    def _provide(self, module: Json, name: str, cache: str, settings: Json, key: str, base: str) -> Any:
        async def listed(paths: Any) -> list[str]:
            paths = await paths if inspect.isawaitable(paths) else paths
            return [str(Path(path).absolute()) for path in ([paths] if isinstance(paths, str | Path) else paths)]

        kind = member_of(self._importer.load(**module), name)
        provider: Any = Constructor(kind, settings, key, Path(base)).make()
        return listed(provider.fetch(Path(cache)))

    async def _call(self, emit: Emit, ticket: str, plugin: str, tool: str, arguments: Json) -> Json:
        function = self._plugins[plugin].functions[tool]
        progress = _Progress(emit)

        async def request(method: str, params: Json) -> Any:
            try:
                return await asyncio.wrap_future(self._ask(method, params | {"ticket": ticket}))
            except (RemoteError, ChannelClosedError) as error:
                raise ToolError(str(error) or "The console has gone.") from None

        def begin() -> Any:
            value = function.start(arguments, context)
            return value if isinstance(value, Result) else function.finish(value)

        context = Context(request, progress.report)
        try:
            result, error = await self._run(ticket, begin, context, GRACE if function.signature.contexts else 0.05)
        finally:
            progress.flush()
        result = function.failed(error) if error else result
        if len(result.text) > MAX_MESSAGE:
            raise ValueError(f"a result of {len(result.text) >> 20} MB is over the limit of {MAX_MESSAGE >> 20} MB")
        for start in range(PIECE, len(result.text), PIECE):
            emit(result.text[start : start + PIECE])
        return {
            "start": result.text[:PIECE],
            "is_json": result.data is not None,
            "images": [vars(image) for image in result.images],
            "failure": result.failure and asdict(result.failure),
        }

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
        if error and not self._output and not isinstance(error, ToolError | LoadError):
            self._main.submit(debugger := Job(lambda: _post_mortem(error)))
            await asyncio.wrap_future(debugger.outcome)
        return value, error

    def _ended(self, ticket: str) -> None:
        del self._jobs[ticket]
        if self._output:
            with suppress(OSError):
                self._output.end(ticket)

    async def _await_end(self, ticket: str) -> None:
        """Answers once a cancelled call has ended, or is only waiting for its turn to end."""
        while (job := self._jobs.get(ticket)) and not self._main.is_held_up(job):
            await asyncio.sleep(0.02)

    def _ask(self, method: str, params: Json) -> Future[Any]:
        return asyncio.run_coroutine_threadsafe(self._channel.request(method, params), self._loop)

    def _note_read(self, path: str, checksum: int | None) -> None:
        self._ask("read", {"path": path, "checksum": checksum})


class _Progress:
    """Passes reports on in batches, and only the last few of a batch, so that a tight loop floods nothing."""

    def __init__(self, emit: Emit) -> None:
        self._emit, self._loop = emit, asyncio.get_running_loop()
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
    """Pydantic imports most of itself on first use. Better now than after a save."""

    def sample(text: str, count: int | None = None) -> None:
        """A sample.

        Args:
            text: Some text.
        """

    Function("", "sample", sample, Mark()).signature.bind({"text": ""})


def main(mode: str, descriptors: list[int]) -> None:
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them reads every installed package
    _warm_up()
    if mode == "fork":
        serve_forks(socket.socket(fileno=descriptors[0]))
    collector.resume()
    del sys.argv[1:]  # a plugin may parse its arguments on import
    pipes = claim_pipes(*descriptors) if mode == "debug" else claim_stdio()
    faulthandler.enable(2)
    output = None if mode == "debug" else Output()
    show_logging()
    Worker(output).run(*pipes)
