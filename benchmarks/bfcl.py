"""Reads three sets of the Berkeley Function Calling Leaderboard v4 as cases for the built-in model.

They are the work of the Gorilla project (github.com/ShishirPatil/gorilla, Apache-2.0), and are not part of this one.
The folder is the leaderboard's `data`, with `BFCL_v4_*.json` and `possible_answer/`.
"""

import json
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.sentence_sets import Case
from tui_console.tools.tool import Json, Tool

SETS = ("simple_python", "multiple", "irrelevance")
TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}


@dataclass(frozen=True)
class PublicCase(Case):
    """Its `arguments` list the allowed values of each parameter, where "" means that it may be left out."""

    def is_met_by(self, tool: str | None, arguments: Json | None) -> bool:
        return tool == self.tool and _fits(arguments, self.arguments)

    def allows(self, arguments: Json) -> bool:
        return _fits(arguments, self.arguments, is_whole=False)


def load(folder: Path, name: str, held_out: bool) -> list[tuple[list[Tool], Case]]:
    """Gives each case with its tools. A third is held out, by the tool's name, since the sets share some tools."""
    file = f"BFCL_v4_{name}.json"
    answers = {} if name == "irrelevance" else {row["id"]: row for row in _rows(folder / "possible_answer" / file)}
    found = []
    for row in _rows(folder / file):
        tools = [Tool("bfcl", one["name"], one["description"], _schema(one["parameters"])) for one in row["function"]]
        [(wanted, allowed)] = answers[row["id"]]["ground_truth"][0].items() if answers else [(tools[0].name, {})]
        if (zlib.crc32(wanted.encode()) % 3 == 0) == held_out:
            sentence = row["question"][0][-1]["content"]
            found.append((tools, PublicCase(sentence, f"bfcl.{wanted}" if answers else None, allowed)))
    return found


def _rows(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def _schema(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    return {
        key: TYPES.get(value, value) if key == "type" and isinstance(value, str) else _schema(value)
        for key, value in node.items()
    }


def _fits(value: Any, wanted: Any, is_whole: bool = True) -> bool:
    """Compares as the leaderboard does: strings without case, spaces and some marks."""
    if isinstance(wanted, dict):
        if not isinstance(value, dict) or value.keys() - wanted.keys():
            return False
        return all(
            any(_fits(value[key], one, is_whole) for one in allowed) if key in value else "" in allowed or not is_whole
            for key, allowed in wanted.items()
        )
    if isinstance(wanted, list):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_fits, value, wanted))
    if isinstance(wanted, str):
        return isinstance(value, str) and _plain(value) == _plain(wanted)
    return value == wanted and isinstance(value, bool) == isinstance(wanted, bool)


def _plain(text: str) -> str:
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')
