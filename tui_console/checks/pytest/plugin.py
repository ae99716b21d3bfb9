"""Makes pytest collect scenarios, and adds the `tuiconsole` fixture. Loads the rest only where one of them is used."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from tui_console.checks import SUFFIX

if TYPE_CHECKING:
    from tui_console.checks.pytest.fixture import Driver

NOT_INSTALLED = "tuiconsole is installed here without its dependencies. Run `tuiconsole test` from a whole install."


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("tuiconsole", f"scenarios (*{SUFFIX})").addoption
    add("--scenario-live", action="store_true", help="ask the model, and ignore recordings")
    add("--scenario-update", action="store_true", help="ask the model, and record its replies")
    add("--scenario-accept", action="store_true", help="rewrite the expected results that differ")
    add("--scenario-strict", action="store_true", help="fail where a recording is stale")
    add("--scenario-model", action="append", default=[], metavar="NAME", help="give it twice to compare")
    add("--scenario-repeat", type=int, default=1, metavar="N", help="run each scenario N times")
    add("--scenario-min-pass", type=float, metavar="RATE", help="the share of each model's runs that must pass")
    add("--scenario-jobs", type=int, default=4, metavar="N", help="how many live runs go on at once")
    add("--evals", action="store_true", help="also run *.eval.toml, which asks the model")
    for name in ("config", "api-base", "role"):
        add(f"--scenario-{name}", metavar="VALUE", help=f"as tuiconsole's --{name}")
    for name in ("plugin", "mcp", "only"):
        add(f"--scenario-{name}", action="append", default=[], metavar="VALUE", help=f"as tuiconsole's --{name}")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "scenario: a tuiconsole scenario file")
    config.addinivalue_line("markers", "tuiconsole(**settings): what the tuiconsole fixture starts, as in a scenario")


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield from pytest.importorskip(f"{__package__}.items", reason=NOT_INSTALLED).collect(self)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    is_eval = file_path.name.lower().endswith(".eval.toml")
    if is_eval and (parent.config.getoption("evals") or parent.session.isinitpath(file_path)):
        from tui_console.checks.pytest.evals import EvalFile

        return EvalFile.from_parent(parent, path=file_path)
    return ScenarioFile.from_parent(parent, path=file_path) if file_path.name.lower().endswith(SUFFIX) else None


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    reports = [report for group in terminalreporter.stats.values() for report in group]
    if any(hasattr(report, "scenario_runs") for report in reports):
        from tui_console.checks.pytest.items import summarize

        summarize(reports, terminalreporter)


@pytest.fixture
def tuiconsole(request: pytest.FixtureRequest) -> "Iterator[Driver]":
    """Calls tools and chats, with a new chat and new plugin instances."""
    pytest.importorskip(f"{__package__}.fixture", reason=NOT_INSTALLED)
    from tui_console.checks.pytest.fixture import Driver
    from tui_console.checks.pytest.session import Engine

    marks = reversed(list(request.node.iter_markers("tuiconsole")))
    settings = {key: value for mark in marks for key, value in mark.kwargs.items()}
    driver = Driver(Engine.of(request.config), request.path, settings)
    yield driver
    driver.close()
