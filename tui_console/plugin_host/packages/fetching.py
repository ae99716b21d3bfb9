"""Gets the code that is not yet on disk as Python: unpacks ZIPs and asks providers."""

import asyncio
import hashlib
from dataclasses import replace
from pathlib import Path

from pydantic_core import to_jsonable_python

from tui_console.base import paths
from tui_console.base.errors import UserError
from tui_console.plugin_host.discovery.origins import Fetch, table_location
from tui_console.plugin_host.discovery.planning import Launch, folder_venv, interpreter_path
from tui_console.plugin_host.discovery.targets import Target, parse_reference, targets_in
from tui_console.plugin_host.environments.dependencies import StartError
from tui_console.plugin_host.environments.interpreters import INSTALL_TIMEOUT, own_interpreter
from tui_console.plugin_host.packages.archives import unpack_cached
from tui_console.plugin_host.unit import Workshop, import_params, step
from tui_console.plugin_host.worker_client import WorkerClient, WorkerGoneError
from tui_console.tools.events import Activity
from tui_console.tools.tool import Failure, Location


async def carry_out(fetch: Fetch, shop: Workshop) -> list[Target] | Failure:
    if fetch.archive:
        try:
            return (await asyncio.to_thread(unpack_cached, fetch.archive)).targets
        except UserError as error:
            return Failure(str(error).removeprefix(f"{fetch.archive}: "), location=Location(str(fetch.archive)))
    assert fetch.table
    location = table_location(shop.config, fetch.table)
    try:
        return await _provide(fetch.table, shop, location)
    except (StartError, WorkerGoneError) as error:
        return replace(error.failure, location=error.failure.location or location)
    except (UserError, OSError) as error:
        return Failure(f"plugins.{fetch.table}: {str(error) or 'the provider took too long'}", location=location)
    finally:
        shop.events.emit(Activity(f"provider {fetch.table}", ""))


async def _provide(table: str, shop: Workshop, location: Location) -> list[Target]:
    def report(line: str) -> None:
        shop.events.emit(Activity(f"provider {table}", f"{table}: {shop.config.secrets.mask(line)[:60]}"))

    entry = shop.config.plugins[table]
    assert entry.settings
    settings, launch = entry.settings, Launch(env=tuple(entry.settings.env.items()))
    report("fetching")
    if settings.provider:
        target, options = parse_reference(settings.provider, entry.base), to_jsonable_python(settings.options)
        launch = replace(launch, python=interpreter_path(shop.config, table), venv=folder_venv(shop.config, target))
        interpreter = await shop.environments.interpreter(launch, [target], report)
    else:
        target, interpreter = Target("tui_console.plugin_host.packages.providers", ("UrlProvider",)), own_interpreter()
        options = {"url": settings.url, "sha256": settings.sha256}
    cache = paths.user_cache() / "providers" / hashlib.sha256(f"{target.code}{table}".encode()).hexdigest()[:16]
    cache.mkdir(parents=True, exist_ok=True)
    params = {"name": target.members[0], "cache": str(cache), "settings": options, "base": str(entry.base)}
    params |= import_params(target, interpreter) | {"key": f"plugins.{table}.options"}
    link = WorkerClient(shop.launcher.launch(shop.recipe(interpreter, launch)), shop.requests, report, lambda *_: None)
    try:
        async with asyncio.timeout(INSTALL_TIMEOUT):
            found = [Path(path) for path in await step(link, "provide", params, location)]
    finally:
        await link.close()
    if missing := [path for path in found if not path.exists()]:
        raise UserError(f"the provider gave {missing[0]}, which does not exist")
    targets = [target for path in found for target in targets_in(path.resolve())]
    if not targets:
        raise UserError("the provider gave no plugin")
    return targets
