"""Answers what a running tool asks through its Context."""

import os
from collections.abc import Callable
from typing import Any

from tui_console.api import requests
from tui_console.api.context import ConsoleFiles
from tui_console.tools.call import Call
from tui_console.tools.host import Host, Prompt


class Requests:
    def __init__(self, host: Host, console_files: Callable[[], ConsoleFiles]) -> None:
        self.host = host
        self._console_files = console_files

    async def answer(self, request: requests.ContextRequest, call: Call) -> Any:
        """Do what a tool asks. Raises HostError."""
        match request:
            case requests.AskModel(prompt, system, max_tokens):
                return await self.host.ask_model(Prompt([("user", prompt)], system, max_tokens), call)
            case requests.GetModelName():
                return await self.host.chosen_model()
            case requests.Embed(texts):
                return await self.host.embed(texts)
            case requests.Confirm(question, every_time):
                return await self.host.confirm(question, call, every_time)
            case requests.GetConsolePid():
                return os.getpid()
            case requests.GetConsoleFiles():
                return self._console_files()
