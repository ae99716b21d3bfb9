"""Converts one server's entry in another client's file to our table, and names each key that is left over."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from tui_console.base.errors import UserError, suggestion
from tui_console.base.text import letters
from tui_console.config.importers.clients import EXPLANATIONS, TRANSPORTS, WITHOUT_EFFECT, Key
from tui_console.config.targets import split_command


@dataclass
class Notes:
    """What a file holds that our tables do not."""

    losses: list[str] = field(default_factory=list)
    """What cannot be used, or may keep a server from working as it did there."""
    remarks: list[str] = field(default_factory=list)
    """What is left out and changes nothing about a server."""


@cache
def loosely(path: str) -> str:
    """Spell a key or a dotted path of keys without case and separators."""
    return ".".join(part if part == "*" else letters(part) for part in path.split("."))


class EntryReader:
    def __init__(self, keys: Mapping[str, Key], notes: Notes) -> None:
        self._spellings = list(keys)
        self._keys = {loosely(spelling): key for spelling, key in keys.items()}
        self._ranks = {path: rank for rank, path in enumerate(self._keys)}
        self._harmless = {loosely(path) for path in WITHOUT_EFFECT}
        self._groups = {path.partition(".")[0] for path in (*self._keys, *self._harmless) if "." in path}
        self._explanations = {loosely(path): text for path, text in EXPLANATIONS.items()}
        self._notes = notes

    def table(self, name: str, entry: Any) -> dict[str, Any]:
        """Convert an entry, whose variables stay as they are written. Raises UserError."""
        if not isinstance(entry, dict):
            raise UserError("it should be an object")
        table: dict[str, Any] = {}
        unused = {}
        for path, value in sorted(self._fields(entry), key=lambda item: self._ranks.get(loosely(item[0]), 0)):
            key = self._keys.get(loosely(path))
            if not key:
                unused[path] = value
            elif value in (None, "", {}) or (value == [] and not key.may_be_empty):
                continue
            elif not _put(table, path, key, value):
                self._notes.losses.append(f"server {name}: the key {path!r} is not used, since another says otherwise.")
        self._name_unused(name, unused)
        if other := _choose_target(table):
            self._notes.losses.append(f"server {name}: its {other} is not used, since its type says otherwise.")
        _split_command(table)
        if table.get("enabled"):
            del table["enabled"]
        return table

    def _fields(self, entry: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        for key, value in entry.items():
            if isinstance(value, dict) and letters(key) in self._groups:
                yield from ((f"{key}.{inner}", item) for inner, item in value.items())
            else:
                yield key, value

    def _name_unused(self, name: str, unused: dict[str, Any]) -> None:
        harmless = []
        for path, value in unused.items():
            loose = loosely(path)
            if {loose, f"{loose.partition('.')[0]}.*"} & self._harmless or path.startswith(("_", "#")):
                harmless += [] if value in (None, "", [], {}) else [path]
            elif loose in self._explanations and not value:
                continue
            elif loose in self._explanations:
                self._notes.losses.append(f"server {name}: {self._explanations[loose]} ({path}).")
            else:
                hint = suggestion(path, self._spellings, cutoff=0.8)
                self._notes.losses.append(f"server {name}: the key {path!r} is not used.{hint}")
        if harmless:
            self._notes.remarks.append(f"server {name}: keys that are not used here: {', '.join(harmless)}")


def _put(table: dict[str, Any], path: str, key: Key, value: Any) -> bool:
    """Set our key, and say whether the value is now in force. Raises UserError."""
    try:
        value = key.convert(value)
    except UserError as error:
        raise UserError(f"{path} {error}") from error
    if value is None:
        return True
    group, _, ours = key.ours.rpartition(".")
    place = table.setdefault(group, {}) if group else table
    if isinstance(place.get(ours), dict) and isinstance(value, dict):
        place[ours] |= value
        return True
    if value is False and ours == "enabled":
        place[ours] = False
    return bool(place.setdefault(ours, value) == value)


def _choose_target(table: dict[str, Any]) -> str | None:
    """Keep the command or the URL, as the entry's type says, and give the name of the other if it had both."""
    kind = str(table.pop("type", ""))
    transport = TRANSPORTS.get(letters(kind))
    if not table.keys() & {"command", "url"}:
        raise UserError("it has no command and no URL, as when an extension of its client provides it")
    if kind and not transport:
        raise UserError(f"its type is {kind!r}, and not stdio, http or sse.{suggestion(letters(kind), TRANSPORTS)}")
    other = None
    if "command" in table and "url" in table:
        if not transport:
            raise UserError("it has both a command and a URL, and no type that chooses one")
        other = "url" if transport == "stdio" else "command"
        del table[other]
    if transport in ("http", "sse") and "url" in table:
        table["transport"] = transport
    return other


def _split_command(table: dict[str, Any]) -> None:
    """Some clients take a list or a whole command line as the command."""
    command = table.get("command")
    is_line = isinstance(command, str) and re.match(r"[\w.-]+ [^']+$", command) and command.count('"') % 2 == 0
    if is_line and "args" not in table:
        command = split_command(table["command"])
    if isinstance(command, list):
        table["command"] = command[0]
        if arguments := [*command[1:], *table.get("args", [])]:
            table["args"] = arguments
