"""Writes a client's traffic to a file of JSON lines, on a thread that never holds the traffic up."""

import os
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from tui_console.base import paths
from tui_console.secrets.masking import Secrets
from tui_console.servers.proxy.frames import ENDS, LARGE
from tui_console.servers.proxy.records import OPENING, Records, Side
from tui_console.tools.tool import Json

MAX_FILE = 8 * 1024 * 1024
"""A capture of this size is set aside as NAME.old, in place of the last one, and begun afresh."""
MAX_FOLDER, MAX_FILES, MAX_AGE = 100 * 1024 * 1024, 200, 7 * 24 * 60 * 60
MAX_WAITING = 2 * 1024 * 1024
"""Past this many bytes that wait for the disk, frames are counted and left out."""
PAUSE = 0.02


def captures_folder() -> Path:
    return paths.user_data() / "captures"


class Capture:
    """Any thread may call its methods, and they never raise."""

    def __init__(self, about: Json, secrets: Secrets, path: Path | None = None) -> None:
        """`about` says what is captured. A NAME.link in the usual folder tells consoles of a capture at `path`."""
        self._session = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        self._path = path.resolve() if path else captures_folder() / f"{self._session}.jsonl"
        self._is_linked = path is not None
        self._records = Records(self._session, about, secrets)
        self._waiting: deque[tuple[float, Side, bytes, int]] = deque()
        self._lock = threading.Lock()
        self._size = 0
        self._dropped = 0
        self._file_id: int | None = None
        """The file that has our header."""
        self._problem = ""
        self._has_news = threading.Event()
        self._is_closing = False
        self._thread = threading.Thread(target=self._pump, daemon=True, name="capture")
        self._thread.start()

    def add(self, side: Side, line: bytes) -> None:
        if len(line) > LARGE:
            self.add_large(side, line, line, len(line))
        else:
            self._queue(side, line, 0)

    def add_large(self, side: Side, head: bytes, tail: bytes, size: int) -> None:
        self._queue(side, head[:ENDS] + tail[-ENDS:], size)

    def close(self) -> None:
        self._is_closing = True
        self._has_news.set()
        self._thread.join(1)

    def _queue(self, side: Side, line: bytes, whole_size: int) -> None:
        with self._lock:
            if self._size > MAX_WAITING or (side == "stderr" and self._size > MAX_WAITING // 4):
                self._dropped += 1
                return
            self._size += len(line) + 150
            self._waiting.append((time.time(), side, line, whole_size))
        if not self._has_news.is_set():
            self._has_news.set()

    def _pump(self) -> None:
        while not self._is_closing or self._waiting:
            self._has_news.wait()
            time.sleep(0 if self._is_closing else PAUSE)
            if not self._is_closing:
                self._has_news.clear()
            with self._lock:
                waiting, dropped = self._waiting, self._dropped
                self._waiting = deque()
                self._size = self._dropped = 0
            lines = [self._records.of_line(*entry) for entry in waiting]
            if dropped:
                lines.append(self._records.of_gap(dropped))
            try:
                self._append(b"".join(lines))
            except OSError as error:
                self._file_id = None
                self._dropped += len(waiting) + dropped
                self._complain(error.strerror or str(error))

    def _append(self, data: bytes) -> None:
        """Add to the file. It is opened each time, so saving resumes after a full disk, and proxies can share it."""
        if self._file_id is None:
            captures_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            _prune()
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if self._is_linked:
                (captures_folder() / f"{self._session}.link").write_bytes(os.fsencode(self._path))
        if self._path.exists() and not self._path.is_file():
            raise OSError("it is not a file")
        with open(self._path, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            status = os.fstat(file.fileno())
            if status.st_ino != self._file_id or not status.st_size:
                file.seek(0)
                if not OPENING.startswith(file.read(len(OPENING))):
                    raise OSError("it holds something else")
                self._path.chmod(0o600)
                data = (b"\n" if status.st_size else b"") + self._records.header() + data  # the last line may be torn
            file.write(data)
        self._file_id = status.st_ino
        if status.st_size + len(data) > MAX_FILE:
            self._path.replace(old_part(self._path))
            self._file_id = None

    def _complain(self, problem: str) -> None:
        if problem != self._problem:
            self._problem = problem
            with suppress(OSError, ValueError):
                print(f"tuiconsole: nothing is captured in {self._path}: {problem}", file=sys.stderr, flush=True)


def old_part(path: Path) -> Path:
    return path.with_name(f"{path.name}.old")


def _prune() -> None:
    """Keep the newest captures, within the limits of number, size and age."""
    files = []
    for path in captures_folder().iterdir():
        with suppress(OSError):
            files.append((path.stat().st_mtime, path.stat().st_size, path))
    total = 0
    for count, (changed, size, path) in enumerate(sorted(files, reverse=True), 1):
        total += size
        if count > MAX_FILES or total > MAX_FOLDER or time.time() - changed > MAX_AGE:
            with suppress(OSError):
                path.unlink()
