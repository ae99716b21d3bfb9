"""Installs and removes packages. An installed package is its ZIP, so one rename replaces it whole."""

import asyncio
import os
import shutil
import tempfile
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tui_console.base.errors import UserError, suggestion
from tui_console.base.watcher import Watcher
from tui_console.plugin_host.declarations import PluginDeclaration, PluginDeclarer
from tui_console.plugin_host.discovery.origins import Origin, installed_folder
from tui_console.plugin_host.packages import archives
from tui_console.plugin_host.plugin_source import PluginSource
from tui_console.plugin_host.worker_pool import WorkerPool
from tui_console.sources.registry import Registry
from tui_console.tools.events import Activity, Events, Notice
from tui_console.tools.source import ToolSource
from tui_console.tools.toolbox import Toolbox

_DRAFT = ".installing-"
_ABANDONED = 60 * 60
"""Seconds after which a draft is taken to be that of an install that was killed."""


async def install(archive: Path, pool: WorkerPool, toolbox: Toolbox) -> list[str]:
    try:
        installed_folder().mkdir(parents=True, exist_ok=True)
        await asyncio.to_thread(_sweep)
        with tempfile.TemporaryDirectory(
            dir=installed_folder().parent, prefix=_DRAFT, ignore_cleanup_errors=True
        ) as place:
            scratch = Path(place).resolve()
            package = await asyncio.to_thread(_stage, archive, scratch)
            destination = installed_folder() / f"{package.name}.zip"
            sources = await _try_out(package, pool, toolbox)
            for source in sources:
                if not source.failure:
                    continue
                is_unset = isinstance(source, PluginSource) and source.lacks_settings and not source.planned.config
                if is_unset and not destination.exists():
                    toolbox.events.emit(Notice(f"{source.name} needs settings: {source.failure.message}"))
                else:
                    cause = str(source.failure).replace(f"{scratch / 'unpacked'}{os.sep}", "")
                    kept = " The installed version stays." if destination.exists() else ""
                    raise UserError(f"{archive.name} was not installed.{kept} {source.name}: {cause}")
            (scratch / "package.zip").replace(destination)
    except OSError as error:
        raise UserError(f"{error.filename or archive}: {error.strerror}") from error
    return [source.name for source in sources]


def remove(name: str) -> None:
    packages = {archive.stem: archive for archive in sorted(installed_folder().glob("*.zip"))}
    for archive in [] if name in packages else list(packages.values()):
        with suppress(UserError):  # a damaged one goes by its own name
            for target in archives.unpack_cached(archive).targets:
                packages = {target.name_of(kind): archive for kind in target.classes()} | packages
    if name not in packages:
        known = f" Installed: {', '.join(sorted(packages))}." if packages else ""
        raise UserError(f"No installed package is named {name!r}.{suggestion(name, packages)}{known}")
    cache = archives.cache_of(packages[name])
    try:
        packages[name].unlink()
    except OSError as error:
        raise UserError(f"{packages[name]}: {error.strerror}") from error
    shutil.rmtree(cache, ignore_errors=True)


def _sweep() -> None:
    for draft in installed_folder().parent.glob(f"{_DRAFT}*"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED:
                shutil.rmtree(draft)


def _stage(archive: Path, scratch: Path) -> archives.Package:
    archives.extract(archive, scratch / "unpacked")
    package = archives.identify(scratch / "unpacked", archive)
    with archive.open("rb") as source, (scratch / "package.zip").open("wb") as copy:
        shutil.copyfileobj(source, copy)
        copy.flush()
        os.fsync(copy.fileno())
    return package


async def _try_out(package: archives.Package, pool: WorkerPool, toolbox: Toolbox) -> list[ToolSource]:
    """Load it as a console would, dependencies and config included, beside whatever runs now."""

    def declare(_: Collection[str]) -> list[PluginDeclaration]:
        origins = [Origin("installed", target) for target in package.targets]
        declared = declarer.declare(origins, {"console", *pool.config.servers})
        return [replace(one, is_enabled=True) for one in declared if one.planned.origin in origins]

    events = Events()
    events.subscribe(lambda event: toolbox.events.emit(event) if isinstance(event, Activity) else None)
    registry = Registry(Toolbox(pool.config, events, toolbox.consent), Watcher(enabled=False), is_attended=False)
    apart = WorkerPool(pool.config, pool.requests)
    declarer = PluginDeclarer(registry, apart)
    try:
        registry.start([declare])
        await registry.toolbox.settle()
    finally:
        await registry.close()
        apart.close()
    return list(registry.toolbox.sources.values())
