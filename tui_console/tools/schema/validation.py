"""Checks a value against a schema, in time that grows no faster than the value's size times the schema's."""

import json
import math
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from tui_console.base.nesting import MAX_DEPTH, TOO_DEEP
from tui_console.tools.tool import Json

if TYPE_CHECKING:
    from tui_console.tools.schema.validator import Validator

MAX_PROBLEMS = 10


@dataclass(frozen=True)
class Verdict:
    problems: list[str] = field(default_factory=list)
    """What keeps the value from fitting."""
    unchecked: str = ""
    """Why some or all of the schema could not be applied. That is no fault of the value's."""


def check(value: Any, schema: Json, formats: bool = False) -> Verdict:
    """Check a value. A `$ref` to a URL is never fetched. Use a thread for a value that may be large."""
    from tui_console.tools.schema.faults import Search

    if problem := _not_json(value):
        return Verdict([problem])
    try:
        validator = _validator(json.dumps(schema), formats)
        faults = islice(Search(validator).faults(value), MAX_PROBLEMS)
        return Verdict(list(dict.fromkeys(map(str, faults))), "; ".join(validator.gaps[:3]))
    except Exception as error:
        return Verdict(unchecked=f"the validator failed with {type(error).__name__}: {error}")


def problems(value: Any, schema: Json, formats: bool = False) -> list[str]:
    """List what keeps a value from fitting, for callers that leave the last word to the call's own check."""
    return check(value, schema, formats).problems


def drop_spare_nulls(arguments: Json, schema: Json) -> Json:
    """Leave out each null, at any depth, that the schema refuses for a property which it does not require."""
    from tui_console.tools.schema.faults import Search

    if _not_json(arguments):
        return arguments
    with suppress(Exception):  # `check` meets the same error, and reports it
        faults = Search(_validator(json.dumps(schema), False)).faults(arguments)
        if places := {fault.place for fault in faults if fault.is_spare_null}:
            arguments = json.loads(json.dumps(arguments))
        for *path, name in places:
            holder: Any = arguments
            for step in path:
                holder = holder[step]
            del holder[name]
    return arguments


@lru_cache(maxsize=64)
def _validator(schema: str, formats: bool) -> "Validator":
    from tui_console.tools.schema.validator import Validator

    return Validator(json.loads(schema), formats)


def _not_json(value: Any) -> str | None:
    layer = [value]
    for _ in range(MAX_DEPTH + 1):
        if any(isinstance(each, float) and not math.isfinite(each) for each in layer):
            return "NaN and Infinity are not JSON"
        holders = [each for each in layer if isinstance(each, dict | list)]
        if not holders:
            return None
        layer = [member for each in holders for member in (each.values() if isinstance(each, dict) else each)]
    return TOO_DEEP
