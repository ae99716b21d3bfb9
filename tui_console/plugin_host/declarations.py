"""Declares plugins to the registry: first as their text suggests, then as their import shows."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tui_console.plugin_host.discovery.origins import Origin
from tui_console.plugin_host.discovery.planning import ALL_BUNDLED, PlannedPlugin, Planner
from tui_console.plugin_host.discovery.targets import Target, read_source
from tui_console.plugin_host.plugin_service import PluginService
from tui_console.plugin_host.plugin_source import PluginSource
from tui_console.plugin_host.server_object import ServerObject, ServerObjectService
from tui_console.plugin_host.worker.protocol import SERVER
from tui_console.plugin_host.worker_pool import WorkerPool
from tui_console.sources.declaration import Declaration, SourceService
from tui_console.sources.registry import Registry
from tui_console.tools.events import Notice
from tui_console.tools.host import Host
from tui_console.tools.source import ToolSource


@dataclass(frozen=True, kw_only=True)
class PluginDeclaration(Declaration):
    planned: PlannedPlugin
    registry: Registry
    host: Host
    make_service: Callable[[], SourceService[Any]] = field(compare=False)

    def source(self, existing: ToolSource | None) -> ToolSource:
        source = existing if isinstance(existing, PluginSource) else PluginSource(self.planned, self.registry)
        if self.planned.note and (source is not existing or self.planned.note != source.planned.note):
            self.registry.toolbox.events.emit(Notice(f"{self.name}: {self.planned.note}", "warning"))
        source.planned = self.planned
        return source

    def apply(self, source: Any) -> None:
        source.bundled = self.planned.origin == ALL_BUNDLED
        if self.planned.target:
            source.location = self.planned.target.location
        elif self.failure:
            source.location = source.location or self.failure.location

    def service(self) -> SourceService[Any]:
        return self.make_service()

    def may_have(self, tool: str) -> bool:
        files = self.planned.target.files if self.planned.target else []
        return self.planned.origin != ALL_BUNDLED or any(f"def {tool}(" in read_source(file) for file in files)


class ServerObjectDeclaration(PluginDeclaration):
    kind = "server"

    def source(self, existing: ToolSource | None) -> ToolSource:
        return existing if isinstance(existing, ServerObject) else ServerObject(self.name, self.registry, self.host)

    def apply(self, source: Any) -> None:
        source.take_code(self.planned.target, self.planned.launch)


class PluginDeclarer:
    def __init__(self, registry: Registry, pool: WorkerPool) -> None:
        self._registry = registry
        self._pool = pool
        self._guessed: dict[Target, list[str]] = {}
        """The classes that each target's text seems to have."""
        self._found: dict[Target, list[str]] = {}
        """The classes of each target that has been imported."""

    def declare(self, origins: Sequence[Origin], taken: Collection[str]) -> list[PluginDeclaration]:
        targets = {origin.target for origin in origins if origin.target}
        self._guessed = {target: guess for target, guess in self._guessed.items() if target in targets}
        self._found = {target: classes for target, classes in self._found.items() if target in targets}
        for target in targets:
            guess = target.classes()
            if guess and guess != self._guessed.get(target):  # with none, the file may only be broken for now
                self._guessed[target] = guess
                self._found.pop(target, None)
        planner = Planner(self._pool.config, self._guessed | self._found, taken)
        return [self._declaration(planned) for planned in planner.plan(origins)]

    def has_same_classes(self, file: Path) -> bool:
        """Tell whether this is a plugin's own file, with the classes that it had when it was last looked at."""
        real = file.resolve()
        return any(target.code == real and target.classes() == guess for target, guess in self._guessed.items())

    def _declaration(self, planned: PlannedPlugin) -> PluginDeclaration:
        is_placeholder = not planned.target and planned.enabled and not planned.failure
        is_known = not planned.target or planned.target in self._found or planned.target in self._guessed
        is_server = planned.class_name == SERVER
        service = ServerObjectService if is_server else PluginService
        return (ServerObjectDeclaration if is_server else PluginDeclaration)(
            name=planned.name,
            is_enabled=planned.enabled,
            failure=planned.failure,
            group=(planned.origin, SERVER) if is_server else planned.origin,
            is_name_guessed=is_placeholder or not is_known,
            is_placeholder=is_placeholder,
            planned=planned,
            registry=self._registry,
            host=self._pool.requests.host,
            make_service=lambda: service(self._registry, self._pool, self._on_found),
        )

    def _on_found(self, target: Target, classes: list[str]) -> None:
        expected = self._found.get(target) or self._guessed.get(target)
        self._found[target] = classes
        if classes != expected:
            self._registry.sync()
