"""What the user can do with an MCP server."""

from typing import get_args

from tui_console.base.errors import UserError
from tui_console.config.tables.server import Revision
from tui_console.console.console import Console
from tui_console.servers.client.catalog import Resource
from tui_console.servers.server import Server
from tui_console.tools.events import Notice
from tui_console.tools.tool import Json
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.sources.rows import SourceRow
from tui_console.ui.controllers.sources.source_list import SourceList
from tui_console.ui.dialogs.form import Form, text_schema
from tui_console.ui.dialogs.picker import Option, Picker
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
        return {
            "add_server": Handler(lambda: self.add({})),
            "edit_server": Handler(self._edit_server, self._is_configured),
            "remove_server": Handler(self._remove_server, self._is_configured),
            "switch_revision": Handler(self._switch_revision, self._has_table),
            "subscribe": Handler(
                self._subscribe, lambda: (row := self._sources.server_row) and isinstance(row.member, Resource)
            ),
            "sign_out": Handler(
                self._sign_out,
                lambda: (row := self._sources.server_row) and row.source.facts.get("transport") != "stdio",
            ),
        }

    async def add(self, values: Json) -> None:
        """Open the form for a new server, with these values filled in."""
        await self._edit("Add an MCP server", values)

    async def _edit_server(self) -> None:
        name, table = self._configured()
        known = {key: value for key, value in table.items() if key in SERVER_FORM["properties"]}
        await self._edit(f"Edit {name}", {"target": self._console.servers.target_of(name), **known}, name)

    async def _remove_server(self) -> None:
        name, _ = self._configured()
        if await agrees("Remove the server", f"Remove {name} from {self._console.config.path}?"):
            self._console.save({("servers", name): None})

    async def _switch_revision(self) -> None:
        server = self._server()
        now = server.entry.settings and server.entry.settings.protocol
        details = {"auto": "a handshake first, else the stateless revision", "legacy": "the newest with a handshake"}
        options = [
            Option(revision, revision, details.get(revision, ""), "chosen" if revision == now else "")
            for revision in get_args(Revision)
        ]
        if revision := await Picker(f"Protocol revision for {server.name}", options).ask():
            self._console.save({("servers", server.name, "protocol"): revision})

    async def _subscribe(self) -> None:
        server, resource = self._server(), self._row().member
        if not isinstance(resource, Resource):
            raise UserError("Choose one of the server's resources first.")
        await server.subscribe(resource.uri, resource.uri not in server.subscribed)
        self._sources.refresh()

    async def _sign_out(self) -> None:
        server = self._server()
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

    def _row(self) -> SourceRow:
        if not self._sources.server_row:
            raise UserError("Choose a server in its pane first.")
        return self._sources.server_row

    def _has_table(self) -> bool:
        """A server object from a plugin's file has no settings of its own."""
        return self._sources.server_row is not None and self._sources.server_row.source.section == "servers"

    def _is_configured(self) -> bool:
        row = self._sources.server_row
        return row is not None and row.source.name in self._console.config.raw.get("servers", {})

    def _server(self) -> Server:
        source = self._row().source
        assert isinstance(source, Server)
        return source

    def _configured(self) -> tuple[str, Json]:
        name, config = self._server().name, self._console.config
        table = config.raw.get("servers", {}).get(name)
        if not isinstance(table, dict):
            raise UserError(f"{name} comes from the command line or another client's file, not from {config.path}.")
        return name, table
