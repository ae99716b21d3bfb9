"""How a result, a failure and a diff are shown."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich.text import Text

from tui_console.base.nesting import MAX_DEPTH, depth
from tui_console.base.text import one_line, printable
from tui_console.tools.tool import Failure, Result
from tui_console.ui.lines.blocks import CHUNK, Block, Paragraph, Styled, note, paragraphs, section
from tui_console.ui.lines.markdown import Code
from tui_console.ui.lines.picture import Picture
from tui_console.ui.lines.tree import tree

LONGEST_PARSED = 300_000
"""A longer text is not tried as JSON, since that would hold up the screen."""
DIFF_STYLES = {"+": "success", "-": "error", "@": "muted", " ": "muted"}
MARKERS = re.compile(r" {4,}[~^]+")
"""The line under a line of code, which means nothing once that is wrapped."""
PYTHON_FRAME = re.compile(r'\s*File "(?P<path>[^"]+)", line (?P<line>\d+)(?:, in (?P<function>.+))?')


def data_of(result: Result) -> Any:
    """The list or the object that a result holds, also as JSON in its text, or else None."""
    data = result.data if result.is_structured else None
    if data is None and len(result.text) <= LONGEST_PARSED and _looks_like_json(result.text):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(result.text, object_pairs_hook=_without_repeats)
            data = parsed if depth(parsed) <= MAX_DEPTH else None
    if isinstance(data, dict) and data.keys() == {"result"} and isinstance(data["result"], list):
        return data["result"]  # the wrapper of the Python SDK for MCP
    return data


def prose_of(result: Result) -> str:
    """A result's text, unless `data_of` says the same."""
    return "" if _looks_like_json(result.text) and data_of(result) is not None else result.text


def _looks_like_json(text: str) -> bool:
    return text[:100].lstrip().startswith(("{", "["))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated, which only the text shows")
    return members


def result_blocks(result: Result) -> list[Block]:
    data, prose = data_of(result), prose_of(result)
    blocks = paragraphs(prose) if prose else []
    if data is not None:
        blocks += tree(data, tables=True)
    return blocks + [Picture(image) for image in result.images]


def diff_blocks(lines: Iterable[str]) -> list[Block]:
    """A diff, or a message that has one, in colour."""

    def block(line: str) -> Block:
        sign = {"expected": "-", "actual": "+"}.get(line.partition(":")[0], line[:1])
        return Paragraph(line[:CHUNK].removeprefix("@ "), DIFF_STYLES.get(sign, ""))

    return [block(line) for number, line in enumerate(lines) if number or line != "@ …"]


def failure_blocks(failure: Failure) -> list[Block]:
    """The message, the author's line that failed, and then the rest of the traceback."""
    blocks = paragraphs(failure.message, "error")
    lines = [line for line in failure.detail.rstrip().splitlines() if not MARKERS.fullmatch(line)]
    if lines and one_line(failure.message) in one_line(lines[-1]):
        lines.pop()
    if not failure.location:
        return blocks + _traceback(lines, "")
    path, line = failure.location.path, failure.location.line
    frames = {number: found for number, text in enumerate(lines) if (found := PYTHON_FRAME.fullmatch(text))}
    own = [number for number, found in frames.items() if found["path"] == path]
    at = next((number for number in reversed(own) if frames[number]["line"] == str(line)), None)
    link = printable(f"{short_path(path)}:{line}")
    blocks.append(Styled(Text.assemble((link, "markdown.link_url"), meta={"action": "open_editor"})))
    if at is None:
        return blocks + _traceback(lines, path)
    blocks += [Code(text.strip()[:CHUNK], "python") for text in lines[at + 1 : at + 2] if text.startswith("    ")]
    is_chained = sum(text.startswith("Traceback") for text in lines) > 1
    rest = lines if is_chained else lines[own[0] :]
    return blocks + section("Traceback", _traceback(rest, path) if len(rest) > 2 else [])


def _traceback(lines: list[str], own_path: str) -> list[Block]:
    """The author's frames stand out from those of libraries. Text that is no Python traceback stays as it is."""
    blocks: list[Block] = []
    in_own_frame = False
    for text in lines:
        if frame := PYTHON_FRAME.fullmatch(text):
            in_own_frame = frame["path"] == own_path
            function = f" in {frame['function']}" if frame["function"] else ""
            place = f"{short_path(frame['path'])}:{frame['line']}{function}"
            blocks.append(Paragraph(place, "primary" if in_own_frame else "muted"))
        elif in_own_frame and text.startswith("    "):
            blocks.append(Code(text[4:CHUNK], "python"))
        else:
            blocks += note(text.replace(f"{Path.cwd()}{os.sep}", ""))
    return blocks


def short_path(path: str) -> str:
    """A path from the working folder, or from the package that it is in."""
    return path.removeprefix(f"{Path.cwd()}{os.sep}").rpartition(f"site-packages{os.sep}")[2]
