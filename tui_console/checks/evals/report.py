"""What the answers of an eval add up to, as text and as JSON."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from tui_console.base.text import count, one_line
from tui_console.checks.evals.answer import Answer, Verdict
from tui_console.checks.scenarios.running.report import aligned, cost_cells, rate_cells
from tui_console.tools.messages import Usage
from tui_console.tools.tool import Json

NO_CALL = "(no call)"
COLUMNS: dict[Verdict, str] = {
    "wrong_tool": "wrong tool",
    "wrong_arguments": "wrong arguments",
    "no_call": "no call",
    "stray_call": "stray call",
    "error": "errors",
}
MAX_MISSES = 30
MAX_MATRIX = 24
"""With more tools mixed up than this, a matrix is too wide, and the pairs are listed."""


class Score:
    """One model's answers. Those that ended in a provider's error are not in its rate."""

    def __init__(self, model: str, answers: Sequence[Answer]) -> None:
        self.model = model
        self.answers = answers
        self.verdicts = Counter(answer.verdict for answer in answers)
        self.right = self.verdicts["right"]
        self.total = len(answers) - self.verdicts["error"]
        self.usage = sum((answer.usage for answer in answers), Usage())
        self.tools: defaultdict[str | None, list[bool]] = defaultdict(list)
        """Whether each answer was right, by the tool that was due."""
        self.confusion: Counter[tuple[str | None, str | None]] = Counter()
        """How often each tool that was due met each that was picked."""
        for answer in filter(lambda answer: answer.is_counted, answers):
            self.tools[answer.sentence.due].append(answer.is_right)
            self.confusion[answer.sentence.due, answer.picked] += 1

    def shortfall(self, min_pass: float | None) -> str | None:
        """Say why this model fails the run, if it does."""
        errors = self.verdicts["error"]
        if not self.total or (min_pass is not None and errors >= self.total):
            return f"{errors} of {count(len(self.answers), 'request')} ended in an error, too many to judge it"
        if min_pass is not None and self.right / self.total < min_pass:
            return f"{self.right} of {self.total} are right, which is under --min-pass {min_pass:g}"
        return None

    def row(self) -> list[str]:
        misses = [str(self.verdicts[verdict]) for verdict in COLUMNS]
        spent = cost_cells(self.usage.input_tokens + self.usage.output_tokens, self.usage.cost)
        return [one_line(self.model), *rate_cells(self.right, self.total), *misses, *spent]

    def matrix(self) -> list[str]:
        """Draw the confusion matrix of the tools that were mixed up; no lines if none were."""
        mixed = [pair for pair, _ in self.confusion.most_common() if pair[0] != pair[1]]
        names = sorted({name for pair in mixed for name in pair}, key=lambda name: (name is None, name))
        if len(names) > MAX_MATRIX:
            lines = [
                f"{_named(due)} taken for {_named(picked)}: {self.confusion[due, picked]}" for due, picked in mixed
            ]
            return lines[:MAX_MISSES]
        rows = [
            [f"{number:>2} {_named(due)}", *(str(self.confusion[due, picked] or "·") for picked in names)]
            for number, due in enumerate(names, 1)
        ]
        return aligned([["due ↓  picked →", *map(str, range(1, len(names) + 1))], *rows]) if rows else []

    def misses(self) -> list[str]:
        """Write a line for each wrong answer, and for the commonest errors."""
        wrong = Counter(
            f"✗ {one_line(answer.sentence.say, 100)!r}: {one_line(answer.explain())}"
            for answer in self.answers
            if answer.is_counted and not answer.is_right
        )
        lines = [line if times == 1 else f"{line} ({times} times)" for line, times in wrong.items()]
        if len(lines) > MAX_MISSES:
            lines[MAX_MISSES:] = [f"… and {len(lines) - MAX_MISSES:,} more, which --json lists."]
        errors = Counter(one_line(answer.reason, 400) for answer in self.answers if not answer.is_counted)
        return lines + [f"! {count(times, 'error')}: {message}" for message, times in errors.most_common(3)]

    def to_json(self) -> Json:
        return {
            "model": self.model,
            "right": self.right,
            "total": self.total,
            **{"errors" if verdict == "error" else verdict: self.verdicts[verdict] for verdict in COLUMNS},
            "input_tokens": self.usage.input_tokens,
            "output_tokens": self.usage.output_tokens,
            "cost": self.usage.cost,
            "tools": [{"tool": due, "right": sum(each), "total": len(each)} for due, each in self.tools.items()],
            "confusion": [{"expected": a, "picked": b, "times": n} for (a, b), n in self.confusion.most_common()],
        }


class Report:
    def __init__(self, answers: Sequence[Answer]) -> None:
        self.answers = answers
        by_model = defaultdict(list)
        for answer in answers:
            by_model[answer.model].append(answer)
        self.scores = [Score(model, its_answers) for model, its_answers in by_model.items()]

    def shortfalls(self, min_pass: float | None) -> list[str]:
        return [f"{score.model}: {why}." for score in self.scores if (why := score.shortfall(min_pass))]

    def text(self) -> str:
        """Write the report, with the details first, so that the rates are what stays on the screen."""
        parts = []
        for score in self.scores:
            heading = [f"{one_line(score.model)}:"] if len(self.scores) > 1 else []
            if misses := score.misses():
                parts += [heading + misses, score.matrix()]
        header = ["model", "right", "rate", "95% interval", *COLUMNS.values(), "tokens", "cost"]
        parts += [self._by_tool(), aligned([header, *(score.row() for score in self.scores)])]
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def to_json(self) -> Json:
        return {
            "models": [score.to_json() for score in self.scores],
            "cases": [each.to_json() for each in self.answers],
        }

    def _by_tool(self) -> list[str]:
        names = sorted({due for score in self.scores for due in score.tools}, key=lambda due: (due is None, due))
        rows = [[_named(due), *(_share(score.tools.get(due)) for score in self.scores)] for due in names]
        return aligned([["tool", *(one_line(score.model) for score in self.scores)], *rows]) if rows else []


def _named(tool: str | None) -> str:
    return NO_CALL if tool is None else one_line(tool, 60)


def _share(outcomes: list[bool] | None) -> str:
    return f"{sum(outcomes)}/{len(outcomes)} {sum(outcomes) / len(outcomes):4.0%}" if outcomes else "-"
