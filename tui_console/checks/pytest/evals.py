"""Eval files as pytest's tests: one for each file and model."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from tui_console.base.errors import UserError
from tui_console.base.text import printable
from tui_console.checks.evals import SUFFIX
from tui_console.checks.evals.format import Eval, load
from tui_console.checks.evals.report import Report
from tui_console.checks.evals.running import Batch, Run
from tui_console.checks.evals.suite import SourceError, prepare
from tui_console.checks.pytest.session import Engine, plan_of
from tui_console.models.protocol import ModelError


class EvalFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            models = self.config.option.scenario_model or plan_of(self.config).contenders
            loaded = load(self.path)
        except (UserError, pytest.UsageError) as error:
            raise self.CollectError(printable(str(error))) from error
        for model in models:
            name = self.path.name[: -len(SUFFIX)] + (f"[{model}]" if len(models) > 1 else "")
            yield EvalItem.from_parent(self, name=name, loaded=loaded, model=model)


class EvalItem(pytest.Function):
    """A Function, so that the project's autouse fixtures apply to it. It wants every case right, or `min_pass`."""

    def __init__(self, *, loaded: Eval, model: str | None, **node: Any) -> None:
        super().__init__(callobj=lambda: None, **node)
        self._eval = loaded
        self._model = model

    def runtest(self) -> None:
        engine = Engine.of(self.config)
        try:
            report = engine.wait(self._ask(engine))
        except (UserError, SourceError, ModelError) as error:
            raise pytest.fail.Exception(printable(str(error)), pytrace=False) from None
        [score] = report.scores
        self.user_properties += [("model", score.model), ("right", score.right), ("total", score.total)]
        if shortfalls := report.shortfalls(engine.plan.min_pass or 1):
            pytest.fail(printable("\n\n".join([*shortfalls, report.text()])), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    async def _ask(self, engine: Engine) -> Report:
        plan = engine.plan
        suite = await prepare(self._eval, plan.options, engine.consoles)
        model = await engine.consoles.model(suite.options, self._model or suite.role_model)
        batch = Batch(suite, model, [*suite.sentences] * plan.repeat)
        return Report(await Run([batch], print, plan.jobs).ask_all())
