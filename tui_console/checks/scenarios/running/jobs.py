"""Runs many scenarios: live ones at the same time, others one after another."""

import asyncio
from collections.abc import Callable, Sequence

from tui_console.checks.scenarios.format.scenario import Scenario
from tui_console.checks.scenarios.running.consoles import Consoles
from tui_console.checks.scenarios.running.options import RunOptions
from tui_console.checks.scenarios.running.run import Run
from tui_console.checks.scenarios.running.runner import Job, run_scenario

Progress = Callable[[Scenario, Run | None], object]
"""Is called with no run when a scenario starts, and with its run when it ends."""


async def run_jobs(
    jobs: Sequence[Job], plan: RunOptions, consoles: Consoles, progress: Progress = lambda scenario, run: None
) -> list[list[Run]]:
    """Gives each job's runs. Raises UserError."""
    runs: list[list[Run]] = [[] for _ in jobs]
    # Round by round, so that models take turns and a slow minute at a provider does not fall on one scenario.
    waiting = (number for _ in range(plan.repeat) for number in range(len(jobs)))

    async def work() -> None:
        for number in waiting:
            scenario, _ = jobs[number]
            progress(scenario, None)
            runs[number].append(await run_scenario(jobs[number], plan, consoles))
            progress(scenario, runs[number][-1])

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(plan.jobs if plan.live else 1):
                group.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return runs
