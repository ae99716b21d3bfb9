"""Holds what the parts of one connection share."""

import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tui_console.base.paths import resolve_path
from tui_console.config.config import Config, Entry
from tui_console.config.tables.server import ServerSettings
from tui_console.process.child import MAX_LOG_LINE
from tui_console.servers.client.clock import Clock
from tui_console.servers.errors import ServerError
from tui_console.servers.tracebacks import FAILURE_LINES, LATE_LINES, unpadded
from tui_console.tools.call import Call, Frame
from tui_console.tools.host import Host
from tui_console.tools.source import ToolSource

MAX_FRAME = 64 * 1024 * 1024
STRAY_LINES = 5
LONGEST_SECRET = 16_384

_CALL: ContextVar[Call | None] = ContextVar("call", default=None)


class ConnectionContext:
    """Lasts from one attempt to connect until that connection ends."""

    def __init__(
        self, source: ToolSource, entry: Entry[ServerSettings], config: Config, host: Host, interactive: bool
    ) -> None:
        assert entry.settings
        self.source = source
        self.settings = entry.settings
        self.base = entry.base
        self.config = config
        self.host = host
        self.interactive = interactive
        self.cwd = resolve_path(self.settings.cwd or ".", self.base)
        self.start_timeout = self.settings.start_timeout or self.settings.timeout
        self.clock = Clock()
        self.last_lines: deque[str] = deque(maxlen=FAILURE_LINES)
        self.lines_logged = 0
        self.ended: asyncio.Future[ServerError] = asyncio.get_running_loop().create_future()
        """Why the connection is over, once it is."""
        self.undelivered: set[Call] = set()
        """The calls that provably never reached the tool."""
        self.may_have_changes = False
        """Whether a tool has been called that may have left the server something to save."""
        self.stray_output: list[str] = []
        """The first lines on standard output that were no part of the protocol."""
        self._running: list[Call] = []
        self._just_ended: list[Call] = []

    @property
    def call(self) -> Call | None:
        """The call that the present task works for, or else the only one that is running."""
        return _CALL.get() or (self._running[0] if len(self._running) == 1 else None)

    @property
    def is_in_use(self) -> bool:
        return bool(self._running or self._just_ended)

    @contextmanager
    def running(self, call: Call) -> Iterator[None]:
        token = _CALL.set(call)
        self._running.append(call)
        try:
            yield
        finally:
            _CALL.reset(token)
            self._running.remove(call)
            self._just_ended = ended = [call]
            asyncio.get_running_loop().call_later(LATE_LINES, ended.clear)

    def log(self, line: str) -> None:
        line = unpadded(self.excerpt(line, MAX_LOG_LINE))
        self.last_lines.append(line)
        self.lines_logged += 1
        call = _CALL.get()
        self.source.log(line, [call] if call else self._running or self._just_ended)

    def logged_since(self, count: int) -> str:
        """Give the last of the lines that came after `lines_logged` was `count`."""
        return "\n".join(list(self.last_lines)[count - self.lines_logged :] if self.lines_logged > count else ())

    def log_stray(self, line: str) -> None:
        if len(self.stray_output) < STRAY_LINES:
            self.stray_output.append(self.excerpt(line, MAX_LOG_LINE))
        self.log(f"stdout, not JSON-RPC: {line}")

    def excerpt(self, text: str, limit: int) -> str:
        """Give the start of a text. A long one is masked before it is cut, or half a secret would stay."""
        if len(text) <= limit:
            return text
        start = self.config.secrets.mask(text[: limit + LONGEST_SECRET])
        kept = (
            start[:limit]
            if len(text) <= limit + LONGEST_SECRET
            else start[: min(limit, max(0, len(start) - LONGEST_SECRET))]
        )
        return f"{kept}… ({len(text) - limit:,} more characters)"

    def note(self, summary: str, body: object = None) -> None:
        self.source.record(Frame("note", summary, body), _CALL.get())

    def end(self, reason: ServerError) -> None:
        """End the connection. The first reason stands."""
        if not self.ended.done():
            self.ended.set_result(reason)


def too_large(limit: int) -> ServerError:
    return ServerError(f"The server sent a message over the limit of {limit >> 20} MB.")
