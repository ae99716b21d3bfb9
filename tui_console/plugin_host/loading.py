"""Takes a worker through the steps that import the author's code and make a plugin of it."""

import sys
from dataclasses import replace
from pathlib import Path

from pydantic_core import to_jsonable_python

from tui_console.base.errors import UserError
from tui_console.config.config import Config
from tui_console.plugin_host.discovery.origins import table_location
from tui_console.plugin_host.discovery.targets import Target, parse_reference
from tui_console.plugin_host.environments.dependencies import StartError
from tui_console.plugin_host.environments.interpreters import Interpreter
from tui_console.plugin_host.plugin_source import PluginSource
from tui_console.plugin_host.worker import protocol
from tui_console.plugin_host.worker_client import WorkerClient
from tui_console.tools.tool import Failure


def module_of(target: Target, interpreter: Interpreter) -> protocol.Module:
    """Say how to import a target. On the console's own interpreter, a worker can import what a host script could."""
    paths = [Path(entry).absolute() for entry in sys.path] if interpreter.python == sys.executable else []
    inherited = [str(path) for path in paths if path != Path.cwd()]  # which `python -m` adds, trusted or not
    return protocol.Module(str(target.code), isinstance(target.code, Path), [*map(str, target.search)], inherited)


async def load(
    link: WorkerClient, target: Target, interpreter: Interpreter, config: Config
) -> dict[str, protocol.Found] | Failure:
    """Import a target. Return its plugins by name, or why the import failed."""
    request = protocol.Load(module_of(target, interpreter), [file.stem for file in target.files[1:]], target.members)
    try:
        return {found.name: found for found in await link.ask(request, target.location)}
    except StartError as error:
        failure, venv = error.failure, config.options.folder / ".venv"
    if failure.message.startswith(("ModuleNotFoundError", "ImportError")) and venv.is_dir() and not config.trusted:
        cause = failure.message.partition(". If it is a library")[0]
        return replace(failure, message=f"{cause}. This folder is not trusted; with --trust, its .venv would be used.")
    return failure


async def construct(
    link: WorkerClient, source: PluginSource, interpreter: Interpreter, config: Config
) -> protocol.Started | Failure:
    """Make a loaded plugin's instance. Return what `source.take_on` needs, or why there is none."""
    member, key = source.member, f"plugins.{source.member.table}.config"
    settings = protocol.Settings(to_jsonable_python(member.config), key, str(member.base))  # TOML has dates
    try:
        source.config_schema = await link.ask(protocol.GetConfigSchema(source.handle), source.location)
        for secret in await link.ask(protocol.Configure(source.handle, settings), source.location):
            config.secrets.add(secret)  # before `__init__` can print it, or fail with it
        return await link.ask(
            protocol.Start(source.handle, source.name, _context(source, interpreter)), source.location
        )
    except UserError as error:
        return Failure(f"plugins.{member.table}.context: {error}", location=table_location(config, member.table))
    except StartError as error:
        is_about_settings = error.failure.message.startswith(key)
        source.lacks_settings = is_about_settings and source.config_schema is not None
        if is_about_settings and member.config:
            return replace(error.failure, location=table_location(config, member.table))
        return error.failure


def _context(source: PluginSource, interpreter: Interpreter) -> protocol.Reference | None:
    if not source.member.context:
        return None
    target = parse_reference(*source.member.context)
    return protocol.Reference(module_of(target, interpreter), target.members[0])
