"""Whether what happened is what a scenario expects."""

import difflib
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from tui_console.base.text import pretty
from tui_console.checks.scenarios.format.scenario import ExpectedCall, Outcome
from tui_console.tools.call import Call
from tui_console.tools.tool import Result

MAX_SHOWN = 2000
"""Characters of a value that a failure shows."""
MAX_DIFF = 60

Pairs = list[tuple[ExpectedCall, Call]]
Fits = Callable[[ExpectedCall, Call], bool]


def is_named(tool: str, name: str) -> bool:
    """Whether `name` is this tool's id or bare name."""
    return name in (tool, tool.partition(".")[2])


def difference(expected: Any, actual: Any, exact: bool = False, place: str = "$") -> str | None:
    """The first place where `actual` lacks what `expected` has. An object may have more keys, unless `exact`."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        if missing := [key for key in expected if key not in actual]:
            return f"{place}.{missing[0]} is missing"
        if exact and (more := [key for key in actual if key not in expected]):
            return f"{place}.{more[0]} is not expected"
        inner = (difference(value, actual[key], exact, f"{place}.{key}") for key, value in expected.items())
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(expected) != len(actual):
            return f"{place} has a length of {len(actual)}, not {len(expected)}"
        inner = (difference(value, actual[at], exact, f"{place}[{at}]") for at, value in enumerate(expected))
    elif (expected == actual and isinstance(expected, bool) == isinstance(actual, bool)) or repr(expected) == repr(
        actual
    ):
        return None
    else:
        return f"{place} is {shown(actual)}, not {shown(expected)}"
    return next(filter(None, inner), None)


def is_choice(expected: ExpectedCall, call: Call) -> bool:
    """Whether it is the right tool with the right arguments."""
    arguments = call.arguments
    return (
        is_named(call.tool, expected.tool)
        and not difference(expected.arguments, arguments)
        and all(
            name in arguments and re.search(pattern, as_text(arguments[name]))
            for name, pattern in expected.arguments_match.items()
        )
    )


def pair(expected: Sequence[ExpectedCall], calls: Sequence[Call], any_order: bool, fits: Fits) -> Pairs | None:
    """Each call with an expectation of its own, leaving out only optional ones; None if that cannot be done."""
    return (_in_any_order if any_order else _in_order)(expected, calls, fits)


def _in_order(expected: Sequence[ExpectedCall], calls: Sequence[Call], fits: Fits) -> Pairs | None:
    ways: dict[int, Pairs] = {0: []}  # by how many calls they account for
    for one in expected:
        taken = {
            at + 1: [*pairs, (one, calls[at])] for at, pairs in ways.items() if at < len(calls) and fits(one, calls[at])
        }
        ways = taken | ways if one.optional else taken
    return ways.get(len(calls))


def _in_any_order(expected: Sequence[ExpectedCall], calls: Sequence[Call], fits: Fits) -> Pairs | None:
    """Bipartite matching: a loose expectation gives up a call that a narrower one needs."""
    holder: dict[Call, ExpectedCall] = {}

    def place(one: ExpectedCall, tried: set[Call]) -> bool:
        for call in sorted(calls, key=holder.__contains__):
            if call not in tried and fits(one, call):
                tried.add(call)
                if call not in holder or place(holder[call], tried):
                    holder[call] = one
                    return True
        return False

    placed = all(place(one, set()) or one.optional for one in sorted(expected, key=lambda one: one.optional))
    return [(holder[call], call) for call in calls] if placed and len(holder) == len(calls) else None


def wrong_outcome(expected: Outcome, call: Call) -> str | None:
    """Expected beside actual, where the call did not end as it should."""
    result = call.result or Result()
    if expected.error:
        wanted = "an error" if expected.error is True else f"an error with {shown(expected.error)}"
        if not result.failure:
            return beside(wanted, f"the result {shown(result.text)}")
        if expected.error is True and call.state == "invalid" and not call.by_model:
            return beside("an error of the tool's own", f"it did not run. {result.failure.message}")
        is_right = expected.error is True or expected.error in result.failure.message
        return None if is_right else beside(wanted, result.failure.message)
    if result.failure:
        return beside("no error", result.failure.message)
    images = [image.mime for image in result.images]
    if expected.result_images not in (None, images):
        return beside(f"the images {shown(expected.result_images)}", shown(images) if images else "no image")
    exact = expected.result if isinstance(expected.result, str) else None
    return (
        wrong_text("result", result.text, exact, expected.result_contains, expected.result_matches)
        or (_wrong_data(expected.result, result, exact=True) if exact is None and expected.result is not None else None)
        or (
            _wrong_data(expected.result_json, result, exact=False)
            if "result_json" in expected.model_fields_set
            else None
        )
    )


def wrong_text(what: str, text: str, exact: str | None, parts: Sequence[str], pattern: str | None) -> str | None:
    if exact is not None and text != exact:
        return _contrast(exact, text)
    for part in parts:
        if part not in text:
            return beside(f"{what} contains {shown(part)}", shown(text))
    if pattern is not None and not re.search(pattern, text):
        return beside(f"{what} matches {pattern}", shown(text))
    return None


def _wrong_data(expected: Any, result: Result, exact: bool) -> str | None:
    """A server may send structured content and other JSON as text; either will do."""
    forms = [] if result.data is None else [result.data]
    with suppress(ValueError, RecursionError):
        forms.append(json.loads(result.text))
    if isinstance(result.data, dict) and list(result.data) == ["result"]:  # as the Python SDK wraps a list
        forms.append(result.data["result"])
    differences = [difference(expected, form, exact) for form in forms] or ["it is not JSON"]
    if not all(differences):
        return None
    return f"{beside(shown(expected), shown(forms[0] if forms else result.text))}\n{differences[0]}"


def _contrast(expected: str, actual: str) -> str:
    """Texts of several lines are shown as a diff; JSON is first laid out on lines."""
    old, new = (_laid_out(text).splitlines() for text in (expected, actual))
    if max(len(old), len(new)) < 4 or old == new:
        start = next((at for at, (one, other) in enumerate(zip(expected, actual, strict=False)) if one != other), None)
        skip = max(0, (min(len(expected), len(actual)) if start is None else start) - MAX_SHOWN // 2)
        return beside(*(shown("…" * bool(skip) + text[skip:]) for text in (expected, actual)))
    lines = list(difflib.unified_diff(old, new[: len(old) + MAX_DIFF], "expected", "actual", lineterm=""))
    return "\n".join([line[:MAX_SHOWN] for line in lines[:MAX_DIFF]] + ["…"] * (len(lines) > MAX_DIFF))


def _laid_out(text: str) -> str:
    with suppress(ValueError, RecursionError):
        return pretty(json.loads(text)) if len(text) > 80 else text
    return text


def beside(expected: str, actual: str) -> str:
    return "\n".join(
        label + text.replace("\n", "\n" + " " * len(label))
        for label, text in (("expected: ", expected), ("actual:   ", actual))
    )


def shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= MAX_SHOWN else f"{text[:MAX_SHOWN]}… ({len(text):,} characters)"


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
