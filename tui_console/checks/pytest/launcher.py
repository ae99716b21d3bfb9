"""Runs pytest on scenarios alone, without the project's pytest settings, conftest.py files and other plugins."""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import pytest

from tui_console.base.errors import UserError
from tui_console.checks.pytest.items import LOADED, ONE_PROCESS, report_of
from tui_console.checks.scenarios.format.discovery import PASSED_OVER, find
from tui_console.checks.scenarios.format.references import relative
from tui_console.checks.scenarios.format.scenario import Scenario, load_all
from tui_console.checks.scenarios.running.options import RunOptions
from tui_console.checks.scenarios.running.report import Report


class Listener:
    def __init__(self, scenarios: dict[Path, Scenario]) -> None:
        self._scenarios = scenarios
        self.reports: list[pytest.TestReport] = []
        self.interrupted = False

    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[LOADED] = self._scenarios

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.reports.append(report)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.interrupted = excinfo.type is KeyboardInterrupt


def run_pytest(
    plan: RunOptions, paths: Sequence[str], junit: Path | None, keyword: str | None, workers: str | None
) -> tuple[int, Report]:
    """Gives our exit status, and the report. Raises UserError."""
    folder = plan.options.folder
    places = [folder / path for path in paths] or [folder]
    listener = Listener({scenario.path: scenario for scenario in load_all(find(places))})
    if workers and not find_spec("xdist"):
        raise UserError("-n needs pytest-xdist: pip install pytest-xdist")
    if workers and plan.min_pass is not None:
        raise UserError(ONE_PROCESS)
    words = [
        *("-c", os.devnull, f"--rootdir={folder}", "--noconftest", "--disable-plugin-autoload", "--assert=plain"),
        f"--confcutdir={folder}",
        *("-p", "tui_console.checks.pytest.plugin", "-p", "no:cacheprovider", "-p", "no:doctest"),
        *("-o", "python_files=", "-o", f"norecursedirs={' '.join(PASSED_OVER)}", "-o", "junit_suite_name=tuiconsole"),
        *("-q", "--show-capture=no", "-rN"),
        *(("-p", "xdist.plugin", f"--numprocesses={workers}") if workers else ()),
        *([f"--junitxml={junit}"] if junit else ()),
        *(("-k", f" {keyword}") if keyword else ()),
        *_scenario_options(plan),
        *(os.path.join(os.curdir, relative(place, folder)) for place in places),  # noqa: PTH118 (keeps the "./")
    ]
    status = pytest.main(words, plugins=[listener])
    if listener.interrupted:
        raise KeyboardInterrupt
    if status == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise UserError(f"No scenario matches -k {keyword!r}." if keyword else "Found no scenario.")
    report = report_of(listener.reports, plan.min_pass)
    is_misused = any(run.fault and run.fault.cause == "config" for run in report.runs)
    is_misused |= status in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERRUPTED)
    return 2 if is_misused else min(status, 1), report


def _scenario_options(plan: RunOptions) -> list[str]:
    options = plan.options
    switches = {"live": plan.live, "update": plan.update, "strict": plan.strict, "accept": plan.accept}
    single: dict[str, object] = {"repeat": plan.repeat, "min-pass": plan.min_pass, "jobs": plan.jobs}
    single |= {"config": options.config, "api-base": options.api_base, "role": options.role}
    repeated = {"model": plan.models, "plugin": options.plugins, "mcp": options.mcp, "only": options.only}
    return [
        *(f"--scenario-{name}" for name, is_on in switches.items() if is_on),
        *(f"--scenario-{name}={value}" for name, value in single.items() if value is not None),
        *(f"--scenario-{name}={value}" for name, values in repeated.items() for value in values),
    ]
