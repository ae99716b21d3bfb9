"""Edits the user's config.toml and .env in place."""

import re
import tomllib
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from tui_console.base.errors import UserError
from tui_console.base.files import one_writer, read_text, read_toml, write_atomic
from tui_console.config.env_file import read_env_file, with_variables

Changes = Mapping[tuple[str, ...], Any]
"""A new value for each key path; None removes the key."""


def apply(document: MutableMapping[str, Any], changes: Changes, new_table: Callable[[], Any] = dict) -> None:
    for (*tables, key), value in changes.items():
        table = document
        for name in tables:
            if name not in table and value is not None:
                table[name] = new_table()
            table = table.get(name, {})
            if not isinstance(table, MutableMapping):
                raise UserError(f"cannot set {'.'.join([*tables, key])}: {name} is not a table")
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value


def edit_toml(path: Path, changes: Changes) -> None:
    """Change the file as it is on disk now, keeping its comments. One that does not parse is left alone."""
    with one_writer(path):
        meaning, text = (read_toml(path), read_text(path)) if path.exists() else ({}, "")
        apply(meaning, changes)
        edited = _edit(text, changes, meaning)
        if edited is None:
            raise UserError(f"{path}: this change cannot be written without upsetting the rest. Make it by hand.")
        write_atomic(path, _with_line_ends_of(text, edited))


def _with_line_ends_of(old: str, new: str) -> str:
    return re.sub(r"\r?\n", "\r\n", new) if "\r\n" in old else new


def _edit(text: str, changes: Changes, meaning: dict[str, Any]) -> str | None:
    """Give the new text if it means what it should. A new table among dotted keys can capture those that follow."""
    for new_table in (dict, tomlkit.inline_table):
        document = tomlkit.parse(text)
        with suppress(ValueError):
            apply(document, changes, new_table)
            edited = _restore_headings(text, tomlkit.dumps(document))
            if _filled(tomllib.loads(edited)) == _filled(meaning):
                return edited
    return None


def _restore_headings(before: str, after: str) -> str:
    """Put back the comments above a table's header, which tomlkit removes with the table before."""
    for comments, header in re.findall(r"(?m)((?:^#.*\n)+)(\[.*)", before):
        if comments not in after:
            after = f"\n{after}".replace(f"\n{header}", f"\n{comments}{header}", 1)[1:]
    return after


def _filled(table: dict[str, Any]) -> dict[str, Any]:
    pruned = {key: _filled(value) if isinstance(value, dict) else value for key, value in table.items()}
    return {key: value for key, value in pruned.items() if value != {}}


def store_secrets(path: Path, values: Mapping[str, str]) -> None:
    """Put variables into a .env file that only the user can read, and that git ignores."""
    with one_writer(path):
        ignore = path.with_name(".gitignore")
        ignored = read_text(ignore) if ignore.exists() else ""
        if path.name not in ignored.splitlines():
            write_atomic(ignore, _with_line_ends_of(ignored, "\n".join([*ignored.splitlines(), path.name, ""])))
        text = with_variables(read_text(path) if path.exists() else "", values)
        if not values.items() <= read_env_file(path, text).values.items():
            raise UserError(f"{path}: a line with an open quote would swallow the new value. Close the quote.")
        write_atomic(path, text, private=True)
