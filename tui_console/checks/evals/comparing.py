"""Keeps a run, and compares two runs sentence by sentence."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from pydantic import BaseModel

from tui_console.base.errors import UserError
from tui_console.base.files import read_text, replace_content, saving
from tui_console.base.text import count, one_line
from tui_console.checks.evals.answer import Answer
from tui_console.tools.tool import Json

VERSION = 1
MAX_BYTES = 256 * 1024 * 1024
SIGNIFICANT = 0.05
MAX_FLIPS = 20


class Outcome(BaseModel):
    """What a comparison needs of an answer."""

    say: str
    model: str
    ok: bool | None
    input_tokens: int = 0
    output_tokens: int = 0


class _SavedRun(BaseModel):
    version: int = VERSION
    cases: list[Outcome]


def outcomes(answers: Iterable[Answer]) -> list[Outcome]:
    return [Outcome.model_validate(answer.to_json()) for answer in answers]


def read_run(path: Path) -> list[Outcome]:
    """Read what `--save` wrote, or `--json` printed. Raises UserError."""
    try:
        saved = _SavedRun.model_validate(json.loads(read_text(path, MAX_BYTES)))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not a run that `tuiconsole eval --save` wrote.") from error
    if saved.version > VERSION:
        raise UserError(f"{path} was written by a newer tuiconsole. Upgrade to read it.")
    return saved.cases


def save_run(path: Path, report: Json) -> None:
    with saving(path):
        replace_content(path, json.dumps({"version": VERSION} | report, indent=1).encode() + b"\n")


@dataclass(frozen=True)
class Comparison:
    """One model's answers beside earlier ones, on the sentences that both runs have an answer for."""

    model: str
    shared: int
    rates: tuple[float, float]
    better: list[str]
    worse: list[str]
    tokens: tuple[float, float]
    """For a request, before and now."""

    @property
    def p(self) -> float:
        """The exact, two-sided sign test, which is McNemar's where each sentence was asked once."""
        flips, fewer = len(self.better) + len(self.worse), min(len(self.better), len(self.worse))
        return min(1.0, 2 * sum(math.comb(flips, number) for number in range(fewer + 1)) / (1 << flips))

    @property
    def is_worse(self) -> bool:
        """Whether it is worse by more than chance."""
        return len(self.worse) > len(self.better) and self.p < SIGNIFICANT

    def summary(self) -> str:
        direction = "better" if len(self.better) > len(self.worse) else "worse"
        judgement = f"{direction} by more than chance" if self.p < SIGNIFICANT else "which chance could explain"
        flips = f"{len(self.better)} better and {len(self.worse)} worse, {judgement} (p = {self.p:.2g})"
        before, now = self.tokens
        tokens = f" Tokens a request: {before:,.0f} → {now:,.0f} ({now - before:+,.0f})." if before or now else ""
        rates = "{:.0%} → {:.0%}".format(*self.rates)
        flips = flips if self.better or self.worse else "none flipped"
        return f"{rates} on {count(self.shared, 'sentence')}: {flips}.{tokens}"

    def lines(self) -> list[str]:
        lines = []
        for sign, sentences in (("better", self.better), ("worse ", self.worse)):
            lines += [f"{sign}  {one_line(say, 100)!r}" for say in sentences[:MAX_FLIPS]]
            lines += [f"{sign}  … and {len(sentences) - MAX_FLIPS:,} more"] if len(sentences) > MAX_FLIPS else []
        return [*lines, f"{one_line(self.model)}: {self.summary()}"]

    def to_json(self) -> Json:
        return {
            "model": self.model,
            "better": self.better,
            "worse": self.worse,
            "p": self.p,
            "sentences": self.shared,
            "tokens_before": self.tokens[0],
            "tokens_now": self.tokens[1],
        }


def compare(before: Sequence[Outcome], now: Sequence[Outcome]) -> list[Comparison]:
    """Compare each model with itself, or with the earlier run's only model. One with nothing in both is left out."""
    old, new = _grouped(before), _grouped(now)
    comparisons = []
    for model, after in new.items():
        earlier = next(iter(old.values())) if len(old) == 1 else old.get(model, {})
        if shared := [say for say in after if say in earlier]:
            was, is_now = ({say: _rate(side[say]) for say in shared} for side in (earlier, after))
            better = [say for say in shared if is_now[say] > was[say]]
            worse = [say for say in shared if is_now[say] < was[say]]
            rates = fmean(was.values()), fmean(is_now.values())
            tokens = _tokens(earlier, shared), _tokens(after, shared)
            comparisons.append(Comparison(model, len(shared), rates, better, worse, tokens))
    return comparisons


def _rate(repeats: Sequence[Outcome]) -> float:
    return fmean(bool(outcome.ok) for outcome in repeats)


def _tokens(by_sentence: dict[str, list[Outcome]], sentences: Sequence[str]) -> float:
    return fmean(each.input_tokens + each.output_tokens for say in sentences for each in by_sentence[say])


def _grouped(run: Sequence[Outcome]) -> dict[str, dict[str, list[Outcome]]]:
    """Group the counted outcomes, by model and sentence."""
    groups: dict[str, dict[str, list[Outcome]]] = {outcome.model: defaultdict(list) for outcome in run}
    for outcome in run:
        if outcome.ok is not None:
            groups[outcome.model][outcome.say].append(outcome)
    return groups
