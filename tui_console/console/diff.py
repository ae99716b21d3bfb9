"""How one result differs from another."""

import re

from tui_console.base.text import pretty
from tui_console.tools.tool import Result

MAX_LINES = 20_000
"""Between the first and the last difference."""
MAX_CHARACTERS = 2_000_000
CONTEXT = 2


def diff(before: Result | None, after: Result | None) -> list[str]:
    """Lines that start with "-", "+", " " or "@"; none where the results are the same."""
    from rapidfuzz.distance import Indel  # difflib takes seconds where many lines repeat

    if before == after:
        return []
    too_large = ["@ The results differ, and are too large to compare."]
    if any(result and len(result.text) > MAX_CHARACTERS for result in (before, after)):
        return too_large
    old, new = _lines(before), _lines(after)
    if min(len(old), len(new)) - _shared(old, new) - _shared(old[::-1], new[::-1]) > MAX_LINES:
        return too_large
    removed, added, lines = list[str](), list[str](), list[str]()
    for step in Indel.opcodes(old, new):
        start, end, new_start, new_end = step.src_start, step.src_end, step.dest_start, step.dest_end
        if step.tag != "equal":
            removed += [f"-{line}" for line in old[start:end]]
            added += [f"+{line}" for line in new[new_start:new_end]]
            continue
        same = [f" {line}" for line in old[start:end]]
        head, tail = CONTEXT * bool(removed or added), CONTEXT * (end < len(old) or new_end < len(new))
        if len(same) > head + tail:
            same[head : len(same) - tail] = ["@ …"]
        lines += [*removed, *added, *same]
        removed, added = [], []
    return [] if old == new else [*lines, *removed, *added]


def _shared(old: list[str], new: list[str]) -> int:
    return next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _lines(result: Result | None) -> list[str]:
    if result is None:
        return []
    if result.failure:
        cause = re.match(r"[\w.]*(?:Error|Exception)\b.*", result.failure.detail)  # a server may keep it to its log
        return [*f"error: {result.failure.message}".splitlines(), *([cause[0]] if cause else [])]
    text = pretty(result.data) if result.is_structured else result.text
    text = f"{result.text}\n{text}" if result.has_two_parts else text
    return [*text.splitlines(), *(f"{image.mime} {hash(image.data) & 0xFFFFFFFF:08x}" for image in result.images)]
