"""Reads and edits a .env file, in which a wrong line costs only itself."""

import io
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.base.files import read_text, typing_hint
from tui_console.base.paths import CERTIFICATE_VARIABLES, resolve_path

MAX_FAULTS = 100
_QUOTED = re.compile(r"""[^=]*=\s*(["'])((?:\\.|(?!\1)[^\\])*+)\1""", re.DOTALL)
_ESCAPES = {"'": set("\\'"), '"': set("\\'\"abfnrtv$`\n")}
_NAME_OF_A_PATH = re.compile(r"(?i)(PATH|DIR|DIRECTORY|FILE|FOLDER|HOME|ROOT)S?$")
_PATH = re.compile(r"([A-Za-z]:|\.\.?|~|%\w+%|\$\{\w+\})\\|\\\\\w|\S+\.\w{1,4}$")


@dataclass
class EnvFile:
    values: dict[str, str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    """They never quote a line, since it may hold a key."""
    unread: dict[str, str] = field(default_factory=dict)
    """What the wrong lines seem to assign, so that a key on one can still be masked."""


def read_env_file(path: Path, text: str | None = None) -> EnvFile:
    """Read the variables that a file sets, or would set with this text. Raises UserError."""
    from dotenv.parser import parse_stream

    file = EnvFile()
    lines = re.split(r"\r\n?|\n", read_text(path) if text is None else text)
    skipped = 0
    while len(file.faults) < MAX_FAULTS:
        for name, value, (written, start), is_wrong in parse_stream(io.StringIO("\n".join(lines[skipped:]))):
            number = skipped + start + written.removesuffix(written.lstrip()).count("\n")
            if is_wrong or (value is not None and "\0" in written):
                line = lines[number - 1]
                hint = typing_hint(line.replace("\\", ""))
                file.faults.append(f"{path}: line {number} should read NAME=value, with any quote closed.{hint}")
                file.unread.update(re.findall(r"""(\w+)[ =:"']+([^\s"']+)""", line.removeprefix("export")))
                skipped = number  # an open quote has taken the following lines along, so read them again
                break
            if name and value is not None:
                try:
                    meant = _meant(name, value, written)
                    file.values[name] = _absolute(meant, path.parent) if name in CERTIFICATE_VARIABLES else meant
                except UserError as error:
                    file.faults.append(f"{path}: line {number}: {error}")
                    file.unread[name] = value
        else:
            return file
    raise UserError(f"{path}: {MAX_FAULTS} of its lines do not read NAME=value.")


def _meant(name: str, unescaped: str, line: str) -> str:
    """Decide whether the backslashes of a quoted value are escapes or themselves. Raises UserError if both may be."""
    if not (quoted := _QUOTED.match(line)):
        if re.fullmatch("[“‘].*[”’]", unescaped):
            raise UserError("the value is in curly quotes; use straight ones.")
        return unescaped
    quote, typed = quoted.groups()
    escaped = set(re.findall(r"(?s)\\(.)", typed))
    if quote in escaped:
        return unescaped
    if escaped - _ESCAPES[quote]:  # whoever escapes backslashes leaves none like this
        return typed
    is_path = _NAME_OF_A_PATH.search(name) or _PATH.match(typed)
    lone = typed.replace("\\\\", "")
    if re.search(r"\\[abfrtv]\w", lone) or (is_path and "n" in escaped):
        raise UserError(
            r"in double quotes, \t, \n and their like are control characters. Put a Windows path in single quotes, "
            r"as in 'D:\tools\new', and a real tab or line break too."
        )
    return unescaped


def _absolute(paths: str, folder: Path) -> str:
    """Make a list of paths absolute, so that they also hold for a child process in another folder."""
    return os.pathsep.join(str(resolve_path(path, folder)) for path in paths.split(os.pathsep) if path)


def with_variables(text: str, values: Mapping[str, str]) -> str:
    """Set variables in the text of a .env file, where they stood or at the end. Other lines stay as they are."""
    from dotenv.parser import parse_stream

    end = "\r\n" if "\r\n" in text else "\n"
    escaped = {name: re.sub(r"[\\']", r"\\\g<0>", value) for name, value in values.items()}
    assignments = {name: f"{name}='{value}'{end}" for name, value in escaped.items()}
    new = dict(assignments)
    edited = ""
    for name, _, (line, _), _ in parse_stream(io.StringIO(text, newline="")):
        if name and name in assignments:
            line = line[: line.index(name)] + assignments[name]
            new.pop(name, None)
        edited += line
    if new and edited and not edited.endswith(("\n", "\r")):
        edited += end
    return edited + "".join(new.values())
