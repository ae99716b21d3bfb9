"""Describes the server that the proxy stands in front of: a command line, or an entry of config.toml."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from tui_console.base.errors import UserError, suggestion
from tui_console.config.options import Options
from tui_console.secrets.masking import Secrets
from tui_console.servers.command import Command
from tui_console.servers.errors import ServerError
from tui_console.servers.watched_files import WatchedFiles


@dataclass(frozen=True)
class Upstream:
    command: Command
    files: WatchedFiles
    secrets: Secrets
    name: str | None = None
    build: str | None = None
    start_timeout: float = 120


def from_words(words: list[str]) -> Upstream:
    command, secrets = Command(words, _own_environment(), Path.cwd()), Secrets()
    secrets.learn({"args": words, "env": command.env})
    return Upstream(command, WatchedFiles(words, command.cwd, watch=None), secrets)


def from_config(name: str, options: Options) -> Upstream:
    """Describe the server of an entry. Raises UserError."""
    from tui_console.config.config import Config
    from tui_console.servers.environment import command_of, files_of

    config = Config(options)
    if not (entry := config.servers.get(name)):
        unknown = f"There is no server {name!r} in {config.path}.{suggestion(name, config.servers)}"
        raise UserError("\n".join([*config.problems, unknown, "A command goes after --."]))
    if not (settings := entry.settings):
        raise UserError(config.secrets.mask(entry.problem))
    if settings.url:
        raise UserError(f"{name} is reached by its URL. The proxy stands in front of a server that speaks stdio.")
    if "proxy" in settings.args and name in settings.args and "--" not in settings.args:
        raise UserError(f"servers.{name} is the proxy itself. Give that entry the server's own command.")
    try:
        command = command_of(
            settings, entry.base, config, lambda fault: print(fault, file=sys.stderr), _own_environment()
        )
    except ServerError as error:
        raise UserError(f"servers.{name}: {error}") from error
    start_timeout = settings.start_timeout or settings.timeout
    return Upstream(command, files_of(settings, entry.base), config.secrets, name, settings.build, start_timeout)


def _own_environment() -> dict[str, str]:
    """Return the environment as the client gave it. Python adds LC_CTYPE to os.environ where no locale is set."""
    if "LC_CTYPE" not in os.environ:
        return dict(os.environ)
    import psutil

    return psutil.Process().environ()
