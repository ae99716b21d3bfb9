"""What the commands without a screen share."""

import argparse
import asyncio
import inspect
import json
import signal
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING

from tui_console.base import collector
from tui_console.base.errors import UserError
from tui_console.cli.output import mask_with, show_status, take_over_streams, warn
from tui_console.cli.parser import COMMANDS
from tui_console.config import trust
from tui_console.config.options import Options
from tui_console.tools.events import Activity, Event, Notice, SourceLogged

if TYPE_CHECKING:
    from tui_console.console.console import Console
    from tui_console.models.llm.launch import ModelProcess
    from tui_console.tools.host import User


def dispatch(args: argparse.Namespace, options: Options) -> int:
    """Run a command's function, which may be a coroutine."""
    take_over_streams()
    collector.resume(collector.FOR_A_COMMAND)
    module, name = COMMANDS[args.command][0].split(":")
    outcome = getattr(import_module(f"tui_console.cli.{module}"), name)(args, options)
    return asyncio.run(_until_signalled(outcome)) if inspect.isawaitable(outcome) else int(outcome)


async def _until_signalled(command: Awaitable[int]) -> int:
    """SIGTERM and SIGHUP cancel the command, so that it ends its child processes."""
    task = asyncio.ensure_future(command)
    with suppress(NotImplementedError, AttributeError):  # Windows has neither
        for number in (signal.SIGHUP, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    try:
        return await task
    except asyncio.CancelledError:
        return 130


def require_trust(options: Options) -> None:
    if trust.needs_asking(options):
        raise UserError(
            f"{options.folder / 'config.toml'} has not been trusted. This folder's config.toml, .env and plugins/ "
            "can run code and redirect keys. Pass --trust to use them, or open the console here once and agree."
        )


@asynccontextmanager
async def headless_console(
    args: argparse.Namespace,
    options: Options,
    wanted: str | None = None,
    user: "User | None" = None,
    process: "ModelProcess | None" = None,
    interactive: bool = False,
    watch: bool = False,
) -> AsyncIterator["Console"]:
    """A started Console whose notices go to stderr. Raises UserError for an untrusted folder or bad settings."""
    require_trust(options)
    from tui_console.checks.functions import all_functions
    from tui_console.console.console import Console
    from tui_console.console.logfile import log_to_file
    from tui_console.console.unattended import Unattended

    console = Console(options, user or Unattended(args.yes), interactive, process, watch=watch, functions=all_functions)
    mask_with(console.config.secrets)
    try:
        if console.config.problems:
            raise UserError("\n".join(console.config.problems))
        if options.role:
            console.switch_role(options.role)
        log_to_file(console.config.secrets)
        for reason in console.config.skipped:
            warn(reason)
        console.events.subscribe(_tell)
        if getattr(args, "wire", False):
            console.events.subscribe(_show_frame)
        console.start(wanted)
        yield console
    finally:
        await console.close()


async def settle(console: "Console") -> bool:
    """Wait for all sources, name those that failed on stderr, and return whether all are well."""
    await console.toolbox.settle()
    well = report_failures(console)
    for problem in console.unknown_disabled_tools():
        warn(problem)
    if wrong := console.check_names():
        raise UserError("\n".join(wrong))
    return well


def report_failures(console: "Console") -> bool:
    sources = console.toolbox.sources.values()
    for source in sources:
        if source.failure:
            warn(f"{source.name}: {source.failure}\n{source.failure.detail}".rstrip())
    return not any(source.state == "failed" for source in sources)


def _tell(event: Event) -> None:
    if isinstance(event, Notice):
        warn(event.text)
    elif isinstance(event, Activity):
        show_status(event.text)


def _show_frame(event: Event) -> None:
    if isinstance(event, SourceLogged) and (frame := event.frame):
        arrow = {"sent": "→", "received": "←", "note": "·"}[frame.direction]
        body = "" if frame.body is None else json.dumps(frame.body, ensure_ascii=False, default=str)
        summary = frame.summary if frame.direction == "note" or not body else ""
        warn(" ".join(filter(None, [event.name, arrow, summary, body])))
