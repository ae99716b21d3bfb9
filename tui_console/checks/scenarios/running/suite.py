"""Runs many scenarios: live ones at the same time, others one after another."""

import asyncio
from collections.abc import Callable, Sequence

from tui_console.checks.scenarios.format.discovery import find
from tui_console.checks.scenarios.format.scenario import Scenario, load_all
from tui_console.checks.scenarios.running.consoles import Consoles
from tui_console.checks.scenarios.running.options import RunOptions
from tui_console.checks.scenarios.running.report import Report
from tui_console.checks.scenarios.running.run import Run
from tui_console.checks.scenarios.running.runner import run_scenario

Progress = Callable[[int, int], object]
"""Is told how many runs are done, and how many there are."""
Job = tuple[Scenario, str | None]
"""A scenario, and the model to run it with."""


async def run_suite(plan: RunOptions, progress: Progress) -> Report:
    """All the scenarios under the plan's folder, on consoles of their own. Raises UserError."""
    scenarios = await asyncio.to_thread(lambda: load_all(find([plan.options.folder])))
    jobs = [(scenario, model) for scenario in scenarios for model in plan.contenders]
    consoles = Consoles(keep=plan.jobs)
    try:
        return Report([run for runs in await run_jobs(jobs, plan, consoles, progress) for run in runs], plan.min_pass)
    finally:
        await consoles.close()


async def run_jobs(jobs: Sequence[Job], plan: RunOptions, consoles: Consoles, progress: Progress) -> list[list[Run]]:
    """Each job's runs. Raises UserError."""
    runs: list[list[Run]] = [[] for _ in jobs]
    done, total = 0, len(jobs) * plan.repeat
    # Round by round, so that models take turns and a slow minute at a provider does not fall on one scenario.
    waiting = (number for _ in range(plan.repeat) for number in range(len(jobs)))

    async def work() -> None:
        nonlocal done
        for number in waiting:
            scenario, model = jobs[number]
            runs[number].append(await run_scenario(scenario, plan, model, consoles))
            done += 1
            progress(done, total)

    progress(done, total)
    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(plan.jobs, total) if plan.live else 1):
                group.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return runs
