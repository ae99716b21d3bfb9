"""A server that runs as our child process."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from tui_console.base.text import parse_large
from tui_console.process.child import describe_exit
from tui_console.process.pipes import Writer, read_lines
from tui_console.servers.client.catalog import ServerError
from tui_console.servers.client.context import MAX_FRAME, ConnectionContext
from tui_console.servers.command import Command

END_OF_INPUT_GRACE, SAVING_GRACE = 0.02, 2.0
LARGE_LINE = 500_000


class Line(NamedTuple):
    text: bytes
    data: Any = None
    """The JSON of a large line, which would take the event loop too long to parse."""

    @classmethod
    def of(cls, text: bytes) -> "Line":
        with suppress(ValueError, RecursionError):
            if len(text) > LARGE_LINE:
                return cls(text, parse_large(text))
        return cls(text)


class LocalProcess:
    """Raises SetupError if it cannot start. When it ends, so does the connection."""

    def __init__(self, command: Command, link: ConnectionContext) -> None:
        self._link = link
        self._is_stdio = not link.settings.url
        self._child = command.start()
        self.input = Writer(self._child.stdin)
        self.on_line: Callable[[Line], object] = self._log_output
        """Takes each line of stdout."""
        output = read_lines(self._child.stdout, self._receive, MAX_FRAME, Line.of)
        self.watching = asyncio.create_task(self._watch(output, self._child.follow_stderr(link.log)))

    async def stop(self) -> None:
        self.watching.cancel()
        self.input.close()
        await self._child.stop(SAVING_GRACE if self._is_stdio and self._link.may_have_changes else END_OF_INPUT_GRACE)

    def _receive(self, line: Line) -> None:
        if len(line.text) == MAX_FRAME and not line.text.endswith(b"\n"):
            self._link.end(ServerError(f"The server sent a message over the limit of {MAX_FRAME >> 20} MB."))
        elif not self._link.ended.done():
            self.on_line(line)

    def _log_output(self, line: Line) -> None:
        if self._is_stdio:
            log_stray(line.text, self._link)
        else:
            self._link.log(line.text.decode(errors="replace").rstrip())

    async def _watch(self, output: asyncio.Future[Any], errors: asyncio.Future[Any]) -> None:
        exited = asyncio.ensure_future(self._child.wait())
        try:
            await asyncio.wait([output, exited] if self._is_stdio else [exited], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([output, errors, exited], timeout=1)
            how = describe_exit(exited.result()) if exited.done() else "closed its standard output"
        finally:
            exited.cancel()
        self._link.end(ServerError(f"The server {how}.", "\n".join(self._link.last_lines), "crash"))


def log_stray(line: bytes, link: ConnectionContext) -> None:
    """Keep a line of stdout that is no part of the protocol."""
    if text := line.decode(errors="replace").rstrip():
        link.log(f"stdout, not JSON-RPC: {text}")
