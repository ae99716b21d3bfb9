"""A plugin that runs inside the console's own process, on its event loop."""

import inspect
from typing import Any

from tui_console.api.context import Context
from tui_console.api.tools import ToolError
from tui_console.base.errors import UserError
from tui_console.plugin_host.discovery.targets import source_name
from tui_console.plugin_host.protected_files import console_files
from tui_console.plugin_host.requests import Requests
from tui_console.plugin_host.worker.functions import methods_of
from tui_console.tools.call import Call, Progress
from tui_console.tools.host import Host, HostError
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Json, Result, Tool
from tui_console.tools.toolbox import Toolbox


class LocalPlugin(ToolSource):
    """ToolError, UserError and HostError fail a call with their message alone."""

    kind = "plugin"

    def __init__(self, instance: object, toolbox: Toolbox, host: Host) -> None:
        super().__init__(source_name(type(instance).__name__), toolbox.events, toolbox.config.secrets)
        self.title = getattr(instance, "title", self.name)
        self.description = inspect.cleandoc(instance.__doc__ or "")
        self.bundled = True
        self._requests = Requests(host, lambda: console_files(toolbox.config, ()))
        self._functions = methods_of(self.name, instance)
        self.set_ready(function.tool for function in self._functions.values())

    async def call(self, tool: Tool, arguments: Json, call: Call) -> Result:
        async def request(method: str, params: Json) -> Any:
            return await self._requests.answer(method, params, call)

        function = self._functions[tool.name]
        context = Context(request, lambda *step: self.report(call, Progress(*step)))
        try:
            value = function.start(arguments, context)
            return value if isinstance(value, Result) else await function.finish(value)
        except (ToolError, UserError, HostError) as error:
            return Result.failed(str(error))
        except Exception as error:
            return function.failed(error)

    async def restart(self) -> None:
        self.set_ready(self.tools)
