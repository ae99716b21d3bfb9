"""Scenario files as pytest's tests: one for each file and model."""

import sys
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest

from tui_console.base.errors import UserError
from tui_console.base.text import printable
from tui_console.checks import SUFFIX
from tui_console.checks.pytest.session import Engine, plan_of
from tui_console.checks.scenarios.format.references import relative
from tui_console.checks.scenarios.format.scenario import Scenario, load
from tui_console.checks.scenarios.running.jobs import run_jobs
from tui_console.checks.scenarios.running.report import Report, aligned
from tui_console.checks.scenarios.running.run import Run
from tui_console.checks.scenarios.running.runner import Job
from tui_console.checks.scenarios.running.verdict import StepFault

NAME = "tuiconsole-scenarios"
ONE_PROCESS = "--min-pass needs all runs in one process. Leave out -n; live runs overlap anyway."
LOADED = pytest.StashKey[dict[Path, Scenario]]()
"""Scenarios that need not be read again."""
MAX_MESSAGES = 5
"""How many different failures of a repeated scenario are shown."""


def collect(file: pytest.File) -> Iterator[pytest.Item]:
    config = file.config
    try:
        contenders = plan_of(config).contenders
        scenario = config.stash.get(LOADED, {}).get(file.path) or load(file.path)
        if not config.pluginmanager.has_plugin(NAME):
            config.pluginmanager.register(LiveRuns(config), NAME)
    except (UserError, pytest.UsageError) as error:
        raise file.CollectError(printable(str(error))) from error
    for model in contenders:
        name = file.path.name[: -len(SUFFIX)] + (f"[{model}]" if len(contenders) > 1 else "")
        yield ScenarioItem.from_parent(file, name=name, job=(scenario, model))


class ScenarioItem(pytest.Function):
    """A Function, so that the project's autouse fixtures apply to it."""

    def __init__(self, *, job: Job, **node: Any) -> None:
        super().__init__(callobj=lambda: None, **node)
        self.job = job
        self.runs: list[Run] = []
        self.gate: Report | None = None
        """The report of the batch that it has already run in."""
        self.add_marker("scenario")

    def runtest(self) -> None:
        engine = Engine.of(self.config)
        try:
            if not self.gate:
                [self.runs] = engine.wait(run_jobs([self.job], engine.plan, engine.consoles))
        except UserError as error:
            self.runs = [Run(relative(self.path, engine.plan.options.folder), fault=StepFault("config", str(error)))]
        failed = [run for run in self.runs if run.fault]
        self.user_properties += [("model", self.runs[0].model), ("runs", len(self.runs)), ("failed", len(failed))]
        self.user_properties += [("stale", run.staleness) for run in self.runs[:1] if run.stale]
        if failed and not (self.gate and all(map(self.gate.tolerates, failed))):
            pytest.fail(printable(self._explain(failed)), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def _explain(self, failed: list[Run]) -> str:
        messages = Counter(f"{run.step}: {run.message}".removeprefix(": ") for run in failed)
        if len(self.runs) == 1:
            return next(iter(messages))
        return "\n\n".join(f"{n} of {len(self.runs)} runs, {text}" for text, n in messages.most_common(MAX_MESSAGES))


class LiveRuns:
    """Makes live runs all at once, before pytest reports them one by one."""

    def __init__(self, config: pytest.Config) -> None:
        self._plan = plan_of(config)
        self._is_shared_out = hasattr(config, "workerinput")
        if self._is_shared_out and self._plan.min_pass is not None:
            raise UserError(ONE_PROCESS)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        items = [item for item in session.items if isinstance(item, ScenarioItem) and not _is_skipped(item)]
        is_wanted = self._plan.live or self._plan.min_pass is not None
        if not (items and is_wanted) or self._is_shared_out or session.testsfailed or session.config.option.collectonly:
            return
        from tqdm import tqdm

        engine = Engine.of(session.config)
        with tqdm(total=len(items) * self._plan.repeat, unit="run", leave=False, disable=None, file=sys.stderr) as bar:
            work = run_jobs([i.job for i in items], self._plan, engine.consoles, lambda _, run: run and bar.update())
            try:
                groups = engine.wait(work)
            except UserError as error:
                raise pytest.UsageError(printable(str(error))) from error
        report = Report([run for runs in groups for run in runs], self._plan.min_pass)
        for item, runs in zip(items, groups, strict=True):
            item.runs, item.gate = runs, report

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, ScenarioItem) and report.when == "call":
            report.scenario_runs = [run.to_json() for run in item.runs]  # type: ignore[attr-defined]
        return report


def _is_skipped(item: pytest.Item) -> bool:
    return item.get_closest_marker("skip") is not None


def report_of(reports: Iterable[object], min_pass: float | None) -> Report:
    """Adds up pytest's reports, whichever process they come from."""
    runs = [Run.from_json(run) for report in reports for run in getattr(report, "scenario_runs", ())]
    return Report(sorted(runs, key=lambda run: (run.model, run.scenario)), min_pass)


def summarize(reports: Iterable[object], terminal: pytest.TerminalReporter) -> None:
    report = report_of(reports, terminal.config.option.scenario_min_pass)
    lines = [*aligned(report.table()), *report.lines()]
    if lines:
        terminal.section("scenarios")
    for line in lines:
        terminal.line(printable(line))
