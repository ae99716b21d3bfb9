"""Reading and writing the small files that hold settings."""

import json
import os
import re
import shutil
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tui_console.base import paths
from tui_console.base.errors import UserError

MAX_BYTES = 4 * 1024 * 1024
_LONG_KEY = re.compile(r"""(?m)(?:^|[{,])[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){200}""")


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise UserError(f"{path}: larger than the limit of {limit >> 20} MB")
        return content.decode("utf-8-sig")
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
    if "\\" in line:
        return r" Put a Windows path in single quotes, as in 'D:\tools\new'."
    if "\r" in line.rstrip("\r"):
        return " Its lines end in a bare carriage return; save it with LF or CRLF."
    if line.startswith("```"):
        return " Remove the Markdown fence around it."
    if re.search("[“”‘’]", line):
        return " The line has curly quotes; use straight ones."
    if re.search(r"[^\S \t\r]|[\u200b\ufeff]", line):
        return " The line has an invisible character, such as a no-break space; type it again."
    return ""


def write_atomic(path: Path, text: str, private: bool = False) -> None:
    """Replace a file whole or not at all. It keeps its mode, unless it is new or `private`: then it is 0600."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        if path.exists() and not private:
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def one_writer() -> Iterator[None]:
    """Keeps two consoles from losing each other's change between reading a file and writing it."""
    from filelock import FileLock

    paths.user_cache().mkdir(parents=True, exist_ok=True)
    with FileLock(paths.user_cache() / "settings.lock", is_singleton=True):
        yield


class Memory:
    """A private JSON object in the user's data folder, for what the console remembers between runs."""

    def __init__(self, name: str) -> None:
        self.path = paths.user_data() / f"{name}.json"

    def get(self, key: str, default: Any = None) -> Any:
        return self.all().get(key, default)

    def set(self, key: str, value: Any) -> None:
        """None removes the key."""
        with one_writer():
            kept = {name: item for name, item in (self.all() | {key: value}).items() if item is not None}
            write_atomic(self.path, json.dumps(kept, indent=1), private=True)

    def all(self) -> dict[str, Any]:
        try:
            return dict(json.loads(read_text(self.path))) if self.path.exists() else {}
        except (ValueError, TypeError) as error:
            raise UserError(f"{self.path}: {error}. Mend or delete the file.") from error
