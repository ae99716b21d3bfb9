"""All the plugins of one console."""

import asyncio
from contextlib import suppress
from pathlib import Path

from tui_console.base.files import Memory
from tui_console.base.watcher import Watcher
from tui_console.config.config import Config
from tui_console.config.tables.section import resolve_path
from tui_console.plugin_host.discovery.origins import BUNDLED, Discovery, Fetch, entry_points
from tui_console.plugin_host.discovery.selection import select
from tui_console.plugin_host.discovery.targets import Target, scan
from tui_console.plugin_host.environments.interpreters import Environments, own_interpreter
from tui_console.plugin_host.fleet import Fleet, Plans
from tui_console.plugin_host.launcher import Launcher
from tui_console.plugin_host.protected_files import console_files
from tui_console.plugin_host.requests import Requests
from tui_console.plugin_host.unit import Workshop
from tui_console.tools.events import Notice
from tui_console.tools.host import Host
from tui_console.tools.tool import Failure
from tui_console.tools.toolbox import Toolbox


class PluginHost:
    """`new`, `pack`, `install` and `remove` raise UserError, and work whether or not it has been started."""

    def __init__(self, config: Config, toolbox: Toolbox, host: Host, watcher: Watcher) -> None:
        self._config, self._toolbox = config, toolbox
        requests = Requests(host, lambda: console_files(config, [*self._fleet.code, *self._watched]))
        launcher = Launcher(keep_spare=watcher.enabled)
        self._shop = Workshop(config, toolbox.events, watcher, requests, Environments(config), launcher)
        self._fleet = Fleet(self._shop, toolbox, self._select, self._retry)
        self._is_running = False
        self._wanted: str | None = None
        self._entry_points: list[Target] = []
        self._watched: list[Path] = []
        self._fetching: dict[Fetch, asyncio.Task[list[Target] | Failure]] = {}

    def start(self, wanted: str | None = None) -> None:
        """Start in the background; with `wanted`, only the plugins that may have that tool."""
        self._is_running, self._wanted, self._entry_points = True, wanted, entry_points()
        self.sync()
        if (bundled := self._fleet.units.get("bundled")) and bundled.plan.running:
            with suppress(OSError):  # the load will report it
                self._shop.launcher.prepare(self._shop.recipe(own_interpreter(), bundled.plan.launch))
        folder = self._config.options.folder / "plugins"
        if not self._config.trusted and any(target.stem not in BUNDLED and target.classes() for target in scan(folder)):
            self._toolbox.events.emit(Notice(f"{folder} was not loaded. To trust this folder, start with --trust."))

    def sync(self) -> None:
        """Look at the config and the disk again, and start, stop or restart what has changed."""
        if not self._is_running:
            return
        done = {fetch: task.result() for fetch, task in self._fetching.items() if task.done()}
        discovery = Discovery(self._config, done, self._entry_points)
        if self._watched != discovery.watched:
            self._watched = discovery.watched
            self._shop.watcher.watch(self, [*self._watched, Memory("trusted").path], self._on_change)
        self._fleet.apply(discovery.origins)
        for fetch in self._fetching.keys() - discovery.fetches.keys():
            self._fetching.pop(fetch).cancel()
        for fetch, placeholder in discovery.fetches.items():
            if fetch not in self._fetching and self._fleet.units[placeholder].plan.members:
                from tui_console.plugin_host.packages.fetching import carry_out

                self._fetching[fetch] = asyncio.create_task(carry_out(fetch, self._shop))
                self._fetching[fetch].add_done_callback(lambda _: self.sync())

    def debug(self) -> None:
        """Give the plugins the terminal. Call it straight after `start`, before they have begun to load."""
        self._shop.launcher.debugging = True

    async def reset(self) -> None:
        """New instances of all plugins, in the same processes."""
        await self._settle()
        await asyncio.gather(*(unit.renew() for unit in self._fleet.units.values()))
        await self._settle()

    async def close(self) -> None:
        self._is_running = False
        self._shop.watcher.forget(self)
        for task in self._fetching.values():
            task.cancel()
        await asyncio.gather(self._fleet.close(), *self._fetching.values(), return_exceptions=True)
        self._shop.launcher.close()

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

        return await pack(resolve_path(str(path), self._config.options.folder), vendor, self._shop)

    async def install(self, archive: str | Path) -> list[str]:
        """Returns the names of the package's plugins."""
        from tui_console.plugin_host.packages.installing import install

        path = resolve_path(str(archive), self._config.options.folder)
        names = await install(path, self._shop, self._toolbox.consent)
        await self._catch_up()
        return names

    async def remove(self, name: str) -> None:
        """Remove an installed package, by its own name or that of one of its plugins."""
        from tui_console.plugin_host.packages.installing import remove

        await asyncio.to_thread(remove, name)
        await self._catch_up()

    def _on_change(self, paths: set[Path]) -> None:
        """Most saves change no plugin's name, and are for its own worker to deal with."""
        if not all(map(self._fleet.has_same_classes, paths)):
            self.sync()

    async def _catch_up(self) -> None:
        self.sync()
        await self._settle()

    async def _settle(self) -> None:
        await self._toolbox.until(lambda: not self._fleet.sources.keys() & self._toolbox.starting)

    def _select(self, plans: Plans) -> Plans:
        return select(plans, self._config, self._wanted, self._fleet.found)

    def _retry(self) -> None:
        for fetch, task in list(self._fetching.items()):
            if task.done() and isinstance(task.result(), Failure):
                del self._fetching[fetch]
        self.sync()
