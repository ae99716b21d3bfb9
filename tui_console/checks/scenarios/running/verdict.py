"""Says why a step failed, and whose fault that is."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from textwrap import indent
from typing import Literal

from tui_console.base.text import duration
from tui_console.checks.scenarios.format.scenario import ExpectedCall, Outcome, Step
from tui_console.checks.scenarios.running.matching import (
    beside,
    is_choice,
    is_named,
    pair,
    shown,
    wrong_outcome,
    wrong_text,
)
from tui_console.tools.call import Call

Cause = Literal["choice", "tool", "provider", "recording", "setup", "config"]
"""A choice is the model's: its calls, or its answer. Setup is a source or a name; config is a file that is wrong."""

NO_TOOL = "no tool"


@dataclass(frozen=True)
class StepFault:
    cause: Cause
    message: str
    mixups: Sequence[tuple[str, str]] = ()
    """Each tool that was picked, with the one that was expected."""


def is_forbidden(call: Call, forbidden: Sequence[str]) -> bool:
    return any(is_named(call.tool, name) or call.tool.startswith(f"{name}.") for name in forbidden)


def judge_calls(step: Step, calls: Sequence[Call], forbidden: Sequence[str]) -> StepFault | None:
    expected = step.expected
    if banned := [call for call in calls if step.say and is_forbidden(call, forbidden)]:
        message = f"The model called {banned[0].tool}, which is forbidden. It did not run.\n{describe(banned[0])}"
        return StepFault("choice", message, _mixups(expected or [], calls if expected else banned))
    if expected is None:
        return _first_wrong([(Outcome(), call) for call in calls])
    if not step.say:
        return _first_wrong(list(zip(expected, calls, strict=True)))

    def is_right(one: ExpectedCall, call: Call) -> bool:
        return is_choice(one, call) and not wrong_outcome(one, call)

    if pair(expected, calls, step.any_order, is_right) is not None:
        return None
    if pairs := pair(expected, calls, step.any_order, is_choice):
        return _first_wrong(pairs)
    in_other_order = pair(expected, calls, True, is_choice)
    heading = "The calls came in another order." if in_other_order else "The calls are not those expected."
    listed = beside("\n".join(map(describe, expected)) or "no call", "\n".join(map(describe, calls)) or "no call")
    failures = [f"{call.tool} failed: {call.error}{traceback_of(call)}" for call in calls if call.error]
    return StepFault("choice", "\n".join([heading, listed, *failures[:3]]), _mixups(expected, calls))


def judge_answer(step: Step, answer: str) -> StepFault | None:
    wrong = wrong_text("answer", answer, step.answer, step.answer_contains, step.answer_matches)
    return StepFault("choice", f"The answer is not as expected.\n{wrong}") if wrong else None


def judge_time(max_ms: float | None, ms: float) -> StepFault | None:
    return StepFault("tool", f"It took {duration(ms)}. `max_ms` is {max_ms:g}.") if max_ms and ms > max_ms else None


def _first_wrong(pairs: Sequence[tuple[Outcome, Call]]) -> StepFault | None:
    for expected, call in pairs:
        if wrong := wrong_outcome(expected, call):
            is_models_fault = call.by_model and call.state in ("invalid", "denied", "held")
            if call.state in ("denied", "held") and expected.approve:
                wrong += "\nA scenario approves only the calls that it lists."
            heading = f"{describe(call)} {'failed' if call.error else 'gave another result'}."
            return StepFault("choice" if is_models_fault else "tool", f"{heading}\n{wrong}{traceback_of(call)}")
    return None


def describe(call: Call | ExpectedCall) -> str:
    words = [call.tool, shown(call.arguments)] if call.arguments else [call.tool]
    if isinstance(call, ExpectedCall):
        words += [f"{name} matches {pattern}" for name, pattern in call.arguments_match.items()]
        words += ["(optional)"] if call.optional else []
    return " ".join(words)


def traceback_of(call: Call) -> str:
    """Gives what helps to debug a call: its traceback, and the last that it printed."""
    detail = call.result.failure.detail.rstrip() if call.result and call.result.failure else ""
    printed = "\n".join(list(call.logs)[-20:])
    if printed.strip() in detail:  # a server's traceback is taken from what it printed
        printed = ""
    parts = [detail, printed and f"It printed:\n{indent(printed, '  ')}"]
    return "".join(f"\n\n{part}" for part in parts if part)


def _mixups(expected: Sequence[ExpectedCall], calls: Sequence[Call]) -> list[tuple[str, str]]:
    """Pairs the tools that were called but not listed with those that were listed but not called."""
    picked = list(dict.fromkeys(c.tool for c in calls if not any(is_named(c.tool, one.tool) for one in expected)))
    needed = [one.tool for one in expected if not one.optional]
    missed = list(dict.fromkeys(name for name in needed if not any(is_named(call.tool, name) for call in calls)))
    return list(zip_longest(picked, missed, fillvalue=NO_TOOL))
