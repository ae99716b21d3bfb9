"""Brings up the plugins that share a worker, for their supervisor."""

import asyncio
import sys
from collections.abc import Sequence
from dataclasses import replace

from pydantic_core import to_jsonable_python

from tui_console.base.errors import UserError
from tui_console.plugin_host.discovery.origins import table_location
from tui_console.plugin_host.discovery.targets import Target, parse_reference
from tui_console.plugin_host.plugin_source import PluginSource
from tui_console.plugin_host.worker import protocol
from tui_console.plugin_host.worker.protocol import PluginError
from tui_console.plugin_host.worker_client import WorkerGoneError
from tui_console.plugin_host.worker_service import Loaded, WorkerService, module_of
from tui_console.sources.supervisor import Ending, Run, State
from tui_console.tools.tool import Failure


class PluginService(WorkerService[PluginSource]):
    _importing: Sequence[Target] = ()

    def update(self, sources: Sequence[PluginSource], has_changed: bool) -> None:
        """Take on the sources. A load that is still importing takes new plugins of the same code along."""
        launch = sources[0].planned.launch
        is_covered = launch == self._launch and set(_targets(sources)) <= set(self._importing)
        self._launch = launch
        super().update(sources, has_changed and not is_covered)

    def show(self, state: State, failure: Failure | None = None, status: str = "") -> None:
        for source in self.sources:
            if state == "starting" or source.state != "failed":  # one that failed alone keeps its own cause
                source.set_state(state, failure, status)

    def show_reload(self) -> None:
        self._importing = ()
        super().show_reload()

    async def renew(self) -> None:
        """Make new instances in the same process."""
        try:
            for source in self.sources:
                if source.worker:
                    async with self._time_limit():
                        await source.worker.ask(protocol.Renew(source.handle), source.location)
        except (PluginError, TimeoutError):
            self.supervisor.start()  # which will show the cause

    async def connect(self, run: Run) -> Ending:
        self.show("starting")
        self._importing = _targets(self.sources)
        try:
            try:
                loaded = await self._load(run, self._importing)
            finally:
                if run.is_current:
                    self._importing = ()
            async with self._time_limit():
                for source in self.sources:
                    if run.is_current:
                        await self._start(source, run, loaded)
        except Exception as error:
            return Ending(self._explain(error), is_final=True)
        run.is_up = any(source.worker is loaded.worker for source in self.sources)
        if not run.is_up:
            return Ending(Failure("No plugin could be loaded.", kind="unavailable"), is_final=True)
        if self._registry.is_attended and all(source.bundled and not source.was_called for source in self.sources):
            return await self._rest(run, loaded)
        failure = await asyncio.shield(loaded.worker.ended)
        self._log(failure.message)
        return Ending(failure)

    async def _rest(self, run: Run, loaded: Loaded) -> Ending:
        """Give back the memory of plugins that may never be called. They stay ready, and a call ends this run."""
        self.recipe = None
        await loaded.worker.close()
        self._tidy()
        await self._registry.toolbox.until(lambda: any(source.was_called for source in self.sources))
        run.has_served = True  # so that the next run starts at once
        return Ending(Failure("It is starting for its first call."))

    async def _start(self, source: PluginSource, run: Run, loaded: Loaded) -> None:
        assert source.planned.target
        found = loaded.plugins[source.planned.target]
        if isinstance(found, Failure):
            source.set_state("failed", found)
            return
        source.location = found[source.planned.class_name].location or source.location
        source.config_schema = found[source.planned.class_name].config_schema
        outcome = await self._construct(source, loaded)
        if not (run.is_current and source in self.sources):
            return
        if isinstance(outcome, Failure):
            source.set_state("failed", outcome)
        else:
            python = loaded.interpreter.python
            source.take_on(loaded.worker, run, outcome, None if python == sys.executable else python)

    async def _construct(self, source: PluginSource, loaded: Loaded) -> protocol.Started | Failure:
        """Make a plugin's instance, or say why there is none."""
        config, planned, key = self._pool.config, source.planned, f"plugins.{source.planned.table}.config"
        settings = protocol.Settings(to_jsonable_python(planned.config), key, str(planned.base))  # TOML has dates
        try:
            for secret in await loaded.worker.ask(protocol.Configure(source.handle, settings), source.location):
                config.secrets.add(secret)  # before `__init__` can print it, or fail with it
            target = planned.context and parse_reference(*planned.context)
            context = protocol.Reference(module_of(target, loaded.interpreter), target.members[0]) if target else None
            return await loaded.worker.ask(protocol.Start(source.handle, source.name, context), source.location)
        except UserError as error:
            return Failure(f"plugins.{planned.table}.context: {error}", location=table_location(config, planned.table))
        except WorkerGoneError:
            raise
        except PluginError as error:
            is_about_settings = error.failure.message.startswith(key)
            source.lacks_settings = is_about_settings and source.config_schema is not None
            if is_about_settings and planned.config:
                return replace(error.failure, location=table_location(config, planned.table))
            return error.failure


def _targets(sources: Sequence[PluginSource]) -> list[Target]:
    return list(dict.fromkeys(source.planned.target for source in sources if source.planned.target))
