"""The steps by which a worker imports the author's code, and makes a plugin of it."""

import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from tui_console.config.config import Config
from tui_console.plugin_host.discovery.origins import table_location
from tui_console.plugin_host.discovery.targets import Target
from tui_console.plugin_host.environments.dependencies import StartError
from tui_console.plugin_host.environments.interpreters import Interpreter
from tui_console.plugin_host.plugin_source import PluginSource, to_failure, to_location
from tui_console.plugin_host.worker_client import WorkerClient
from tui_console.process.channel import RemoteError
from tui_console.tools.tool import Failure, Json, Location


async def step(link: WorkerClient, method: str, params: Json, near: Location | None) -> Any:
    """A request that runs the author's code outside any call. Raises StartError and WorkerGoneError."""
    try:
        answer = await link.ask(method, params | {"near": near and asdict(near)})
    except (RemoteError, TypeError) as error:  # something that JSON cannot hold
        raise StartError(str(error), location=near) from error
    if "failure" in answer:
        failure = to_failure(answer["failure"])
        raise StartError(failure.message, failure.detail, failure.location)
    return answer["value"]


def import_params(target: Target, interpreter: Interpreter) -> Json:
    """On the console's own interpreter, a worker can import all that a host script could."""
    paths = [Path(entry).absolute() for entry in sys.path] if interpreter.python == sys.executable else []
    inherited = [path for path in paths if path != Path.cwd()]  # which `python -m` adds, trusted or not
    place = {"code": str(target.code), "is_path": isinstance(target.code, Path), "search": [*map(str, target.search)]}
    return {"module": place | {"inherited": [*map(str, inherited)]}}


async def load(link: WorkerClient, target: Target, interpreter: Interpreter) -> dict[str, Location | None] | Failure:
    """Import a target. Returns where each of its classes is, or why the import failed."""
    inner = [file.stem for file in target.files[1:]]
    params = import_params(target, interpreter) | {"inner": inner, "members": target.members}
    try:
        classes = await step(link, "load", params, target.location)
    except StartError as error:
        return error.failure
    return {name: to_location(place) for name, place in classes.items()}


async def construct(
    link: WorkerClient, source: PluginSource, interpreter: Interpreter, config: Config
) -> Json | Failure:
    """Make a loaded plugin's instance. Returns what `source.take_on` needs, or why there is none."""
    member, key = source.member, f"plugins.{source.member.table}.config"
    params = {"plugin": source.handle, "key": key, "base": str(member.base)}
    try:
        settings = to_jsonable_python(member.config)  # TOML has dates
        for secret in await step(link, "configure", params | {"settings": settings}, source.location):
            config.secrets.add(secret)  # before `__init__` can print it, or fail with it
        described: Json = await step(link, "start", {"plugin": source.handle, "name": source.name}, source.location)
    except StartError as error:
        is_tables = member.config and error.failure.message.startswith(key)
        return replace(error.failure, location=table_location(config, member.table)) if is_tables else error.failure
    return described | {"python": interpreter.python if interpreter.python != sys.executable else None}


async def renew(link: WorkerClient, source: PluginSource) -> None:
    """Make a new instance in the same process. Raises StartError and WorkerGoneError."""
    await step(link, "renew", {"plugin": source.handle}, source.location)
