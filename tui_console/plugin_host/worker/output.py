"""Sends all that a plugin prints down one pipe, marked with the call that printed it.

A full pipe pauses the plugin, so endless printing needs no memory. Output from C code or a subprocess bears no mark,
and counts for the call that was named last.
"""

import io
import logging
import os
import re
import sys
from contextvars import ContextVar
from typing import Any

from tui_console.base.authors import is_authors

SPEAKER = re.compile("\x1e(\\w*)\x1f")
"""What follows is from this call."""
BREAK = "\x1e"
"""Ends a line that may be empty or unfinished, just ahead of an END."""
END = re.compile("\x1e(\\w+)\x1d")
"""A line of its own: this call has printed all that it will."""


class Output(io.RawIOBase):
    def __init__(self) -> None:
        self._pipe = os.fdopen(os.dup(2), "wb")
        self._call: ContextVar[str] = ContextVar("call", default="")
        self._text = io.TextIOWrapper(self, "utf-8", "backslashreplace", write_through=True)  # type: ignore[type-var]
        sys.stdout = sys.stderr = self._text

    def begin(self, call: str) -> None:
        self._call.set(call)
        self.write(b"")

    def end(self, call: str) -> None:
        os.write(self._pipe.fileno(), f"{BREAK}\n\x1e{call}\x1d\n".encode())

    def write(self, data: Any) -> int:
        rest = (f"\x1e{call}\x1f".encode() if (call := self._call.get()) else b"") + bytes(data)
        while rest:
            rest = rest[os.write(self._pipe.fileno(), rest) :]
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    def close(self) -> None:
        """Stay open, so that a plugin which closes or rewraps `sys.stdout` does not silence the next call."""


def show_logging() -> None:
    """Show all that is logged by the author's own code, and what libraries log above debug level."""
    handler = logging.StreamHandler()
    handler.addFilter(lambda record: record.levelno > logging.DEBUG or is_authors(record.pathname))
    logging.basicConfig(
        level=logging.DEBUG, format="%(levelname)s %(name)s: %(message)s", handlers=[handler], force=True
    )
