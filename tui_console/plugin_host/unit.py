"""One worker and the plugins in it, through loads, saves and crashes."""

import asyncio
import sys
import zlib
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from tui_console.base.watcher import Watcher
from tui_console.config.config import Config
from tui_console.plugin_host.discovery.origins import table_location
from tui_console.plugin_host.discovery.planning import Launch, Plan
from tui_console.plugin_host.discovery.targets import Target
from tui_console.plugin_host.environments.dependencies import StartError
from tui_console.plugin_host.environments.interpreters import Environments, Interpreter
from tui_console.plugin_host.launcher import Launcher, Recipe
from tui_console.plugin_host.plugin_source import PluginSource, to_failure, to_location
from tui_console.plugin_host.requests import Requests
from tui_console.plugin_host.worker_client import FAREWELL, WorkerClient, WorkerGoneError
from tui_console.process.channel import RemoteError
from tui_console.tools.events import Activity, Events
from tui_console.tools.tool import Failure, Json, Location

MAX_REVIVALS = 3
"""How often in a row a worker is started again after it died with no call running."""


@dataclass(frozen=True)
class Workshop:
    """What all units share."""

    config: Config
    events: Events
    watcher: Watcher
    requests: Requests
    environments: Environments
    launcher: Launcher

    def recipe(self, interpreter: Interpreter, launch: Launch) -> Recipe:
        env = self.config.child_env(dict(launch.env))
        return Recipe(interpreter, tuple(sorted(env.items())), self.config.options.folder)


async def step(link: WorkerClient, method: str, params: Json, near: Location | None) -> Any:
    """A request that runs the author's code outside any call. Raises StartError and WorkerGoneError."""
    try:
        answer = await link.ask(method, params | {"near": near and asdict(near)})
    except (RemoteError, TypeError) as error:  # something that JSON cannot hold
        raise StartError(str(error), location=near) from error
    if "failure" in answer:
        failure = to_failure(answer["failure"])
        raise StartError(failure.message, failure.detail, failure.location)
    return answer["value"]


def import_params(target: Target, interpreter: Interpreter) -> Json:
    """On the console's own interpreter, a worker can import all that a host script could."""
    paths = [Path(entry).absolute() for entry in sys.path] if interpreter.python == sys.executable else []
    inherited = [path for path in paths if path != Path.cwd()]  # which `python -m` adds, trusted or not
    place = {"code": str(target.code), "is_path": isinstance(target.code, Path), "search": [*map(str, target.search)]}
    return {"module": place | {"inherited": [*map(str, inherited)]}}


class Unit:
    def __init__(self, shop: Workshop, on_found: Callable[[Target, list[str]], object], on_rest: Callable[[], object]):
        """`on_found` hears which classes a target has, and may `update`. `on_rest` hears of each load's end."""
        self._shop, self._on_found, self._on_rest = shop, on_found, on_rest
        self.plan = Plan(())
        self.recipe: Recipe | None = None
        self.files: set[Path] = set()
        """The author's files that it has imported, or looked for."""
        self._sources: list[PluginSource] = []
        self._link: WorkerClient | None = None
        self._loading: asyncio.Task[None] | None = None
        self._is_importing = False
        self._tasks: set[asyncio.Task[None]] = set()
        self._retiring: list[WorkerClient] = []
        self._read: dict[Path, int | None] = {}
        self._revivals = 0

    def update(self, plan: Plan, sources: list[PluginSource]) -> None:
        """`sources` are those of the plan's running members."""
        before, self.plan, self._sources = self.plan, plan, sources
        is_new = any(member not in before.running for member in plan.running)
        is_covered = self._is_importing and set(_targets(plan)) <= set(_targets(before))
        if not plan.running:
            self._stop()
        elif plan.launch != before.launch or (is_new and not is_covered):
            self.reload()

    def reload(self) -> None:
        """Start afresh. Calls that are under way end on the old code; new ones wait for the new."""
        if self._sources:
            self._revivals = 0
            for source in self._sources:
                source.is_renewing = True
            self._start()

    async def renew(self) -> None:
        """New instances in the same process."""
        for source in list(self._sources):
            if (link := source.link) and source.state == "ready":
                try:
                    async with asyncio.timeout(self.plan.launch.timeout):
                        await step(link, "renew", {"plugin": source.handle}, source.location)
                except (StartError, WorkerGoneError, TimeoutError):
                    return self.reload()  # which will show the cause
        return None

    async def close(self, at_once: bool = True) -> None:
        """Unless `at_once`, the calls that are under way may end first."""
        self._sources = []
        self._stop()
        closing = [link.close() for link in self._retiring if at_once]
        await asyncio.gather(*closing, *self._tasks, return_exceptions=True)

    def _stop(self) -> asyncio.Task[None] | None:
        if self._loading:
            self._loading.cancel()
        self._shop.watcher.forget(self)
        link, self._link, self._is_importing = self._link, None, False
        is_idle = link and not link.is_busy
        self._retiring = [old for old in (*self._retiring, link) if old and not old.ended.done()]
        farewell = self._spawn(link.retire()) if link else None
        return farewell if is_idle else None

    def _start(self) -> None:
        farewell = self._stop()
        self._is_importing, self._read = True, {}
        for source in self._sources:
            source.link = None
            source.set_state("starting")
        self._loading = self._spawn(self._load(farewell))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _load(self, farewell: asyncio.Task[None] | None) -> None:
        launch, targets = self.plan.launch, _targets(self.plan)
        self.files = {*launch.files, *(home / "requirements.txt" for target in targets for home in target.homes)}
        self._watch()
        try:
            link = await self._launch(targets)
            if farewell:  # the old code may hold a port or a lock that the new needs
                await asyncio.wait([farewell], timeout=FAREWELL)
            async with asyncio.timeout(None if self._shop.launcher.debugging else launch.timeout):
                await self._bring_up(link, targets)
        except TimeoutError:
            link.kill("was ended")
            message = f"It did not start within {launch.timeout:g} s. Does its import or __init__ wait for something?"
            self._fail(self._waiting, Failure(message))
        except (StartError, WorkerGoneError) as error:
            complaints = self._shop.launcher.complaints(self.recipe) if self.recipe else []
            detail = error.failure.detail or "\n".join(complaints)
            self._fail(self._waiting, Failure(error.failure.message, detail, error.failure.location))
        except Exception as error:  # or the plugin would stay "starting" for good
            self._fail(self._waiting, Failure(f"It could not be started: {error}"))
        self._is_importing = False
        if self._link and any(source.state == "ready" for source in self._sources):
            self._link.ended.add_done_callback(self._on_death)
        elif self._link:
            self._spawn(self._link.close())
            self._link = None
        self._on_rest()

    async def _launch(self, targets: list[Target]) -> WorkerClient:
        activity = f"plugin {id(self)}"
        lines: list[str] = []

        def report(line: str) -> None:
            lines.append(line)
            self._log(line)
            for source in self._waiting:
                source.set_state("starting", status=self._shop.config.secrets.mask(line)[:60])
                self._shop.events.emit(Activity(activity, f"{source.name}: {source.status}"))

        try:
            interpreter = await self._shop.environments.interpreter(self.plan.launch, targets, report)
        finally:
            if lines:
                self._shop.events.emit(Activity(activity, ""))
        self.recipe = self._shop.recipe(interpreter, self.plan.launch)
        read = self._read
        process = self._shop.launcher.launch(self.recipe)
        self._link = WorkerClient(process, self._shop.requests, self._log, lambda *file: self._on_read(read, *file))
        return self._link

    async def _bring_up(self, link: WorkerClient, targets: list[Target]) -> None:
        assert self.recipe
        interpreter, outcomes = self.recipe.interpreter, dict[Target, Any]()
        for target in targets:
            inner = [file.stem for file in target.files[1:]]
            params = import_params(target, interpreter) | {"inner": inner, "members": target.members}
            try:
                outcomes[target] = await step(link, "load", params, target.location)
                self._on_found(target, list(outcomes[target]))
                await asyncio.sleep(0)  # that may have changed the plan, and cancelled this load
            except StartError as error:
                outcomes[target] = error.failure
        self._is_importing = False
        for source in self._waiting:
            member = source.member
            outcome = outcomes[member.target] if member.target else None
            if isinstance(outcome, Failure):
                self._fail([source], outcome)
            elif outcome and source in self._sources:
                source.location = to_location(outcome[member.class_name]) or source.location
                await self._construct(link, source, interpreter)

    async def _construct(self, link: WorkerClient, source: PluginSource, interpreter: Interpreter) -> None:
        member, key = source.member, f"plugins.{source.member.table}.config"
        params = {"plugin": source.handle, "key": key, "base": str(member.base)}
        try:
            settings = to_jsonable_python(member.config)  # TOML has dates
            for secret in await step(link, "configure", params | {"settings": settings}, source.location):
                self._shop.config.secrets.add(secret)  # before `__init__` can print it, or fail with it
            described = await step(link, "start", {"plugin": source.handle, "name": source.name}, source.location)
        except StartError as error:
            is_tables = member.config and error.failure.message.startswith(key)
            place = table_location(self._shop.config, member.table) if is_tables else error.failure.location
            self._fail([source], Failure(error.failure.message, error.failure.detail, place))
            return
        python = interpreter.python if interpreter.python != sys.executable else None
        if source in self._sources:
            source.take_on(link, described, {"file": source.location and source.location.path, "python": python})

    @property
    def _waiting(self) -> list[PluginSource]:
        return [source for source in self._sources if source.state == "starting"]

    def _fail(self, sources: Iterable[PluginSource], failure: Failure) -> None:
        for source in sources:
            source.fail(Failure(failure.message, failure.detail, failure.location or source.location))

    def _log(self, line: str) -> None:
        for source in self._sources:
            source.log(line)

    def _on_death(self, ended: asyncio.Task[Failure]) -> None:
        if not self._link or ended is not self._link.ended or ended.cancelled():
            return
        self._log(ended.result().message)
        self._revivals = 0 if self._link.has_served else self._revivals + 1
        if self._revivals > MAX_REVIVALS:
            self._link = None
            self._fail(self._sources, ended.result())
        else:
            self._start()

    def _on_read(self, read: dict[Path, int | None], path: str, checksum: int | None) -> None:
        if Path(path) not in self.files and read is self._read:
            self.files.add(Path(path))
            if not read:
                asyncio.get_running_loop().call_later(0.02, self._watch)  # by when more will have been read
            read[Path(path)] = checksum

    def _watch(self) -> None:
        """Watch what has been read, and catch a save that came between the reading and now."""
        if self._sources and self._shop.watcher.enabled:
            self._shop.watcher.watch(self, self.files, lambda _: self.reload())
            if any(_checksum(path) != checksum for path, checksum in self._read.items()):
                asyncio.get_running_loop().call_soon(self.reload)
            self._read.clear()


def _targets(plan: Plan) -> list[Target]:
    return list(dict.fromkeys(member.target for member in plan.running if member.target))


def _checksum(path: Path) -> int | None:
    try:
        return zlib.crc32(path.read_bytes())
    except OSError:
        return None
