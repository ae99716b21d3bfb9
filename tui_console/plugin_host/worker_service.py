"""Runs the author's code in a worker: imports it, watches the files that it read, and keeps its libraries warm."""

import asyncio
import sys
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tui_console.plugin_host.discovery.planning import Launch
from tui_console.plugin_host.discovery.targets import Target
from tui_console.plugin_host.environments.interpreters import Interpreter
from tui_console.plugin_host.worker import protocol
from tui_console.plugin_host.worker.protocol import PluginError
from tui_console.plugin_host.worker_client import WorkerClient, WorkerGoneError
from tui_console.plugin_host.worker_pool import Recipe, WorkerPool
from tui_console.sources.declaration import S, SourceService
from tui_console.sources.registry import Registry
from tui_console.sources.supervisor import Run
from tui_console.tools.events import Activity
from tui_console.tools.tool import Failure

SETTLING = 1.0
"""Seconds after its load by which a worker has imported what its libraries put off until their first use."""
MAX_STALE = 2
"""After this many loads in a row that had to be repeated without preloaded libraries, none are preloaded again."""

OnFound = Callable[[Target, list[str]], object]
"""Is told which plugins a target really has, and may declare the sources anew."""


@dataclass(frozen=True)
class Loaded:
    worker: WorkerClient
    interpreter: Interpreter
    plugins: dict[Target, dict[str, protocol.Found] | Failure]
    """Each target's plugins, or why its import failed."""


class WorkerService(SourceService[S]):
    """What plugins and MCP server objects have in common, up to the end of their import."""

    def __init__(self, registry: Registry, pool: WorkerPool, on_found: OnFound) -> None:
        super().__init__(registry.watcher, registry.is_attended)
        self.recipe: Recipe | None = None
        """How its next worker will start."""
        self._launch = Launch()
        self._registry = registry
        self._pool = pool
        self._on_found = on_found
        self._files: set[Path] = set()
        """The author's files that it has imported, or looked for."""
        self._checksums: dict[Path, int | None] = {}
        """What the worker has read of the files that are not watched yet."""
        self._loads = 0
        """How many of its loads are under way."""
        self._libraries: list[str] = []
        self._stale_loads = 0
        self._warming: asyncio.Task[None] | None = None

    def restart(self) -> None:
        """Start afresh; after a failure in a cold worker, which sees what has been installed since."""
        if self.recipe and any(source.state == "failed" for source in self.sources):
            self._pool.environments.forget()
            self._pool.retire(self.recipe)
        super().restart()

    def watched(self) -> Iterable[Path]:
        return self._files

    async def _load(self, run: Run, targets: Sequence[Target]) -> Loaded:
        """Start a worker that ends with the run, and import the targets in it. Pass any exception to `_explain`."""
        run.cleanup.callback(self._tidy)
        if self._warming:
            self._warming.cancel()
        self._files = {home / "requirements.txt" for target in targets for home in target.homes}
        self._files.update(self._launch.files)
        self._checksums = {}
        self.supervisor.watch()
        self._loads += 1
        try:
            loaded = await self._import_all(run, targets, await self._find_interpreter(targets))
        finally:
            self._loads -= 1
            self._tidy()
        for target, found in loaded.plugins.items():
            if run.is_current and not isinstance(found, Failure):
                self._on_found(target, list(found))
        return loaded

    async def _import_all(self, run: Run, targets: Sequence[Target], interpreter: Interpreter) -> Loaded:
        """Import in a worker that has the libraries already, and once more in a cold one if that has misled them."""
        cold = self._pool.recipe(interpreter, self._launch)
        while True:
            self.recipe = cold.preloading(self._libraries)
            worker = self._pool.start(self.recipe, self._log, lambda *file: self._on_read(run, *file))
            run.cleanup.push_async_callback(worker.close)
            async with self._time_limit():
                plugins = {target: await self._import(worker, target, interpreter) for target in targets}
                if not self._may_preload:
                    return Loaded(worker, interpreter, plugins)
                imports = await worker.ask(protocol.GetImports())
            if self._libraries:
                self._stale_loads = self._stale_loads + 1 if imports.is_stale else 0
            self._libraries = [] if imports.is_stale else imports.libraries
            if not imports.is_stale:
                self._warming = asyncio.create_task(self._warm_up(worker, cold))
                return Loaded(worker, interpreter, plugins)
            self._pool.retire(self.recipe)
            await worker.close()

    async def _import(
        self, worker: WorkerClient, target: Target, interpreter: Interpreter
    ) -> dict[str, protocol.Found] | Failure:
        request = protocol.Load(
            module_of(target, interpreter), [file.stem for file in target.files[1:]], target.members
        )
        try:
            return {found.name: found for found in await worker.ask(request, target.location)}
        except WorkerGoneError:
            raise
        except PluginError as error:
            failure, config = error.failure, self._pool.config
        has_unused_venv = (config.options.folder / ".venv").is_dir() and not config.trusted
        if has_unused_venv and failure.message.startswith(("ModuleNotFoundError", "ImportError")):
            cause = failure.message.partition(". If it is a library")[0]
            advice = "This folder is not trusted; with --trust, its .venv would be used."
            return replace(failure, message=f"{cause}. {advice}")
        return failure

    def _time_limit(self) -> asyncio.Timeout:
        return asyncio.timeout(None if self._pool.is_debugging else self._launch.timeout)

    def _explain(self, error: Exception) -> Failure:
        """Say why a start has failed."""
        if isinstance(error, TimeoutError):
            message = f"It did not start within {self._launch.timeout:g} s."
            return Failure(f"{message} Does its import or __init__ wait for something?", kind="timeout")
        if isinstance(error, PluginError):
            return replace(error.failure, detail=error.failure.detail or self._pool.complaints(self.recipe))
        return Failure(f"It could not be started: {error}", kind="unavailable")

    def _log(self, line: str) -> None:
        for source in self.sources:
            source.log(line)

    def _tidy(self) -> None:
        """Once no worker is loading, tell the pool what to keep warm."""
        services = [each for each in self._registry.services.values() if isinstance(each, WorkerService)]
        if not any(each._loads for each in services):
            in_use = {each.recipe for each in services if each.recipe}
            self._pool.tidy(in_use, {each.recipe for each in services if each.recipe and each._may_be_edited})

    @property
    def _may_be_edited(self) -> bool:
        return self._registry.watcher.enabled and not any(source.bundled for source in self.sources)

    @property
    def _may_preload(self) -> bool:
        return self._may_be_edited and self._stale_loads < MAX_STALE

    async def _warm_up(self, worker: WorkerClient, cold: Recipe) -> None:
        """Start a spare with the libraries that a worker has imported, once it has had time for its first work."""
        await asyncio.wait([worker.ended], timeout=SETTLING)
        with suppress(WorkerGoneError):
            self._libraries = (await worker.ask(protocol.GetImports())).libraries
        if self.sources and not self._loads:
            self.recipe = cold.preloading(self._libraries)
            self._tidy()

    async def _find_interpreter(self, targets: Sequence[Target]) -> Interpreter:
        """Find the interpreter, and show the progress of any dependencies that must be installed."""
        activity, events, lines = f"plugin {id(self)}", self._registry.toolbox.events, list[str]()

        def report(line: str) -> None:
            lines.append(line)
            self._log(line)
            for source in self.sources:
                source.set_state("starting", status=self._pool.config.secrets.mask(line)[:60])
                events.emit(Activity(activity, f"{source.name}: {source.status}"))

        try:
            return await self._pool.environments.interpreter(self._launch, targets, report)
        finally:
            if lines:
                events.emit(Activity(activity, ""))

    def _on_read(self, run: Run, path: str, checksum: int | None) -> None:
        if run.is_current and Path(path) not in self._files:
            if not self._checksums:
                asyncio.get_running_loop().call_later(0.02, self._watch_what_was_read, run)  # more will follow
            self._files.add(Path(path))
            self._checksums[Path(path)] = checksum

    def _watch_what_was_read(self, run: Run) -> None:
        """Watch the files that were read, and catch a save that came between the reading and now."""
        if run.is_current and self._registry.watcher.enabled:
            self.supervisor.watch()
            checksums, self._checksums = self._checksums, {}
            if any(_checksum(path) != checksum for path, checksum in checksums.items()):
                self.supervisor.start()


def module_of(target: Target, interpreter: Interpreter) -> protocol.Module:
    """Say how to import a target. On the console's own interpreter, a worker can import what a host script could."""
    paths = [Path(entry).absolute() for entry in sys.path] if interpreter.python == sys.executable else []
    inherited = [str(path) for path in paths if path != Path.cwd()]  # which `python -m` adds, trusted or not
    return protocol.Module(str(target.code), isinstance(target.code, Path), [*map(str, target.search)], inherited)


def _checksum(path: Path) -> int | None:
    try:
        return zlib.crc32(path.read_bytes())
    except OSError:
        return None
