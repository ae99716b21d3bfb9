"""Works out the command line, the environment and the files that a `[servers]` entry stands for."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.base.paths import resolve_path
from tui_console.config.config import Config
from tui_console.config.env_file import read_env_file
from tui_console.config.tables.server import ServerSettings
from tui_console.servers.command import Command
from tui_console.servers.errors import SetupError
from tui_console.servers.watched_files import WatchedFiles

USUAL = {
    "PYTHONIOENCODING": "utf-8",  # MCP is UTF-8 in any locale
    "PYTHONUNBUFFERED": "1",  # a server's last words must not die in its buffer
    "COLUMNS": "500",  # loggers wrap tracebacks at this width
    "FASTMCP_ENABLE_RICH_LOGGING": "false",
}

_CONTAINER_RUNNER = re.compile(r"(?i)(?:^|[\s/\\])(?:docker|podman|nerdctl|finch|container)(?:-compose|\.exe)?\s")
_PASSED_BY_NAME = re.compile(r"\s(?:-[dit]*e[\s=]*|--env[\s=]+)([A-Za-z_]\w*)(?=\s|$)")


def command_of(
    settings: ServerSettings,
    base: Path,
    config: Config,
    log: Callable[[str], object],
    inherited: dict[str, str] | None = None,
) -> Command:
    """Make the command. It gets the `inherited` variables, or else ours without secrets. Raises SetupError."""
    stored: dict[str, str] = {}
    if settings.env_file:
        try:
            file = read_env_file(resolve_path(settings.env_file, base))
        except UserError as error:
            raise SetupError(f"env_file: {error}") from error
        stored = file.values
        config.secrets.learn(file.unread | stored)
        for fault in file.faults:
            log(fault)
    words = [os.path.expanduser(word) for word in (settings.command or "", *settings.args)]  # noqa: PTH111
    named = {name: config.env[name] for name in _passed_to_container(" ".join(words)) if name in config.env}
    env = (config.child_env(USUAL) if inherited is None else inherited) | named | stored | settings.env
    return Command(words, env, resolve_path(settings.cwd or ".", base))


def files_of(settings: ServerSettings, base: Path) -> WatchedFiles:
    words = [settings.command, *settings.args] if settings.command else []
    watch = None if settings.watch is None else [resolve_path(text, base) for text in settings.watch]
    return WatchedFiles(words, resolve_path(settings.cwd or ".", base), watch, is_built=bool(settings.build))


def _passed_to_container(line: str) -> list[str]:
    """List the variables that `docker run -e NAME` takes from its own environment. Naming one there is passing it."""
    runner = _CONTAINER_RUNNER.search(line)
    return _PASSED_BY_NAME.findall(line, runner.end() - 1) if runner else []
