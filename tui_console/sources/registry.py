"""Keeps the toolbox's sources, and the services that run them, in step with what is declared."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import Any

from tui_console.base.watcher import Watcher
from tui_console.sources.declaration import Declaration, Declare, SourceService
from tui_console.sources.supervisor import Supervisor
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Failure
from tui_console.tools.toolbox import Toolbox


class Registry:
    def __init__(self, toolbox: Toolbox, watcher: Watcher, is_attended: bool, only: Collection[str] = ()) -> None:
        self.toolbox = toolbox
        self.watcher = watcher
        self.is_attended = is_attended
        self.wanted: str | None = None
        """The one tool that will be called, if that is known."""
        self.services: dict[Hashable, SourceService[Any]] = {}
        self._only = set(only)
        self._kinds: Sequence[Declare] = ()
        self._declared: dict[str, Declaration] = {}
        self._leaving: list[Supervisor] = []

    def start(self, kinds: Sequence[Declare], wanted: str | None = None) -> None:
        """Start in the background; with `wanted`, only what may have that tool. Earlier kinds choose names first."""
        self._kinds = kinds
        self.wanted = wanted
        self.sync()

    def sync(self) -> None:
        """Ask what there should be, and start, stop or restart what has changed."""
        before, self._declared = self._declared, select(self._declare(), self._only, self.wanted)
        for name in before.keys() - self._declared.keys():
            self._remove(name)
        groups: defaultdict[Hashable, list[Declaration]] = defaultdict(list)
        for name, declared in self._declared.items():
            self._show(declared, has_changed=declared != before.get(name))
            if declared.group is not None and declared.is_enabled and not declared.failure:
                groups[declared.group].append(declared)
        self._leaving = [supervisor for supervisor in self._leaving if not supervisor.has_stopped]
        for group in self.services.keys() - groups.keys():
            service = self.services.pop(group)
            service.supervisor.stop(at_once=any(source.name in self._declared for source in service.sources))
            service.sources = ()
            self._leaving.append(service.supervisor)
        for group, members in groups.items():
            if group not in self.services:
                self.services[group] = members[0].service()
            sources = [self.toolbox.sources[member.name] for member in members]
            self.services[group].update(sources, any(member != before.get(member.name) for member in members))

    def service_of(self, source: ToolSource) -> SourceService[Any] | None:
        return next((service for service in self.services.values() if source in service.sources), None)

    async def restart(self, source: ToolSource) -> None:
        """Start a source afresh, and wait until it is ready or has failed."""
        if service := self.service_of(source):
            service.restart()
        elif declared := self._declared.get(source.name):
            declared.forget_failure()
            self.sync()
        await self.toolbox.until(lambda: source.state != "starting")

    async def close(self) -> None:
        supervisors = [*self._leaving, *(service.supervisor for service in self.services.values())]
        self._kinds = ()
        self._declared = {}
        self.services = {}
        for supervisor in supervisors:
            supervisor.stop()
        for name in self.toolbox.starting:  # so that no call waits for it
            self.toolbox.sources[name].set_state("off")
        await asyncio.gather(*(supervisor.close() for supervisor in supervisors))

    def _declare(self) -> dict[str, Declaration]:
        declared: dict[str, Declaration] = {}
        others = self.toolbox.sources.keys() - self._declared.keys()
        for declare in self._kinds:
            for one in declare(taken := others | declared.keys()):
                if one.name in taken:
                    problem = f"{one.kind}s.{one.name}: a plugin has that name; rename the {one.kind}"
                    one = replace(one, name=f"{one.name} ({one.kind})", failure=Failure(problem))
                declared[one.name] = one
        return declared

    def _show(self, declared: Declaration, has_changed: bool) -> None:
        existing = self.toolbox.sources.get(declared.name)
        source = declared.source(existing)
        if has_changed:
            declared.apply(source)
        if source is not existing:
            if existing:
                self._remove(declared.name)
            self.toolbox.add(source)
        if has_changed and not declared.is_enabled:
            source.set_state("off")
        elif has_changed and declared.failure:
            source.set_state("failed", declared.failure)
        elif has_changed and declared.group is not None:
            source.set_state("starting")

    def _remove(self, name: str) -> None:
        self.toolbox.sources[name].state = "off"
        self.toolbox.remove(name)


def select(declared: dict[str, Declaration], only: set[str], wanted: str | None) -> dict[str, Declaration]:
    """Apply `--only`, and for a single call leave out what cannot have the wanted tool."""
    needed = list(declared.values())
    if only:
        is_open = bool(only - declared.keys())
        needed = [one for one in needed if one.name in only or (is_open and one.is_name_guessed)]
    prefix, dot, _ = (wanted or "").partition(".")
    if dot and (owner := declared.get(prefix)):
        needed = [one for one in needed if one is owner or (one.is_placeholder and type(one) is type(owner))]
    elif wanted and any(one.kind == "server" for one in declared.values()):
        # With no server to have it, the name may well be mistyped, and all tools are needed to suggest the right one.
        needed = [one for one in needed if one.may_have(wanted)]
    return {one.name: one for one in needed}
