"""Reads what proxies add to their captures, for a console to show."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from tui_console.servers.proxy.capture import MAX_FILE, captures_folder, old_part
from tui_console.servers.proxy.frames import LARGE
from tui_console.servers.proxy.records import OPENING, VERSION
from tui_console.tools.tool import Json

RECENT = 60 * 60
"""For this many seconds, a proxy that has ended is still shown."""
LATEST = 600
"""Of a longer backlog only so many records are read, besides the headers and the lists of tools."""


class Follower:
    def __init__(self) -> None:
        self.linked: list[Path] = []
        """The captures that lie outside the usual folder."""
        self._offsets: dict[bytes, int] = {}
        """How far each file has been read. It is known by its first line, which it keeps when it is set aside."""

    def read(self) -> list[Json]:
        """Return the records that are new, in order. This blocks."""
        links = captures_folder().glob("*.link")
        self.linked = sorted({Path(os.fsdecode(text)) for link in links if (text := _contents(link))})
        offsets, lines = dict[bytes, int](), list[bytes]()
        for path in [*sorted(captures_folder().glob("*.jsonl")), *self.linked]:
            for part in (old_part(path), path):
                with suppress(OSError):
                    lines += _thinned(self._new_lines(part, offsets))
        self._offsets = offsets
        return [record for record in map(_parse, lines) if record]

    def _new_lines(self, path: Path, offsets: dict[bytes, int]) -> list[bytes]:
        if not path.is_file():
            return []
        with path.open("rb") as file:
            first = file.readline(LARGE)
            header = _parse(first) if first.startswith(OPENING) else {}
            if not header or not (first in self._offsets or is_current(header.get("pid"), path.stat().st_mtime)):
                return []
            start = file.seek(self._offsets.get(first, 0))
            whole, newline, _ = file.read(2 * MAX_FILE).rpartition(b"\n")
        offsets[first] = start + len(whole + newline)
        return whole.split(b"\n")


def is_running(pid: object) -> bool:
    import psutil

    return isinstance(pid, int) and 0 < pid < 1 << 31 and psutil.pid_exists(pid)


def is_current(pid: object, last_active: float) -> bool:
    return time.time() - last_active < RECENT or is_running(pid)


def _thinned(lines: list[bytes]) -> list[bytes]:
    earlier = [line for line in lines[:-LATEST] if line.startswith(OPENING) or b'"tools":[' in line]
    return earlier + lines[-LATEST:]


def _contents(link: Path) -> bytes:
    with suppress(OSError):
        return link.read_bytes().replace(b"\0", b"")
    return b""


def _parse(line: bytes) -> Json:
    """Read a record. A line that is torn, or of a later version of the format, counts as empty."""
    with suppress(ValueError, RecursionError):
        match json.loads(line):
            case {"session": str(), "time": int() | float()} as record if record.get("capture", VERSION) == VERSION:
                return dict(record)
    return {}
