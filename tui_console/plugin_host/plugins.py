"""Declares a console's plugins, and offers the commands that make, pack, install and remove them."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tui_console.base.files import Memory
from tui_console.base.paths import resolve_path
from tui_console.config.config import Config
from tui_console.plugin_host.context_requests import ContextRequests
from tui_console.plugin_host.declarations import PluginDeclarer
from tui_console.plugin_host.discovery.origins import BUNDLED, Discovery, Fetch, entry_points
from tui_console.plugin_host.discovery.planning import ALL_BUNDLED
from tui_console.plugin_host.discovery.targets import Target, scan
from tui_console.plugin_host.environments.interpreters import own_interpreter
from tui_console.plugin_host.plugin_service import PluginService
from tui_console.plugin_host.worker_pool import WorkerPool
from tui_console.plugin_host.worker_service import WorkerService
from tui_console.sources.declaration import Declaration, SourceService
from tui_console.sources.registry import Registry
from tui_console.tools.events import Notice
from tui_console.tools.host import Host
from tui_console.tools.tool import Failure


class Plugins:
    """`new`, `pack`, `install` and `remove` raise UserError, and work whether or not the registry has been started."""

    def __init__(self, config: Config, registry: Registry, host: Host) -> None:
        self._config = config
        self._registry = registry
        self._toolbox = registry.toolbox
        self._pool = WorkerPool(config, ContextRequests(host, config, self._code))
        self._declarer = PluginDeclarer(registry, self._pool)
        self._entry_points: list[Target] | None = None
        self._discovery: Discovery | None = None
        self._fetched: dict[Fetch, list[Target] | Failure] = {}

    def declare(self, taken: Collection[str]) -> list[Declaration]:
        """Look at the config and the disk for plugins."""
        if self._entry_points is None:
            self._entry_points = entry_points()
        before, found = self._discovery, Discovery(self._config, self._fetched, self._entry_points)
        self._discovery = found
        if not before or before.watched != found.watched:
            self._registry.watcher.watch(self, [*found.watched, Memory("trusted").path], self._on_change)
        self._fetched = {fetch: outcome for fetch, outcome in self._fetched.items() if fetch in found.fetches}
        declared: list[Declaration] = []
        for one in self._declarer.declare(found.origins, taken):
            if one.is_placeholder and (fetch := one.planned.origin and one.planned.origin.fetch):
                one = replace(one, group=fetch, make_service=partial(self._fetch_service, fetch))
            declared.append(replace(one, forget_failure=self._forget_failed_fetches))
        return declared

    def after_start(self) -> None:
        """Get the bundled plugins' process under way, and name a plugins/ folder that is not trusted."""
        if bundled := self._registry.services.get(ALL_BUNDLED):
            with suppress(OSError):  # the load will report it
                self._pool.prepare(self._pool.recipe(own_interpreter(), bundled.sources[0].planned.launch))
        folder = self._config.options.folder / "plugins"
        if not self._config.trusted and any(target.stem not in BUNDLED and target.classes() for target in scan(folder)):
            self._toolbox.events.emit(Notice(f"{folder} was not loaded. To trust this folder, start with --trust."))

    def debug(self) -> None:
        """Give the plugins the terminal. Call it straight after the start, before they have begun to load."""
        self._pool.is_debugging = True

    async def reset(self) -> None:
        """Make new instances of all plugins, in the same processes."""
        await self._settle()
        services = self._registry.services.values()
        await asyncio.gather(*(service.renew() for service in services if isinstance(service, PluginService)))
        await self._settle()

    def close(self) -> None:
        """End the processes that were kept warm."""
        self._pool.close()

    async def new(self, name: str) -> Path:
        """Write a working plugin into the folder's plugins/."""
        from tui_console.plugin_host.packages.scaffold import write_plugin

        path, notice = await asyncio.to_thread(write_plugin, name, self._config)
        if notice:
            self._toolbox.events.emit(notice)
        await self._catch_up()
        return path

    async def pack(self, path: str | Path, vendor: bool = False) -> Path:
        """Make NAME.zip in the working folder."""
        from tui_console.plugin_host.packages.packing import pack

        place = resolve_path(str(path), self._config.options.folder)
        return await pack(place, vendor, self._pool, self._toolbox.events)

    async def install(self, archive: str | Path) -> list[str]:
        """Install a ZIP, and return the names of its plugins."""
        from tui_console.plugin_host.packages.installing import install

        path = resolve_path(str(archive), self._config.options.folder)
        names = await install(path, self._pool, self._toolbox)
        await self._catch_up()
        return names

    async def remove(self, name: str) -> None:
        """Remove an installed package, by its own name or that of one of its plugins."""
        from tui_console.plugin_host.packages.installing import remove

        await asyncio.to_thread(remove, name)
        await self._catch_up()

    def _code(self) -> list[Path]:
        """List the plugins' files and folders, and the author's modules that they import."""
        if not (found := self._discovery):
            return []
        targets = [origin.target for origin in found.origins if origin.target]
        places = [place for target in targets for place in (target.code, *target.homes) if isinstance(place, Path)]
        services = [each for each in self._registry.services.values() if isinstance(each, WorkerService)]
        return [*found.watched, *places, *(file for service in services for file in service.watched())]

    def _fetch_service(self, fetch: Fetch) -> SourceService[Any]:
        from tui_console.plugin_host.packages.fetching import FetchService

        def on_fetched(outcome: list[Target] | Failure) -> None:
            self._fetched[fetch] = outcome
            self._registry.sync()

        return FetchService(fetch, self._registry, self._pool, on_fetched)

    def _forget_failed_fetches(self) -> None:
        self._fetched = {fetch: outcome for fetch, outcome in self._fetched.items() if isinstance(outcome, list)}

    def _on_change(self, paths: set[Path]) -> None:
        """Look for plugins again, unless the save changed no plugin's name and is its supervisor's business."""
        if not all(map(self._declarer.has_same_classes, paths)):
            self._registry.sync()

    async def _catch_up(self) -> None:
        self._registry.sync()
        await self._settle()

    async def _settle(self) -> None:
        sources = self._toolbox.sources
        await self._toolbox.until(lambda: all(sources[name].section != "plugins" for name in self._toolbox.starting))
