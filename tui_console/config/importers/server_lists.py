"""Finds the MCP servers in another client's file, and the folder that each one runs in."""

import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tui_console.base.errors import UserError, suggestion
from tui_console.base.text import letters
from tui_console.config.importers import clients
from tui_console.config.importers.entries import EntryReader, Notes, loosely
from tui_console.config.importers.placeholders import Placeholders
from tui_console.config.targets import name_for

Json = dict[str, Any]


@dataclass
class _Listed:
    entry: Any
    workspace: Path
    """The project that it belongs to."""
    is_off: bool = False


def convert(document: Json, path: Path, folder: Path, environment: Mapping[str, str], notes: Notes) -> Json:
    """Give the file's servers as our tables. `folder` is the working folder. Raises UserError."""
    home = path.parent.resolve()
    clients_folder = next((place for place in (home, home.parent) if place.name in clients.FOLDERS), None)
    workspace = clients_folder.parent if clients_folder else home
    found = {name: _Listed(entry, workspace) for name, entry in _entries(document, path, notes).items()}
    _add_projects(document, found, folder.resolve(), notes)
    signs = [sign for each in found.values() for key, sign in clients.SIGNS.items() if _at(each.entry, key) is not None]
    client = clients_folder.name if clients_folder else next(iter(signs), path.name)
    reader = EntryReader(clients.KEYS | clients.OWN_MEANINGS.get(client, {}), notes)
    placeholders = Placeholders(_input_defaults(document), environment, notes.losses)
    servers = {}
    for name, listed in found.items():
        try:
            table = placeholders.fill(name, reader.table(name, listed.entry), listed.workspace)
        except UserError as error:
            notes.losses.append(f"server {name} cannot be used: {error}")
            continue
        if listed.workspace != home and listed.workspace.is_dir():
            table = anchored({**table, "cwd": table.get("cwd", ".")} if "command" in table else table, listed.workspace)
        if listed.is_off or _is_switched_off(name, document):
            table["enabled"] = False
        if tools := _switched_off_tools(name, document):
            table["disabled_tools"] = [*table.get("disabled_tools", []), *tools]
        servers["console_server" if name == "console" else name] = table  # our own functions have that name
    notes.remarks += [f"the key {place!r} is not used" for place in _unread(document, found)]
    return {"servers": servers}


def anchored(table: Json, folder: Path) -> Json:
    """Make a server's paths start at `folder`, whichever file its table stands in."""

    def anchor(path: Any) -> Any:
        if isinstance(path, list):
            return [anchor(item) for item in path]
        return str(folder / path) if isinstance(path, str) and not path.startswith(("~", "$")) else path

    return {key: anchor(value) if key in ("cwd", "env_file", "watch") else value for key, value in table.items()}


def _unread(table: Json, found: Collection[str], above: str = "") -> Iterator[str]:
    """Yield the places beside the lists that speak of MCP, such as the servers of one of Codex's profiles."""
    read = [loosely(place) for place in (*clients.LISTS, *clients.SWITCHED_OFF, clients.ONLY_ALLOWED, "mcp.inputs")]
    for key, value in table.items():
        place = f"{above}{key}"
        if loosely(place) in read or key in (*found, "projects", "server", "permission", "tools"):
            continue
        if isinstance(value, dict) and letters(key) != "mcpservers":
            yield from _unread(value, found, f"{place}.")
        elif value and "mcp" in place.lower():
            yield place


def _all_at(document: Any, path: str) -> Iterator[Any]:
    """Follow a dotted path, which the file may also spell as one key."""
    for key, value in document.items() if isinstance(document, dict) else ():
        if loosely(key) == loosely(path):
            yield value
        elif loosely(key) == loosely(path).partition(".")[0]:
            yield from _all_at(value, path.partition(".")[2])


def _at(document: Any, path: str) -> Any:
    return next(_all_at(document, path), None)


def _entries(document: Json, path: Path, notes: Notes) -> Json:
    """Give each server's entry by its name, however the file lists them."""
    lists = [found for place in clients.LISTS for found in _all_at(document, place) if found is not None]
    if lists:
        return _by_name(lists, path, notes)
    if isinstance(_at(document, "server.mcp_config"), dict):
        return {str(document.get("name", path.parent.name)): _bundled_server(_at(document, "server.mcp_config"))}
    if "name" in document and (
        document.keys() & {"packages", "remotes"} or "server.schema" in str(_at(document, "$schema"))
    ):
        raise UserError(
            f"{path}: is a registry's server.json, which tells where a server is published and not how you run it. "
            "Give its package or address instead, as in --mcp 'npx -y PACKAGE' or --mcp URL."
        )
    for place in clients.SHARED_LISTS:
        if isinstance(shared := _at(document, place), dict) and any(map(_is_entry, shared.values())):
            return shared
    if isinstance(document.get("command"), str) or ("type" in document and isinstance(document.get("url"), str)):
        target = {key: document[key] for key in ("command", "url") if isinstance(document.get(key), str)}
        words = document["args"] if isinstance(document.get("args"), list) else []
        return {str(document.get("name") or name_for(target | {"args": list(map(str, words))})): document}
    if not isinstance(document.get("name"), str) and any(map(_is_entry, document.values())):  # not a package.json
        return {name: entry for name, entry in document.items() if name not in ("$schema", "inputs")}
    if _projects(document):
        return {}
    near = next(filter(None, (suggestion(key, ["mcpServers"], cutoff=0.7) for key in document)), "")
    raise UserError(f'{path}: holds no MCP servers. They go under "mcpServers" or "servers".{near}')


def _by_name(lists: list[Any], path: Path, notes: Notes) -> Json:
    entries: Json = {}
    for listed in lists:
        if isinstance(listed, dict):
            pairs = list(listed.items())
        elif listed and isinstance(listed, list) and all(_at(entry, "name") for entry in listed):
            pairs = [(str(_at(entry, "name")), entry) for entry in listed]
        else:
            raise UserError(f"{path}: the servers should be an object, with a key for each one's name.")
        for name, entry in pairs:
            if entries.get(name, entry) != entry:
                notes.losses.append(f"server {name} is listed twice, and the later entry is used")
            entries[name] = entry
    return entries


def _is_entry(value: Any) -> bool:
    targets = {letters(spelling) for spelling, key in clients.KEYS.items() if key.ours in ("command", "url")}
    return isinstance(value, dict) and not targets.isdisjoint(map(letters, value))


def _bundled_server(config: Json) -> Json:
    """Give the entry of an MCP bundle's manifest, for this platform."""
    override = _at(config, f"platform_overrides.{sys.platform}")
    entry = {key: value for key, value in config.items() if key != "platform_overrides"}
    return entry | override if isinstance(override, dict) else entry


def _input_defaults(document: Json) -> Json:
    """Give the defaults of VS Code's `inputs` and of a bundle's `user_config`, where one that is optional is empty."""
    defaults: Json = {}
    for place in ("inputs", "mcp.inputs", "settings.mcp.inputs"):
        if isinstance(inputs := _at(document, place), list):
            defaults |= {str(item.get("id")): item.get("default") for item in inputs if isinstance(item, dict)}
    if isinstance(fields := _at(document, "user_config"), dict):
        for name, item in fields.items():
            default = _at(item, "default")
            default = default[0] if isinstance(default, list) and len(default) == 1 else default
            defaults[name] = "" if default is None and not _at(item, "required") else default
    return defaults


def _projects(document: Json) -> dict[Path, Json]:
    """Give the projects of Claude Code's ~/.claude.json that say something about servers."""
    projects = document["projects"] if isinstance(document.get("projects"), dict) else {}
    return {
        Path(place): project
        for place, project in projects.items()
        if isinstance(_at(project, "mcpServers"), dict)
        and (project.get("mcpServers") or _at(project, "disabledMcpServers"))
    }


def _add_projects(document: Json, found: dict[str, _Listed], folder: Path, notes: Notes) -> None:
    """Add the servers of each project. Inside one of the projects, its servers win, and those of the others are off."""
    projects = _projects(document)
    current = next((place for place in (folder, *folder.parents) if place in projects), None)
    for place in sorted(projects, key=lambda place: place != current):
        for name, entry in _at(projects[place], "mcpServers").items():
            if place != current and name in found and found[name].entry == entry:
                continue
            free = name
            while place != current and free in found:
                free = f"{free}_{letters(place.name) or 'project'}"
            found[free] = _Listed(entry, place, is_off=current not in (None, place))
            if found[free].is_off:
                notes.remarks.append(f"server {free} is switched off, since it belongs to the project {place}")
    for name, listed in found.items():
        project = projects.get(current or listed.workspace, {})
        listed.is_off = listed.is_off or _is_switched_off(name, project)


def _is_switched_off(name: str, document: Json) -> bool:
    def is_in(place: str) -> bool | None:
        return name in names if isinstance(names := _at(document, place), list) else None

    wildcards = [pattern for pattern in _denied_tools(document) if pattern.endswith("*") and pattern != "*"]
    by_pattern = any(fnmatchcase(f"{name}_", pattern) for pattern in wildcards)
    return by_pattern or any(map(is_in, clients.SWITCHED_OFF)) or is_in(clients.ONLY_ALLOWED) is False


def _switched_off_tools(name: str, document: Json) -> list[str]:
    patterns = _denied_tools(document)
    return [tool for pattern in patterns if (tool := pattern.removeprefix(f"{name}_")) not in (pattern, "*")]


def _denied_tools(document: Json) -> list[str]:
    """Give the patterns, such as `SERVER_TOOL` or `SERVER*`, that opencode is told not to offer."""
    tables = [table for place in ("tools", "permission") if isinstance(table := document.get(place), dict)]
    return [pattern for table in tables for pattern, rule in table.items() if rule is False or rule == "deny"]
