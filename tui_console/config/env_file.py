"""Reads a .env file, in which a wrong line costs only itself."""

import io
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.base.files import read_text
from tui_console.base.paths import CERTIFICATE_VARIABLES

MAX_FAULTS = 100


@dataclass
class EnvFile:
    values: dict[str, str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    """They never quote a line, since it may hold a key."""
    unread: dict[str, str] = field(default_factory=dict)
    """What the wrong lines seem to assign, so that a key on one can still be masked."""


def read_env_file(path: Path) -> EnvFile:
    """Raises UserError."""
    from dotenv.parser import parse_stream

    file, lines, skipped = EnvFile(), re.split(r"\r\n?|\n", read_text(path)), 0
    while len(file.faults) < MAX_FAULTS:
        for name, value, (text, start), is_wrong in parse_stream(io.StringIO("\n".join(lines[skipped:]))):
            number = skipped + start + text.removesuffix(text.lstrip()).count("\n")
            if is_wrong:
                file.faults.append(f"{path}: line {number} should read NAME=value, with any quote closed.")
                file.unread.update(re.findall(r"""(\w+)[ =:"']+([^\s"']+)""", lines[number - 1].removeprefix("export")))
                skipped = number  # an open quote has taken the following lines along, so read them again
                break
            if value and re.match(r"[A-Za-z]:(?!/)", value) and '"' in text and not value.isprintable():
                file.faults.append(rf"{path}: line {number}: put a Windows path in single quotes, as in 'D:\tools'.")
            elif name and value is not None:
                file.values[name] = _from_folder(path.parent, value) if name in CERTIFICATE_VARIABLES else value
        else:
            return file
    raise UserError(f"{path}: {MAX_FAULTS} of its lines do not read NAME=value.")


def _from_folder(folder: Path, paths: str) -> str:
    """Make a list of paths absolute, so that they also hold for a child process in another folder."""
    return os.pathsep.join(str(folder / os.path.expanduser(path)) for path in paths.split(os.pathsep) if path)  # noqa: PTH111
