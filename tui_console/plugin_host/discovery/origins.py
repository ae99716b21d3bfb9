"""Lists where plugins come from, in the order in which they claim their names."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from tui_console.base import paths
from tui_console.base.errors import UserError
from tui_console.base.paths import resolve_path
from tui_console.config.config import Config, Entry
from tui_console.config.tables.plugin import PluginSettings
from tui_console.plugin_host.discovery.targets import Target, parse_reference, read_source, scan, targets_in
from tui_console.tools.tool import Failure, Location

BUNDLED = tuple(sorted(file.stem for file in paths.bundled("plugins").glob("[!_.]*.py")))
ENTRY_POINTS = "tuiconsole.plugins"

Kind = Literal["named", "folder", "installed", "bundled"]


@dataclass(frozen=True)
class Fetch:
    """Work that yields targets and must not hold up the start: unpacking a ZIP, or asking a table's provider."""

    identity: str
    """Changes whenever the outcome may."""
    archive: Path | None = None
    table: str | None = None


@dataclass(frozen=True)
class Origin:
    """Code to load; or, with no target, a name under which to show that something is coming or has gone wrong."""

    kind: Kind
    target: Target | None = None
    table: str | None = None
    """The `[plugins.NAME]` that named it."""
    name: str = ""
    fetch: Fetch | None = None
    """The work that it waits for, or that has failed."""
    failure: Failure | None = None


Fetched = Mapping[Fetch, list[Target] | Failure]


def installed_folder() -> Path:
    return paths.user_data() / "plugins"


def table_location(config: Config, name: str) -> Location:
    opening = re.compile(rf"""\s*\[\s*plugins\s*\.\s*["']?{re.escape(name)}["']?\s*[].]""")
    lines = read_source(config.path).split("\n")
    return Location(str(config.path), next((n for n, line in enumerate(lines, 1) if opening.match(line)), 1))


class Discovery:
    """One look at the disk."""

    def __init__(self, config: Config, fetched: Fetched, entry_points: list[Target]) -> None:
        self._config = config
        self._fetched = fetched
        self.fetches: set[Fetch] = set()
        """All that are in use, done or not."""
        local = [config.options.folder / "plugins"] if config.trusted else []
        self.watched = [*local, installed_folder()]
        """The files and folders in which a change may add or remove a plugin."""
        bundled = [Origin("bundled", Target(paths.bundled("plugins") / f"{name}.py")) for name in BUNDLED]
        found = [
            *(origin for name, entry in config.plugins.items() for origin in self._table(name, entry)),
            *(origin for text in config.options.plugins for origin in self._option(text)),
            *self._unpacked(
                [target.within(folder.parent) for folder in local for target in scan(folder)], Origin("folder")
            ),
            *self._unpacked(scan(installed_folder()), Origin("installed")),
            *(Origin("installed", target) for target in entry_points),
        ]
        self.origins = _distinct(found, bundled)

    def _option(self, text: str) -> list[Origin]:
        try:
            return self._named(text, self._config.options.folder, Origin("named"))
        except UserError as error:
            return [Origin("named", name=Target(Path(text)).stem, failure=Failure(f"--plugin: {error}"))]

    def _table(self, name: str, entry: Entry[PluginSettings]) -> list[Origin]:
        settings, origin = entry.settings, Origin("named", table=name, name=name)
        if not settings or not settings.names_code:
            return []
        if settings.url or settings.provider:
            identity = repr((settings.url, settings.sha256, settings.provider, settings.options, settings.env))
            return self._await(Fetch(identity, table=name), origin) if settings.enabled else [origin]
        try:
            if not settings.path:
                return self._named(settings.class_name or "", entry.base, origin)
            path = resolve_path(settings.path, entry.base)
            member = f":{settings.class_name.rpartition(':')[2]}" if settings.class_name else ""
            return self._named(f"{path}{member}", entry.base, origin)
        except UserError as error:
            location = table_location(self._config, name)
            return [replace(origin, failure=Failure(f"plugins.{name}: {error}", location=location))]

    def _named(self, text: str, base: Path, origin: Origin) -> list[Origin]:
        self.watched.append(base / re.sub(r"(?<=\.py):[\w.()]+$", "", text))
        target = parse_reference(text, base)
        if isinstance(target.code, str):
            return [replace(origin, target=target)]
        targets = targets_in(target.code)
        if not targets:
            raise UserError(f"{target.code} holds no file with a class named *Plugin or a marked tool")
        return self._unpacked([replace(inner.within(base), members=target.members) for inner in targets], origin)

    def _unpacked(self, targets: list[Target], origin: Origin) -> list[Origin]:
        origins = []
        for target in targets:
            if isinstance(target.code, Path) and target.code.suffix.lower() == ".zip":
                with suppress(FileNotFoundError):
                    status = target.code.stat()
                    fetch = Fetch(f"{status.st_mtime_ns} {status.st_size} {status.st_ino}", archive=target.code)
                    origins += self._await(fetch, replace(origin, name=origin.name or target.stem))
            else:
                origins.append(replace(origin, target=target))
        return origins

    def _await(self, fetch: Fetch, origin: Origin) -> list[Origin]:
        self.fetches.add(fetch)
        outcome = self._fetched.get(fetch)
        if isinstance(outcome, list):
            return self._unpacked(outcome, origin)
        return [replace(origin, fetch=fetch, failure=outcome)]


def _distinct(found: list[Origin], bundled: list[Origin]) -> list[Origin]:
    """Keep code that was found twice only once, unless two tables name it, each with its own config."""
    seen = {origin.target.code: {origin.target.members} for origin in bundled if origin.target}
    kept = []
    for origin in found:
        if target := origin.target:
            members = seen.setdefault(target.code, set())
            if not origin.table and (target.members in members or (members and origin.kind != "named")):
                continue
            members.add(target.members)
        kept.append(origin)
    return kept + bundled


def entry_points() -> list[Target]:
    """Find the plugins of installed packages. It looks before it asks importlib.metadata, which is slow."""
    if not any(ENTRY_POINTS in read_source(file) for file in _entry_point_files()):
        return []
    from importlib import metadata

    points = metadata.entry_points(group=ENTRY_POINTS)
    return [Target(point.module, (point.attr,) if point.attr else ()) for point in points]


def _entry_point_files() -> Iterator[Path]:
    for folder in filter(os.path.isdir, sys.path):
        with suppress(OSError):
            files = (f"{folder}/{name}/entry_points.txt" for name in os.listdir(folder) if name.endswith("-info"))  # noqa: PTH208
            yield from map(Path, filter(os.path.exists, files))
