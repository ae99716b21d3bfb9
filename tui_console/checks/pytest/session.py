"""What all scenarios and fixtures of one pytest run share: the plan, the consoles and their event loop."""

import asyncio
import threading
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import pytest

from tui_console.base.errors import UserError
from tui_console.checks.functions import all_functions
from tui_console.checks.scenarios.running.consoles import Consoles
from tui_console.checks.scenarios.running.options import RunOptions
from tui_console.config.options import Options

T = TypeVar("T")
NAME = "tuiconsole-engine"


class Engine:
    """The loop has a thread of its own, so that it outlives each test and leaves an async test's own loop alone."""

    def __init__(self, plan: RunOptions) -> None:
        self.plan = plan
        self.consoles = Consoles(plan.jobs, all_functions)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True, name="tuiconsole")
        self._thread.start()

    @classmethod
    def of(cls, config: pytest.Config) -> "Engine":
        if not config.pluginmanager.has_plugin(NAME):
            config.pluginmanager.register(cls(plan_of(config)), NAME)
        engine: Engine = config.pluginmanager.get_plugin(NAME)  # type: ignore[assignment]
        return engine

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # as after Ctrl+C

    def pytest_unconfigure(self) -> None:
        self.wait(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _close(self) -> None:
        await self.consoles.close()
        if left := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in left:
                if not task.cancelling():
                    task.cancel()
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*left, return_exceptions=True), 10)


def plan_of(config: pytest.Config) -> RunOptions:
    given = {
        name.removeprefix("scenario_"): value for name, value in vars(config.option).items() if "scenario_" in name
    }
    options = Options(
        folder=config.invocation_params.dir,
        config=given["config"] and Path(given["config"]),
        api_base=given["api_base"],
        role=given["role"],
        plugins=given["plugin"],
        mcp=given["mcp"],
        only=given["only"],
    )
    switches = {name: given[name] for name in ("live", "update", "repeat", "strict", "min_pass", "jobs", "accept")}
    is_for_evals_alone = config.getoption("evals") and not given["live"]  # only they can compare models then
    try:
        return RunOptions(options, models=given["model"][:1] if is_for_evals_alone else given["model"], **switches)
    except UserError as error:
        raise pytest.UsageError(str(error)) from error
