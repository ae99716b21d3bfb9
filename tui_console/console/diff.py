"""Shows how one result, or one text, differs from another."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from tui_console.base.text import pretty
from tui_console.tools.tool import Result

MAX_LINES = 20_000
"""Between the first and the last difference."""
MAX_CHARACTERS = 2_000_000
CONTEXT = 2
TOO_LARGE = "@ The results differ, and are too large to compare."


def diff(before: Result | None, after: Result | None) -> list[str]:
    """Compares two results as `diff_lines` does."""
    if before == after:
        return []
    if any(result and len(result.text) > MAX_CHARACTERS for result in (before, after)):
        return [TOO_LARGE]
    return diff_lines(_lines(before), _lines(after))


def diff_lines(old: list[str], new: list[str]) -> list[str]:
    """Gives lines that start with "-", "+", " " or "@", or none where the two are the same."""
    from rapidfuzz.distance import Indel  # difflib takes seconds where many lines repeat

    if old == new:
        return []
    if min(len(old), len(new)) - shared_start(old, new) - shared_start(old[::-1], new[::-1]) > MAX_LINES:
        return [TOO_LARGE]
    removed, added, lines = list[str](), list[str](), list[str]()
    for step in Indel.opcodes(old, new):
        start, end, new_start, new_end = step.src_start, step.src_end, step.dest_start, step.dest_end
        if step.tag != "equal":
            removed += [f"-{line}" for line in old[start:end]]
            added += [f"+{line}" for line in new[new_start:new_end]]
            continue
        same = [f" {line}" for line in old[start:end]]
        head = CONTEXT if removed or added else 0
        tail = CONTEXT if end < len(old) or new_end < len(new) else 0
        if len(same) > head + tail:
            same[head : len(same) - tail] = ["@ …"]
        lines += [*removed, *added, *same]
        removed, added = [], []
    return [*lines, *removed, *added]


def shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    """Counts the lines, or characters, with which both begin."""
    return next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _lines(result: Result | None) -> list[str]:
    if result is None:
        return []
    if result.failure:
        cause = re.match(r"[\w.]*(?:Error|Exception)\b.*", result.failure.detail)  # a server may keep it to its log
        return [*f"error: {result.failure.message}".splitlines(), *([cause[0]] if cause else [])]
    text = pretty(result.data) if result.is_structured else _unfolded(result.text)
    text = f"{result.text}\n{text}" if result.has_two_parts else text
    return [*text.splitlines(), *(f"{image.mime} {hash(image.data) & 0xFFFFFFFF:08x}" for image in result.images)]


def _unfolded(text: str) -> str:
    """Gives each field of one line of JSON a line of its own, so that a diff shows the field that changed."""
    with suppress(ValueError, RecursionError):
        if text.startswith(("{", "[")) and "\n" not in text:
            return pretty(json.loads(text))
    return text
