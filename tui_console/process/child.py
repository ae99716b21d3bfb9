"""A child process that can be started before any event loop, and ended with all that it started."""

import asyncio
import atexit
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import IO

from tui_console.process.pipes import read_lines

MAX_LOG_LINE = 16 * 1024


class Process(ABC):
    """A running child and its three pipes."""

    def __init__(self, stdin: IO[bytes], stdout: IO[bytes], stderr: IO[bytes]) -> None:
        self.stdin = stdin
        self.stdout = stdout
        self.stderr = stderr
        self._status: Future[int] = Future()
        self._status.set_running_or_notify_cancel()

    @property
    def has_ended(self) -> bool:
        return self._status.done()

    def follow_stderr(self, on_line: Callable[[str], object]) -> asyncio.Future[None]:
        """Hand each line of stderr to `on_line`. The future is done after the last one."""
        return read_lines(self.stderr, lambda line: on_line(line.decode(errors="replace").rstrip("\r\n")), MAX_LOG_LINE)

    async def wait(self) -> int:
        """The exit status, once there is one."""
        return await asyncio.wrap_future(self._status)

    @abstractmethod
    def kill(self) -> None:
        """End the child and its descendants at once."""


class Child(Process):
    """Runs `command` in a session of its own. Raises OSError if it cannot start."""

    def __init__(
        self, command: Sequence[str], env: Mapping[str, str], cwd: Path | None = None, pass_fds: Sequence[int] = ()
    ) -> None:
        program = find_program(command[0], env.get("PATH", os.defpath)) or command[0]
        pipe, self._born = subprocess.PIPE, time.time()
        process = subprocess.Popen(
            _as_arguments([program, *command[1:]]),
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=env,
            cwd=cwd,
            pass_fds=pass_fds,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert process.stdin and process.stdout and process.stderr
        super().__init__(process.stdin, process.stdout, process.stderr)
        self.pid = process.pid
        self.takes_group_along = True
        """Whether what it left running in the background is ended with it."""
        atexit.register(self.kill)
        threading.Thread(target=self._reap, args=(process,), daemon=True, name="child-reaper").start()

    def kill(self) -> None:
        if not self.has_ended:
            kill_tree(self.pid)

    def _reap(self, process: subprocess.Popen[bytes]) -> None:
        status = process.wait()
        if sys.platform == "win32":
            _kill_orphans(self.pid, self._born)
        elif self.takes_group_along:
            kill_group(self.pid)
        atexit.unregister(self.kill)
        self._status.set_result(status)


def _as_arguments(command: list[str]) -> list[str] | str:
    is_batch_file = sys.platform == "win32" and command[0].lower().endswith((".cmd", ".bat"))
    return batch_line(command) if is_batch_file else command


def batch_line(command: Sequence[str]) -> str:
    """Quote a command for a batch file such as npx.cmd, so that cmd.exe acts on no & or %NAME% in its arguments.

    cmd.exe has no escape for a percent sign. An empty slice of the variable `cd` after each one keeps any two apart.
    """
    if any("\n" in word or "\r" in word for word in command):
        raise ValueError("a batch file cannot be given an argument with a line break")
    words = [command[0], *(word.replace("%", "%%cd:~,%") for word in command[1:])]
    escaped = (re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') for word in words)
    return " ".join(word if re.fullmatch(r"[\w@:./\\-]*[\w.]", word) else f'"{word}"' for word in escaped)


def _kill_orphans(parent: int, born: float) -> None:
    """Windows has no groups, but remembers a dead parent's id, which an older process may have had too."""
    import psutil

    for process in psutil.process_iter(["ppid", "create_time"]):
        if process.info["ppid"] == parent and (process.info["create_time"] or 0) >= born:
            kill_tree(process.pid)


def find_program(name: str, path: str) -> str | None:
    """Finds npx.cmd on Windows too, but never in the working folder, where `shutil.which` would look first."""
    endings = os.environ.get("PATHEXT", "").split(os.pathsep) if sys.platform == "win32" else []
    if os.sep in name or "/" in name:  # Python 3.11 tries no endings on a path
        return next(filter(None, (shutil.which(name + ending) for ending in (*endings, ""))), None)
    places = (Path(folder, name + ending) for folder in path.split(os.pathsep) if folder for ending in (*endings, ""))
    return next(filter(None, (shutil.which(str(place.absolute())) for place in places)), None)


def kill_tree(pid: int) -> None:
    """End a process that leads its own session, and its descendants, also those that left the session."""
    import psutil

    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [*root.children(recursive=True), root]:
            with suppress(psutil.Error):
                process.kill()
    kill_group(pid)


def kill_group(pid: int) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def describe_exit(status: int) -> str:
    """For example "exited with status 3" or "was killed by SIGSEGV"."""
    if status < 0:  # on Windows, 0 is a signal's number too
        with suppress(ValueError):
            return f"was killed by {signal.Signals(-status).name}"
    return f"exited with status {status}"
