"""What the supervisor needs of the plugins that share a worker: how to load them, and what to watch."""

import asyncio
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tui_console.plugin_host import loading
from tui_console.plugin_host.discovery.planning import Launch
from tui_console.plugin_host.discovery.targets import Target
from tui_console.plugin_host.environments.dependencies import StartError
from tui_console.plugin_host.environments.interpreters import Interpreter
from tui_console.plugin_host.launcher import Recipe
from tui_console.plugin_host.plugin_source import PluginSource
from tui_console.plugin_host.worker_client import WorkerClient, WorkerGoneError
from tui_console.plugin_host.workers import Workers
from tui_console.sources.declaration import SourceService
from tui_console.sources.registry import Registry
from tui_console.sources.supervisor import Ending, Run, State
from tui_console.tools.events import Activity
from tui_console.tools.tool import Failure


class WorkerService(SourceService[PluginSource]):
    def __init__(self, registry: Registry, workers: Workers, on_found: Callable[[Target, list[str]], object]) -> None:
        """`on_found` is told which classes a target really has, and may declare the sources anew."""
        super().__init__(registry.watcher, registry.is_attended)
        self.recipe: Recipe | None = None
        self.files: set[Path] = set()
        """The author's files that it has imported, or looked for."""
        self._registry = registry
        self._workers = workers
        self._on_found = on_found
        self._launch = Launch()
        self._importing: list[Target] = []
        self._checksums: dict[Path, int | None] = {}
        """What the worker has read of the files that are not watched yet."""

    def update(self, sources: Sequence[PluginSource], has_changed: bool) -> None:
        """A load that has not got past its imports yet takes new plugins of the same code along."""
        is_covered = sources[0].launch == self._launch and set(_targets(sources)) <= set(self._importing)
        self._launch = sources[0].launch
        super().update(sources, has_changed and not is_covered)

    def restart(self) -> None:
        """After a failure it starts cold, and so sees what has been installed meanwhile."""
        if self.recipe and any(source.state == "failed" for source in self.sources):
            self._workers.environments.forget()
            self._workers.launcher.retire(self.recipe)
        super().restart()

    def show(self, state: State, failure: Failure | None = None, status: str = "") -> None:
        for source in self.sources:
            if state == "starting" or source.state != "failed":  # one that failed alone keeps its own cause
                source.set_state(state, failure, status)

    def show_reload(self) -> None:
        self._importing = []
        super().show_reload()

    def watched(self) -> Iterable[Path]:
        return self.files

    async def renew(self) -> None:
        """Make new instances in the same process."""
        try:
            for source in self.sources:
                if source.link:
                    async with asyncio.timeout(self._launch.timeout):
                        await loading.renew(source.link, source)
        except (StartError, WorkerGoneError, TimeoutError):
            self.supervisor.start()  # which will show the cause

    async def connect(self, run: Run) -> Ending:
        run.cleanup.callback(self._tidy)
        for source in self.sources:
            source.set_state("starting")
        try:
            link = await self._start(run)
        except TimeoutError:
            message = f"It did not start within {self._launch.timeout:g} s."
            failure = Failure(f"{message} Does its import or __init__ wait for something?", kind="timeout")
        except (StartError, WorkerGoneError) as error:
            complaints = self._workers.launcher.complaints(self.recipe) if self.recipe else []
            failure = replace(error.failure, detail=error.failure.detail or "\n".join(complaints))
        except Exception as error:  # or the plugin would stay "starting" for good
            failure = Failure(f"It could not be started: {error}", kind="unavailable")
        else:
            failure = Failure("No plugin could be loaded.", kind="unavailable")
            run.is_up = any(source.link is link for source in self.sources)
        if run.is_current:
            self._importing = []
        if not run.is_up:
            return Ending(failure, is_final=True)
        self._tidy()
        failure = await asyncio.shield(link.ended)
        self._log(failure.message)
        return Ending(failure)

    async def _start(self, run: Run) -> WorkerClient:
        def on_read(path: str, checksum: int | None) -> None:
            if run.is_current and Path(path) not in self.files:
                if not self._checksums:
                    asyncio.get_running_loop().call_later(0.02, self._watch_what_was_read, run)  # more will follow
                self.files.add(Path(path))
                self._checksums[Path(path)] = checksum

        targets = self._importing = _targets(self.sources)
        self.files = {*self._launch.files, *(home / "requirements.txt" for target in targets for home in target.homes)}
        self._checksums = {}
        self.supervisor.watch()
        interpreter = await self._find_interpreter(targets)
        self.recipe = self._workers.recipe(interpreter, self._launch)
        link = self._workers.start(self.recipe, self._log, on_read)
        run.cleanup.push_async_callback(link.close)
        async with asyncio.timeout(None if self._workers.launcher.debugging else self._launch.timeout):
            await self._load(link, run, targets, interpreter)
        return link

    async def _find_interpreter(self, targets: list[Target]) -> Interpreter:
        """This may install dependencies, whose progress is shown."""
        activity, events, lines = f"plugin {id(self)}", self._registry.toolbox.events, list[str]()

        def report(line: str) -> None:
            lines.append(line)
            self._log(line)
            for source in self.sources:
                source.set_state("starting", status=self._workers.config.secrets.mask(line)[:60])
                events.emit(Activity(activity, f"{source.name}: {source.status}"))

        try:
            return await self._workers.environments.interpreter(self._launch, targets, report)
        finally:
            if lines:
                events.emit(Activity(activity, ""))

    async def _load(self, link: WorkerClient, run: Run, targets: list[Target], interpreter: Interpreter) -> None:
        loaded = {}
        for target in targets:
            classes = loaded[target] = await loading.load(link, target, interpreter)
            if run.is_current and not isinstance(classes, Failure):
                self._on_found(target, list(classes))
        if not run.is_current:
            return
        self._importing = []
        for source in self.sources:
            assert source.member.target
            outcome = loaded[source.member.target]
            if not isinstance(outcome, Failure):
                source.location = outcome[source.member.class_name] or source.location
                outcome = await loading.construct(link, source, interpreter, self._workers.config)
            if not run.is_current:
                return
            if source in self.sources and isinstance(outcome, Failure):
                source.set_state("failed", outcome)
            elif source in self.sources and not isinstance(outcome, Failure):
                source.take_on(link, run, outcome)

    def _log(self, line: str) -> None:
        for source in self.sources:
            source.log(line)

    def _watch_what_was_read(self, run: Run) -> None:
        """Also catch a save that came between the reading and now."""
        if run.is_current and self._registry.watcher.enabled:
            self.supervisor.watch()
            checksums, self._checksums = self._checksums, {}
            if any(_checksum(path) != checksum for path, checksum in checksums.items()):
                self.supervisor.start()

    def _tidy(self) -> None:
        """Once no worker is starting, tell the launcher what to keep warm."""
        services = [service for service in self._registry.services.values() if isinstance(service, WorkerService)]
        if not any(source.state == "starting" for service in services for source in service.sources):
            is_edited = [(service.recipe, not service.sources[0].bundled) for service in services if service.recipe]
            self._workers.launcher.tidy({r for r, _ in is_edited}, {r for r, edited in is_edited if edited})


def _targets(sources: Sequence[PluginSource]) -> list[Target]:
    return list(dict.fromkeys(source.member.target for source in sources if source.member.target))


def _checksum(path: Path) -> int | None:
    try:
        return zlib.crc32(path.read_bytes())
    except OSError:
        return None
