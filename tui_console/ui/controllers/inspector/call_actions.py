"""What the user can do with the call under the inspector's cursor."""

from collections.abc import Awaitable, Callable

from tui_console.console.console import Console
from tui_console.tools import typed
from tui_console.tools.call import Call
from tui_console.ui.controllers.controller import Controller, needing
from tui_console.ui.controllers.inspector.call_list import CallList
from tui_console.ui.controllers.inspector.pages import tool_of
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.controllers.tool_forms import form_for
from tui_console.ui.events import Copied, Flash
from tui_console.ui.keys import Handler, Handlers

NO_CALL = "Choose a call in the inspector first."


class CallActions(Controller):
    def __init__(
        self, console: Console, tasks: Tasks, calls: CallList, prepare: Callable[[Call], Awaitable[bool]]
    ) -> None:
        """`prepare` makes another client's call one that this console can run, and returns whether it could."""
        self._console = console
        self._tasks = tasks
        self._calls = calls
        self._prepare = prepare

    def handlers(self) -> Handlers:
        reruns = self._console.reruns

        def changed_call() -> Call | None:
            return next((pin.call for pin in reruns.pinned if pin.changes and pin.call is self._calls.call), None)

        return {
            "accept": needing(changed_call, reruns.accept, "Choose a pinned call whose result has changed first."),
            "rerun": self.on_call(self._rerun),
            "edit_arguments": self.on_call(self._edit_arguments),
            "pin": self.on_call(self._pin),
            "copy_command": self.on_call(self._copy_command),
            "copy_result": needing(lambda: self._calls.call, self._copy_result, NO_CALL),
        }

    def on_call(self, act: Callable[[Call], Awaitable[object]]) -> Handler:
        """Make the handler of an action that needs to be able to run the call under the cursor."""

        async def run(call: Call) -> None:
            if await self._prepare(call):
                await act(call)

        return needing(lambda: self._calls.call, run, NO_CALL)

    async def _rerun(self, call: Call) -> None:
        if call.lacks_secrets:
            await self._edit_arguments(call)
        else:
            self._tasks.start(lambda: self._console.reruns.rerun(call))

    async def _edit_arguments(self, call: Call) -> None:
        form = form_for(self._console.toolbox.find(call.tool), call.sent, call.lacks_secrets)
        if (arguments := await form.ask()) is not None:
            self._tasks.start(lambda: self._console.reruns.rerun(call, arguments, form.is_unchecked))

    async def _pin(self, call: Call) -> None:
        await self._console.reruns.toggle_pin(call)
        is_pinned = self._console.reruns.pin_of(call)
        self._console.events.emit(Flash("Pinned: it reruns on every reload" if is_pinned else "Not pinned"))

    async def _copy_command(self, call: Call) -> None:
        config, tool = self._console.config, tool_of(call, self._console.toolbox)
        options = config.options
        flags = [f"--config={options.config}"] if options.config else []
        flags += [f"--plugin={plugin}" for plugin in options.plugins] + [f"--mcp={server}" for server in options.mcp]
        flags += [flag for flag, is_set in (("--trust", options.trust), ("--unchecked", call.is_unchecked)) if is_set]
        command = typed.to_command(call.tool, call.arguments, tool.schema if tool else {}, flags)
        self._console.events.emit(Copied(config.secrets.mask(command), "the command"))

    def _copy_result(self, call: Call) -> None:
        self._console.events.emit(Copied(call.error or (call.result.text if call.result else ""), "the result"))
