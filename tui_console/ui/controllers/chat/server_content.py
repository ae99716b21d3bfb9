"""Shows a server's resources, and sends its prompts to the model."""

from contextlib import suppress
from functools import partial

from tui_console.console.console import Console
from tui_console.servers.client.catalog import Resource, ServerPrompt, Template
from tui_console.servers.errors import ServerError
from tui_console.servers.server import Server
from tui_console.tools import schema, typed
from tui_console.tools.events import Event
from tui_console.tools.messages import Message
from tui_console.tools.tool import Json
from tui_console.ui.controllers.chat.turns import Turns
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.inspector.results import result_blocks
from tui_console.ui.controllers.sources.rows import SourceRow
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.dialogs.dialog import Sheet
from tui_console.ui.dialogs.form import Form
from tui_console.ui.lines.blocks import note
from tui_console.ui.lines.view import Chosen


class ServerContent(Controller):
    def __init__(self, console: Console, tasks: Tasks, turns: Turns) -> None:
        self._console = console
        self._tasks = tasks
        self._turns = turns

    def on_event(self, event: Event) -> None:
        match event:
            case Chosen(
                _, SourceRow(source=Server() as server, member=Resource() | Template() | ServerPrompt() as member)
            ):
                self._tasks.start(partial(self._use, server, member))

    async def _use(self, server: Server, member: Resource | Template | ServerPrompt, given: Json | None = None) -> None:
        """Show a resource, or send a prompt to the model."""
        arguments = {} if isinstance(member, Resource) else await self._fill_in(server, member, given)
        if arguments is None:
            return
        self._console.toolbox.mask_arguments(member.name, arguments)  # from now on, its secrets are masked
        if isinstance(member, ServerPrompt):
            lines = await server.get_prompt(member.name, arguments)
            messages = [Message("assistant" if role == "assistant" else "user", text) for role, text in lines if text]
            if not messages:
                raise ServerError(f"The prompt {member.name} has no text.")
            await self._turns.send_prompt(messages)
        else:
            result = await server.read(member.uri, arguments or None)
            await Sheet(member.name, result_blocks(result) or note("It is empty.")).ask()

    async def use_named_prompt(self, name: str, line: str) -> bool:
        """Whether `name` is a prompt's and no tool's, and has been dealt with."""
        prompts = self._console.servers.prompts
        if name not in prompts or any(tool.id == name for tool in self._console.toolbox.tools):
            return False
        server, prompt = prompts[name]
        await self._use(server, prompt, typed.from_line(line, prompt.schema))
        return True

    async def _fill_in(self, server: Server, member: Template | ServerPrompt, given: Json | None) -> Json | None:
        async def complete(argument: str, start: str, others: Json) -> list[str]:
            with suppress(ServerError):
                return await server.complete(
                    member.uri if isinstance(member, Template) else member.name, argument, start, others
                )
            return []

        if not schema.properties(member.schema, member.schema) or (given and not schema.problems(given, member.schema)):
            return given or {}
        return await Form(member.name, member.schema, given, member.description, "Use", complete).ask()
