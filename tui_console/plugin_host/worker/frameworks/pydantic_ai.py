"""Adapts pydantic-ai's agents, capabilities, toolsets and tools.

The author's agent really runs, but on a scripted model that only looks at the tools, or calls one and reads its result.
"""

from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any, ClassVar

from pydantic_ai import Agent, BinaryContent, DeferredToolRequests, RunContext, Tool
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import AbstractCapability, HandleDeferredToolCalls
from pydantic_ai.messages import ModelResponse, ToolCallPart, UserPromptPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.toolsets import AbstractToolset, CombinedToolset, FunctionToolset

from tui_console.api.tools import Image, ToolError
from tui_console.plugin_host.worker.frameworks.adapter import Adapter, Holder, Offer, Skip
from tui_console.plugin_host.worker.functions import Invocation

_HINTS = {
    "read_only": "readOnlyHint",
    "destructive": "destructiveHint",
    "idempotent": "idempotentHint",
    "open_world": "openWorldHint",
}


class _Finished(Exception):
    """Ends a run once the scripted model has seen what it came for."""


class PydanticAI(Adapter):
    holders: ClassVar = {
        AbstractAgent: Holder.AGENT,
        AbstractCapability: Holder.TOOLSET,
        AbstractToolset: Holder.TOOLSET,
        Tool: Holder.TOOL,
    }

    async def offers(self, value: Any) -> AsyncIterator[Offer | Skip]:
        agent = _as_agent(value)
        deps_type = agent.deps_type
        lacks_deps = self.context is None and deps_type not in (type(None), object)
        unseen = _declared(agent.toolsets)
        if lacks_deps:  # its instructions and hooks may need them too
            agent = Agent(toolsets=agent.toolsets)
        try:
            request = await self._run(agent, _read_request)
        except Exception as error:
            for part in _parts(value):  # so that one server that is down, say, costs no other tool
                async for entry in self.offers(part):
                    yield entry
            if not _parts(value):
                cause = f"listing it raised {type(error).__name__}: {error}"
                needs_deps = self.context is None and "NoneType" in cause
                name = getattr(value, "name", None) or type(value).__name__
                yield Skip(name, self.context_cure(deps_type) if needs_deps else cause, value)
            return
        for native in request.native_tools:
            yield Skip(native.kind, "it is a native tool, which a model's provider runs.")
        for definition in request.function_tools:
            tool = _take_declaration(definition, unseen)
            if definition.kind == "external":
                yield Skip(definition.name, "it is an external tool, which your application runs.", tool)
            elif cure := self.lacks_context(tool and tool.function, RunContext, "deps"):
                yield Skip(definition.name, self.context_cure(deps_type) if lacks_deps else cure, tool)
            else:
                yield self._offer(agent, definition, tool)
        for tool in unseen:
            yield Skip(tool.name, "pydantic-ai does not show it to a model at the start of a run.", tool)

    def _offer(self, agent: Any, definition: Any, tool: Any) -> Offer:
        declared = getattr(definition, "annotations", None)
        hints = {hint: getattr(declared, name, None) for name, hint in _HINTS.items()}
        return Offer(
            definition.name,
            definition.description or "",
            definition.parameters_json_schema,
            partial(self._call, agent, definition.name),
            tool,
            tool and tool.function,
            needs_approval=definition.kind == "unapproved" or hints["destructiveHint"] is True,
            annotations={hint: value for hint, value in hints.items() if value is not None},
        )

    async def _call(self, agent: Any, name: str, invocation: Invocation) -> Any:
        def call_once(messages: list[Any], _: Any) -> ModelResponse:
            for part in messages[-1].parts:
                if getattr(part, "tool_call_id", None) == call.tool_call_id:
                    raise _Finished([part, *(each for each in messages[-1].parts if isinstance(each, UserPromptPart))])
            return ModelResponse([call])

        async def approve(_: Any, requests: DeferredToolRequests) -> Any:
            if requests.calls:
                raise ToolError("The tool deferred this call to your application.")
            await invocation.get_approval(name)
            return requests.build_results(approve_all=True)

        call = ToolCallPart(name, invocation.arguments)
        part, *extras = await self._run(agent, call_once, capabilities=[HandleDeferredToolCalls(approve)])
        if part.part_kind == "retry-prompt":  # as before version 2
            raise ToolError(part.model_response())
        if part.outcome != "success":
            raise ToolError(part.model_response_str(wrap_if_error=False))
        items = part.content_items()
        for extra in extras:  # the `content` of a ToolReturn
            items += [extra.content] if isinstance(extra.content, str) else extra.content
        items = [_image(item) for item in items]
        return items if extras or any(isinstance(item, Image) for item in items) else part.content

    async def _run(self, agent: Any, model: Callable[[list[Any], Any], ModelResponse], **options: Any) -> Any:
        async def respond(messages: list[Any], info: Any) -> ModelResponse:
            return model(messages, info)

        try:
            await agent.run("", model=FunctionModel(respond), deps=self.context, infer_name=False, **options)
        except _Finished as finished:
            return finished.args[0]
        raise ToolError("The agent ended its run before the tool had answered.")


def _read_request(_: list[Any], info: Any) -> ModelResponse:
    raise _Finished(info.model_request_parameters)


def _as_agent(value: Any) -> Any:
    if isinstance(value, AbstractCapability):
        return Agent(capabilities=[value])
    if isinstance(value, AbstractToolset):
        return Agent(toolsets=[value])
    return Agent(tools=[value]) if isinstance(value, Tool) else value


def _parts(value: Any) -> list[Any]:
    if isinstance(value, AbstractAgent | CombinedToolset):
        return list(value.toolsets)
    return list(value.tools.values()) if isinstance(value, FunctionToolset) else []


def _declared(toolsets: list[Any]) -> list[Any]:
    """List the function tools inside toolsets, through any wrappers."""
    leaves: list[Any] = []
    for toolset in toolsets:
        toolset.apply(leaves.append)
    return [tool for leaf in leaves if isinstance(leaf, FunctionToolset) for tool in leaf.tools.values()]


def _take_declaration(definition: Any, unseen: list[Any]) -> Any:
    """Remove and give the Tool behind a definition, which a wrapper may have renamed."""

    def likeness(tool: Any) -> tuple[bool, bool, bool]:
        is_alike = tool.description == definition.description
        is_alike &= tool.function_schema.json_schema == definition.parameters_json_schema
        return tool.name == definition.name, definition.name.endswith(f"_{tool.name}"), is_alike

    likenesses = [likeness(tool) for tool in unseen]
    return unseen.pop(likenesses.index(max(likenesses))) if any(map(any, likenesses)) else None


def _image(item: Any) -> Any:
    return Image(item.data, item.media_type) if isinstance(item, BinaryContent) and item.is_image else item


ADAPTER = PydanticAI
