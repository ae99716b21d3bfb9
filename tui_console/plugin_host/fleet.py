"""Keeps the running workers, and the toolbox's sources, in step with what should be running."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from tui_console.plugin_host.discovery.origins import Origin
from tui_console.plugin_host.discovery.planning import Member, Plan, Planner
from tui_console.plugin_host.discovery.targets import Target
from tui_console.plugin_host.plugin_source import PluginSource
from tui_console.plugin_host.unit import Unit, Workshop
from tui_console.tools.events import Notice
from tui_console.tools.toolbox import Toolbox

Plans = dict[object, Plan]


class Fleet:
    def __init__(
        self, shop: Workshop, toolbox: Toolbox, select: Callable[[Plans], Plans], retry: Callable[[], object]
    ) -> None:
        """`select` picks what is to start. `retry` is asked to restart a source that has no code yet."""
        self._shop, self._toolbox, self._select, self._retry = shop, toolbox, select, retry
        self._origins: Sequence[Origin] = ()
        self.found: dict[Target, list[str]] = {}
        """The classes of each target that has loaded."""
        self._guessed: dict[Target, list[str]] = {}
        self.units: dict[object, Unit] = {}
        self.sources: dict[str, PluginSource] = {}
        self._leaving: dict[asyncio.Task[None], Unit] = {}

    @property
    def code(self) -> list[Path]:
        """The plugins' files and folders, and the author's modules that they import."""
        targets = [origin.target for origin in self._origins if origin.target]
        places = [place for t in targets for place in (t.code, *t.homes) if isinstance(place, Path)]
        return places + [file for unit in self.units.values() for file in unit.files]

    def has_same_classes(self, file: Path) -> bool:
        """Whether this is a plugin's own file, with the classes that it had when it was last looked at."""
        real = file.resolve()
        return any(target.code == real and target.classes() == guess for target, guess in self._guessed.items())

    def apply(self, origins: Sequence[Origin]) -> None:
        self._origins, config = origins, self._shop.config
        taken = {"console", *config.servers, *self._toolbox.sources.keys() - self.sources.keys()}
        targets = {origin.target for origin in origins if origin.target}
        self._guessed = {target: guess for target, guess in self._guessed.items() if target in targets}
        self.found = {target: classes for target, classes in self.found.items() if target in targets}
        for target in targets:
            guess = target.classes()
            if guess and guess != self._guessed.get(target):  # with none, the file may only be broken for now
                self._guessed[target] = guess
                self.found.pop(target, None)
        classes = self._guessed | self.found
        planner = Planner(config, classes, taken)
        plans = planner.plan(origins)
        is_settled = all(origin.failure or origin.target in classes for origin in origins)
        plans = self._select(plans | planner.strays(is_settled))
        members = {member.name: (member, plan) for plan in plans.values() for member in plan.members}
        for member, plan in members.values():
            self._show(member, plan)
        for key in self.units.keys() - plans.keys():
            self._dismiss(self.units.pop(key))
        for key, plan in plans.items():
            if key not in self.units:
                self.units[key] = Unit(self._shop, self._on_found, self._tidy)
            self.units[key].update(plan, [self.sources[member.name] for member in plan.running])
        for name in self.sources.keys() - members.keys():
            self.sources.pop(name).link = None
            self._toolbox.remove(name)

    async def close(self) -> None:
        await asyncio.gather(*(unit.close() for unit in (*self.units.values(), *self._leaving.values())))
        self.units.clear()

    def _show(self, member: Member, plan: Plan) -> None:
        before = self.sources.get(member.name)
        source = before or PluginSource(member, self._toolbox, self._restart)
        if member.note and member.note != (before and before.member.note):
            self._shop.events.emit(Notice(f"{member.name}: {member.note}", "warning"))
        is_changed = not before or before.member != member
        source.member, source.bundled = member, plan.bundled
        if is_changed and member.target:
            source.location = member.target.location
        if not before:
            self.sources[member.name] = source
            self._toolbox.add(source)
        if is_changed:
            source.link = None
            if member.failure and member.enabled:
                source.location = source.location or member.failure.location
                source.fail(member.failure)
            else:
                source.set_state("starting" if member.enabled else "off")

    def _dismiss(self, unit: Unit) -> None:
        unit.update(Plan(()), [])
        task = asyncio.create_task(unit.close(at_once=False))
        self._leaving[task] = unit
        task.add_done_callback(self._leaving.pop)
        task.add_done_callback(lambda _: self._tidy())

    def _on_found(self, target: Target, classes: list[str]) -> None:
        expected = self.found.get(target) or self._guessed.get(target)
        self.found[target] = classes
        if classes != expected:
            self.apply(self._origins)

    def _tidy(self) -> None:
        active = [unit for unit in self.units.values() if unit.plan.running]
        if not any(source.state == "starting" for source in self.sources.values()):
            recipes = [(unit.recipe, unit.plan.bundled) for unit in active if unit.recipe]
            self._shop.launcher.tidy({r for r, _ in recipes}, {r for r, is_bundled in recipes if not is_bundled})

    async def _restart(self, name: str) -> None:
        unit = next((unit for unit in self.units.values() if any(m.name == name for m in unit.plan.running)), None)
        if not unit:
            self._retry()
        else:
            if unit.recipe and self.sources[name].state == "failed":
                self._shop.environments.forget()
                self._shop.launcher.retire(unit.recipe)
            unit.reload()
        await self._toolbox.until(lambda: name not in self._toolbox.starting)
