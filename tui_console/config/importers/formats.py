"""Other clients' config files, read as our own tables."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import rapidjson

from tui_console.base import nesting
from tui_console.base.errors import UserError
from tui_console.base.files import read_text, typing_hint
from tui_console.config.importers import appsettings, server_lists


def read_foreign(path: Path, environment: Mapping[str, str]) -> tuple[dict[str, Any], list[str]]:
    """The file as our own tables, and a message for each entry that cannot be used."""
    document, notes = _read_json(path), list[str]()
    if not isinstance(document, dict):
        raise UserError(f'{path}: should hold a JSON object, with the servers under "mcpServers".')
    if appsettings.recognizes(document):
        tables = appsettings.convert(document, path.parent, notes)
    else:
        tables = server_lists.convert(document, path, environment, notes)
    if not notes and not any(tables.values()):
        notes.append("lists no server or setting at its top level")
    return {key: table for key, table in tables.items() if table}, [f"{path}: {note}" for note in notes]


class _Reader(rapidjson.Decoder):
    def start_object(self) -> Any:
        return []

    def end_object(self, pairs: Any) -> dict[str, Any]:
        for key, times in Counter(key for key, _ in pairs).items():
            if times > 1 and not key.startswith(("//", "_", "#")):  # such keys are how people write comments
                raise UserError(f"the key {key!r} is given twice")
        return {key: value for key, value in pairs if not key.startswith("//")}


def _read_json(path: Path) -> Any:
    text = re.sub(r"\r\n?", "\n", read_text(path))
    try:
        document = _Reader(parse_mode=rapidjson.PM_COMMENTS | rapidjson.PM_TRAILING_COMMAS)(text)
        if nesting.depth(document) > nesting.MAX_DEPTH:
            raise RecursionError
        return document
    except RecursionError as error:
        raise UserError(f"{path}: {nesting.TOO_DEEP}") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    except rapidjson.JSONDecodeError as error:
        place, _, cause = str(error).partition(": ")
        number = text.encode().count(b"\n", 0, int(place.split()[-1])) + 1
        line = text.split("\n")[number - 1]
        hint = r' Double each backslash, as in "D:\\tools".' if "\\" in line else typing_hint(line)
        raise UserError(f"{path}: line {number} is not JSON: {cause}{hint}") from error
