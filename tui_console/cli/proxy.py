"""`proxy`. With a command line it imports neither the config's tables nor mcp, so that it starts at once."""

import argparse
import asyncio
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from tui_console.base import collector
from tui_console.base.errors import UserError, suggestion
from tui_console.config.options import Options
from tui_console.secrets.masking import Secrets
from tui_console.servers.client.catalog import ServerError
from tui_console.servers.command import Command
from tui_console.servers.proxy.capture import Capture
from tui_console.servers.proxy.service import Proxied, ProxyService
from tui_console.servers.watched_files import WatchedFiles

USAGE = "Give either a server of config.toml or a command: `tuiconsole proxy shop`, `tuiconsole proxy -- node shop.js`"


def proxy_command(args: argparse.Namespace, options: Options) -> NoReturn:
    if bool(args.server) == bool(args.words):
        raise UserError(USAGE)
    server, secrets = _from_config(args.server, options) if args.server else _from_words(args.words)
    about = {"kind": "proxy", "server": args.server, "command": server.command.words, "cwd": str(server.command.cwd)}
    capture = Capture(about, secrets, args.capture)
    collector.resume(collector.FOR_A_COMMAND)

    async def serve() -> int:
        return await ProxyService(server, capture).serve()

    status = asyncio.run(serve())
    capture.close()
    if status < 0:  # end as the server did
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    sys.stderr.flush()
    os._exit(status)  # a thread still waits on the client's pipe


def _from_words(words: list[str]) -> tuple[Proxied, Secrets]:
    command, secrets = Command(words, _own_environment(), Path.cwd()), Secrets()
    secrets.learn({"args": words, "env": command.env})
    return Proxied(command, WatchedFiles(words, command.cwd, watch=None)), secrets


def _from_config(name: str, options: Options) -> tuple[Proxied, Secrets]:
    from tui_console.cli.headless import require_trust
    from tui_console.cli.output import warn
    from tui_console.config.config import Config
    from tui_console.servers.environment import command_of, files_of

    require_trust(options)
    config = Config(options)
    if not (entry := config.servers.get(name)):
        unknown = f"There is no server {name!r} in {config.path}.{suggestion(name, config.servers)}"
        raise UserError("\n".join([*config.problems, unknown, "A command goes after --."]))
    if not (settings := entry.settings):
        raise UserError(entry.problem)
    if settings.url:
        raise UserError(f"{name} is reached by its URL. The proxy stands in front of a server that speaks stdio.")
    if "proxy" in settings.args and name in settings.args and "--" not in settings.args:
        raise UserError(f"servers.{name} is the proxy itself. Give that entry the server's own command.")
    try:
        command = command_of(settings, entry.base, config, warn, inherited=_own_environment())
    except ServerError as error:
        raise UserError(f"servers.{name}: {error}") from error
    files = files_of(settings, entry.base)
    return Proxied(command, files, settings.build, settings.start_timeout or settings.timeout), config.secrets


def _own_environment() -> dict[str, str]:
    """The environment as the client gave it. Python adds LC_CTYPE to os.environ where no locale is set."""
    import psutil

    given = psutil.Process().environ() if "LC_CTYPE" in os.environ else os.environ
    return {name: value for name, value in os.environ.items() if name in given}
