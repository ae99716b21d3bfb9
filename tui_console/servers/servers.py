"""Declares, saves and finds the MCP servers of a console."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from tui_console.base.errors import UserError, suggestion
from tui_console.config.config import Config, Entry
from tui_console.config.literal_keys import extract_secrets
from tui_console.config.tables.section import parse
from tui_console.config.tables.server import FOR_A_COMMAND, FOR_A_URL, ServerSettings
from tui_console.config.targets import name_for, parse_target
from tui_console.config.variables import expand
from tui_console.servers.client.catalog import ServerPrompt
from tui_console.servers.connector import Connector
from tui_console.servers.errors import ServerError
from tui_console.servers.server import Server
from tui_console.servers.server_service import ServerService
from tui_console.sources.declaration import Declaration
from tui_console.sources.registry import Registry
from tui_console.tools.host import Host
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Failure

_BLANK: tuple[object, ...] = (None, "", [], {})


@dataclass(frozen=True, kw_only=True)
class ServerDeclaration(Declaration):
    kind = "server"
    essence: object
    """The settings that it is restarted for."""
    entry: Entry[ServerSettings] = field(compare=False)
    registry: Registry
    connector: Connector

    def source(self, existing: ToolSource | None) -> Server:
        return existing if type(existing) is Server else Server(self.name, self.registry, self.connector)

    def apply(self, source: Server) -> None:
        source.configure(self.entry)

    def service(self) -> ServerService:
        return ServerService(self.registry.watcher, self.registry.is_attended)


class Servers:
    def __init__(self, config: Config, registry: Registry, host: Host) -> None:
        self._config = config
        self._registry = registry
        self._connector = Connector(registry, host)
        self._are_off = False

    @property
    def _servers(self) -> dict[str, Server]:
        return {name: source for name, source in self._registry.toolbox.sources.items() if isinstance(source, Server)}

    @property
    def ready(self) -> list[Server]:
        return [server for _, server in sorted(self._servers.items()) if server.state == "ready"]

    @property
    def prompts(self) -> dict[str, tuple[Server, ServerPrompt]]:
        """The prompts on offer, by `server.prompt`."""
        return {f"{server.name}.{prompt.name}": (server, prompt) for server in self.ready for prompt in server.prompts}

    def declare(self, taken: Collection[str]) -> list[Declaration]:
        return [self._declaration(name, entry) for name, entry in self._config.servers.items()]

    def _declaration(self, name: str, entry: Entry[ServerSettings]) -> Declaration:
        settings = entry.settings
        return ServerDeclaration(
            name=name,
            is_enabled=not self._are_off and (settings.enabled if settings else entry.enabled),
            failure=Failure(entry.problem, kind="unavailable") if entry.problem else None,
            group=("server", name),
            essence=(entry.base, settings and settings.model_dump(exclude={"enabled_tools", "disabled_tools"})),
            entry=entry,
            registry=self._registry,
            connector=self._connector,
        )

    def switch_off(self) -> None:
        """Switch every server off for the rest of this run."""
        self._are_off = True
        self._registry.sync()

    def target_of(self, name: str) -> str:
        """Give the command line or URL as config.toml has it, with no variable expanded, for editing."""
        table = self._config.written("servers", name)
        words = [table["command"], *table.get("args", ())] if "command" in table else []
        return shlex.join(map(str, words)) or str(table.get("url", ""))

    def save(self, name: str, target: str, **settings: Any) -> None:
        """Add or edit an entry in config.toml. An empty setting is removed, and the others stay. Raises UserError."""
        given, old = parse_target(target), self._config.written("servers", name.strip())
        name = name.strip() or self._config.free_server_name(name_for(given))
        if name not in self._servers and name in self._registry.toolbox.sources:
            raise UserError(f"A plugin is called {name}. Choose another name.")
        given["env"] = (settings.pop("env", old.get("env")) or {}) | given.get("env", {})
        has_both = "url" in old and "command" in old
        replaced = ("args",) if has_both and "command" in given else ("command", "args", "url")
        new = old | dict.fromkeys(replaced) | given | settings
        if ("url" in given and "command" in old) or ("command" in given and "url" in old and not has_both):
            new |= dict.fromkeys(old.keys() & (FOR_A_COMMAND if "url" in given else FOR_A_URL))
        untouched = old.keys() - given.keys() - settings.keys()  # there, an empty list means "none"
        new = {key: value for key, value in new.items() if value not in _BLANK or (key in untouched and value == [])}
        is_elsewhere = self._config.path.parent != self._config.options.folder
        if is_elsewhere and not old and "command" in new and "cwd" not in new:
            new["cwd"] = str(self._config.options.folder)  # where the user meant its relative paths to start
        self._config.secrets.learn(new)
        new, variables = extract_secrets(new, f"mcp_{name}", self._config.env)
        parse(ServerSettings, expand(new, self._config.env | variables, f"servers.{name}"), f"servers.{name}")
        for variable, secret in variables.items():
            self._config.save_secret(variable, secret)
        self._config.save({("servers", name, key): new.get(key) for key in new | old if new.get(key) != old.get(key)})
        self._registry.sync()

    def owner_of(self, uri: str) -> Server:
        """Find the server that lists a resource, else the one with a template for it, else the only one there is."""
        listing = [server for server in self.ready if any(resource.uri == uri for resource in server.resources)]
        matching = [s for s in self.ready if any(uri.startswith(t.uri.partition("{")[0]) for t in s.templates)]
        owners = listing or matching or self.ready
        if len(owners) == 1:
            return owners[0]
        if listing or matching:
            raise UserError(f"{' and '.join(s.name for s in owners)} each have {uri}. Choose one with --only.")
        known = [resource.uri for server in self.ready for resource in server.resources]
        raise self._missing(f"No server lists {uri}.{suggestion(uri, known)}")

    def find_prompt(self, name: str) -> tuple[Server, ServerPrompt]:
        """Find a prompt by `server.prompt`, or by a bare name that is unique."""
        prompts = self.prompts
        matches = [name] if name in prompts else [key for key, (_, prompt) in prompts.items() if prompt.name == name]
        if len(matches) > 1:
            raise UserError(f"{name!r} could be {' or '.join(matches)}.")
        if not matches:
            raise self._missing(f"There is no prompt named {name!r}.{suggestion(name, prompts)}")
        return prompts[matches[0]]

    def _missing(self, message: str) -> Exception:
        """Make the error for a name that is not found. It is the user's mistake only if no server has failed."""
        return (ServerError if any(s.state == "failed" for s in self._servers.values()) else UserError)(message)
