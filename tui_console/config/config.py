"""Reads the settings in force, and saves changes to them. A bad table costs only that table."""

import os
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Generic

from tui_console.base import paths
from tui_console.base.errors import UserError, suggestion
from tui_console.base.files import read_toml
from tui_console.config import trust
from tui_console.config.env_file import EnvFile
from tui_console.config.options import Options
from tui_console.config.tables.console import ConsoleSettings
from tui_console.config.tables.lint import LintSettings
from tui_console.config.tables.model import ModelSettings, RoleSettings
from tui_console.config.tables.plugin import PluginSettings
from tui_console.config.tables.section import S, parse
from tui_console.config.tables.server import ServerSettings
from tui_console.config.tables.source import SourceSettings
from tui_console.config.targets import name_for, parse_target
from tui_console.config.variables import expand, overridden_in, read_environment
from tui_console.secrets.masking import Secrets
from tui_console.secrets.settings import withheld

NO_TOOLS = RoleSettings.model_construct(tools=[])
"""Stands in for a role whose table has gone or is wrong."""
_DEFAULTS = SourceSettings.model_construct()


@dataclass(frozen=True)
class Entry(Generic[S]):
    """A named table: its settings, or why it has none."""

    settings: S | None
    problem: str | None
    base: Path
    """Where its relative paths start."""
    enabled: bool = True
    """False where the table says so, even if it has a problem."""


class Config:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.secrets = Secrets()
        self.raw: dict[str, Any] = {}
        """The TOML file's tables as written, with no variable expanded."""
        self.env = dict(os.environ)
        """The environment, with the .env files."""
        self.path = trust.config_path(options)
        self._was_read = False
        self._overrides: dict[tuple[str, ...], Any] = {}
        """This run's changes to what `--mcp` or another client's file gives, neither of which can be written to."""
        self.reload()

    @property
    def trusted(self) -> bool:
        """Whether the working folder's plugins/, themes/, .env and .venv may be used."""
        return trust.is_trusted(self.options)

    def child_env(self, extra: dict[str, str]) -> dict[str, str]:
        """Give the environment for a plugin worker or server: no secret but those in `extra`."""
        withheld = set(self.withheld)
        certificates = {name: self.env[name] for name in paths.CERTIFICATE_VARIABLES if name in self.env}
        return {name: value for name, value in os.environ.items() if name not in withheld} | certificates | extra

    @property
    def withheld(self) -> list[str]:
        """The variables, of the environment or .env, that a plugin or a server gets only if its table passes them."""
        copies = [name for name, value in os.environ.items() if value and value == self.model.api_key]
        return sorted({*withheld(self.env), *copies})

    def source_settings(self, section: str, name: str) -> SourceSettings:
        """Give a plugin's or a server's table, or the defaults where it has no valid one."""
        entry = (self.plugins if section == "plugins" else self.servers).get(name)
        return entry.settings if entry and entry.settings else _DEFAULTS

    def reload(self) -> None:
        """Read the files again. If config.toml no longer parses, its last good content stays in force."""
        local = self.options.folder / "config.toml"
        if self.path != local:  # that one stays in force even while it is empty
            self.path = trust.config_path(self.options)
        self.problems: list[str] = []
        """What is wrong outside the plugins' and servers' own tables."""
        self.skipped = [] if self.path == local else trust.near_misses(self.options)
        """What cannot be used in files that may serve other programs too, each with its reason."""
        try:
            self.env = read_environment(self.options, self._note_env_file)
        except UserError as error:
            self.problems.append(str(error))
        try:
            self.raw = read_toml(self.path) if self.path.exists() or self.path == self._named() else {}
            self._was_read = True
        except UserError as error:
            self.problems.append(str(error))
        self._interpret()

    def save(self, changes: dict[tuple[str, ...], Any]) -> None:
        """Set each key path to its value, or remove it where that is None, here and in config.toml."""
        from tui_console.config import editing

        self._overrides |= {path: changes.pop(path) for path in list(changes) if path[:2] in self._unwritable}
        if self.options.read_only or not changes:
            editing.apply(self.raw, changes)
            self._interpret()
        else:
            editing.edit_toml(self.path, changes)
            self.reload()

    def check_savable(self, name: str, value: str) -> None:
        """Raise UserError if this value, once in .env, would not be the one in force."""
        if place := overridden_in(self.options, self.path.with_name(".env"), name, value):
            raise UserError(f"{name} is set in {place}, which would beat the new value. Change it there.")

    def save_secret(self, name: str, value: str, is_secret: bool = True) -> str:
        """Keep a value in the .env beside config.toml, and return the `${NAME}` that stands for it."""
        from tui_console.config import editing

        self.check_savable(name, value)
        editing.store_secrets(self.path.with_name(".env"), {name: value})
        if is_secret:
            self.secrets.add(value)
        self.env[name] = value
        return f"${{{name}}}"

    def written(self, table: str, name: str) -> dict[str, Any]:
        """Give the entry in force, with no variable expanded."""
        entries = (tables[table].get(name) for tables in self._files.values() if isinstance(tables.get(table), dict))
        return [{}, *(entry for entry in entries if isinstance(entry, dict))][-1]

    def free_server_name(self, stem: str) -> str:
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        return next(name for name in names if name not in {*self.servers, *self.plugins, "console"})

    def _add_given_servers(self) -> None:
        for text in self.options.mcp:
            name = self.free_server_name("server")
            try:
                table = parse_target(text)
                self.secrets.learn(table)
                parse(ServerSettings, table)
                name = self.free_server_name(name_for(table))
                settings = parse(ServerSettings, self._overridden({"servers": {name: table}})["servers"][name])
                self.servers[name] = Entry(settings, None, self.options.folder, settings.enabled)
            except UserError as error:
                self.servers[name] = Entry(None, f"--mcp: {error}", self.options.folder)
                self._unwritable.add(("servers", name))

    def _overridden(self, tables: dict[str, Any]) -> dict[str, Any]:
        """Apply this run's changes to tables that cannot be written to."""
        entries = {(table, name) for table, names in tables.items() for name in names}
        self._unwritable |= entries
        if changes := {path: value for path, value in self._overrides.items() if path[:2] in entries}:
            from tui_console.config import editing

            editing.apply(tables, changes)
        return tables

    def _note_env_file(self, file: EnvFile) -> None:
        self.skipped += file.faults
        self.secrets.learn(file.unread)
        self.secrets.learn(file.values)

    def _named(self) -> Path | None:
        return self.options.folder / self.options.config if self.options.config else None

    def _interpret(self) -> None:
        self.secrets.learn(self.env)
        for key in self.raw.keys() - trust.TABLES:
            hint = suggestion(key.lower(), trust.TABLES) or f" Known tables: {', '.join(trust.TABLES)}."
            self.problems.append(f"{self.path}: unknown table {key!r}.{hint}")
        self._unwritable: set[tuple[str, ...]] = set()
        self._files = {self.path: self.raw} | self._foreign()
        self.console = self._section(ConsoleSettings, "console")
        self.lint = self._section(LintSettings, "lint")
        known = len(self.problems)
        self.model = self._section(ModelSettings, "model")
        self.model_problem = "\n".join(self.problems[known if self._was_read else 0 :])
        """Why no provider may be asked: with a setting missing, the chat or a key could go to the wrong one."""
        self.plugins = self._entries(PluginSettings, "plugins")
        self.servers = self._entries(ServerSettings, "servers")
        self._add_given_servers()
        roles = self._entries(RoleSettings, "roles")
        self.roles = {name: entry.settings or NO_TOOLS for name, entry in roles.items()}
        self.problems += [entry.problem for entry in roles.values() if entry.problem]
        self.keys = {action: str(key) for action, key in self._table(self.path, "keys").items()}

    def _foreign(self) -> dict[Path, dict[str, Any]]:
        path = self._named()
        if path is None or path == self.path:
            return {}
        from tui_console.config.importers.formats import read_foreign

        try:
            tables, notes = read_foreign(path, self.options.folder, self.env)
        except UserError as error:
            self.problems.append(str(error))
            return {}
        self.skipped += [reason for reason in notes.losses if reason not in self.skipped]
        return {path: self._overridden(tables)}

    def _table(self, path: Path, key: str) -> dict[str, Any]:
        table = self._files[path].get(key, {})
        if isinstance(table, dict):
            return table
        self.problems.append(f"{path}: {key} should be a table, as in [{key}]")
        return {}

    def _section(self, kind: type[S], key: str) -> S:
        """Read a table whose good keys apply even where others are bad."""
        good: dict[str, Any] = {}
        for path in self._files:
            for name, value in self._table(path, key).items():
                entry = self._entry(kind, {name: value}, key, path)
                if entry.problem:
                    self.problems.append(entry.problem)
                else:
                    good[name] = getattr(entry.settings, name)
        return kind.model_construct(**good)

    def _entries(self, kind: type[S], key: str) -> dict[str, Entry[S]]:
        return {
            name: self._entry(kind, table, f"{key}.{name}", path)
            for path in self._files
            for name, table in self._table(path, key).items()
        }

    def _entry(self, kind: type[S], table: Any, key: str, path: Path) -> Entry[S]:
        enabled = not (isinstance(table, dict) and table.get("enabled") is False)
        try:
            table = expand(table, self.env, key, path.parent)
            self.secrets.learn({"": table})
            return Entry(parse(kind, table, key), None, path.parent, enabled)
        except UserError as error:
            return Entry(None, self.secrets.mask(f"{path}: {error}"), path.parent, enabled)
