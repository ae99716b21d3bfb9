"""Turns what a call gave into what a scenario expects of it, leaving open what will differ next time."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

from tui_console.checks.scenarios.format.writing import fits_toml
from tui_console.config.config import Config
from tui_console.secrets.masking import MASK
from tui_console.tools.call import Call
from tui_console.tools.tool import Json

MAX_EXACT = 10_000
"""Of a longer result, only the start is expected."""
START = 200

_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?(?:Z|[+-]\d\d:?\d\d)?"
_ANY = {
    "date": rf"\d{{4}}-\d\d-\d\d(?:[T ]{_CLOCK})?",
    "clock": _CLOCK,
    "epoch": r"\d{10}(?:\d{3}|\.\d+)?",
    "uuid": r"[0-9a-fA-F]{8}(?:-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}",
    "address": r"(?<= at )0x[0-9a-fA-F]+",
}
_WRITTEN = {"secret": "(?s:.+?)", "date": r"\d{4}-\d\d-\d\d", "epoch": r"[\d.]+", "uuid": r"[\w-]+", "address": r"\w+"}
_WRITTEN_CLOCK = r"[\d:.,Z+-]+(?: ?[AP]M)?"


def for_a_file(call: Call, config: Config) -> Call:
    """Gives a copy whose result has no secret at all. The screen is shown a token that a tool has just issued."""
    return replace(call, result=config.secrets.mask(call.result, "file"))


def expectation(call: Call, folder: Path) -> Json:
    """Gives the keys of a step or an expected call that hold for this call's result."""
    images = [image.mime for image in call.result.images] if call.ok and call.result else []
    return of_text(call, folder) | _of_data(call, folder) | ({"result_images": images} if images else {})


def _of_data(call: Call, folder: Path) -> Json:
    """Expects structured content that the text does not repeat, without the keys whose values will differ."""

    def is_steady(value: Any) -> bool:
        if isinstance(value, dict | list):
            return isinstance(value, dict) or all(map(is_steady, value))
        return len(list(_pieces(str(value), call, folder))) == 1

    def steady(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: steady(item) for key, item in value.items() if is_steady(item) and is_steady(key)}
        return list(map(steady, value)) if isinstance(value, list) else value

    data = call.result.data if call.ok and call.result and call.result.has_two_parts else None
    is_kept = data and len(json.dumps(data)) <= MAX_EXACT and is_steady(data)
    return {"result_json": steady(data)} if is_kept else {}


def of_text(call: Call, folder: Path) -> Json:
    """Gives the one key that expects the call's text or error, if there is anything steady to expect."""
    text = call.error if call.error is not None else call.result.text if call.result else ""
    if not fits_toml(text):
        return {"error": True} if call.error is not None else {}
    pieces = list(_pieces(text[:MAX_EXACT], call, folder))
    if call.error is not None:
        steady = max((line for fixed, _ in pieces for line in fixed.splitlines()[:1]), key=len, default="")
        return {"error": steady[:START].strip() or True}
    if len(text) > MAX_EXACT:
        start = pieces[0][0][:START]
        return {"result_contains": start} if start.strip() else {}
    if len(pieces) > 1:
        return {"result_matches": "^" + "".join(_escaped(fixed) + pattern for fixed, pattern in pieces) + "$"}
    is_data = call.result and call.result.is_structured and not call.result.has_two_parts
    return {"result": call.result.data if call.result and is_data and fits_toml(call.result.data) else text}


def _pieces(text: str, call: Call, folder: Path) -> Iterator[tuple[str, str]]:
    """Yields each stretch that stays the same, with a pattern for the one after it that does not."""
    spellings = sorted({str(folder), str(folder.resolve()), json.dumps(str(folder))[1:-1]}, key=len, reverse=True)
    kinds = _ANY if folder == folder.parent else {"folder": "|".join(map(re.escape, spellings)), **_ANY}
    finder = "|".join(rf"(?<!\w)(?P<{kind}>{pattern})(?!\w)" for kind, pattern in kinds.items())
    finder += f"|(?P<secret>{re.escape(MASK)})"
    given, end, folders = json.dumps(call.arguments), 0, list[str]()
    for found in re.finditer(finder, text):
        kind = found.lastgroup or ""
        if kind == "secret" or (found[0] not in given and _is_passing(kind, found[0], call.started)):
            pattern = _WRITTEN.get(kind, _WRITTEN_CLOCK)
            if kind == "date" and ":" in found[0]:
                pattern += rf"[T ]{_WRITTEN_CLOCK}"
            if kind == "folder":  # a wildcard for each mention would take exponential time to find no match
                pattern = rf"\{folders.index(found[0]) + 1}" if found[0] in folders else "(.+?)"
                folders = [*dict.fromkeys([*folders, found[0]])]
            yield text[end : found.start()], pattern
            end = found.end()
    yield text[end:], ""


def _is_passing(kind: str, text: str, when: float) -> bool:
    """Tells whether a text will differ next time. A date or a time will, if it is that of the call."""
    now = datetime.fromtimestamp(when, UTC)
    if kind == "date":
        return text[:10] in {date.isoformat(now + timedelta(days)) for days in (-1, 0, 1)}
    if kind == "clock":
        minutes = {(moment.minute + late) % 60 for moment in (now, now.astimezone()) for late in (-1, 0, 1)}
        return int(text.split(":")[1][:2]) in minutes
    return kind != "epoch" or abs(int(text[:10]) - when) < 24 * 3600


def _escaped(text: str) -> str:
    """Escapes a text for a pattern, and unlike `re.escape` leaves spaces and dashes readable."""
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text).replace("\n", r"\n")
