"""All that the user's sources offer, in a stable form, so that a change to it is seen in review."""

import json
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.base.files import read_text, replace_content, saving
from tui_console.base.nesting import MAX_DEPTH, depth
from tui_console.base.text import count
from tui_console.checks.scenarios.recording.digests import stable
from tui_console.checks.sources import NOTHING_OWN, checked_sources, checked_tools
from tui_console.console.console import Console
from tui_console.servers.server import Server
from tui_console.tools.tool import Json

VERSION = 2
MAX_BYTES = 64 * 1024 * 1024
SECTIONS = {"tools": "tool", "resources": "resource", "templates": "template", "prompts": "prompt"}
SECTIONS |= {"instructions": "instruction text"}
"""Each with the word for one of its entries. Version 1 has only tools, without their annotations."""

Snapshot = dict[str, dict[str, Json]]
"""The entries of each section, by name."""


def take(console: Console) -> Snapshot:
    snapshot: Snapshot = {section: {} for section in SECTIONS}
    for tool in checked_tools(console):
        entry = {"description": tool.description, "schema": stable(tool.schema), "asks_first": tool.needs_approval}
        optional = {"output_schema": stable(tool.output_schema), "annotations": tool.annotations}
        snapshot["tools"][tool.id] = entry | {key: value for key, value in optional.items() if value}
    for server in (source for source in checked_sources(console) if isinstance(source, Server)):
        for section, entries in (("resources", server.resources), ("templates", server.templates)):
            snapshot[section] |= {
                f"{server.name} {each.uri}": {"name": each.name, "description": each.description, "mime": each.mime}
                for each in entries
            }
        for prompt in server.prompts:
            entry = {"description": prompt.description, "schema": stable(prompt.schema)}
            snapshot["prompts"][f"{server.name}.{prompt.name}"] = entry
        if server.catalog.instructions:
            snapshot["instructions"][server.name] = {"text": server.catalog.instructions}
    return console.config.secrets.mask(snapshot, "file")


def write_snapshot(path: Path, snapshot: Snapshot) -> None:
    """Overwrites nothing but a snapshot. Raises UserError."""
    if not any(snapshot.values()):
        raise UserError(f"There are no tools of your own to write. {NOTHING_OWN}")
    if path.exists() and (text := read_text(path, MAX_BYTES)).strip() and not _is_conflicted_snapshot(text):
        read_snapshot(path)
    filled = {section: entries for section, entries in snapshot.items() if entries or section == "tools"}
    with saving(path):
        replace_content(path, f"{as_text({'version': VERSION, **filled})}\n".encode())


def read_snapshot(path: Path) -> Snapshot:
    """Gives the sections that the file's version holds. Raises UserError."""
    try:
        data = json.loads(read_text(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not a snapshot of tools: {error}") from error
    match data:
        case {"version": int(version)} if version > VERSION:
            raise UserError(f"{path} was written by a newer tuiconsole. Upgrade to use it.")
        case {"version": int(version), "tools": dict()} if depth(data) <= 4 * MAX_DEPTH:
            snapshot = {section: data.get(section, {}) for section in (SECTIONS if version > 1 else ["tools"])}
            if all(isinstance(each, dict) and all(map(_is_entry, each.values())) for each in snapshot.values()):
                return snapshot
    raise UserError(f"{path} is not a snapshot of tools, which has a whole number as `version` and a table of `tools`.")


def as_far_as(now: Snapshot, stored: Snapshot) -> Snapshot:
    """Leaves out what the stored snapshot's version does not hold."""
    if stored.keys() == SECTIONS.keys():
        return now
    tools = now["tools"].items()
    return {"tools": {name: {key: tool[key] for key in tool if key != "annotations"} for name, tool in tools}}


def summary(snapshot: Snapshot) -> str:
    """Counts the entries, as in "3 tools, 1 prompt"."""
    return ", ".join(count(len(entries), SECTIONS[section]) for section, entries in snapshot.items() if entries)


def as_text(data: Json) -> str:
    return json.dumps(data, indent=2, sort_keys=True, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _is_entry(entry: object) -> bool:
    keys = ("schema", "output_schema", "annotations")
    return isinstance(entry, dict) and all(isinstance(entry.get(key, {}), dict) for key in keys)


def _is_conflicted_snapshot(text: str) -> bool:
    return text.startswith("{") and "\n<<<<<<<" in text and '"asks_first":' in text
