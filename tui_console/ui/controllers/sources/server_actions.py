"""What the user can do with an MCP server."""

from collections.abc import Callable
from typing import get_args

from tui_console.base.errors import UserError
from tui_console.config.tables.server import Revision
from tui_console.console.console import Console
from tui_console.servers.client.catalog import Resource
from tui_console.servers.server import Server
from tui_console.tools.events import Notice
from tui_console.tools.tool import Json
from tui_console.ui.controllers.controller import Controller, needing
from tui_console.ui.controllers.sources.rows import SourceRow
from tui_console.ui.controllers.sources.source_list import SourceList
from tui_console.ui.dialogs.form import Form, text_schema
from tui_console.ui.dialogs.picker import pick
from tui_console.ui.dialogs.question import agrees
from tui_console.ui.keys import Handler, Handlers

SERVER_FORM = text_schema(
    ["target"],
    target="A command line, or a URL.",
    name="What its tools' ids start with.",
    api_key="For a URL: sent as a bearer token, and kept in .env.",
    env={"type": "object", "description": 'For a command: variables, as {"NAME": "value"}.'},
    build="For a command: what to run first when its source changes.",
)


class ServerActions(Controller):
    def __init__(self, console: Console, sources: SourceList) -> None:
        self._console = console
        self._sources = sources

    def handlers(self) -> Handlers:
        not_ours = f"Choose a server from {self._console.config.path}, not from the command line or another client."
        return {
            "add_server": Handler(lambda: self.add({})),
            "edit_server": self._on_server(self._is_configured, self._edit_server, not_ours),
            "remove_server": self._on_server(self._is_configured, self._remove_server, not_ours),
            "switch_revision": self._on_server(
                lambda server: server.section == "servers", self._switch_revision, "Choose a server with settings."
            ),
            "sign_out": self._on_server(
                lambda server: server.facts.get("transport") != "stdio", self._sign_out, "Choose a server with a URL."
            ),
            "subscribe": needing(self._resource, self._subscribe, "Choose one of a server's resources first."),
        }

    async def add(self, values: Json) -> None:
        """Open the form for a new server, with these values filled in."""
        await self._edit("Add an MCP server", values)

    def _on_server(self, fits: Callable[[Server], bool], act: Callable[[Server], object], refusal: str) -> Handler:
        def find() -> Server | None:
            row = self._sources.server_row
            return row.source if row and isinstance(row.source, Server) and fits(row.source) else None

        return needing(find, act, refusal)

    def _is_configured(self, server: Server) -> bool:
        return isinstance(self._console.config.raw.get("servers", {}).get(server.name), dict)

    def _resource(self) -> tuple[Server, str] | None:
        match self._sources.server_row:
            case SourceRow(source=Server() as server, member=Resource(uri=uri)):
                return server, uri
        return None

    async def _edit_server(self, server: Server) -> None:
        name, table = server.name, self._console.config.raw["servers"][server.name]
        known = {key: value for key, value in table.items() if key in SERVER_FORM["properties"]}
        await self._edit(f"Edit {name}", {"target": self._console.servers.target_of(name), **known}, name)

    async def _remove_server(self, server: Server) -> None:
        if await agrees("Remove the server", f"Remove {server.name} from {self._console.config.path}?"):
            self._console.save({("servers", server.name): None})

    async def _switch_revision(self, server: Server) -> None:
        now = server.entry.settings.protocol if server.entry.settings else None
        details = {"auto": "a handshake first, else the stateless revision", "legacy": "the newest with a handshake"}
        revisions = dict.fromkeys(get_args(Revision), "") | details
        if revision := await pick(f"Protocol revision for {server.name}", revisions, now):
            self._console.save({("servers", server.name, "protocol"): revision})

    async def _subscribe(self, resource: tuple[Server, str]) -> None:
        server, uri = resource
        await server.subscribe(uri, uri not in server.subscribed)
        self._sources.refresh()

    async def _sign_out(self, server: Server) -> None:
        await server.sign_out()
        self._console.events.emit(Notice(f"Signed out of {server.name}."))

    async def _edit(self, title: str, old: Json, name: str = "") -> None:
        def save(values: Json) -> None:
            if values.get("name", "").strip() in self._console.toolbox.sources:
                raise UserError(f"The name {values['name']!r} is taken.")
            blanks: Json = dict.fromkeys(SERVER_FORM["properties"], "") | {"name": name}
            self._console.servers.save(**blanks | values)
            self._console.apply_settings()

        fields = {key: field for key, field in SERVER_FORM["properties"].items() if not (name and key == "name")}
        await Form(title, SERVER_FORM | {"properties": fields}, old, verb="Save", act=save).keep_values().ask()
