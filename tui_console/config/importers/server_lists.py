"""The server lists of Claude Desktop, Cursor, VS Code and their like."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tui_console.base.errors import UserError, suggestion
from tui_console.config.targets import split_command

_RENAMED = {
    "command": "command",
    "args": "args",
    "env": "env",
    "envFile": "env_file",
    "cwd": "cwd",
    "url": "url",
    "serverUrl": "url",
    "httpUrl": "url",
    "headers": "headers",
    "disabledTools": "disabled_tools",
    "excludeTools": "disabled_tools",
}
_KINDS = ("type", "transport", "transportType")
_READ = (*_RENAMED, *_KINDS, "disabled", "enabled", "timeout", "auth", "oauth", "dev", "sandbox", "sandboxEnabled")
_OF_NO_USE = ("name", "description", "autoApprove", "alwaysAllow", "trust", "gallery", "version", "$schema", "inputs")
_TRANSPORTS = {"": None, "stdio": None, "local": None, "http": None, "streamablehttp": "http", "sse": "sse"}
"""In VS Code, "http" falls back to SSE."""
_OAUTH = {"clientid": "client_id", "clientsecret": "client_secret", "scopes": "scopes", "redirecturi": "redirect_uri"}
_SYSTEM_VARIABLES = ("PATH", "HOME", "USER", "USERNAME", "HOSTNAME", "PWD", "SHELL", "LANG", "TERM", "TEMP")
_LONGEST_SECONDS = 3600
"""Clients that count a timeout in seconds allow no more; others count milliseconds."""


def convert(document: dict[str, Any], path: Path, environment: Mapping[str, str], notes: list[str]) -> dict[str, Any]:
    if isinstance(document.get("mcp"), dict) and "servers" in document["mcp"]:  # VS Code's settings.json
        document = document["mcp"]
    variables, servers = _Variables(document, path, environment, notes), {}
    for name, entry in _entries(document, path).items():
        try:
            servers[name] = variables.fill(_server(name, entry, notes), name)
        except UserError as error:
            notes.append(f"server {name} cannot be used: {error}")
        else:
            _locate(servers[name], variables.workspace, path.parent)
    return {"servers": servers}


def _entries(document: dict[str, Any], path: Path) -> dict[str, Any]:
    lists = [value for key, value in document.items() if key.lower().replace("_", "") in ("mcpservers", "servers")]
    if any(not isinstance(value, dict) for value in lists):
        raise UserError(f"{path}: the servers should be an object, with a key for each one's name.")
    if lists:
        return {name: entry for value in lists for name, entry in value.items()}
    if any(isinstance(value, dict) and value.keys() & _RENAMED for value in document.values()):
        return {name: entry for name, entry in document.items() if name not in ("$schema", "inputs")}
    near = next(filter(None, (suggestion(key, ["mcpServers"]) for key in document)), "")
    raise UserError(f'{path}: holds no MCP servers. They go under "mcpServers" or "servers".{near}')


def _server(name: str, entry: Any, notes: list[str]) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise UserError("it should be an object")
    spellings = {key.lower(): key for key in (*_READ, *_OF_NO_USE)}
    entry = {spellings.get(key.strip().lower(), key): value for key, value in entry.items() if value is not None}
    for key in entry:
        if key.lower() not in spellings:
            notes.append(f"server {name}: the key {key!r} is not used.{suggestion(key, _READ)}")
    table = {ours: entry[key] for key, ours in _RENAMED.items() if entry.get(key) not in (None, "", [], {})}
    for key in ("env", "headers"):
        if isinstance(table.get(key), dict):
            table[key] = {name: as_text(value) for name, value in table[key].items() if value is not None}
    if isinstance(table.get("args"), list):
        table["args"] = [as_text(value) for value in table["args"]]
    kind = next((str(entry[key]) for key in _KINDS if key in entry), "")
    if (plain := re.sub(r"[-_\s]", "", kind).lower()) not in _TRANSPORTS:
        raise UserError(f"its type is {kind!r}, and not stdio, http or sse.{suggestion(plain, _TRANSPORTS)}")
    if _TRANSPORTS[plain] and "url" in table:
        table["transport"] = _TRANSPORTS[plain]
    if _flag(entry, "disabled", False) or not _flag(entry, "enabled", True):
        table["enabled"] = False
    if _flag(entry, "sandboxEnabled", False):
        notes.append(f"server {name}: there is no sandbox here, so it runs with your rights")
    if timeout := entry.get("timeout"):
        table["timeout"] = (
            timeout / 1000 if isinstance(timeout, int | float) and timeout > _LONGEST_SECONDS else timeout
        )
    if isinstance(client := entry.get("oauth") or entry.get("auth"), dict):
        plain_keys = {key.lower().replace("_", ""): value for key, value in client.items() if value}
        table["oauth"] = {ours: plain_keys[key] for key, ours in _OAUTH.items() if key in plain_keys}
    if isinstance(entry.get("dev"), dict) and (watch := entry["dev"].get("watch")):
        table["watch"] = watch if isinstance(watch, list) else [watch]
    return table


def _flag(entry: dict[str, Any], key: str, default: bool) -> bool:
    word = str(entry.get(key, default)).strip().lower()
    if word not in ("true", "false", "1", "0"):
        raise UserError(f"{key} should be true or false")
    return word in ("true", "1")


def as_text(value: Any) -> Any:
    """A number or a boolean as JSON spells it."""
    return str(value).lower() if isinstance(value, int | float) else value


def _locate(table: dict[str, Any], workspace: Path, folder: Path) -> None:
    """Editors start a server in the workspace, and some take a whole command line as its command."""
    command = table.get("command")
    is_line = isinstance(command, str) and re.match(r"[\w.-]+ [^']+$", command) and command.count('"') % 2 == 0
    if is_line and "args" not in table:
        table["command"], *table["args"] = split_command(table["command"])
    if workspace != folder.resolve():
        table |= anchored({**table, "cwd": table.get("cwd", ".")} if command else table, workspace)


def anchored(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A server's table whose paths start at `folder`, whichever file it stands in."""

    def anchor(path: Any) -> Any:
        if isinstance(path, list):
            return [anchor(item) for item in path]
        return str(folder / path) if isinstance(path, str) and not path.startswith(("~", "$")) else path

    return {key: anchor(value) if key in ("cwd", "env_file", "watch") else value for key, value in table.items()}


class _Variables:
    """Turns an editor's own variables into text, or into ours."""

    def __init__(self, document: dict[str, Any], path: Path, environment: Mapping[str, str], notes: list[str]) -> None:
        folder = path.parent.resolve()
        self.workspace = folder.parent if folder.name in (".vscode", ".cursor") else folder
        self._environment, self._notes = environment, notes
        listed = document.get("inputs")
        inputs = [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []
        self._defaults = {str(entry.get("id")): entry.get("default") for entry in inputs}
        self._known = {
            "workspaceFolder": str(self.workspace),
            "workspaceRoot": str(self.workspace),
            "workspaceFolderBasename": self.workspace.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }

    def fill(self, value: Any, server: str) -> Any:
        if isinstance(value, dict):
            return {key: self.fill(item, server) for key, item in value.items()}
        if isinstance(value, list):
            return [self.fill(item, server) for item in value]
        if isinstance(value, str):
            return re.sub(r"\$\{([^${}]*)\}", lambda found: self._lookup(found[1], server), value)
        return value

    def _lookup(self, text: str, server: str) -> str:
        kind, _, name = text.partition(":")
        if kind == "input":
            return self._input(name, server)
        if kind in ("command", "config", "workspaceFolder") and name:
            raise UserError(f"only its editor knows ${{{text}}}")
        return self._known.get(text, f"${{{text}}}")

    def _input(self, name: str, server: str) -> str:
        variable = re.sub(r"\W", "_", name, flags=re.ASCII).upper()
        if variable in _SYSTEM_VARIABLES or not variable[:1].isalpha():
            variable = f"INPUT_{variable}"
        if (default := self._defaults.get(name)) is not None:
            return f"${{{variable}:-{as_text(default)}}}"
        if variable not in self._environment:
            self._notes.append(f"server {server}: for ${{input:{name}}}, set {variable} in the environment or in .env")
        return f"${{{variable}}}"
