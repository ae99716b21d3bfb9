"""Brings up the plugins that share a worker, for their supervisor."""

import asyncio
import sys
from collections.abc import Sequence

from tui_console.plugin_host import loading
from tui_console.plugin_host.discovery.targets import Target
from tui_console.plugin_host.environments.dependencies import StartError
from tui_console.plugin_host.plugin_source import PluginSource
from tui_console.plugin_host.worker.protocol import Renew
from tui_console.plugin_host.worker_client import WorkerGoneError
from tui_console.plugin_host.worker_service import Loaded, Loader, LoadingService, OnFound
from tui_console.plugin_host.workers import Workers
from tui_console.sources.registry import Registry
from tui_console.sources.supervisor import Ending, Run, State
from tui_console.tools.tool import Failure


class WorkerService(LoadingService[PluginSource]):
    def __init__(self, registry: Registry, workers: Workers, on_found: OnFound) -> None:
        super().__init__(registry.watcher, registry.is_attended)
        self.loader = Loader(self, registry, workers, on_found)
        self._config = workers.config
        self._importing: list[Target] = []

    def update(self, sources: Sequence[PluginSource], has_changed: bool) -> None:
        """Take on the sources. A load that is still importing takes new plugins of the same code along."""
        is_covered = sources[0].launch == self.loader.launch and set(_targets(sources)) <= set(self._importing)
        self.loader.launch = sources[0].launch
        super().update(sources, has_changed and not is_covered)

    def show(self, state: State, failure: Failure | None = None, status: str = "") -> None:
        for source in self.sources:
            if state == "starting" or source.state != "failed":  # one that failed alone keeps its own cause
                source.set_state(state, failure, status)

    def show_reload(self) -> None:
        self._importing = []
        super().show_reload()

    async def renew(self) -> None:
        """Make new instances in the same process."""
        try:
            for source in self.sources:
                if source.link:
                    async with self.loader.time_limit():
                        await source.link.ask(Renew(source.handle), source.location)
        except (StartError, WorkerGoneError, TimeoutError):
            self.supervisor.start()  # which will show the cause

    async def connect(self, run: Run) -> Ending:
        for source in self.sources:
            source.set_state("starting")
        self._importing = _targets(self.sources)
        try:
            loaded = await self.loader.load(run, self._importing)
            async with self.loader.time_limit():
                await self._construct(run, loaded)
        except Exception as error:  # or the plugin would stay "starting" for good
            failure = self.loader.explain(error)
        else:
            failure = Failure("No plugin could be loaded.", kind="unavailable")
            run.is_up = any(source.link is loaded.link for source in self.sources)
        if run.is_current:
            self._importing = []
        if not run.is_up:
            return Ending(failure, is_final=True)
        failure = await asyncio.shield(loaded.link.ended)
        self.loader.log(failure.message)
        return Ending(failure)

    async def _construct(self, run: Run, loaded: Loaded) -> None:
        if not run.is_current:
            return
        self._importing = []
        python = loaded.interpreter.python if loaded.interpreter.python != sys.executable else None
        for source in self.sources:
            assert source.member.target
            found = loaded.plugins[source.member.target]
            if isinstance(found, Failure):
                source.set_state("failed", found)
                continue
            source.location = found[source.member.class_name].location or source.location
            outcome = await loading.construct(loaded.link, source, loaded.interpreter, self._config)
            if not run.is_current:
                return
            if source in self.sources and isinstance(outcome, Failure):
                source.set_state("failed", outcome)
            elif source in self.sources and not isinstance(outcome, Failure):
                source.take_on(loaded.link, run, outcome, python)


def _targets(sources: Sequence[PluginSource]) -> list[Target]:
    return list(dict.fromkeys(source.member.target for source in sources if source.member.target))
