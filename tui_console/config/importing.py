"""Merges another client's file into config.toml. What is already there is never replaced."""

import os
from collections import ChainMap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli_w

from tui_console.base.errors import UserError
from tui_console.base.files import read_toml
from tui_console.config.config import Config
from tui_console.config.editing import store_secrets
from tui_console.config.importers.formats import read_foreign
from tui_console.config.importers.server_lists import anchored
from tui_console.config.literal_keys import extract_secrets
from tui_console.config.tables.console import ConsoleSettings
from tui_console.config.tables.model import ModelSettings
from tui_console.config.tables.plugin import PluginSettings
from tui_console.config.tables.section import Section, parse
from tui_console.config.tables.server import ServerSettings
from tui_console.config.variables import expand, read_environment

_KINDS: dict[str, type[Section]] = {
    "console": ConsoleSettings,
    "model": ModelSettings,
    "plugins": PluginSettings,
    "servers": ServerSettings,
}
_PREFIXES = {"plugins": "plugin", "servers": "mcp"}
"""Of the variables for an entry's keys, so that none is taken for a model provider's."""


@dataclass
class Imported:
    added: list[str] = field(default_factory=list)
    """Each as its key in config.toml, such as "servers.crm"."""
    unchanged: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    """The names under which literal keys went to .env."""
    notes: list[str] = field(default_factory=list)
    """What could not be used, and what is left for the user to do."""


def import_file(path: Path, config: Config) -> Imported:
    read_environment(config.options)  # a .env or a config.toml that cannot be read stops it before anything is written
    if config.path.exists():
        read_toml(config.path)
    tables, notes = read_foreign(path, config.options.folder, config.env)
    outcome = Imported(notes=notes.losses + notes.remarks)
    changes: dict[tuple[str, ...], Any] = {}
    secrets: dict[str, str] = {}
    for section, table in tables.items():
        for name, value in table.items():
            key, found = f"{section}.{name}", dict[str, str]()
            if section in _PREFIXES:
                config.secrets.learn(value)
                value = _moved(value, path.parent.resolve(), config.path.parent.resolve())
                value, found = extract_secrets(value, f"{_PREFIXES[section]}_{name}", ChainMap(secrets, config.env))
            present = config.raw.get(section, {})
            existing = present.get(name) if isinstance(present, dict) else None
            try:
                if existing not in (None, value):
                    raise UserError(f"{key} is already in {config.path} with other settings, which were kept")
                outcome.notes += _check(section, name, value, config.env | found)
            except UserError as error:
                outcome.notes.append(f"not imported: {error}")
                continue
            (outcome.added if existing is None else outcome.unchanged).append(key)
            changes |= {(section, name): value} if existing is None else {}
            secrets |= {variable: secret for variable, secret in found.items() if variable not in config.env}
    if secrets:  # their names are set nowhere yet, so no other value can beat them
        store_secrets(config.path.with_name(".env"), secrets)
    if changes:
        config.save(changes)
    outcome.variables = list(secrets)
    return outcome


def _check(section: str, name: str, value: Any, environment: dict[str, str]) -> list[str]:
    """Raise UserError for what can never work. A variable that is not set yet is only noted."""
    key, table = (f"{section}.{name}", value) if section in _PREFIXES else (section, {name: value})
    try:
        tomli_w.dumps({name: table}).encode()
    except (TypeError, ValueError) as error:
        raise UserError(f"{key}: holds a null or another value that TOML cannot") from error
    try:
        table = expand(table, environment, key, Path())
    except UserError as error:
        return [str(error)]
    parse(_KINDS[section], table, key)
    return []


def _moved(table: dict[str, Any], origin: Path, destination: Path) -> dict[str, Any]:
    """Make an entry's relative paths go on starting at the file that it came from."""
    if origin == destination:
        return table
    if "class" in table:
        module = table["class"].partition(":")[0].partition(".")[0]
        beside = [place for place in (origin / f"{module}.py", origin / module) if place.exists()]
        return table | {"path": str(beside[0])} if beside else table
    words = [table.get("command"), *(table["args"] if isinstance(table.get("args"), list) else ())]
    relative = [word for word in words if isinstance(word, str) and word and not Path(word).is_absolute()]
    if any(map(os.path.exists, (origin / name for word in relative for name in (word, f"{word}.py")))):
        table = {**table, "cwd": table.get("cwd", ".")}
    return anchored(table, origin)
