"""Declares plugins to the registry: first as their text suggests, then as their import shows."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tui_console.plugin_host.discovery.origins import Origin
from tui_console.plugin_host.discovery.planning import Launch, Member, Plan, Planner
from tui_console.plugin_host.discovery.targets import Target, read_source
from tui_console.plugin_host.plugin_service import WorkerService
from tui_console.plugin_host.plugin_source import PluginSource
from tui_console.plugin_host.server_object import ServerObject, ServerObjectService
from tui_console.plugin_host.worker.protocol import SERVER
from tui_console.plugin_host.workers import Workers
from tui_console.sources.declaration import Declaration, SourceService
from tui_console.sources.registry import Registry
from tui_console.tools.events import Notice
from tui_console.tools.host import Host
from tui_console.tools.source import ToolSource


@dataclass(frozen=True, kw_only=True)
class PluginDeclaration(Declaration):
    member: Member
    launch: Launch
    is_bundled: bool
    registry: Registry
    host: Host
    make_service: Callable[[], SourceService[Any]] = field(compare=False)

    def source(self, existing: ToolSource | None) -> ToolSource:
        source = existing if isinstance(existing, PluginSource) else PluginSource(self.member, self.registry)
        if self.member.note and (source is not existing or self.member.note != source.member.note):
            self.registry.toolbox.events.emit(Notice(f"{self.name}: {self.member.note}", "warning"))
        source.member = self.member
        return source

    def apply(self, source: Any) -> None:
        source.bundled = self.is_bundled
        source.launch = self.launch
        if self.member.target:
            source.location = self.member.target.location
        elif self.failure:
            source.location = source.location or self.failure.location

    def service(self) -> SourceService[Any]:
        return self.make_service()

    def may_have(self, tool: str) -> bool:
        files = self.member.target.files if self.member.target else []
        return not self.is_bundled or any(f"def {tool}(" in read_source(file) for file in files)


class ServerObjectDeclaration(PluginDeclaration):
    kind = "server"

    def source(self, existing: ToolSource | None) -> ToolSource:
        return existing if isinstance(existing, ServerObject) else ServerObject(self.name, self.registry, self.host)

    def apply(self, source: Any) -> None:
        source.take_code(self.member.target, self.launch)


class PluginDeclarer:
    def __init__(self, registry: Registry, workers: Workers) -> None:
        self._registry = registry
        self._workers = workers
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
        classes = self._guessed | self._found
        planner = Planner(self._workers.config, classes, taken)
        plans = planner.plan(origins)
        plans |= planner.strays(is_settled=all(origin.failure or origin.target in classes for origin in origins))
        return [self._declaration(member, key, plan) for key, plan in plans.items() for member in plan.members]

    def has_same_classes(self, file: Path) -> bool:
        """Tell whether this is a plugin's own file, with the classes that it had when it was last looked at."""
        real = file.resolve()
        return any(target.code == real and target.classes() == guess for target, guess in self._guessed.items())

    def _declaration(self, member: Member, key: Any, plan: Plan) -> PluginDeclaration:
        is_placeholder = not member.target and member.enabled and not member.failure
        is_known = not member.target or member.target in self._found or member.target in self._guessed
        is_server = member.class_name == SERVER
        service = ServerObjectService if is_server else WorkerService
        return (ServerObjectDeclaration if is_server else PluginDeclaration)(
            name=member.name,
            is_enabled=member.enabled,
            failure=member.failure,
            group=(key, SERVER) if is_server else key,
            is_name_guessed=is_placeholder or not is_known,
            is_placeholder=is_placeholder,
            member=member,
            launch=plan.launch,
            is_bundled=plan.bundled,
            registry=self._registry,
            host=self._workers.requests.host,
            make_service=lambda: service(self._registry, self._workers, self._on_found),
        )

    def _on_found(self, target: Target, classes: list[str]) -> None:
        expected = self._found.get(target) or self._guessed.get(target)
        self._found[target] = classes
        if classes != expected:
            self._registry.sync()
