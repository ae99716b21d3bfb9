"""Brackets, quotes and values as a weak model writes them. What could be read in two ways is refused."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tui_console.base.nesting import MAX_DEPTH

MAX_REPAIR = 64 * 1024
"""A longer call has to be valid JSON."""

_TOKEN = re.compile(
    r""""(?:[^"\\]|\\.)*+"|(?<!\w)'(?:(?:[^'\\]|\\.|'(?=\w))*+')?|“[^“”]*+”|["()\[\]{},]|</tool_call""", re.S
)
_ESCAPE = re.compile(r"""\\(?:["'/\\]|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|(?P<other>.))""", re.S)
_CONTROLS = frozenset("bfnrt")
_QUOTES = {'"': '"', "'": "'", "“": "”"}
_STRAY_QUOTE = "The call breaks off inside a string, or a quote in it lacks its backslash."


class UnreadableCallError(Exception):
    """The model meant to call a tool, but what it wrote cannot be read. The message is for the model."""


def closing(text: str, start: int) -> tuple[int, str | None]:
    """Find where the bracket at `start` closes or the call ends, and what is wrong if it cannot be mended."""
    level = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] in ('"', "'"):
            return len(text), _STRAY_QUOTE
        level += (token[0] in "([{") - (token[0] in ")]}")
        if level > MAX_DEPTH:
            return len(text), f"The call is nested more than {MAX_DEPTH} levels deep."
        if level == 0 or token[0] == "</tool_call":
            return token.start() if level else token.end(), None
    return len(text), None if text.rstrip("` \n").endswith(("}", "]", ")")) else "The call breaks off before its end."


def enclosed(text: str, start: int = 0) -> str:
    end, problem = closing(text, start)
    if problem:
        raise UnreadableCallError(problem)
    return text[start:end].rstrip("` \n")


def split(text: str) -> Iterator[str]:
    """Split at each comma that is outside quotes and brackets."""
    level = start = 0
    for token in _TOKEN.finditer(text):
        level += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "," and level == 0:
            yield text[start : token.start()]
            start = token.end()
    yield text[start:]


def value(text: str) -> Any:
    """Read one argument between parentheses."""
    text = text.strip()
    with suppress(ValueError):
        return json.loads(text, strict=False, parse_constant=str)
    if text.startswith(("{", "[")):
        return load(text)
    if text[:1] not in _QUOTES and not re.fullmatch(r"True|False|None|\(.*\)|[rR][\"'].*", text, re.S):
        return text
    with suppress(ValueError):
        return _literal(text)
    if text[:1] not in _QUOTES:
        return text
    if not text[1:].endswith(_QUOTES[text[0]]) or re.search(r"""["'”](?:[ ;]+\w+ ?[=:]| ?\+) ?["'“]""", text):
        raise UnreadableCallError("A comma is missing between two arguments, or a quote lacks its backslash.")
    return re.sub(r"""\\(["'\\])""", r"\1", text[1:-1])


def load(text: str) -> Any:
    """Read JSON, or what is nearly JSON."""
    import json_repair

    try:
        return json.loads(text, strict=False, parse_constant=str)
    except ValueError as error:
        if len(text) > MAX_REPAIR:
            raise UnreadableCallError(f"The call is not valid JSON: {error}.") from error
    with suppress(ValueError):
        return _literal(text)
    try:
        repaired = json_repair.loads(text)
    except (ValueError, RecursionError) as error:
        raise UnreadableCallError("The call is not valid JSON.") from error
    if re.search(r"""(?:'|\\")[}\]]+"[}\]]*$""", json.dumps(repaired)):  # the last string has swallowed the call's end
        raise UnreadableCallError(_STRAY_QUOTE)
    return repaired


def _literal(text: str) -> Any:
    """Read a Python literal, as JSON data. Raises ValueError for any other text."""
    escaped = {escape["other"] for escape in _ESCAPE.finditer(text)} - {None}
    if escaped - _CONTROLS and text[0] not in "rR":
        if escaped & _CONTROLS:  # in C:\data\new, nobody can tell whether a line break is meant
            raise UnreadableCallError("A backslash in a string has to be written twice.")
        raise ValueError(text)
    source = _ESCAPE.sub(lambda escape: "/" if escape[0] == r"\/" else escape[0], text)  # JSON's, but not Python's
    try:
        return json.loads(json.dumps(ast.literal_eval(source), allow_nan=False))
    except (SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError(text) from error
