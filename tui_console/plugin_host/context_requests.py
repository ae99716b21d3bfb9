"""Answers what a running tool asks through its Context."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from tui_console.api import requests
from tui_console.api.context import ConsoleFiles
from tui_console.base import paths
from tui_console.config.config import Config
from tui_console.config.variables import env_files
from tui_console.tools.call import Call
from tui_console.tools.host import Host, HostError
from tui_console.tools.messages import Message, Request


class ContextRequests:
    def __init__(self, host: Host, config: Config, plugin_code: Callable[[], Iterable[Path]] = tuple) -> None:
        self.host = host
        self._config = config
        self._plugin_code = plugin_code

    async def answer(self, request: requests.ContextRequest, call: Call) -> Any:
        """Do what a tool asks. Raises HostError."""
        match request:
            case requests.AskModel(prompt, system, max_tokens):
                reply = await self.host.ask_model(Request(system, [Message("user", prompt)], (), max_tokens), call)
                if reply.cut_off and max_tokens is None:
                    raise HostError("The model's answer was cut off, at its limit of tokens or by a content filter.")
                return reply.message.text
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

    def _console_files(self) -> ConsoleFiles:
        """List the files that steer the console, with those that would at its next start if they were written now."""
        options = self._config.options
        folder, named = options.folder, options.config
        settings = [self._config.path, folder / "config.toml", folder / ".env", *env_files(options)]
        settings += [paths.user_config(), paths.user_data(), *([folder / named] if named else [])]
        code = [folder / "plugins", folder / ".venv", paths.bundled("plugins"), Path(__file__).parents[1]]
        code += [paths.user_cache(), *self._plugin_code()]
        return ConsoleFiles(*(sorted({str(path.resolve()) for path in group}) for group in (settings, code)))
