"""What the user can do with the call under the inspector's cursor."""

from tui_console.console.console import Console
from tui_console.tools import typed
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.inspector.call_list import CallList
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.controllers.tool_forms import form_for
from tui_console.ui.events import Copied, Flash
from tui_console.ui.keys import Handler, Handlers


class CallActions(Controller):
    def __init__(self, console: Console, tasks: Tasks, calls: CallList) -> None:
        self._console = console
        self._tasks = tasks
        self._calls = calls

    def handlers(self) -> Handlers:
        def has_call() -> bool:
            return self._calls.call is not None

        def has_changed() -> bool:
            pin = self._calls.call and self._console.reruns.pin_of(self._calls.call)
            return bool(pin and pin.changes)

        return {
            "accept": Handler(lambda: self._console.reruns.accept(self._calls.require_call()), has_changed),
            "rerun": Handler(self._rerun, has_call),
            "edit_arguments": Handler(self._edit_arguments, has_call),
            "pin": Handler(self._pin, has_call),
            "copy_command": Handler(self._copy_command, has_call),
            "copy_result": Handler(self._copy_result, has_call),
        }

    async def _rerun(self) -> None:
        call = self._calls.require_call()
        if call.lacks_secrets:
            await self._edit_arguments()
        else:
            self._tasks.start(lambda: self._console.reruns.rerun(call))

    async def _edit_arguments(self) -> None:
        call = self._calls.require_call()
        form = form_for(self._console.toolbox.find(call.tool), call.sent, call.lacks_secrets)
        if (arguments := await form.ask()) is not None:
            self._tasks.start(lambda: self._console.reruns.rerun(call, arguments, form.is_unchecked))

    async def _pin(self) -> None:
        call = self._calls.require_call()
        await self._console.reruns.toggle_pin(call)
        is_pinned = self._console.reruns.pin_of(call)
        self._console.events.emit(Flash("Pinned: it reruns on every reload" if is_pinned else "Not pinned"))

    def _copy_command(self) -> None:
        call, config = self._calls.require_call(), self._console.config
        options, tool = config.options, self._calls.tool_of(call)
        flags = [f"--config={options.config}"] if options.config else []
        flags += [f"--plugin={plugin}" for plugin in options.plugins] + [f"--mcp={server}" for server in options.mcp]
        flags += [flag for flag, is_set in (("--trust", options.trust), ("--unchecked", call.is_unchecked)) if is_set]
        command = typed.to_command(call.tool, call.arguments, tool.schema if tool else {}, flags)
        self._console.events.emit(Copied(config.secrets.mask(command), "the command"))

    def _copy_result(self) -> None:
        call = self._calls.require_call()
        self._console.events.emit(Copied(call.error or (call.result.text if call.result else ""), "the result"))
