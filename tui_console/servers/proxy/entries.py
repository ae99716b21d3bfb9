"""Relates the console's sources to other clients: the entry that puts one there, and the source behind a capture."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import tomli_w

from tui_console.base.errors import UserError
from tui_console.base.paths import resolve_path
from tui_console.config.config import Config
from tui_console.config.targets import SCRIPTS
from tui_console.process.child import find_program
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Json


class ClientFormat(NamedTuple):
    file: str
    table: str
    has_type: bool = False
    lacks_path: bool = False
    """It is started from the desktop, and so does not have the PATH of a shell."""


CLIENTS = {
    "Claude Desktop": ClientFormat("claude_desktop_config.json", "mcpServers", lacks_path=True),
    "Claude Code": ClientFormat(".mcp.json", "mcpServers", has_type=True),
    "Cursor": ClientFormat(".cursor/mcp.json", "mcpServers", lacks_path=True),
    "VS Code": ClientFormat(".vscode/mcp.json", "servers", has_type=True),
    "Codex": ClientFormat("~/.codex/config.toml", "mcp_servers"),
}


def entry_text(client: str, source: ToolSource, config: Config) -> str:
    """Write the entry that runs a server through `proxy`, or a plugin through `serve`. Raises UserError."""
    form = CLIENTS[client]
    words, env = _serving(source, config) if source.section == "plugins" else _proxying(source.name, config)
    env = {"PATH": os.environ.get("PATH", os.defpath)} | env if form.lacks_path else env
    entry: Json = {"type": "stdio"} if form.has_type else {}
    entry |= {"command": sys.executable, "args": ["-P", "-m", "tui_console", *words]} | ({"env": env} if env else {})
    tables = config.secrets.mask({form.table: {source.name: entry}}, "file")
    return tomli_w.dumps(tables) if form.file.endswith(".toml") else json.dumps(tables, indent=2)


def matching_server(header: Json, config: Config) -> str | None:
    """Find the `[servers]` entry that runs the same code as the proxy that wrote this header."""
    theirs = _identity(proxied_command(header), Path(str(header.get("cwd"))))
    names = [
        name
        for name, entry in config.servers.items()
        if (settings := entry.settings) and settings.command
        if theirs
        == _identity(
            config.secrets.mask([settings.command, *settings.args], "file"),
            resolve_path(settings.cwd or ".", entry.base),
        )
    ]
    return header["server"] if header.get("server") in names else next(iter(names), None)


def proxied_command(header: Json) -> list[str]:
    words = header.get("command")
    return [str(word).replace("\0", "") for word in words] if isinstance(words, list) and words else ["server"]


def with_absolute_paths(words: Sequence[str], cwd: Path) -> list[str]:
    """Make each word that names a file or a folder absolute, so that the command runs anywhere."""
    places = [resolve_path(word, cwd) for word in words]
    is_path = [
        bool(re.search(r"[./\\]", word)) and os.path.lexists(place) for word, place in zip(words, places, strict=True)
    ]
    return [
        os.path.normpath(place) if found else word for word, place, found in zip(words, places, is_path, strict=True)
    ]


def _identity(words: Sequence[str], cwd: Path) -> list[str]:
    """Reduce a command to its script under any interpreter, or to its program wherever that is installed."""
    program, *arguments = (
        os.path.realpath(word) if Path(word).is_absolute() else word for word in with_absolute_paths(words, cwd)
    )
    if any(word.endswith(SCRIPTS) for word in arguments):
        return arguments
    return [
        program if program.endswith(SCRIPTS) else re.sub(r"[\d.]*(\.exe|\.cmd)?$", "", Path(words[0]).name),
        *arguments,
    ]


def _proxying(name: str, config: Config) -> tuple[list[str], dict[str, str]]:
    entry = config.servers[name]
    if not (settings := entry.settings) or not settings.command or settings.url:
        raise UserError(
            entry.problem or f"{name} is reached by its URL, and the proxy takes a server that speaks stdio."
        )
    if config.written("servers", name).get("command"):
        return ["proxy", name, "--config", str(config.path.absolute())], {}
    program, *arguments = with_absolute_paths(
        [settings.command, *settings.args], resolve_path(settings.cwd or ".", entry.base)
    )
    return ["proxy", "--", find_program(program, os.environ.get("PATH", "")) or program, *arguments], settings.env


def _serving(source: ToolSource, config: Config) -> tuple[list[str], dict[str, str]]:
    table = config.written("plugins", source.name)
    words = ["serve", "--only", source.name, *(["--config", str(config.path.absolute())] if table else [])]
    if source.location and not source.bundled and table.keys().isdisjoint(("path", "class", "url", "provider")):
        file = Path(source.location.path)
        words += ["--plugin", str(file.parent if file.name == "__init__.py" else file)]
    return words, {}
