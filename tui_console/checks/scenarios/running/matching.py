"""Tells whether what happened is what a scenario expects."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from tui_console.base.text import pretty
from tui_console.checks.call_faults import error_in
from tui_console.checks.scenarios.format.scenario import ExpectedCall, Outcome
from tui_console.console.diff import diff_lines, shared_start
from tui_console.secrets.masking import MASK
from tui_console.tools.call import Call
from tui_console.tools.tool import Result

MAX_SHOWN = 2000
"""Characters of a value that a failure shows."""
MAX_DIFF = 60
INVALID_HINT = "\nTo expect that the call is refused before it is sent, write `invalid = true`."

Pairs = list[tuple[ExpectedCall, Call]]
Fits = Callable[[ExpectedCall, Call], bool]


def is_named(tool: str, name: str) -> bool:
    """Tells whether `name` is this tool's id or bare name."""
    return name in (tool, tool.partition(".")[2])


def difference(expected: Any, actual: Any, exact: bool = False, place: str = "$") -> str | None:
    """Names the first place where `actual` lacks what `expected` has. An object may have more keys, unless `exact`."""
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
    elif _is_same(expected, actual):
        return None
    else:
        return f"{place} is {shown(actual)}, not {shown(expected)}"
    return next(filter(None, inner), None)


def _is_same(expected: Any, actual: Any) -> bool:
    """Compares plain values. True is not 1, NaN is NaN, and a value from a variable is masked whole."""
    if actual == MASK and isinstance(expected, str):
        return MASK in expected
    is_equal = expected == actual and isinstance(expected, bool) == isinstance(actual, bool)
    return is_equal or repr(expected) == repr(actual)


def is_choice(expected: ExpectedCall, call: Call) -> bool:
    """Tells whether it is the right tool with the right arguments."""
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
    """Gives each call an expectation of its own, leaving out only optional ones; None if that cannot be done."""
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
    """Pairs by bipartite matching: a loose expectation gives up a call that a narrower one needs."""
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
    """Gives expected beside actual, where the call did not end as it should."""
    result = call.result or Result()
    if expected.error or expected.invalid:
        return _wrong_error(expected, call, result)
    if expected.may_refuse and call.state in ("ok", "failed") and (fault := error_in(call)):
        return beside("a sound result, or the tool's own refusal", fault.cause)
    if result.failure:
        return None if expected.may_refuse and call.state == "failed" else beside("no error", result.failure.message)
    images = [image.mime for image in result.images]
    if expected.result_images not in (None, images):
        return beside(f"the images {shown(expected.result_images)}", shown(images) if images else "no image")
    exact = expected.result if isinstance(expected.result, str) else None
    wrong = wrong_text("result", result.text, exact, expected.result_contains, expected.result_matches)
    if not wrong and exact is None and expected.result is not None:
        wrong = _wrong_data(expected.result, result, exact=True)
    if not wrong and "result_json" in expected.model_fields_set:
        wrong = _wrong_data(expected.result_json, result, exact=False)
    return wrong


def _wrong_error(expected: Outcome, call: Call, result: Result) -> str | None:
    part = expected.error if isinstance(expected.error, str) else ""
    wanted = "invalid arguments" if expected.invalid else "an error"
    wanted += f" with {shown(part)}" if part else ""
    if not result.failure:
        return beside(wanted, f"the result {shown(result.text)}")
    if part not in result.failure.message:
        return beside(wanted, result.failure.message)
    if isinstance(expected, ExpectedCall) and expected.optional:
        return None
    if expected.invalid:
        return None if call.state == "invalid" else beside(wanted, f"the schema took them. {result.failure.message}")
    if call.state == "invalid" and not expected.expects_absence:
        return beside("an error of the tool's own", f"it did not run. {result.failure.message}") + INVALID_HINT
    is_refused_by_user = call.state in ("denied", "held")
    if (is_refused_by_user and expected.approve) or call.state == "cancelled" or result.failure.kind == "unavailable":
        return beside("an error of the tool's own", f"it did not run. {result.failure.message}")
    if result.failure.kind in ("crash", "timeout") and not part:
        return beside("an error of the tool's own", f"it gave no answer. {result.failure.message}")
    return None


def wrong_text(what: str, text: str, exact: str | None, parts: Sequence[str], pattern: str | None) -> str | None:
    if exact is not None and text != exact:
        return _contrast(exact, text)
    for part in parts:
        if part not in text:
            return beside(f"{what} contains {shown(part)}", shown(text))
    if pattern is not None and not re.search(pattern, text):
        return beside(f"{what} matches {pattern}", shown(text))
    return None


def data_forms(result: Result) -> list[Any]:
    """Gives each way to read a result as JSON: a server may send structured content, and other JSON as text."""
    forms = [] if result.data is None else [result.data]
    with suppress(ValueError, RecursionError):
        forms.append(json.loads(result.text))
    if isinstance(result.data, dict) and list(result.data) == ["result"]:  # as the Python SDK wraps a list
        forms.append(result.data["result"])
    return forms


def nearest_form(expected: Any, forms: Sequence[Any]) -> Any:
    """Picks the form that a scenario's author had in mind, by the type of what they expect."""
    return next((form for form in forms if type(form) is type(expected)), forms[0])


def _wrong_data(expected: Any, result: Result, exact: bool) -> str | None:
    forms = data_forms(result)
    if not forms:
        return f"{beside(shown(expected), shown(result.text))}\nit is not JSON"
    if not all(difference(expected, form, exact) for form in forms):
        return None
    actual = nearest_form(expected, forms)
    contrast = exact and _as_diff(json.dumps(expected, sort_keys=True), json.dumps(actual, sort_keys=True))
    return f"{contrast or beside(shown(expected), shown(actual))}\n{difference(expected, actual, exact)}"


def _contrast(expected: str, actual: str) -> str:
    """Shows long texts from just before their first difference."""
    skip = max(0, shared_start(expected, actual) - MAX_SHOWN // 2)
    return _as_diff(expected, actual) or beside(
        *(shown(f"…{text[skip:]}" if skip else text) for text in (expected, actual))
    )


def _as_diff(expected: str, actual: str) -> str | None:
    """Shows texts of several lines as a diff. Long JSON is first laid out on lines."""
    old, new = (_laid_out(text).splitlines() for text in (expected, actual))
    if max(len(old), len(new)) < 4 or old == new:
        return None
    lines = [line[:MAX_SHOWN] for line in diff_lines(old, new)]
    more = ["…"] if len(lines) > MAX_DIFF else []
    return "\n".join(["--- expected", "+++ actual", *lines[:MAX_DIFF], *more])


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
