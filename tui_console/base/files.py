"""Reads and writes whole files, with errors that name the file and the cause."""

import codecs
import errno
import json
import os
import re
import shutil
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tui_console.base import paths
from tui_console.base.errors import UserError

MAX_BYTES = 4 * 1024 * 1024
_LONG_KEY = re.compile(r"""(?m)(?:^|[{,])[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){200}""")


def encoding_of(content: bytes) -> str:
    """Choose UTF-16 after its byte-order mark, as Windows PowerShell writes it, and otherwise UTF-8."""
    return "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise UserError(f"{path}: larger than the limit of {limit >> 20} MB")
        return content.decode(encoding_of(content))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}: line {line} is not UTF-8 text. Save the file as UTF-8.") from error


def read_toml(path: Path, limit: int = MAX_BYTES) -> dict[str, Any]:
    text = read_text(path, limit)
    if _LONG_KEY.search(text):  # the parser's memory grows with the square of a key's parts
        raise UserError(f"{path}: nested too deeply")
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise UserError(f"{path}: nested too deeply") from error
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        raise UserError(f"{path}: {error}.{typing_hint(line)}") from error


def typing_hint(line: str) -> str:
    """Give a sentence to append about the usual slip that keeps this line from parsing, or nothing."""
    if "\0" in line:
        return " The line is in UTF-16, with no byte-order mark before it. Save the file as UTF-8."
    if "\r" in line.rstrip("\r"):
        return " Its lines end in a bare carriage return; save it with LF or CRLF."
    if "\\" in line:
        return r" Put a Windows path in single quotes, as in 'D:\tools\new'."
    if line.startswith("```"):
        return " Remove the Markdown fence around it."
    if re.search("[“”‘’]", line):
        return " The line has curly quotes; use straight ones."
    if re.search(r"[^\S \t\r]|[\u200b\ufeff]", line):
        return " The line has an invisible character, such as a no-break space; type it again."
    return ""


def write_atomic(path: Path, text: str, private: bool = False) -> None:
    """Replace a file whole or not at all. It keeps its mode, unless it is new or `private`: then it is 0600.

    Raises UserError.
    """
    with saving(path):
        if private and path.exists() and path.stat().st_mode & 0o077:
            with suppress(PermissionError):  # only its owner may
                path.chmod(0o600)
        replace_content(path, text.encode(), new_mode=0o600)


@contextmanager
def saving(path: Path) -> Iterator[None]:
    """Turn a failure to write, such as a full disk, into one line for the user."""
    try:
        yield
    except OSError as error:
        raise UserError(f"{path}: cannot be saved: {error.strerror}") from error


def replace_content(path: Path, content: bytes, new_mode: int = 0o666) -> None:
    """Give a file new content, and keep its links, its owner and its mode. Raises OSError.

    A draft is renamed over the file, unless that would part it from a hard link or from its owner.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.stat() if path.exists() else None
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")
    if old and (old.st_nlink > 1 or not os.access(path.parent, os.W_OK)):
        _overwrite(path, content)
        return
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else new_mode)) as file:
            new = draft.stat()
            if old and (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                _overwrite(path, content)
                return
            if old:
                shutil.copystat(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.utime(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _overwrite(path: Path, content: bytes) -> None:
    """Write in place. The file grows first, so that a full disk leaves the old content whole."""
    append(path, content[path.stat().st_size :])
    with path.open("r+b") as file:
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())


def append(path: Path, content: bytes) -> None:
    """Add all of the content to a file or none, in place, since others may have it open. Raises OSError."""
    file = path.open("ab")
    size = file.tell()
    try:
        with file:
            file.write(content)
    except OSError:
        os.truncate(path, size)
        raise


@contextmanager
def one_writer(path: Path) -> Iterator[None]:
    """Keep two consoles from losing each other's change between reading a file and writing it. Raises UserError."""
    from filelock import FileLock

    with saving(path):
        paths.user_cache().mkdir(parents=True, exist_ok=True)
        with FileLock(paths.user_cache() / "settings.lock", is_singleton=True):
            yield


class Memory:
    """A private JSON object in the user's data folder, for what the console remembers between runs.

    Each method raises UserError if the file cannot be read or saved.
    """

    def __init__(self, name: str) -> None:
        self.path = paths.user_data() / f"{name}.json"

    def get(self, key: str, default: Any = None) -> Any:
        return self.all().get(key, default)

    def set(self, key: str, value: Any) -> None:
        """Store a value. None removes the key."""
        self.update(key, lambda _: value)

    def update(self, key: str, change: Callable[[Any], Any], default: Any = None) -> None:
        """Store what `change` makes of the value that is on disk now, while no other console can write."""
        with one_writer(self.path):
            stored = self.all()
            stored[key] = change(stored.get(key, default))
            kept = {name: value for name, value in stored.items() if value is not None}
            write_atomic(self.path, json.dumps(kept, indent=1), private=True)

    def all(self) -> dict[str, Any]:
        try:
            return dict(json.loads(read_text(self.path))) if self.path.exists() else {}
        except (ValueError, TypeError) as error:
            raise UserError(f"{self.path}: {error}. Mend or delete the file.") from error
