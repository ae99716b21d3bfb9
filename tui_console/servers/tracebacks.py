"""Reads the cause of a failure, and its place in the author's code, out of a server's stderr."""

import re
from dataclasses import replace
from urllib.parse import unquote

from tui_console.base.authors import is_authors
from tui_console.tools.tool import Failure, Location

FAILURE_LINES = 60
"""How much of a log goes into a failure."""
LATE_LINES = 0.25
"""Stderr and stdout are separate pipes, so a call's last lines may arrive this many seconds after its result."""

_PYTHON = re.compile(r'^[ |]*File "([^"<]+)", line (\d+)', re.MULTILINE)
_NODE = re.compile(r"^\s+at (?:.*\()?((?:/|file:///|[A-Za-z]:\\)[^()\n]+?):(\d+):\d+\)?$", re.MULTILINE)
_NODE_SOURCE = re.compile(r"^((?:/|file:///|[A-Za-z]:\\).+\.[cm]?[jt]sx?):(\d+)$", re.MULTILINE)
"""Node starts its report with the line at fault. For a syntax error, no frame has that line."""
_ERROR = re.compile(r"^[ |]*([\w.]*(?:Error|Exception|Rejection)\b(?: \[\w+])?: .*)$", re.MULTILINE)
NODE_FAREWELL = re.compile(r"(?:\(Use `node .*)?\s*Node\.js v[\d.]+\s*\Z")
"""How Node ends its report of an uncaught error."""
_BOX = re.compile(r"(?m)^.*╭─.*\n((?: *│.*\n)+) *╰─.*$")
_BOXED_PLACE = re.compile(r"(.+):(\d+) ?in ?(\S+)")


def unpadded(line: str) -> str:
    """Strip the columns of spaces that the Python SDK's logger puts around a line."""
    return re.sub(r"(?<=\S) {40,}", "  ", line.rstrip().removeprefix(" " * 29))


def from_log(failure: Failure, log: str) -> Failure:
    """Add what the server logged meanwhile, headed by the first error in it and the author's line."""
    log = _BOX.sub(_unboxed, log)
    if not (first := _ERROR.search(log)):
        return replace(failure, detail=log)
    up_to_it = locate(replace(failure, detail=log[: first.end()]))  # in a chain, later frames are another error's
    place = up_to_it.location or locate(replace(failure, detail=log)).location
    heading = f"{first[1]} ({place.path}:{place.line})" if place else first[1]
    return replace(failure, detail=f"{heading}\n\n{log}")


def with_cause(failure: Failure) -> Failure:
    """Add the last error line of a failure's detail, or else the last line, to its message."""
    failure = replace(failure, detail=_BOX.sub(_unboxed, failure.detail))
    lines = _ERROR.findall(failure.detail) or NODE_FAREWELL.sub("", failure.detail).strip().splitlines()
    last = lines[-1].strip()[:300] if lines else ""
    is_markup = last.startswith("<") or not any(map(str.isalnum, last))
    return locate(failure if is_markup else replace(failure, message=f"{failure.message} It said: {last}"))


def _unboxed(box: re.Match[str]) -> str:
    """Rewrite a traceback that Rich has drawn in a box, with its paths wrapped, as Python would print it."""
    lines = []
    for paragraph in "\n".join(row.strip(" │") for row in box[1].splitlines()).split("\n\n"):
        if marked := re.search(r"(?m)^❱ *\d+[ │]*(.*)", paragraph):
            lines.append(f"    {marked[1]}")
        elif place := _BOXED_PLACE.fullmatch(paragraph.replace("\n", "")):
            lines.append(f'  File "{place[1]}", line {place[2]}, in {place[3]}')
    return "\n".join(["Traceback (most recent call last):", *lines]) if lines else box[0]


def _as_path(place: str) -> str:
    """Give the path of a place. Node names an ES module by its URL."""
    return re.sub(r"^file://(/(?=[A-Za-z]:))?", "", unquote(place)) if place.startswith("file:") else place


def locate(failure: Failure) -> Failure:
    """Set a failure's location to the innermost place in its traceback that is in no library."""
    log = failure.detail
    places = [*reversed(_PYTHON.findall(log)), *_NODE_SOURCE.findall(log), *_NODE.findall(log)]
    own = (Location(_as_path(path), int(line)) for path, line in places if is_authors(path))
    return replace(failure, location=next(own, None))
