"""Runs a tool from its form, and remembers what was typed into it."""

import asyncio
import json

from tui_console.base.files import Memory
from tui_console.console.console import Console
from tui_console.console.describe import summary
from tui_console.tools import schema
from tui_console.tools.tool import Json, Tool
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.dialogs.form import Form
from tui_console.ui.dialogs.picker import Option, Picker
from tui_console.ui.keys import Handler, Handlers

LONGEST_KEPT = 4_000
"""A longer value is not remembered between runs."""


def form_for(tool: Tool, values: Json, lacks_secrets: bool = False) -> Form:
    """With `lacks_secrets`, the values were stored, and the form asks for those that were masked."""
    about = tool.description.strip()
    return Form(tool.id, tool.schema, values, about, may_skip_checks=True, lacks_secrets=lacks_secrets)


class ToolForms(Controller):
    def __init__(self, console: Console, tasks: Tasks) -> None:
        self._console = console
        self._tasks = tasks
        self._last_values = Memory("forms")

    def handlers(self) -> Handlers:
        return {"run_tool": Handler(self.choose_and_run)}

    async def choose_and_run(self) -> None:
        toolbox = self._console.toolbox
        tools = sorted(toolbox.tools, key=lambda tool: toolbox.sources[tool.source].bundled)
        if tool := await Picker("Run a tool", [Option(tool.id, tool, summary(tool)) for tool in tools]).ask():
            await self.run(tool)

    async def run(self, tool: Tool, given: Json | None = None) -> None:
        """Open a tool's form, and run what it gives. A tool that takes nothing runs at once."""
        fields = schema.properties(tool.schema, tool.schema)
        if not fields and not schema.is_free_form(tool.schema):
            self._tasks.start(lambda: self._console.toolbox.call(tool.id, {}))
            return
        last = {name: value for name, value in self._last_values.get(tool.id, {}).items() if name in fields}
        form = form_for(tool, given or last)
        if (arguments := await form.ask()) is not None:
            self._tasks.start(lambda: self._console.toolbox.call(tool.id, arguments, form.is_unchecked))
            await asyncio.to_thread(self._last_values.set, tool.id, self._worth_keeping(tool, arguments) or None)

    def _worth_keeping(self, tool: Tool, arguments: Json) -> Json:
        """The values that are short and hold no secret."""
        small = {name: value for name, value in arguments.items() if len(json.dumps(value)) <= LONGEST_KEPT}
        masked = self._console.config.secrets.mask(self._console.toolbox.mask_arguments(tool.id, small), "file")
        return {name: value for name, value in small.items() if masked.get(name) == value}
