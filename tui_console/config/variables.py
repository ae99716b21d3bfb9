"""Expands `${NAME}` in settings, from the environment and the .env files."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from itertools import dropwhile
from pathlib import Path
from typing import Any

from tui_console.base import paths
from tui_console.base.errors import UserError
from tui_console.base.files import read_text
from tui_console.config.env_file import EnvFile, read_env_file
from tui_console.config.options import Options
from tui_console.config.trust import is_trusted, named_config

_VARIABLE = re.compile(r"\$?\$\{(?:file:(?!-)([^}]+)|(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?)\}")


def env_files(options: Options) -> list[Path]:
    """List the .env files in use; a later one beats an earlier one."""
    folders = [paths.user_config()]
    if named := named_config(options):
        folders.append(named.parent)
    if is_trusted(options):
        folders.append(options.folder)
    return [folder / ".env" for folder in dict.fromkeys(folders)]


def read_environment(options: Options, on_read: Callable[[EnvFile], object] = lambda _: None) -> dict[str, str]:
    """Lay the process's environment over the .env files, where a blank hides no value. `os.environ` stays as it is."""
    files = [read_env_file(path) for path in env_files(options) if path.is_file()]
    for file in files:
        on_read(file)
    values: dict[str, str] = {}
    for layer in (*(file.values for file in files), os.environ):
        values |= {name: value for name, value in layer.items() if value or name not in values}
    return values


def overridden_in(options: Options, file: Path, name: str, value: str) -> str | None:
    """Say where another value of a variable would beat the one in this .env file."""
    later = list(dropwhile(file.__ne__, env_files(options)))[1:]
    layers = {str(path): read_env_file(path).values for path in later if path.is_file()}
    places = (layers | {"your environment": dict(os.environ)}).items()
    return next((place for place, layer in places if layer.get(name) not in (None, "", value)), None)


def expand(value: Any, environment: Mapping[str, str], key: str, base: Path | None = None) -> Any:
    """Fill in each `${NAME}` and `${NAME:-default}`, at any depth. `key` names `value` in errors.

    With a `base` for its path to start at, `${file:PATH}` is that file's text.
    """

    def lookup(match: re.Match[str]) -> str:
        file, name, default = match.groups()
        if match[0].startswith("$$"):
            return match[0][1:]
        if file:
            return _content(paths.resolve_path(file, base), key) if base else match[0]
        if sys.platform == "win32" and name not in environment:  # where Python gives every name in capitals
            name = name.upper()
        if default is not None:
            return environment.get(name) or default
        if name not in environment:
            raise UserError(
                f"{key}: {name} is not set, in the environment or in .env. For the text itself, write ${match[0]}."
            )
        return environment[name]

    if isinstance(value, dict):
        return {name: expand(item, environment, f"{key}.{name}", base) for name, item in value.items()}
    if isinstance(value, list):
        return [expand(item, environment, key, base) for item in value]
    return _VARIABLE.sub(lookup, value) if isinstance(value, str) else value


def _content(path: Path, key: str) -> str:
    try:
        return read_text(path).strip()
    except UserError as error:
        raise UserError(f"{key}: {error}") from error


def verbatim(text: str) -> str:
    """Give what `expand` turns into this very text."""
    return _VARIABLE.sub(r"$\g<0>", text)
