"""Adapts smolagents' tools, tool collections and agents."""

import inspect
from collections.abc import AsyncIterator
from functools import partial
from typing import Any, ClassVar

from smolagents import AgentImage, FinalAnswerTool, MultiStepAgent, Tool, ToolCollection
from smolagents.models import get_tool_json_schema
from smolagents.tools import validate_tool_arguments

from tui_console.api.tools import ToolError
from tui_console.plugin_host.worker.frameworks.adapter import Adapter, Holder, Offer, Skip
from tui_console.plugin_host.worker.functions import Invocation


class Smolagents(Adapter):
    holders: ClassVar = {MultiStepAgent: Holder.AGENT, ToolCollection: Holder.TOOLSET, Tool: Holder.TOOL}
    tool_classes = (Tool,)

    async def offers(self, value: Any) -> AsyncIterator[Offer | Skip]:
        if isinstance(value, MultiStepAgent):
            tools = [tool for tool in value.tools.values() if type(tool) is not FinalAnswerTool]  # it only ends a run
            for name, member in value.managed_agents.items():
                yield Skip(name, "it is a managed agent, so its tools are offered in its place.")
                async for entry in self.offers(member):
                    yield entry
        else:
            tools = value.tools if isinstance(value, ToolCollection) else [value]
        for tool in tools:
            shown = get_tool_json_schema(tool)["function"]
            code = inspect.unwrap(tool.forward)
            yield Offer(shown["name"], shown["description"], shown["parameters"], partial(_call, tool), tool, code)


def _call(tool: Tool, invocation: Invocation) -> Any:
    try:
        validate_tool_arguments(tool, invocation.arguments)
    except (ValueError, TypeError) as error:
        raise ToolError(str(error)) from None
    value = tool(**invocation.arguments)
    return value.to_raw() if isinstance(value, AgentImage) else value


ADAPTER = Smolagents
