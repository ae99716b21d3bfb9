"""One saved chat's file, which one console at a time appends to."""

import io
import json
import os
from collections import deque
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from tui_console.base.files import write_atomic
from tui_console.chat import records
from tui_console.secrets.masking import Secrets
from tui_console.tools.tool import Json


class ChatFile:
    """Records wait in memory until they are on disk whole, so a disk that was full for a while loses none."""

    def __init__(self, path: Path, secrets: Secrets) -> None:
        self.path = path
        self.waiting: deque[Json] = deque()
        self._secrets = secrets
        self._masked_version = secrets.version
        self._lock = lock_for(path)
        self._file: io.FileIO | None = None

    @property
    def may_hold_secrets(self) -> bool:
        """Whether a secret was learned after some of the file was written, as when a call shows a word to be one."""
        return self._masked_version != self._secrets.version

    def open(self) -> io.FileIO:
        """Lock and open the file. Raises filelock's Timeout if another console has the file, and OSError."""
        if not self._file:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._lock.is_locked:
                self._lock.acquire()
            self._file = io.FileIO(self.path, "a+", opener=lambda name, flags: os.open(name, flags, 0o600))
        return self._file

    def flush(self) -> None:
        """Write what is waiting. Raises OSError."""
        if self.may_hold_secrets:
            self._mask_again()
        while self.waiting:
            self._append(records.masked(self.waiting[0], self._secrets))
            self.waiting.popleft()

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None
        self._lock.release()

    def _append(self, record: Json) -> None:
        file = self.open()
        size = file.seek(0, os.SEEK_END)
        try:
            if size and file.seek(size - 1) >= 0 and file.read(1) != b"\n":  # a kill has cut the last line short
                file.write(b"\n")
            for piece in records.encode(record):
                while piece:
                    piece = piece[file.write(piece) :]
        except OSError:
            file.truncate(size)
            raise

    def _mask_again(self) -> None:
        version = self._secrets.version
        if self._file:
            lines = self.path.read_text(encoding="utf-8", errors="replace").split("\n")
            masked = [self._masked_line(line) for line in lines]
            if masked != lines:
                self._file.close()
                self._file = None
                write_atomic(self.path, "\n".join(masked), private=True)
        self._masked_version = version

    def _masked_line(self, line: str) -> str:
        if self._secrets.mask(line, "file") != line:
            with suppress(ValueError):
                return b"".join(records.encode(records.masked(json.loads(line), self._secrets))).decode().rstrip("\n")
        return line


def lock_for(path: Path) -> FileLock:
    return FileLock(path.with_suffix(".lock"), timeout=0, thread_local=False)
