"""A server that runs as our child process, and the command that builds it."""

import asyncio
import os
import shlex
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tui_console.base.errors import UserError
from tui_console.base.text import parse_large
from tui_console.config.env_file import read_env_file
from tui_console.config.tables.section import resolve_path
from tui_console.config.targets import split_command
from tui_console.process.child import MAX_LOG_LINE, Child, describe_exit, kill_group
from tui_console.process.pipes import Writer, read_lines
from tui_console.servers.client.catalog import ServerError, SetupError, UnansweredError
from tui_console.servers.client.context import LAST_LINES, MAX_FRAME, ConnectionContext

END_OF_INPUT_GRACE, SAVING_GRACE = 0.02, 2.0
TERMINATE_GRACE = 1.0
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
    def __init__(self, link: ConnectionContext) -> None:
        assert link.settings.command
        self._link = link
        command = [_program(link.settings.command, link.cwd), *map(os.path.expanduser, link.settings.args)]
        self._child = _start(command, link)
        self._guard = _guard(self._child.pid)
        self.input = Writer(self._child.stdin)
        self.on_line: Callable[[Line], object] = self._log_output
        """Takes each line of stdout."""
        output = read_lines(self._child.stdout, self._receive, MAX_FRAME, Line.of)
        self._watching = asyncio.create_task(self._watch(output, self._child.follow_stderr(link.log)))

    async def stop(self) -> None:
        """Close its input, then ask its whole tree to end, then kill what is left."""
        import psutil

        self._watching.cancel()
        tree: list[psutil.Process] = []
        try:
            with suppress(psutil.Error):
                if not self._child.has_ended:
                    root = psutil.Process(self._child.pid)
                    tree = [root, *root.children(recursive=True)]
            self.input.close()
            if await self._status(SAVING_GRACE if self._link.may_have_changes else END_OF_INPUT_GRACE) is None:
                self._child.takes_group_along = False  # a wrapper ends sooner than the server behind it
                for process in tree:
                    with suppress(psutil.Error):
                        process.terminate()
                deadline = time.monotonic() + TERMINATE_GRACE
                while any(map(_is_alive, tree)) and time.monotonic() < deadline:
                    await asyncio.sleep(0.002)
        finally:
            for process in tree:
                with suppress(psutil.Error):
                    process.kill()
            self._child.kill()
            if not self._child.takes_group_along:
                kill_group(self._child.pid)
            self._dismiss_guard()

    def _receive(self, line: Line) -> None:
        if len(line.text) == MAX_FRAME and not line.text.endswith(b"\n"):
            self._link.end(ServerError(f"The server sent a message over the limit of {MAX_FRAME >> 20} MB."))
        elif not self._link.ended.done():
            self.on_line(line)

    def _log_output(self, line: Line) -> None:
        log_stray(line.text, self._link)

    async def _watch(self, output: asyncio.Future[Any], errors: asyncio.Future[Any]) -> None:
        exited = asyncio.ensure_future(self._child.wait())
        try:
            await asyncio.wait([output, exited], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([output, errors, exited], timeout=1)
            how = describe_exit(exited.result()) if exited.done() else "closed its standard output"
            if exited.done():
                self._dismiss_guard()
        finally:
            exited.cancel()
        self._link.end(ServerError(f"The server {how}.", "\n".join(self._link.last_lines)))

    async def _status(self, seconds: float) -> int | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):  # in Python 3.11, wait_for can swallow a cancellation
                return await self._child.wait()
        return None

    def _dismiss_guard(self) -> None:
        if self._guard and self._guard.returncode is None:
            with self._guard:
                self._guard.kill()


def _is_alive(process: Any) -> bool:
    import psutil

    with suppress(psutil.Error):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def log_stray(line: bytes, link: ConnectionContext) -> None:
    """Keep a line of stdout that is no part of the protocol."""
    if text := line.decode(errors="replace").rstrip():
        link.log(f"stdout, not JSON-RPC: {text}")


async def build(link: ConnectionContext) -> None:
    """Run the entry's `build` command, with its output in the log. Raises ServerError with its last lines."""
    assert link.settings.build
    lines: deque[str] = deque(maxlen=LAST_LINES)

    def log(line: str) -> None:
        wind()
        lines.append(link.config.secrets.mask(line))
        link.source.log(f"build: {line}")

    line = link.settings.build
    child = _start(["cmd", "/c", *split_command(line)] if sys.platform == "win32" else ["/bin/sh", "-c", line], link)
    child.stdin.close()
    try:
        async with link.clock.limit(link.start_timeout) as wind:
            output = read_lines(child.stdout, lambda line: log(line.decode(errors="replace").rstrip()), MAX_LOG_LINE)
            errors = child.follow_stderr(log)
            status = await child.wait()
    except UnansweredError:
        raise ServerError(f"The build was silent for {link.start_timeout:g} s.", "\n".join(lines)) from None
    finally:
        child.kill()
    await asyncio.wait([output, errors], timeout=1)
    if status:
        raise ServerError(f"The build {describe_exit(status)}.", "\n".join(lines))


def _program(command: str, cwd: Path) -> str:
    return str(resolve_path(command, cwd)) if "/" in command or os.sep in command else command


def _start(command: list[str], link: ConnectionContext) -> Child:
    if not link.cwd.is_dir():
        raise SetupError(f"The server's cwd, {link.cwd}, is not a folder.")
    try:
        return Child(command, _environment(link), link.cwd)
    except FileNotFoundError as error:
        hint = " Put a command's arguments in `args`." if " " in command[0] and len(command) == 1 else ""
        raise SetupError(f"Cannot run {shlex.join(command)}: {command[0]} was not found.{hint}") from error
    except (OSError, ValueError) as error:
        raise SetupError(f"Cannot run {shlex.join(command)}: {getattr(error, 'strerror', error)}.") from error


def _environment(link: ConnectionContext) -> dict[str, str]:
    stored: dict[str, str] = {}
    if link.settings.env_file:
        try:
            file = read_env_file(resolve_path(link.settings.env_file, link.base))
        except UserError as error:
            raise SetupError(f"env_file: {error}") from error
        stored = file.values
        link.config.secrets.learn(file.unread | stored)
        for fault in file.faults:
            link.log(fault)
    # MCP is UTF-8 whatever the locale, a Python server's last words must not die in its buffer,
    # and the Python SDK's logger wraps tracebacks at the width that it is told.
    usual = {"PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1", "COLUMNS": "500"}
    return link.config.child_env(usual | stored | link.settings.env)


def _guard(group: int) -> "subprocess.Popen[bytes] | None":
    """A shell that ends the server's process group if the console is killed, which closes the pipe that it reads."""
    if sys.platform == "win32":
        return None
    command = ["/bin/sh", "-c", 'read _; kill -s KILL -- "-$0"', str(group)]
    nowhere = subprocess.DEVNULL
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, env={}, start_new_session=True
    )
