"""The scenarios of a console's folder, each with its latest result."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from tui_console.base.errors import UserError
from tui_console.checks import SUFFIX
from tui_console.checks.events import SuiteChanged
from tui_console.checks.scenarios.format.discovery import under
from tui_console.checks.scenarios.format.references import relative
from tui_console.checks.scenarios.format.scenario import Scenario, load
from tui_console.checks.scenarios.running.accepting import Change, store_changes
from tui_console.checks.scenarios.running.consoles import Consoles, Functions
from tui_console.checks.scenarios.running.jobs import run_jobs
from tui_console.checks.scenarios.running.options import RunOptions
from tui_console.checks.scenarios.running.report import Report
from tui_console.checks.scenarios.running.run import Run
from tui_console.checks.scenarios.running.verdict import StepFault
from tui_console.checks.sources import own_tools
from tui_console.console.console import Console
from tui_console.tools.events import Activity
from tui_console.tools.tool import Tool

State = Literal["new", "waiting", "running", "passed", "stale", "failed"]


@dataclass(eq=False)
class Entry:
    path: Path
    name: str
    """Its path in the folder, without the suffix."""
    scenario: Scenario | None = None
    """None for a file that is wrong, whose `run` says why."""
    run: Run | None = None
    """The latest run of the file as it is now; of several, the first that failed."""
    activity: Literal["waiting", "running"] | None = None

    @property
    def state(self) -> State:
        if self.activity or self.run is None:
            return self.activity or "new"
        if self.run.fault:
            return "failed"
        return "stale" if self.run.stale else "passed"

    @property
    def can_accept(self) -> bool:
        return bool(self.run and self.run.changes and not self.activity)


class Suite:
    """Scenarios run on consoles of their own, so they leave the user's chat and plugins as they are."""

    def __init__(self, console: Console, functions: Functions) -> None:
        self.entries: list[Entry] = []
        self._console = console
        self._functions = functions
        self._folder = console.config.options.folder
        self._one_run = asyncio.Lock()

    @property
    def failed(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.state == "failed"]

    @property
    def untested(self) -> list[Tool]:
        """The user's tools that no scenario runs."""
        named = {name for entry in self.entries if entry.scenario for name in entry.scenario.tools_run}
        named.update(name for entry in self.entries if entry.run for name in entry.run.called)
        return [tool for tool in own_tools(self._console) if named.isdisjoint((tool.id, tool.name))]

    async def discover(self) -> None:
        """Reads the files again. One that has changed loses its result."""
        found = await asyncio.to_thread(lambda: [self._read(path) for path in under(self._folder)])
        known = {entry.path: entry for entry in self.entries}
        self.entries = [known.get(new.path, new) for new in found]
        for entry, new in zip(self.entries, found, strict=True):
            if new.scenario is None or entry.scenario != new.scenario:
                entry.scenario = new.scenario
                entry.run = new.run
        self._console.events.emit(SuiteChanged())

    async def run(
        self, entries: Sequence[Entry] | None = None, live: bool = False, models: Sequence[str] = (), repeat: int = 1
    ) -> Report:
        """Runs these entries, or all. Raises UserError."""
        report = await self._run(entries, RunOptions(self._console.config.options, live, models=models, repeat=repeat))
        if not self.entries:
            raise UserError(f"Found no scenario in {self._folder}. A scenario's name ends with {SUFFIX}.")
        return report

    async def rerun(self, source: str) -> None:
        """Runs again the harmless scenarios that have been run here and that use a source which was just saved."""
        names = {source, *(tool.name for tool in own_tools(self._console) if tool.source == source)}
        entries = [
            entry
            for entry in self.entries
            if entry.scenario and entry.run and entry.run.is_harmless
            if any(name.partition(".")[0] in names for name in [*entry.scenario.tools_run, *entry.run.called])
        ]
        if entries:
            await self._run(entries, RunOptions(self._console.config.options, only_harmless=True))

    async def accept(self, entry: Entry) -> list[Change]:
        """Writes the results that the failure shows into the file, and runs it again. Raises UserError."""
        if not (entry.can_accept and entry.scenario and entry.run):
            raise UserError("There is no changed result to accept here.")
        changes = entry.run.changes
        await asyncio.to_thread(store_changes, entry.scenario, changes)
        await self.run([entry])
        return changes

    def _read(self, path: Path) -> Entry:
        file = relative(path, self._folder)
        entry = Entry(path.absolute(), file[: -len(SUFFIX)])
        try:
            return replace(entry, scenario=load(path))
        except UserError as error:
            return replace(entry, run=Run(file, fault=StepFault("config", str(error))))

    async def _run(self, wanted: Sequence[Entry] | None, plan: RunOptions) -> Report:
        async with self._one_run:
            await self.discover()
            entries = {entry.path: entry for entry in self.entries if wanted is None or entry in wanted}
            jobs = [
                (entry.scenario, model) for entry in entries.values() if entry.scenario for model in plan.contenders
            ]
            runs = [entry.run for entry in entries.values() if entry.run and not entry.scenario]
            total = len(runs) + len(jobs) * plan.repeat
            failed: set[Entry] = set()
            emit = self._console.events.emit

            def progress(scenario: Scenario, run: Run | None) -> None:
                entry = entries[scenario.path]
                entry.activity = None if run else "running"
                if run:
                    runs.append(run)
                    entry.run = entry.run if entry in failed else run
                    failed.update([entry] if run.fault else [])
                emit(Activity("tests", f"testing {len(runs)} of {total}"))
                emit(SuiteChanged())

            for scenario, _ in jobs:
                entries[scenario.path].activity = "waiting"
            consoles = Consoles(plan.jobs, self._functions)
            try:
                await run_jobs(jobs, plan, consoles, progress)
            finally:
                for entry in entries.values():
                    entry.activity = None
                emit(Activity("tests", ""))
                emit(SuiteChanged())
                await consoles.close()
            return Report(sorted(runs, key=lambda run: run.scenario))
