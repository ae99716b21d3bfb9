"""Starts a worker and imports the author's code in it, and knows what to watch and what to keep warm for it."""

import asyncio
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tui_console.plugin_host import loading
from tui_console.plugin_host.discovery.planning import Launch
from tui_console.plugin_host.discovery.targets import Target
from tui_console.plugin_host.environments.dependencies import StartError
from tui_console.plugin_host.environments.interpreters import Interpreter
from tui_console.plugin_host.worker import protocol
from tui_console.plugin_host.worker_client import WorkerClient, WorkerGoneError
from tui_console.plugin_host.worker_pool import Recipe
from tui_console.plugin_host.workers import Workers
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
    link: WorkerClient
    interpreter: Interpreter
    plugins: dict[Target, dict[str, protocol.Found] | Failure]
    """Each target's plugins, or why its import failed."""


class Loader:
    """Serves one service, through all of its runs."""

    def __init__(self, service: SourceService[Any], registry: Registry, workers: Workers, on_found: OnFound) -> None:
        self.launch = Launch()
        self.recipe: Recipe | None = None
        """How its next worker will start."""
        self.files: set[Path] = set()
        """The author's files that it has imported, or looked for."""
        self._service = service
        self._registry = registry
        self._workers = workers
        self._on_found = on_found
        self._libraries: list[str] = []
        self._stale_loads = 0
        self._warming: asyncio.Task[None] | None = None
        self._loads = 0
        """How many of its loads are under way."""
        self._checksums: dict[Path, int | None] = {}
        """What the worker has read of the files that are not watched yet."""

    async def load(self, run: Run, targets: Sequence[Target]) -> Loaded:
        """Start a worker that ends with the run, and import the targets in it. Pass any exception to `explain`."""
        run.cleanup.callback(self._tidy)
        if self._warming:
            self._warming.cancel()
        self._loads += 1
        try:
            return await self._load(run, targets)
        finally:
            self._loads -= 1
            self._tidy()

    async def _load(self, run: Run, targets: Sequence[Target]) -> Loaded:
        self.files = {*self.launch.files, *(home / "requirements.txt" for target in targets for home in target.homes)}
        self._checksums = {}
        self._service.supervisor.watch()
        interpreter = await self._find_interpreter(targets)
        config = self._workers.config
        cold = self._workers.recipe(interpreter, self.launch)
        while True:
            self.recipe = cold.preloading(self._libraries)
            link = self._workers.start(self.recipe, self.log, lambda *file: self._on_read(run, *file))
            run.cleanup.push_async_callback(link.close)
            async with self.time_limit():
                plugins = {target: await loading.load(link, target, interpreter, config) for target in targets}
                if await self._learn_libraries(link):
                    break
            await link.close()
        if self._may_preload:
            self._warming = asyncio.create_task(self._warm_up(link, cold))
        for target, found in plugins.items():
            if run.is_current and not isinstance(found, Failure):
                self._on_found(target, list(found))
        return Loaded(link, interpreter, plugins)

    def time_limit(self) -> asyncio.Timeout:
        return asyncio.timeout(None if self._workers.launcher.debugging else self.launch.timeout)

    def explain(self, error: Exception) -> Failure:
        """Say why a start has failed."""
        if isinstance(error, TimeoutError):
            message = f"It did not start within {self.launch.timeout:g} s."
            return Failure(f"{message} Does its import or __init__ wait for something?", kind="timeout")
        if isinstance(error, StartError | WorkerGoneError):
            complaints = self._workers.launcher.complaints(self.recipe) if self.recipe else []
            return replace(error.failure, detail=error.failure.detail or "\n".join(complaints))
        return Failure(f"It could not be started: {error}", kind="unavailable")

    def start_cold_if_failed(self) -> None:
        """Let the next start see what has been installed since a failure."""
        if self.recipe and any(source.state == "failed" for source in self._service.sources):
            self._workers.environments.forget()
            self._workers.launcher.retire(self.recipe)

    def log(self, line: str) -> None:
        for source in self._service.sources:
            source.log(line)

    def _tidy(self) -> None:
        """Once no worker is loading, tell the launcher what to keep warm."""
        services = [each for each in self._registry.services.values() if isinstance(each, LoadingService)]
        if not any(each.loader._loads for each in services):
            in_use = [(each.loader.recipe, each.sources[0].bundled) for each in services if each.loader.recipe]
            edited = {recipe for recipe, is_bundled in in_use if not is_bundled}
            self._workers.launcher.tidy({recipe for recipe, _ in in_use}, edited)

    @property
    def _may_preload(self) -> bool:
        is_edited = self._registry.watcher.enabled and not any(source.bundled for source in self._service.sources)
        return is_edited and self._stale_loads < MAX_STALE

    async def _warm_up(self, link: WorkerClient, cold: Recipe) -> None:
        """Start a spare with the libraries that a worker has imported, once it has had time for its first work."""
        await asyncio.wait([link.ended], timeout=SETTLING)
        with suppress(WorkerGoneError):
            self._libraries = (await link.ask(protocol.GetImports())).libraries
        if self._service in self._registry.services.values() and not self._loads:
            self.recipe = cold.preloading(self._libraries)
            self._tidy()

    async def _learn_libraries(self, link: WorkerClient) -> bool:
        """Find out what to preload for the next save. Return whether this load may stand."""
        if not self._may_preload:
            return True
        imports = await link.ask(protocol.GetImports())
        if imports.is_stale and self.recipe:
            self._workers.launcher.retire(self.recipe)
        if self._libraries:
            self._stale_loads = self._stale_loads + 1 if imports.is_stale else 0
        self._libraries = [] if imports.is_stale else imports.libraries
        return not imports.is_stale

    async def _find_interpreter(self, targets: Sequence[Target]) -> Interpreter:
        """Find the interpreter, and show the progress of any dependencies that must be installed."""
        activity, events, lines = f"plugin {id(self)}", self._registry.toolbox.events, list[str]()

        def report(line: str) -> None:
            lines.append(line)
            self.log(line)
            for source in self._service.sources:
                source.set_state("starting", status=self._workers.config.secrets.mask(line)[:60])
                events.emit(Activity(activity, f"{source.name}: {source.status}"))

        try:
            return await self._workers.environments.interpreter(self.launch, targets, report)
        finally:
            if lines:
                events.emit(Activity(activity, ""))

    def _on_read(self, run: Run, path: str, checksum: int | None) -> None:
        if run.is_current and Path(path) not in self.files:
            if not self._checksums:
                asyncio.get_running_loop().call_later(0.02, self._watch_what_was_read, run)  # more will follow
            self.files.add(Path(path))
            self._checksums[Path(path)] = checksum

    def _watch_what_was_read(self, run: Run) -> None:
        """Watch the files that were read, and catch a save that came between the reading and now."""
        if run.is_current and self._registry.watcher.enabled:
            self._service.supervisor.watch()
            checksums, self._checksums = self._checksums, {}
            if any(_checksum(path) != checksum for path, checksum in checksums.items()):
                self._service.supervisor.start()


class LoadingService(SourceService[S]):
    """A service whose code runs in a worker."""

    loader: Loader

    def restart(self) -> None:
        self.loader.start_cold_if_failed()
        super().restart()

    def watched(self) -> Iterable[Path]:
        return self.loader.files

    def needs_reload(self, changed: set[Path]) -> bool:
        return True


def _checksum(path: Path) -> int | None:
    try:
        return zlib.crc32(path.read_bytes())
    except OSError:
        return None
