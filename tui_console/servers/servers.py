"""All the MCP servers of a console, kept in step with its settings."""

import asyncio
import shlex
from dataclasses import replace
from typing import Any

from tui_console.base import paths
from tui_console.base.errors import UserError, suggestion
from tui_console.base.watcher import Watcher
from tui_console.config.config import Config, Entry
from tui_console.config.literal_keys import extract_secrets, learn_secrets
from tui_console.config.tables.section import parse
from tui_console.config.tables.server import FOR_A_COMMAND, FOR_A_URL, ServerSettings
from tui_console.config.targets import name_for, parse_target
from tui_console.config.variables import expand
from tui_console.servers.client.catalog import ServerError, ServerPrompt
from tui_console.servers.client.context import Shared
from tui_console.servers.server import Server
from tui_console.tools.host import Host
from tui_console.tools.toolbox import Toolbox


class Servers:
    def __init__(self, config: Config, toolbox: Toolbox, host: Host, watcher: Watcher) -> None:
        self._config, self._toolbox = config, toolbox
        self._shared = Shared(config, host, watcher)
        self._servers: dict[str, Server] = {}
        self._closing: list[asyncio.Task[None]] = []
        self._wanted = ""

    @property
    def ready(self) -> list[Server]:
        return [server for _, server in sorted(self._servers.items()) if server.state == "ready"]

    @property
    def prompts(self) -> dict[str, tuple[Server, ServerPrompt]]:
        """The prompts on offer, by `server.prompt`."""
        return {f"{server.name}.{prompt.name}": (server, prompt) for server in self.ready for prompt in server.prompts}

    def start(self, wanted: str | None = None) -> None:
        """With `wanted`, only what a call of that tool needs."""
        self._wanted, self._shared.tools_only = wanted or "", wanted is not None
        self.sync()

    def sync(self) -> None:
        """Start, stop or restart the servers whose settings have changed."""
        entries = self._needed(self._config.servers)
        self._closing = [task for task in self._closing if not task.done()]
        for name in self._servers.keys() - entries.keys():
            server = self._servers.pop(name)
            self._closing.append(server.close())
            self._toolbox.remove(server.name)
        for name, entry in entries.items():
            if name not in self._servers:
                taken = name in self._toolbox.sources or name == "console"
                self._servers[name] = Server(f"{name} (server)" if taken else name, self._toolbox, self._shared)
                self._toolbox.add(self._servers[name])
            server = self._servers[name]
            if server.name != name:
                entry = Entry(None, f"servers.{name}: a plugin has that name; rename the server", entry.base)
            if _essence(entry) != _essence(server.entry):
                learn_secrets(entry.settings.model_dump() if entry.settings else {}, self._config.secrets)
                server.configure(entry)

    async def close(self) -> None:
        await asyncio.gather(*self._closing, *(server.close() for server in self._servers.values()))

    def target_of(self, name: str) -> str:
        """The command line or URL as config.toml has it, with no variable expanded, for editing."""
        table = self._config.written("servers", name)
        return str(table.get("url") or shlex.join(map(str, [table.get("command", ""), *table.get("args", ())])))

    def save(self, name: str, target: str, **settings: Any) -> None:
        """Add or edit an entry in config.toml. An empty setting is removed, and the others stay. Raises UserError."""
        given, old = parse_target(target), self._config.written("servers", name.strip())
        name = name.strip() or self._config.free_server_name(name_for(given))
        if name not in self._servers and name in self._toolbox.sources:
            raise UserError(f"A plugin is called {name}. Choose another name.")
        given["env"] = (settings.pop("env", old.get("env")) or {}) | given.get("env", {})
        new = old | dict.fromkeys(("command", "args", "url")) | given | settings
        if ("url" in given) != ("url" in old):
            new |= dict.fromkeys(old.keys() & (FOR_A_COMMAND if "url" in given else FOR_A_URL))
        new = {key: value for key, value in new.items() if value not in (None, "", [], {})}
        if (
            "command" in new
            and "cwd" not in new
            and not old
            and self._config.path.parent != self._config.options.folder
        ):
            new["cwd"] = str(self._config.options.folder)  # where the user meant its relative paths to start
        learn_secrets(new, self._config.secrets)
        new, variables = extract_secrets(new, f"mcp_{name}", self._config.env)
        parse(ServerSettings, expand(new, self._config.env | variables, f"servers.{name}"), f"servers.{name}")
        for variable, secret in variables.items():
            self._config.save_secret(variable, secret)
        self._config.save({("servers", name, key): new.get(key) for key in new | old if new.get(key) != old.get(key)})
        self.sync()

    async def sign_out(self, name: str) -> None:
        await self._servers[name].sign_out()

    def owner_of(self, uri: str) -> Server:
        """The server that lists a resource, else the one with a template for it, else the only one there is."""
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
        """By `server.prompt`, or by a bare name that is unique."""
        prompts = self.prompts
        matches = [name] if name in prompts else [key for key, (_, prompt) in prompts.items() if prompt.name == name]
        if len(matches) > 1:
            raise UserError(f"{name!r} could be {' or '.join(matches)}.")
        if not matches:
            raise self._missing(f"There is no prompt named {name!r}.{suggestion(name, prompts)}")
        return prompts[matches[0]]

    def _missing(self, message: str) -> Exception:
        """It is the user's mistake only if no server has failed."""
        return (ServerError if any(s.state == "failed" for s in self._servers.values()) else UserError)(message)

    def _needed(self, entries: dict[str, Entry[ServerSettings]]) -> dict[str, Entry[ServerSettings]]:
        """A tool's id names its source, and then no other server is needed."""
        source, dot, _ = self._wanted.partition(".")
        bundled = {path.stem for path in paths.bundled("plugins").iterdir()} if dot else set()
        known = dot and source in {*entries, *self._config.plugins, *bundled, "console"}
        only = self._config.options.only
        return {n: entry for n, entry in entries.items() if (not only or n in only) and (not known or n == source)}


def _essence(entry: Entry[ServerSettings]) -> object:
    """What a server is restarted for."""
    return replace(entry, settings=None), entry.settings and entry.settings.model_dump(exclude={"disabled_tools"})
