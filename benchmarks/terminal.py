"""The real command in a pseudo-terminal. Not for Windows."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time

import psutil

ESCAPES = re.compile(rb"\x1b\[[0-9;?<>=]*[ -/]*[@-~]")


class Terminal:
    def __init__(self, *words: str, columns: int = 160, rows: int = 50) -> None:
        self._master, child_end = pty.openpty()
        fcntl.ioctl(child_end, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        env = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self._drained = b""
        self.launched = time.perf_counter()
        command = [sys.executable, "-m", "tui_console", *words]
        self.process = psutil.Popen(command, env=env, preexec_fn=lambda: os.login_tty(child_end))
        os.close(child_end)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.poll() is None:
            self.quit()
        os.close(self._master)

    def hang_up(self) -> None:
        """Close the terminal under the program, as closing its window does."""
        os.close(self._master)

    def send(self, keys: str) -> None:
        self._drained = b""
        os.write(self._master, keys.encode())

    def wait_for(self, text: str, timeout: float = 120) -> None:
        """Read until `text` is drawn. What `drain` has just read counts too, unless keys were sent since."""
        output, deadline = self._drained, time.monotonic() + timeout
        self._drained = b""
        while text.encode() not in ESCAPES.sub(b"", output):
            if not select.select([self._master], [], [], max(deadline - time.monotonic(), 0))[0]:
                words = re.findall(r"[!-~]+", ESCAPES.sub(b" ", output).decode(errors="replace"))
                raise TimeoutError(f"{text!r} was never drawn. The last words were: {' '.join(words[-200:])}")
            output = output[-2000:] + os.read(self._master, 1 << 16)

    def time(self, keys: str, text: str) -> float:
        """Milliseconds from sending `keys` until `text` is drawn."""
        start = time.perf_counter()
        self.send(keys)
        self.wait_for(text)
        return (time.perf_counter() - start) * 1000

    def drain(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and select.select([self._master], [], [], left)[0]:
            self._drained = self._drained[-(1 << 17) :] + os.read(self._master, 1 << 16)

    def quit(self) -> float:
        """Milliseconds from the key until the process has ended."""
        start = time.perf_counter()
        self.send("\x11")
        try:
            while self.process.poll() is None and time.perf_counter() - start < 30:
                self.drain(0.002)
        except OSError:  # the other end has closed
            pass
        try:
            self.process.wait(5)
        except (subprocess.TimeoutExpired, psutil.TimeoutExpired):
            self.process.kill()
            raise
        return (time.perf_counter() - start) * 1000

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]
