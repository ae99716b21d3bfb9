"""Reads PluginTestConsole's appsettings.json, whose keys ignore case."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import rapidjson
from pydantic.alias_generators import to_snake

from tui_console.base.errors import UserError, suggestion
from tui_console.base.text import letters
from tui_console.config.colors import CONSOLE_COLORS
from tui_console.config.importers.clients import as_text
from tui_console.config.variables import verbatim

_CONSOLE = {
    "PromptColor": ("console", "system_prompt_color"),
    "UserInputColor": ("console", "user_prompt_color"),
    "AssistentMessageColor": ("console", "assistant_color"),
    "AssistantMessageColor": ("console", "assistant_color"),
    "SystemPrompt": ("console", "prompt_text"),
    "SystemMessage": ("model", "system_message"),
}
_SERVER = {"Url": "url", "Command": "command", "ApiKey": "api_key", "ServerSystemMessage": "system_message"}
_SERVER_KEYS = ("Name", "Arguments", "ImpersonatingUser", *_SERVER)
_PLUGIN_KEYS = ("Name", "AssemblyQualifiedName", "JsonConfiguration")


def recognizes(document: dict[str, Any]) -> bool:
    keys = {letters(key): value for key, value in document.items()}
    has_only_plugins = isinstance(keys.get("plugins"), list) and not keys.keys() & {"mcpservers", "servers", "mcp"}
    return has_only_plugins or bool(keys.keys() & {"mcptoolsconfig", "testconsoleconfig"})


def convert(document: dict[str, Any], folder: Path, notes: list[str]) -> dict[str, Any]:
    top = {key.lower(): value for key, value in document.items()}
    tables: dict[str, Any] = {"console": {}, "model": {}}
    for key, value in _fields(top.get("testconsoleconfig"), tuple(_CONSOLE), "TestConsoleConfig", notes).items():
        table, name = _CONSOLE[key]
        numbered = dict(zip(map(str, range(16)), CONSOLE_COLORS, strict=True)) if name.endswith("color") else {}
        tables[table][name] = numbered.get(str(value), verbatim(value) if isinstance(value, str) else value)
    servers = _fields(top.get("mcptoolsconfig"), ("McpServers",), "McpToolsConfig", notes).get("McpServers")
    tables["servers"] = _entries(servers, "server", _SERVER_KEYS, _server, notes)
    tables["plugins"] = _entries(top.get("plugins"), "plugin", _PLUGIN_KEYS, lambda e: _plugin(e, folder), notes)
    return tables


def _fields(table: Any, known: tuple[str, ...], place: str, notes: list[str]) -> dict[str, Any]:
    """Give the known keys that have a value, in their usual spelling."""
    if not isinstance(table, dict):
        notes += [] if table is None else [f"{place} should be an object"]
        return {}
    spellings = {key.lower(): key for key in known}
    notes += [f"{place}: the key {k!r} is not used.{suggestion(k, known)}" for k in table if k.lower() not in spellings]
    return {spellings[k.lower()]: v for k, v in table.items() if k.lower() in spellings and v not in (None, "")}


def _entries(
    listed: Any,
    kind: str,
    known: tuple[str, ...],
    convert_one: Callable[[dict[str, Any]], tuple[str, dict[str, Any]]],
    notes: list[str],
) -> dict[str, Any]:
    if not isinstance(listed, list):
        notes += [] if listed is None else [f"the {kind}s should be a list"]
        return {}
    tables: dict[str, Any] = {}
    for number, entry in enumerate(listed, 1):
        fields = _fields(entry, known, f"{kind} {number}", notes)
        try:
            name, table = convert_one(fields)
            if name in tables:
                raise UserError(f"an earlier one is also called {name}")
            tables[name] = table
        except UserError as error:
            notes.append(f"{kind} {fields.get('Name', number)} cannot be used: {error}")
    return tables


def _server(fields: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    if not str(fields.get("Name", "")).strip():
        raise UserError("it has no Name")
    table = {ours: as_text(fields[key]) for key, ours in _SERVER.items() if key in fields}
    if "system_message" in table:
        table["system_message"] = verbatim(table["system_message"])
    if "api_key" in table:
        table["api_key_header"] = "ApiKey"
    if "ImpersonatingUser" in fields:
        table["headers"] = {"ImpersonatingUser": as_text(fields["ImpersonatingUser"])}
    if "Arguments" in fields:
        table["args"] = [as_text(word) for word in _embedded(fields, "Arguments", list, '"[\\"-y\\", \\"server\\"]"')]
    return str(fields["Name"]).strip(), table


def _plugin(fields: dict[str, Any], folder: Path) -> tuple[str, dict[str, Any]]:
    qualified = str(fields.get("AssemblyQualifiedName", ""))
    found = re.match(r"\s*([\w.]+)[.:](\w+)\s*(,|$)", qualified)
    if not found:
        raise UserError("its AssemblyQualifiedName should be like notes.NotesPlugin")
    module, name = found[1], found[2]
    beside = folder.joinpath(*module.split("."))
    if not (module.islower() or beside.with_suffix(".py").is_file() or (beside / "__init__.py").is_file()):
        raise UserError(f"{module}.{name} is a .NET class, and only Python classes can load here")
    table: dict[str, Any] = {"class": f"{module}:{name}"}
    if "JsonConfiguration" in fields:
        settings = _embedded(fields, "JsonConfiguration", dict, '{"Folder": "notes"}')
        table["config"] = {to_snake(key): _without_nulls(value) for key, value in settings.items() if value is not None}
    return to_snake(name.removesuffix("Plugin") or name), table


def _embedded(fields: dict[str, Any], key: str, kind: type, example: str) -> Any:
    """Read a value that is given either as it is, or as a string of its JSON."""
    try:
        value = (
            rapidjson.loads(fields[key], parse_mode=rapidjson.PM_TRAILING_COMMAS)
            if isinstance(fields[key], str)
            else fields[key]
        )
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, kind):
        raise UserError(f"its {key} should be like {example}")
    return value


def _without_nulls(value: Any) -> Any:
    """Drop each null, which TOML cannot hold."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return value
