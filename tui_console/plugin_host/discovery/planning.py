"""Decides what should run of what was found: each plugin's name, settings and process."""

import difflib
import itertools
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tui_console.base import paths
from tui_console.base.errors import suggestion
from tui_console.base.paths import resolve_path
from tui_console.config.config import Config
from tui_console.config.tables.plugin import PluginSettings
from tui_console.plugin_host.discovery.origins import Origin, table_location
from tui_console.plugin_host.discovery.targets import Target
from tui_console.tools.tool import Failure, Json


@dataclass(frozen=True)
class Launch:
    """How a worker starts."""

    python: Path | None = None
    """The interpreter that the user chose."""
    venv: Path | None = None
    """The folder's own environment, used unless the plugin declares dependencies."""
    env: tuple[tuple[str, str], ...] = ()
    timeout: float = 60
    files: tuple[Path, ...] = ()


@dataclass(frozen=True)
class PlannedPlugin:
    """One source. With no target it only shows a name: off, failed, or still being fetched."""

    name: str
    target: Target | None = None
    class_name: str = ""
    origin: Origin | None = None
    """The plugins of one origin share a worker."""
    launch: Launch = Launch()
    config: Json = field(default_factory=dict)
    table: str = ""
    """Where its config is, or would be."""
    base: Path = Path()
    context: tuple[str, Path] | None = None
    """The reference to what a framework passes to its tools, and the folder at which that starts."""
    other_table: PluginSettings | None = None
    """The table that named its code under another name. Tools that it switches off are not offered."""
    enabled: bool = True
    failure: Failure | None = None
    note: str = field(default="", compare=False)
    """How a clash of names was settled."""


ALL_BUNDLED = Origin("bundled")
"""The one origin that the bundled plugins are given, so that they share a worker."""


class Planner:
    def __init__(self, config: Config, classes: Mapping[Target, list[str]], taken: Collection[str]) -> None:
        """`classes` has what is known of each target's plugins, and `taken` the names of the other sources."""
        self._config = config
        self._classes = classes
        self._owners: dict[str, Origin | None] = dict.fromkeys(taken)
        self._notes: dict[str, str] = {}

    def plan(self, origins: Sequence[Origin]) -> list[PlannedPlugin]:
        tables = Counter(origin.target for origin in origins if origin.table)
        groups: defaultdict[Origin, list[PlannedPlugin]] = defaultdict(list)
        for origin in origins:
            key = ALL_BUNDLED if origin.kind == "bundled" else origin
            groups[key] += self._plugins(origin, is_repeated=tables[origin.target] > 1)
        planned = []
        for origin, plugins in groups.items():
            launch = self._launch(origin, plugins)
            planned += [
                replace(one, origin=origin, launch=launch, note=self._notes.get(one.name, "")) for one in plugins
            ]
        return [*planned, *self._strays(all(origin.failure or origin.target in self._classes for origin in origins))]

    def _strays(self, is_settled: bool) -> Iterator[PlannedPlugin]:
        """Plan a failure for each table that is bad, or whose plugin does not exist."""
        is_shared = self._config.path.parent == paths.user_config()  # it serves other folders, with other plugins
        for name, entry in self._config.plugins.items():
            problem, hint = entry.problem, suggestion(name, difflib.get_close_matches(name, self._owners, cutoff=0.8))
            settings = entry.settings
            if settings and is_settled and settings.config and not settings.names_code and (hint or not is_shared):
                problem = f"plugins.{name}: no plugin has this name, and the table has no path or class.{hint}"
            if problem and name not in self._owners:
                yield PlannedPlugin(name, enabled=entry.enabled, failure=self._problem(name, problem))

    def _plugins(self, origin: Origin, is_repeated: bool) -> Iterator[PlannedPlugin]:
        """Name an origin's plugins. Where several tables name the same one, each goes by its table's name."""
        target, table = origin.target, self._settings(origin.table)
        classes = self._classes.get(target, [""]) if target else []
        names = {target.name_of(kind): kind for kind in classes} if target else {}
        if target and len(names) < len(classes):  # notes.py has a NotesPlugin and also functions marked with @tool
            names = {target.name_of(kind) if kind else f"{target.stem}_functions": kind for kind in classes}
        if is_repeated and origin.table and len(classes) == 1:
            names = {origin.table: classes[0]}
        if not target or (origin.table not in names and not table.enabled):
            if name := self._claim(origin.table or origin.name, origin):
                yield PlannedPlugin(name, enabled=table.enabled, failure=origin.failure)
            return
        for wanted, kind in names.items():
            if name := self._claim(wanted, origin):
                shares_table = origin.table and (origin.table not in names or origin.table == wanted)
                yield self._with_settings(PlannedPlugin(name, target, kind), origin.table if shares_table else None)

    def _with_settings(self, plugin: PlannedPlugin, named_by: str | None) -> PlannedPlugin:
        own = self._settings(plugin.name)
        if own.names_code and plugin.name != named_by:  # that table is about other code
            own = self._settings(None)
        table = named_by if named_by and not own.config else plugin.name
        entry, own_entry = self._config.plugins.get(table), self._config.plugins.get(plugin.name)
        return replace(
            plugin,
            config=own.config or self._settings(named_by).config,
            table=table,
            base=entry.base if entry and entry.settings and entry.settings.config else Path(),
            context=self._context(plugin.name if own.context else named_by),
            other_table=None if named_by in (None, plugin.name) else self._settings(named_by),
            enabled=own_entry.enabled if own_entry and own_entry.problem else own.enabled,
            failure=self._problem(plugin.name, own_entry.problem) if own_entry and own_entry.problem else None,
        )

    def _context(self, table: str | None) -> tuple[str, Path] | None:
        reference = self._settings(table).context
        return (reference, self._config.plugins[table].base) if table and reference else None

    def _claim(self, name: str, origin: Origin) -> str | None:
        """Take a free name, or give None for a bundled or installed plugin that gives way to the author's."""
        if name in self._owners:
            owner, place = self._owners[name], origin.target.code if origin.target else origin.name
            is_overridden = origin.kind == "installed" and origin.target and owner and owner.kind != "installed"
            if origin.kind == "bundled" or is_overridden:
                self._notes.setdefault(name, f"It is used in place of the {origin.kind} plugin of this name.")
                return None
            choices = itertools.chain([origin.table or name], (f"{name}_{number}" for number in itertools.count(2)))
            wanted, name = name, next(choice for choice in choices if choice not in self._owners)
            if name != origin.table and origin.target:
                self._notes[name] = f"The name {wanted!r} is taken, so the plugin in {place} is called {name!r}."
        self._owners[name] = origin
        return name

    def _launch(self, origin: Origin, plugins: Sequence[PlannedPlugin]) -> Launch:
        names = [name for name in (origin.table, *(plugin.name for plugin in plugins)) if name]
        python, env, timeouts = None, dict[str, str](), []
        for name in names:
            settings = self._settings(name)
            if name == origin.table or not settings.names_code:
                env |= settings.env
                if "timeout" in settings.model_fields_set:
                    timeouts.append(settings.timeout)
                python = interpreter_path(self._config, name) or python
        launch = Launch(env=tuple(sorted(env.items())), timeout=max(timeouts, default=Launch.timeout))
        if not origin.target:
            return launch
        venv = folder_venv(self._config, origin.target) if origin.kind != "installed" else None
        return replace(launch, python=python, venv=venv, files=tuple(origin.target.files))

    def _settings(self, name: str | None) -> PluginSettings:
        entry = self._config.plugins.get(name or "")
        return entry.settings if entry and entry.settings else _UNSET

    def _problem(self, name: str, problem: str) -> Failure:
        return Failure(problem.removeprefix(f"{self._config.path}: "), location=table_location(self._config, name))


_UNSET = PluginSettings.model_construct()


def interpreter_path(config: Config, table: str) -> Path | None:
    """Give a table's `python`. A bare name such as "python3.13" is left for PATH, unless a folder has it."""
    entry = config.plugins.get(table)
    if not (entry and entry.settings and entry.settings.python):
        return None
    path = resolve_path(entry.settings.python, entry.base)
    return path if path.exists() or len(Path(entry.settings.python).parts) > 1 else Path(entry.settings.python)


def folder_venv(config: Config, target: Target) -> Path | None:
    """Give the trusted folder's .venv for code in that folder, unless a host script has imported that code."""
    folder = config.options.folder.resolve()
    venv = folder / ".venv"
    if not (venv / "pyvenv.cfg").is_file() or venv.resolve() == Path(sys.prefix).resolve() or not config.trusted:
        return None
    if isinstance(target.code, str):
        return venv
    imported = (getattr(sys.modules.get(name), "__file__", None) for name in ("__main__", target.code.stem))
    is_imported = any(file and Path(file).resolve() in target.files for file in imported)
    return venv if target.code.is_relative_to(folder) and not is_imported else None
