"""Starts a server's command line, and runs its build, for the console and the proxy alike."""

import asyncio
import os
import shlex
import sys
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tui_console.config.targets import split_command
from tui_console.process.child import MAX_LOG_LINE, describe_exit
from tui_console.process.pipes import read_lines
from tui_console.process.program import Program
from tui_console.servers.client.clock import Clock
from tui_console.servers.errors import ServerError, SetupError, UnansweredError
from tui_console.servers.tracebacks import FAILURE_LINES


@dataclass(frozen=True)
class Command:
    words: Sequence[str]
    env: Mapping[str, str]
    cwd: Path

    def start(self) -> Program:
        """Start it. Raises SetupError."""
        if not self.cwd.is_dir():
            raise SetupError(f"The server's cwd, {self.cwd}, is not a folder.")
        program, *arguments = self.words
        if "/" in program or os.sep in program:
            program = str(self.cwd / program)
        line = shlex.join([program, *arguments])
        try:
            return Program([program, *arguments], self.env, self.cwd)
        except FileNotFoundError as error:
            hint = " Put a command's arguments in `args`." if " " in program and not arguments else ""
            raise SetupError(f"Cannot run {line}: {program} was not found.{hint}") from error
        except (OSError, ValueError) as error:
            raise SetupError(f"Cannot run {line}: {getattr(error, 'strerror', error)}.") from error

    async def build(self, line: str, log: Callable[[str], object], silence: float) -> None:
        """Run a shell command in the same folder and environment. Raises ServerError with its last lines."""
        lines: deque[str] = deque(maxlen=FAILURE_LINES)

        def on_line(text: str) -> None:
            put_off_timeout()
            lines.append(text)
            log(f"build: {text}")

        shell = ["cmd", "/c", *split_command(line)] if sys.platform == "win32" else ["/bin/sh", "-c", line]
        child = Command(shell, self.env, self.cwd).start()
        child.stdin.close()
        try:
            async with Clock().limit(silence) as put_off_timeout:
                output = read_lines(
                    child.stdout, lambda raw: on_line(raw.decode(errors="replace").rstrip()), MAX_LOG_LINE
                )
                errors = child.follow_stderr(on_line)
                status = await child.wait()
        except UnansweredError:
            raise ServerError(f"The build was silent for {silence:g} s.", "\n".join(lines), "timeout") from None
        finally:
            child.kill()
        await asyncio.wait([output, errors], timeout=1)
        if status:
            raise ServerError(f"The build {describe_exit(status)}.", "\n".join(lines))
