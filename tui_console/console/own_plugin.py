"""The console's own functions as a source. They run in its process, on its event loop."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tui_console.api.context import Context
from tui_console.api.requests import Confirm, ContextRequest
from tui_console.api.tools import ToolError
from tui_console.base.errors import UserError
from tui_console.base.files import read_toml
from tui_console.plugin_host.context_requests import ContextRequests
from tui_console.plugin_host.worker.functions import Invocation, by_name, methods_of
from tui_console.tools.call import Call, Progress
from tui_console.tools.host import Host, HostError
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Json, Result, Tool
from tui_console.tools.toolbox import Toolbox

EXAMPLES = Path(__file__).parent / "functions" / "examples.toml"
MAX_CHOICES = 8


class OwnPlugin(ToolSource):
    """ToolError, UserError and HostError fail a call with their message alone.

    Here `ctx.confirm` asks only about a model's call, unless `every_time`. An object's `choices()` may give the values
    to suggest for the first parameter of some of its functions.
    """

    kind = "plugin"

    def __init__(self, objects: Sequence[object], toolbox: Toolbox, host: Host) -> None:
        super().__init__("console", toolbox.events, toolbox.config.secrets)
        self.title = "Console"
        self.description = "Controls this console: its look, chat, model, plugins and tests."
        self.bundled = True
        self._requests = ContextRequests(host, toolbox.config)
        self._functions = by_name(function for each in objects for function in methods_of(self.name, each, {}))
        choices = {name: values for each in objects for name, values in getattr(each, "choices", dict)().items()}
        examples = read_toml(EXAMPLES)
        tools = (replace(each.tool, examples=tuple(examples.get(name, ()))) for name, each in self._functions.items())
        self.set_ready(_shortened(_with_choices(tool, choices.get(tool.name))) for tool in tools)

    async def call(self, tool: Tool, arguments: Json, call: Call) -> Result:
        async def request(message: ContextRequest) -> Any:
            if isinstance(message, Confirm) and not call.by_model and not message.every_time:
                return True
            return await self._requests.answer(message, call)

        function = self._functions[tool.name]
        context = Context(request, lambda *step: self.report(call, Progress(*step)))
        try:
            value = function.start(Invocation(arguments, context, call.by_model))
            return value if isinstance(value, Result) else await value
        except (ToolError, UserError, HostError) as error:
            return Result.failed(str(error))
        except Exception as error:
            return function.failed(error)

    async def restart(self) -> None:
        self.set_ready(self.tools)


def _with_choices(tool: Tool, choices: list[str] | None) -> Tool:
    if not choices:
        return tool
    name, field = next(iter(tool.schema["properties"].items()))
    return replace(
        tool, schema=tool.schema | {"properties": tool.schema["properties"] | {name: field | {"examples": choices}}}
    )


def _shortened(tool: Tool) -> Tool:
    """Spare a language model what it has no use for, such as the names of colors."""
    fields = {
        name: {key: value for key, value in field.items() if key != "examples" or len(value) <= MAX_CHOICES}
        for name, field in tool.schema.get("properties", {}).items()
    }
    kept = {key: value for key, value in tool.schema.items() if key != "additionalProperties"}
    return replace(tool, short_schema=kept | {"properties": fields})
