"""Adapts the OpenAI Agents SDK's function tools and agents.

A call is a real run with a scripted model, so that the tool's guardrails, timeout and need for approval all apply.
"""

import asyncio
import base64
import copy
import inspect
import json
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, get_args

import agents
from agents import Agent, FunctionTool, RunConfig, RunContextWrapper, Runner, ToolCallOutputItem
from agents.tool import (
    default_tool_error_function,
    resolve_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from openai.types.responses import ResponseFunctionToolCall

from tui_console.api.tools import Image, ToolError
from tui_console.plugin_host.worker.failures import explain
from tui_console.plugin_host.worker.frameworks.adapter import Adapter, Holder, Offer, Skip
from tui_console.plugin_host.worker.functions import Invocation
from tui_console.plugin_host.worker.protocol import PluginError
from tui_console.plugin_host.worker.signatures import parameters_of
from tui_console.tools.tool import Json


class OpenAIAgents(Adapter):
    holders: ClassVar = {Agent: Holder.AGENT} | {
        getattr(kind, "__origin__", kind): Holder.TOOL for kind in get_args(agents.Tool)
    }

    def __init__(self, source: str, context: Any) -> None:
        super().__init__(source, context)
        self._threads = ThreadPoolExecutor()

    async def offers(self, value: Any) -> AsyncIterator[Offer | Skip]:
        team = [value if isinstance(value, Agent) else Agent(name=self.source, tools=[value])]
        for agent in team:
            for tool in agent.tools:
                yield await self._offer(agent, tool)
            for server in agent.mcp_servers:
                yield Skip(server.name, "it is an MCP server. Add it to the console with --mcp.")
            for handoff in agent.handoffs:
                name = agents.handoff(handoff).tool_name if isinstance(handoff, Agent) else handoff.tool_name
                yield Skip(name, "it is a handoff, which only changes the agent.")
                if isinstance(handoff, Agent) and not any(handoff is member for member in team):
                    team.append(handoff)

    async def _offer(self, agent: Any, tool: Any) -> Offer | Skip:
        if not isinstance(tool, FunctionTool):
            return Skip(tool.name, f"it is a {type(tool).__name__}, which only OpenAI's own models can call.")
        code = getattr(tool, "__wrapped__", None)
        if cure := self.lacks_context(code, RunContextWrapper, "context"):
            return Skip(tool.name, cure, tool)
        try:
            if not await agent.clone(tools=[tool], mcp_servers=[]).get_all_tools(RunContextWrapper(self.context)):
                return Skip(tool.name, "its is_enabled says no.", tool)
        except Exception:
            if self.context is not None or not callable(tool.is_enabled):
                raise
            return Skip(tool.name, self.context_cure(needs="a context for its is_enabled"), tool)
        return Offer(
            tool.name,
            tool.description,
            tool.params_json_schema,
            partial(self._call, agent, tool),
            tool,
            code,
            needs_approval=tool.needs_approval is True,
            accepted_schema=_with_defaults_optional(tool.params_json_schema, code),
        )

    async def _call(self, owner: Any, tool: Any, invocation: Invocation) -> Any:
        asyncio.get_running_loop().set_default_executor(self._threads)
        errors: list[Exception] = []
        agent = Agent(
            name=owner.name,
            hooks=owner.hooks,
            tools=[_noting(errors, tool)],
            model=_Caller(tool, invocation.arguments),
            tool_use_behavior="stop_on_first_tool",
        )
        config = RunConfig(tracing_disabled=True)
        try:
            run = await Runner.run(agent, "", context=self.context, run_config=config)
            if run.interruptions:
                await invocation.get_approval(tool.name)
                state = run.to_state()
                state.approve(run.interruptions[0])
                run = await Runner.run(agent, state, context=self.context, run_config=config)
        except agents.UserError as error:
            raise error.__cause__ or error from None
        except asyncio.CancelledError:
            await self._await_threads()
            raise
        output = next(item.output for item in run.new_items if isinstance(item, ToolCallOutputItem))
        if errors:
            failure = explain(errors[0])
            is_vague = output == default_tool_error_function(run.context_wrapper, errors[0])
            message = f"{output} {failure.message}" if is_vague else str(output)
            raise PluginError(replace(failure, message=message)) from errors[0]
        guardrails = [*run.tool_input_guardrail_results, *run.tool_output_guardrail_results]
        if any(guardrail.output.behavior["type"] != "allow" for guardrail in guardrails):
            raise ToolError(str(output))
        return [_content(item) for item in output] if isinstance(output, list) else _content(output)

    async def _await_threads(self) -> None:
        """Keep a cancelled call open while its function runs on, so that the console ends a worker that is stuck."""
        busy, self._threads = self._threads, ThreadPoolExecutor()
        asyncio.get_running_loop().set_default_executor(self._threads)
        await asyncio.to_thread(busy.shutdown)


class _Caller(agents.Model):
    """A model whose only reply is one call."""

    def __init__(self, tool: Any, arguments: Json) -> None:
        namespace = tool.qualified_name.removesuffix(tool.name).removesuffix(".") or None
        self._call = ResponseFunctionToolCall(
            type="function_call", call_id="call_1", name=tool.name, namespace=namespace, arguments=json.dumps(arguments)
        )

    async def get_response(self, *_: Any, **__: Any) -> Any:
        return agents.ModelResponse([self._call], agents.Usage(), None)

    def stream_response(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError("the run is not streamed")


def _noting(errors: list[Exception], tool: Any) -> Any:
    """Copy a tool, so that the errors which the SDK turns into text for the model are also kept."""

    def note(describe: Any, context: Any, error: Exception) -> Any:
        errors.append(error)
        return describe(context, error)

    twin = copy.copy(tool)
    if describe := resolve_function_tool_failure_error_function(tool):
        set_function_tool_failure_error_function(twin, partial(note, describe))
    twin.timeout_error_function = partial(note, tool.timeout_error_function or (lambda _, error: str(error)))
    return twin


def _with_defaults_optional(schema: Json, code: Any) -> Json | None:
    """Give the schema that the tool accepts. A strict one requires even the arguments that have defaults."""
    if not inspect.isroutine(code):
        return None
    optional = {each.name for each in parameters_of(code) if each.default is not each.empty}
    return schema | {"required": [name for name in schema.get("required", []) if name not in optional]}


def _content(item: Any) -> Any:
    if isinstance(item, agents.ToolOutputImage) and (item.image_url or "").startswith("data:"):
        head, _, data = (item.image_url or "").partition(";base64,")
        return Image(base64.b64decode(data), head.removeprefix("data:"))
    return item.text if isinstance(item, agents.ToolOutputText) else item


ADAPTER = OpenAIAgents
