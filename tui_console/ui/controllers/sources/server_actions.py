"""What the user can do with an MCP server."""

from contextlib import suppress
from typing import get_args

from tui_console.base.errors import UserError
from tui_console.config.tables.server import Revision
from tui_console.models.protocol import Message
from tui_console.servers.client.catalog import Resource, ServerError, ServerPrompt, Template
from tui_console.servers.server import Server
from tui_console.tools import schema, typed
from tui_console.tools.tool import Json
from tui_console.ui.controllers.pages import note, result_blocks
from tui_console.ui.controllers.part import Part
from tui_console.ui.dialogs.dialog import Sheet
from tui_console.ui.dialogs.form import Form, text_schema
from tui_console.ui.dialogs.picker import Option, Picker
from tui_console.ui.lines import tree

SERVER_FORM = text_schema(
    ["target"],
    target="A command line, or a URL.",
    name="What its tools' ids start with.",
    api_key="For a URL: sent as a bearer token, and kept in .env.",
    env={"type": "object", "description": 'For a command: variables, as {"NAME": "value"}.'},
    build="For a command: what to run first when its source changes.",
)


class ServerActions(Part):
    async def add_server(self) -> None:
        await self._edit("Add an MCP server", {})

    async def edit_server(self) -> None:
        name, table = self._configured()
        known = {key: value for key, value in table.items() if key in SERVER_FORM["properties"]}
        await self._edit(f"Edit {name}", {"target": self.console.servers.target_of(name), **known}, name)

    async def remove_server(self) -> None:
        name, _ = self._configured()
        if await self.agrees("Remove the server", f"Remove {name} from {self.console.config.path}?"):
            self.console.save({("servers", name): None})

    async def switch_revision(self) -> None:
        server = self._server()
        now = server.entry.settings and server.entry.settings.protocol
        details = {"auto": "a handshake first, else the stateless revision", "legacy": "the newest with a handshake"}
        options = [
            Option(revision, revision, details.get(revision, ""), "chosen" * (revision == now))
            for revision in get_args(Revision)
        ]
        if revision := await self.ask(Picker(f"Protocol revision for {server.name}", options)):
            self.console.save({("servers", server.name, "protocol"): revision})

    async def subscribe(self) -> None:
        server, resource = self._server(), self.desk.sources.current("server").member
        if not isinstance(resource, Resource):
            raise UserError("Choose one of the server's resources first.")
        await server.subscribe(resource.uri, resource.uri not in server.subscribed)
        self.desk.sources.refresh()

    async def sign_out(self) -> None:
        name = self._server().name
        await self.console.servers.sign_out(name)
        self.desk.tell(f"Signed out of {name}.")

    async def use(self, server: Server, member: Resource | Template | ServerPrompt, given: Json | None = None) -> None:
        """Show a resource, or send a prompt to the model."""
        arguments = {} if isinstance(member, Resource) else await self._fill_in(server, member, given)
        if arguments is None:
            return
        self.console.toolbox.learn_passwords(arguments, {})
        if isinstance(member, ServerPrompt):
            lines = await server.get_prompt(member.name, arguments)
            messages = [Message("assistant" if role == "assistant" else "user", text) for role, text in lines if text]
            if not messages:
                raise ServerError(f"The prompt {member.name} has no text.")
            await self.desk.talk.send_prompt(messages)
        else:
            result = await server.read(member.uri, arguments or None)
            await self.ask(Sheet(member.name, result_blocks(result) or note("It is empty."), tree.TreeView))

    async def use_named_prompt(self, name: str, line: str) -> bool:
        """Whether `name` is a prompt's and no tool's, and has been dealt with."""
        prompts = self.console.servers.prompts
        if name not in prompts or any(tool.id == name for tool in self.console.toolbox.tools):
            return False
        server, prompt = prompts[name]
        await self.use(server, prompt, typed.from_line(line, prompt.schema))
        return True

    async def _fill_in(self, server: Server, member: Template | ServerPrompt, given: Json | None) -> Json | None:
        async def complete(argument: str, start: str, others: Json) -> list[str]:
            with suppress(ServerError):
                return await server.complete(getattr(member, "uri", member.name), argument, start, others)
            return []

        if not schema.properties(member.schema, member.schema) or (given and not schema.problems(given, member.schema)):
            return given or {}
        return await self.ask(Form(member.name, member.schema, given, member.description, "Use", complete))

    async def _edit(self, title: str, old: Json, name: str = "") -> None:
        def save(values: Json) -> None:
            if values.get("name", "").strip() in self.console.toolbox.sources:
                raise UserError(f"The name {values['name']!r} is taken.")
            blanks: Json = dict.fromkeys(SERVER_FORM["properties"], "") | {"name": name}
            self.console.servers.save(**blanks | values)
            self.console.apply_settings()

        fields = {key: field for key, field in SERVER_FORM["properties"].items() if not (name and key == "name")}
        await self.ask(Form(title, SERVER_FORM | {"properties": fields}, old, verb="Save", act=save).keep_values())

    def _server(self) -> Server:
        source = self.desk.sources.current("server").source
        assert isinstance(source, Server)
        return source

    def _configured(self) -> tuple[str, Json]:
        name, config = self._server().name, self.console.config
        table = config.raw.get("servers", {}).get(name)
        if not isinstance(table, dict):
            raise UserError(f"{name} comes from the command line or another client's file, not from {config.path}.")
        return name, table
