"""Saves the chat, or one call, as a test."""

import asyncio
from importlib import import_module

from tui_console.checks.functions import CheckFunctions
from tui_console.console.console import Console
from tui_console.tools.call import Call
from tui_console.tools.events import Notice
from tui_console.tools.tool import Json
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.inspector.call_actions import CallActions
from tui_console.ui.controllers.inspector.results import short_path
from tui_console.ui.dialogs.form import Form, text_schema
from tui_console.ui.keys import Handler, Handlers, Keymap


class SavingTests(Controller):
    def __init__(self, console: Console, keymap: Keymap, calls: CallActions) -> None:
        self._console = console
        self._keymap = keymap
        self._calls = calls

    def handlers(self) -> Handlers:
        return {
            "save_chat_as_test": Handler(lambda: self._save(None), lambda: self._console.chat.conversation.transcript),
            "save_call_as_test": self._calls.on_call(self._save),
        }

    async def _save(self, call: Call | None) -> None:
        await asyncio.to_thread(import_module, "tui_console.checks.scenarios.suite")
        checks = CheckFunctions.of(self._console)
        recorder = checks.recorder

        def write(values: Json) -> None:
            name, for_real = values["name"], values.get("run_for_real", False)
            path = recorder.save_call(call, name, for_real) if call else recorder.save_chat(name, for_real)
            key = self._keymap.label("run_tests")
            self._console.events.emit(Notice(f"Wrote {short_path(str(path))}. Press {key} to run the tests."))

        fields: dict[str, str | Json] = {"name": "The file will be NAME.scenario.toml."}
        if canned := recorder.would_can(call):
            about = f"Run {', '.join(canned)} each time that the test runs. If not, the test uses today's result."
            fields["run_for_real"] = {"type": "boolean", "default": False, "description": about}
        title = f"Save {call.tool if call else 'this chat'} as a test"
        proposed = {"name": call.tool.rpartition(".")[2]} if call else {}
        if await Form(title, text_schema(["name"], **fields), proposed, verb="Save", act=write).ask():
            await checks.suite.discover()
