"""The user's tools in a stable form, so that a change to them is seen in review."""

import difflib
import json
from dataclasses import dataclass
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.base.files import read_text, write_atomic
from tui_console.checks.scenarios.recording.digests import stable
from tui_console.console.console import Console
from tui_console.tools.schema import MAX_DEPTH, depth
from tui_console.tools.tool import Json

VERSION = 1
MAX_BYTES = 64 * 1024 * 1024


@dataclass(frozen=True)
class Drift:
    added: list[str]
    removed: list[str]
    changed: list[str]
    diff: str


def surface(console: Console) -> dict[str, Json]:
    """By id. A bundled plugin counts only where `--only` names it."""
    sources, only = console.toolbox.sources, console.config.options.only
    return {
        tool.id: {
            "description": tool.description,
            "schema": stable(tool.schema),
            "asks_first": tool.needs_approval,
            **({"output_schema": stable(tool.output_schema)} if tool.output_schema else {}),
        }
        for tool in console.offered
        if not sources[tool.source].bundled or tool.source in only
    }


def write_snapshot(path: Path, tools: dict[str, Json]) -> None:
    """Overwrites nothing but a snapshot. Raises UserError."""
    if not tools:
        raise UserError("There are no tools of your own to write. Name them with --plugin, --mcp or --trust.")
    try:
        if path.exists() and (text := read_text(path, MAX_BYTES)).strip() and not _is_conflicted_snapshot(text):
            read_snapshot(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()  # so that it gets the usual permissions
        write_atomic(path, _text({"version": VERSION, "tools": tools}) + "\n")
    except OSError as error:
        raise UserError(f"{path}: cannot be saved: {error.strerror}") from error


def _is_conflicted_snapshot(text: str) -> bool:
    return text.startswith("{") and "\n<<<<<<<" in text and '"asks_first":' in text


def read_snapshot(path: Path) -> dict[str, Json]:
    try:
        data = json.loads(read_text(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not a snapshot of tools: {error}") from error
    match data:
        case {"version": int(version)} if version > VERSION:
            raise UserError(f"{path} was written by a newer tuiconsole. Upgrade to use it.")
        case {"version": int(), "tools": dict(tools)} if depth(tools) <= 4 * MAX_DEPTH:
            return tools
    raise UserError(f"{path} is not a snapshot of tools.")


def compare(before: dict[str, Json], now: dict[str, Json]) -> Drift:
    old, new = ({name: _text(stable(tool)).split("\n") for name, tool in tools.items()} for tools in (before, now))
    different = sorted(name for name in old | new if old.get(name) != new.get(name))
    lines = [
        line
        for name in different
        for line in difflib.unified_diff(old.get(name, []), new.get(name, []), f"{name} (snapshot)", name, lineterm="")
    ]
    return Drift(
        added=[name for name in different if name not in old],
        removed=[name for name in different if name not in new],
        changed=[name for name in different if name in old and name in new],
        diff="\n".join(lines),
    )


def _text(data: Json) -> str:
    return json.dumps(data, indent=2, sort_keys=True, ensure_ascii=False).encode(errors="backslashreplace").decode()
