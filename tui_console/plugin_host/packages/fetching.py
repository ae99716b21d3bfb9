"""Gets the code that is not yet on disk as Python: unpacks ZIPs and asks providers."""

import asyncio
import hashlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic_core import to_jsonable_python

from tui_console.base import paths
from tui_console.base.errors import UserError
from tui_console.plugin_host.discovery.origins import Fetch, table_location
from tui_console.plugin_host.discovery.planning import Launch, folder_venv, interpreter_path
from tui_console.plugin_host.discovery.targets import Target, parse_reference, targets_in
from tui_console.plugin_host.environments.interpreters import INSTALL_TIMEOUT, own_interpreter
from tui_console.plugin_host.packages.archives import unpack_cached
from tui_console.plugin_host.plugin_source import PluginSource
from tui_console.plugin_host.worker.protocol import PluginError, Provide, Reference, Settings
from tui_console.plugin_host.worker_pool import WorkerPool
from tui_console.plugin_host.worker_service import module_of
from tui_console.sources.declaration import SourceService
from tui_console.sources.registry import Registry
from tui_console.sources.supervisor import Ending, Run
from tui_console.tools.events import Activity, Events
from tui_console.tools.tool import Failure, Location


class FetchService(SourceService[PluginSource]):
    """Runs for a plugin's placeholder, until `on_fetched` has declared the real sources in its place."""

    def __init__(
        self, fetch: Fetch, registry: Registry, pool: WorkerPool, on_fetched: Callable[[list[Target] | Failure], object]
    ) -> None:
        super().__init__(registry.watcher, registry.is_attended)
        self._carry_out = partial(_carry_out, fetch, pool, registry.toolbox.events)
        self._on_fetched = on_fetched

    async def connect(self, run: Run) -> Ending:
        self._on_fetched(await self._carry_out())
        return Ending(Failure("It holds no plugin."), is_final=True)  # shown only if the placeholder is still there


async def _carry_out(fetch: Fetch, pool: WorkerPool, events: Events) -> list[Target] | Failure:
    if fetch.archive:
        try:
            return (await asyncio.to_thread(unpack_cached, fetch.archive)).targets
        except UserError as error:
            return Failure(str(error).removeprefix(f"{fetch.archive}: "), location=Location(str(fetch.archive)))
    assert fetch.table
    location = table_location(pool.config, fetch.table)
    try:
        return await _provide(fetch.table, pool, events, location)
    except PluginError as error:
        return replace(error.failure, location=error.failure.location or location)
    except (UserError, OSError) as error:
        return Failure(f"plugins.{fetch.table}: {str(error) or 'the provider took too long'}", location=location)
    finally:
        events.emit(Activity(f"provider {fetch.table}", ""))


async def _provide(table: str, pool: WorkerPool, events: Events, location: Location) -> list[Target]:
    def report(line: str) -> None:
        events.emit(Activity(f"provider {table}", f"{table}: {pool.config.secrets.mask(line)[:60]}"))

    entry = pool.config.plugins[table]
    assert entry.settings
    settings, launch = entry.settings, Launch(env=tuple(entry.settings.env.items()))
    report("fetching")
    if settings.provider:
        target, options = parse_reference(settings.provider, entry.base), to_jsonable_python(settings.options)
        launch = replace(launch, python=interpreter_path(pool.config, table), venv=folder_venv(pool.config, target))
        interpreter = await pool.environments.interpreter(launch, [target], report)
    else:
        target, interpreter = Target("tui_console.plugin_host.packages.providers", ("UrlProvider",)), own_interpreter()
        options = {"url": settings.url, "sha256": settings.sha256}
    cache = paths.user_cache() / "providers" / hashlib.sha256(f"{target.code}{table}".encode()).hexdigest()[:16]
    cache.mkdir(parents=True, exist_ok=True)
    request = Provide(
        Reference(module_of(target, interpreter), target.members[0]),
        str(cache),
        Settings(options, f"plugins.{table}.options", str(entry.base)),
    )
    worker = pool.start(pool.recipe(interpreter, launch), report)
    try:
        async with asyncio.timeout(INSTALL_TIMEOUT):
            found = [Path(path) for path in await worker.ask(request, location)]
    finally:
        await worker.close()
    if missing := [path for path in found if not path.exists()]:
        raise UserError(f"the provider gave {missing[0]}, which does not exist")
    targets = [target for path in found for target in targets_in(path.resolve())]
    if not targets:
        raise UserError("the provider gave no plugin")
    return targets
