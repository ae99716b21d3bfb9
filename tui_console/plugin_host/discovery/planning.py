"""Decides what should run of what was found: each plugin's name, settings and process."""

import difflib
import itertools
import sys
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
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
class Member:
    """One source. With no target it only shows a name: off, failed, or still being fetched."""

    name: str
    target: Target | None = None
    class_name: str = ""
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

    @property
    def runs(self) -> bool:
        return bool(self.target and self.enabled and not self.failure)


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
class Plan:
    """The plugins that share one worker."""

    members: tuple[Member, ...]
    launch: Launch = Launch()
    bundled: bool = False

    @property
    def running(self) -> list[Member]:
        return [member for member in self.members if member.runs]


class Planner:
    def __init__(self, config: Config, classes: Mapping[Target, list[str]], taken: Collection[str]) -> None:
        """`classes` has what is known of each target's plugins, and `taken` the names of the other sources."""
        self._config = config
        self._classes = classes
        self._owners: dict[str, Origin | None] = dict.fromkeys(taken)
        self._notes: dict[str, str] = {}

    def plan(self, origins: Sequence[Origin]) -> dict[object, Plan]:
        """Make each worker's plan, under a key that stays the same for as long as its origin does."""
        plans: dict[object, Plan] = {}
        tables = Counter(origin.target for origin in origins if origin.table)
        for origin in origins:
            key = "bundled" if origin.kind == "bundled" else origin
            members = self._members(origin, is_repeated=tables[origin.target] > 1)
            members = (plans[key].members if key in plans else ()) + members
            plans[key] = Plan(members, self._launch(origin, members), origin.kind == "bundled")
        return {
            key: replace(plan, members=tuple(replace(m, note=self._notes.get(m.name, "")) for m in plan.members))
            for key, plan in plans.items()
        }

    def strays(self, is_settled: bool) -> dict[object, Plan]:
        """Plan a failure for each table that is bad, or whose plugin does not exist. Call it after `plan`."""
        is_shared = self._config.path.parent == paths.user_config()  # it serves other folders, with other plugins
        plans: dict[object, Plan] = {}
        for name, entry in self._config.plugins.items():
            problem, hint = entry.problem, suggestion(name, difflib.get_close_matches(name, self._owners, cutoff=0.8))
            settings = entry.settings
            if settings and is_settled and settings.config and not settings.names_code and (hint or not is_shared):
                problem = f"plugins.{name}: no plugin has this name, and the table has no path or class.{hint}"
            if problem and name not in self._owners:
                plans[name] = Plan((Member(name, enabled=entry.enabled, failure=self._problem(name, problem)),))
        return plans

    def _members(self, origin: Origin, is_repeated: bool) -> tuple[Member, ...]:
        """Name an origin's plugins. Where several tables name the same one, each goes by its table's name."""
        target, table = origin.target, self._settings(origin.table)
        classes = self._classes.get(target, [""]) if target else []
        names = {target.name_of(kind): kind for kind in classes} if target else {}
        if target and len(names) < len(classes):  # notes.py has a NotesPlugin and also functions marked with @tool
            names = {target.name_of(kind) if kind else f"{target.stem}_functions": kind for kind in classes}
        if is_repeated and origin.table and len(classes) == 1:
            names = {origin.table: classes[0]}
        if not target or (origin.table not in names and not table.enabled):
            name = self._claim(origin.table or origin.name, origin)
            return (Member(name, enabled=table.enabled, failure=origin.failure),) if name else ()
        members = []
        for wanted, kind in names.items():
            if name := self._claim(wanted, origin):
                shares_table = origin.table and (origin.table not in names or origin.table == wanted)
                members.append(self._member(Member(name, target, kind), origin.table if shares_table else None))
        return tuple(members)

    def _member(self, member: Member, named_by: str | None) -> Member:
        own = self._settings(member.name)
        if own.names_code and member.name != named_by:  # that table is about other code
            own = self._settings(None)
        table = named_by if named_by and not own.config else member.name
        entry, own_entry = self._config.plugins.get(table), self._config.plugins.get(member.name)
        return replace(
            member,
            config=own.config or self._settings(named_by).config,
            table=table,
            base=entry.base if entry and entry.settings and entry.settings.config else Path(),
            context=self._context(member.name if own.context else named_by),
            other_table=None if named_by in (None, member.name) else self._settings(named_by),
            enabled=own_entry.enabled if own_entry and own_entry.problem else own.enabled,
            failure=self._problem(member.name, own_entry.problem) if own_entry and own_entry.problem else None,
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

    def _launch(self, origin: Origin, members: Sequence[Member]) -> Launch:
        names = [name for name in (origin.table, *(member.name for member in members)) if name]
        python, env, timeouts = None, dict[str, str](), []
        for name in names:
            settings = self._settings(name)
            if name == origin.table or not settings.names_code:
                env |= settings.env
                if "timeout" in settings.model_fields_set:
                    timeouts.append(settings.timeout)
                python = interpreter_path(self._config, name) or python
        launch = Launch(env=tuple(sorted(env.items())), timeout=max(timeouts, default=Launch.timeout))
        if not origin.target or origin.kind == "bundled":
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
