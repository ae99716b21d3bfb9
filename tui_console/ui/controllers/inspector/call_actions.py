"""What the user can do with the call under the inspector's cursor."""

from contextlib import suppress

from tui_console.base.errors import UserError
from tui_console.tools import typed
from tui_console.tools.call import Call
from tui_console.tools.tool import Json, Tool
from tui_console.tools.toolbox import UnknownToolError
from tui_console.ui.controllers.part import Part
from tui_console.ui.dialogs.form import Form


class Calls(Part):
    @property
    def current(self) -> Call:
        row = self.desk.inspector.row
        if not row or not isinstance(row.item, Call):
            raise UserError("Choose a call in the inspector first.")
        return row.item

    def tool_of(self, call: Call) -> Tool | None:
        with suppress(UnknownToolError):
            return self.console.toolbox.find(call.tool)
        return None

    def schema_of(self, call: Call) -> Json:
        tool = self.tool_of(call)
        return tool.schema if tool else {}

    def rerun(self) -> None:
        call = self.current
        self.desk.talk.start(lambda: self.console.reruns.rerun(call))

    async def edit_arguments(self) -> None:
        call = self.current
        tool = self.console.toolbox.find(call.tool)
        arguments = await self.ask(Form(tool.id, tool.schema, call.sent, tool.description.strip()))
        if arguments is not None:
            self.desk.talk.start(lambda: self.console.reruns.rerun(call, arguments))

    async def pin(self) -> None:
        call = self.current
        await self.console.reruns.toggle_pin(call)
        pinned = call in self.console.reruns.pinned
        self.desk.status.flash("Pinned: it reruns on every reload" if pinned else "Not pinned")

    def copy_command(self) -> None:
        call, config = self.current, self.console.config
        options = config.options
        flags = [f"--config={options.config}"] if options.config else []
        flags += [f"--plugin={plugin}" for plugin in options.plugins] + [f"--mcp={server}" for server in options.mcp]
        command = typed.to_command(call.tool, call.arguments, self.schema_of(call), flags + ["--trust"] * options.trust)
        self.desk.copy(config.secrets.mask(command), "the command")

    def copy_result(self) -> None:
        call = self.current
        self.desk.copy(call.error or (call.result.text if call.result else ""), "the result")
