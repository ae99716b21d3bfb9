"""Reads another client's config file, in JSON, TOML or YAML, as our own tables."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import rapidjson

from tui_console.base import nesting
from tui_console.base.errors import UserError
from tui_console.base.files import MAX_BYTES, read_text, read_toml, typing_hint
from tui_console.config.importers import appsettings, server_lists
from tui_console.config.importers.entries import Notes

_LIMITS = {".claude.json": 64 << 20}
"""That file also holds past prompts."""


def read_foreign(path: Path, folder: Path, environment: Mapping[str, str]) -> tuple[dict[str, Any], Notes]:
    """Give the file as our own tables, with notes on what they lack. `folder` is the working folder."""
    document = _read(path)
    notes = Notes()
    if not isinstance(document, dict):
        raise UserError(f'{path}: should hold a JSON object, with the servers under "mcpServers".')
    if appsettings.recognizes(document):
        tables = appsettings.convert(document, path.parent, notes.losses)
    else:
        tables = server_lists.convert(document, path, folder, environment, notes)
    if not notes.losses and not any(tables.values()):
        notes.losses.append("lists no server or setting at its top level")
    placed = Notes([f"{path}: {note}" for note in notes.losses], [f"{path}: {note}" for note in notes.remarks])
    return {key: table for key, table in tables.items() if table}, placed


def _read(path: Path) -> Any:
    suffix = path.suffix.lower()
    if suffix in (".mcpb", ".dxt"):
        raise UserError(f"{path}: is an MCP bundle. Unzip it, and name the manifest.json that it holds.")
    try:
        document = {".toml": read_toml, ".yaml": _read_yaml, ".yml": _read_yaml}.get(suffix, _read_json)(path)
    except RecursionError as error:
        raise UserError(f"{path}: {nesting.TOO_DEEP}") from error
    if nesting.depth(document) > nesting.MAX_DEPTH:
        raise UserError(f"{path}: {nesting.TOO_DEEP}")
    return document


def _read_yaml(path: Path) -> Any:
    import yaml

    text = read_text(path)
    try:
        for token in yaml.scan(text):
            if isinstance(token, yaml.AliasToken):  # a few of them can stand for gigabytes
                raise UserError(f"{path}: line {token.start_mark.line + 1} has an alias. Write its value out.")
        return json.loads(json.dumps(yaml.safe_load(text), default=str))  # keys and dates become text
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = typing_hint("".join(text.split("\n")[number - 1 : number]))
        raise UserError(f"{path}: line {number} is not YAML: {error.problem}.{hint}") from error
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise UserError(f"{path}: is not YAML: {error}") from error


class _Reader(rapidjson.Decoder):
    def start_object(self) -> Any:
        return []

    def end_object(self, pairs: Any) -> dict[str, Any]:
        for key, times in Counter(key for key, _ in pairs).items():
            if times > 1 and not key.startswith(("//", "_", "#")):  # such keys are how people write comments
                raise UserError(f"the key {key!r} is given twice")
        return {key: value for key, value in pairs if not key.startswith("//")}


def _read_json(path: Path) -> Any:
    text = re.sub(r"\r\n?", "\n", read_text(path, _LIMITS.get(path.name, MAX_BYTES)))
    try:
        return _Reader(parse_mode=rapidjson.PM_COMMENTS | rapidjson.PM_TRAILING_COMMAS)(text)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    except rapidjson.JSONDecodeError as error:
        place, _, cause = str(error).partition(": ")
        number = text.encode().count(b"\n", 0, int(place.split()[-1])) + 1
        line = text.split("\n")[number - 1]
        hint = r' Double each backslash, as in "D:\\tools".' if "\\" in line else typing_hint(line)
        raise UserError(f"{path}: line {number} is not JSON: {cause}{hint}") from error
