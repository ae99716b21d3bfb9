"""Adds runs up by model."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tui_console.base.text import count, duration, one_line
from tui_console.checks.findings import first_few
from tui_console.checks.scenarios.running.run import Run
from tui_console.checks.scenarios.running.verdict import NO_TOOL
from tui_console.tools.tool import Json

HEADER = ("model", "passed", "rate", "95% interval", "wrong", "failed", "provider", "latency", "tokens", "cost")
MAX_STALE = 10
"""How many stale scenarios are named."""
MAX_UNCALLED = 30
_Z = statistics.NormalDist().inv_cdf(0.975)


def interval(passed: int, runs: int) -> tuple[float, float]:
    """Gives Wilson's 95% interval, which holds for few runs and for rates of 0 and 1."""
    centre, spread = passed + _Z**2 / 2, _Z * math.sqrt(passed * (runs - passed) / runs + _Z**2 / 4)
    return max(0.0, (centre - spread) / (runs + _Z**2)), min(1.0, (centre + spread) / (runs + _Z**2))


def rate_cells(passed: int, runs: int) -> list[str]:
    """Gives a table's cells for the count, the rate and its interval."""
    if not runs:
        return ["0/0", "-", "-"]
    return [f"{passed}/{runs}", f"{passed / runs:.0%}", "{:.0%} to {:.0%}".format(*interval(passed, runs))]


def cost_cells(tokens: int, cost: float) -> list[str]:
    return [f"{tokens:,}" if tokens else "-", f"${cost:.4f}" if cost else "-"]


class Tally:
    """One model's runs. Those that ended in a provider's error say nothing of the model, and are not in its rate."""

    def __init__(self, model: str, runs: Sequence[Run]) -> None:
        causes = Counter(run.fault.cause for run in runs if run.fault)
        self.model = model
        self.runs = runs
        self.passed = len(runs) - causes.total()
        self.wrong = causes["choice"]
        self.errors = causes["provider"]
        self.counted = len(runs) - self.errors
        self.failed = self.counted - self.passed - self.wrong
        self.rate = self.passed / self.counted if self.counted else None
        self.interval = interval(self.passed, self.counted) if self.counted else None
        latencies = [ms for run in runs if not (run.fault and run.fault.cause == "provider") for ms in run.latencies]
        self.latency = statistics.median(latencies) if latencies else None
        self.tokens = sum(run.tokens for run in runs)
        self.cost = sum(run.cost for run in runs)
        self.mixups = Counter((picked, due) for run in runs if run.fault for picked, due in run.fault.mixups)

    def shortfall(self, min_pass: float) -> str | None:
        if self.errors >= self.counted:
            return f"{self.errors} of {count(len(self.runs), 'run')} ended in a provider's error, too many to judge it"
        if self.passed / self.counted < min_pass:
            return f"{self.passed} of {count(self.counted, 'run')} passed, which is under --min-pass {min_pass:g}"
        return None

    def row(self) -> list[str]:
        return [
            one_line(self.model),
            *rate_cells(self.passed, self.counted),
            *map(str, (self.wrong, self.failed, self.errors)),
            "-" if self.latency is None else duration(self.latency),
            *cost_cells(self.tokens, self.cost),
        ]

    def to_json(self) -> Json:
        return {
            "model": self.model,
            "runs": len(self.runs),
            "passed": self.passed,
            "rate": self.rate,
            "interval": self.interval,
            "wrong_choices": self.wrong,
            "failures": self.failed,
            "provider_errors": self.errors,
            "median_ms": self.latency,
            "tokens": self.tokens,
            "cost": self.cost,
            "mixups": [{"picked": a, "instead_of": b, "times": n} for (a, b), n in self.mixups.most_common()],
        }


@dataclass(frozen=True)
class Report:
    runs: Sequence[Run]
    min_pass: float | None = None

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        groups = defaultdict(list)
        for run in sorted(self.runs, key=lambda run: not run.asked_a_model):
            groups[run.model].append(run)
        return {model: Tally(model, runs) for model, runs in groups.items()}

    @property
    def failed(self) -> list[Run]:
        return [run for run in self.runs if run.fault]

    @property
    def passed(self) -> bool:
        return bool(self.runs) and all(map(self.tolerates, self.failed))

    def tolerates(self, run: Run) -> bool:
        """Tells whether `min_pass` lets this failure through, which it does only where a model was asked."""
        if self.min_pass is None or not run.asked_a_model:
            return False
        if run.fault and run.fault.cause in ("setup", "config", "recording"):
            return False
        return not self.tallies[run.model].shortfall(self.min_pass)

    def table(self) -> list[list[str]]:
        """Gives a header and a row for each model that was asked, or nothing if none was."""
        rows = [tally.row() for tally in self.tallies.values() if tally.runs[0].asked_a_model]
        return [list(HEADER), *rows] if rows else []

    @property
    def uncalled(self) -> list[str]:
        """The ids of the user's tools that no run called."""
        tools = set[str]().union(*{id(run.tools): run.tools for run in self.runs}.values())
        return sorted(tools.difference(*(run.called for run in self.runs)))

    def lines(self) -> list[str]:
        """Gives what goes under the table."""
        lines = [f"Accepted in {run.scenario}, {change.text}\n" for run in self.runs for change in run.accepted]
        for model, tally in self.tallies.items():
            lines += [
                f"{model} {_mixup(*tools)}: {count(times, 'time')}" for tools, times in tally.mixups.most_common()
            ]
            errors = Counter(one_line(run.message) for run in tally.runs if run.fault and run.fault.cause == "provider")
            lines += [f"{model}, {count(n, 'provider error')}: {message}" for message, n in errors.most_common(3)]
            if self.min_pass is not None and (shortfall := tally.shortfall(self.min_pass)):
                lines.append(f"{model}: {shortfall}.")
        if replayed := {run.scenario for run in self.runs if run.replayed}:
            lines.append(
                f"Replayed {count(len(replayed), 'scenario')}: the tools ran, and the model's replies came from the "
                "recording. --live shows whether a model would still choose the same."
            )
        if recorded := {run.scenario for run in self.runs if run.recorded}:
            lines.append(f"Recorded {count(len(recorded), 'scenario')}.")
        stale = [
            *{run.scenario: f"{run.scenario} is stale: {run.staleness}." for run in self.runs if run.stale}.values()
        ]
        if stale:
            lines += stale[:MAX_STALE]
            lines.append(f"{count(len(stale), 'stale recording')}: --update records anew, and --strict fails on them.")
        if any(run.changes for run in self.runs):
            lines.append("If the new results are right, `tuiconsole test --accept` writes them into the scenarios.")
        if uncalled := self.uncalled:
            lines.append(f"No scenario called {first_few(uncalled, MAX_UNCALLED)}.")
        return lines

    def to_json(self) -> Json:
        models = [tally.to_json() for tally in self.tallies.values()]
        runs = [{key: value for key, value in run.to_json().items() if key != "tools"} for run in self.runs]
        return {"passed": self.passed, "models": models, "runs": runs, "uncalled": self.uncalled}


def _mixup(picked: str, due: str) -> str:
    return f"picked {picked}, which was not expected" if due == NO_TOOL else f"picked {picked} instead of {due}"


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Lays a table out as lines of text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([first.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True))])
        for first, *rest in rows
    ]
