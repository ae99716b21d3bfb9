"""Adapts LangChain's tools and toolkits, and the tool nodes, agents and graphs of LangGraph."""

import base64
import json
import sys
import traceback
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, ClassVar

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.tools import BaseTool, BaseToolkit, InjectedToolArg, InjectedToolCallId, ToolException
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import ValidationError

from tui_console.api.tools import Image, ToolError
from tui_console.base.authors import is_authors
from tui_console.plugin_host.worker.failures import list_faults
from tui_console.plugin_host.worker.frameworks.adapter import Adapter, Holder, Offer, Skip, reads
from tui_console.plugin_host.worker.functions import Invocation
from tui_console.tools.tool import Json, Result

_MODELS = ("BaseLanguageModel", "RunnableBinding", "RunnableSequence", "Pregel")
"""A model, one with tools bound to it, a chain and a graph. They go by name, since importing them is slow."""


class LangChain(Adapter):
    """The context is a run's `context`. Its keys or attributes also fill injected arguments, state and config."""

    holders: ClassVar = {BaseToolkit: Holder.TOOLSET, BaseTool: Holder.TOOL}
    tool_classes = (BaseTool, BaseToolkit)

    def __init__(self, source: str, context: Any) -> None:
        super().__init__(source, context)
        self._given: Json = dict(context if isinstance(context, Mapping) else getattr(context, "__dict__", {}))
        self._state = dict(self._given)
        self._store: Any = None

    @classmethod
    def holder(cls, value: Any) -> Holder | None:
        is_agent = issubclass(type(value), Runnable) and (_tool_nodes(value) or _listed_tools(value))
        return super().holder(value) or (Holder.AGENT if is_agent else None)

    @classmethod
    def asks_a_model(cls, value: Any) -> bool:
        has_model = any(base.__name__ in _MODELS for base in type(value).__mro__)
        return has_model or super().asks_a_model(value)

    async def offers(self, value: Any) -> AsyncIterator[Offer | Skip]:
        if isinstance(value, BaseTool | BaseToolkit):
            tools = value.get_tools() if isinstance(value, BaseToolkit) else [value]
        else:
            tools = _listed_tools(value)
        for tool in tools:
            yield self._offer(tool, None, None)
        for node in _tool_nodes(value):
            for tool in node.tools_by_name.values():
                yield self._offer(tool, node, value)

    def _offer(self, tool: Any, node: Any, agent: Any) -> Offer | Skip:
        code = _code(tool)
        by_caller = _injected_by_caller(tool)
        if missing := [name for name, is_required in by_caller.items() if is_required and name not in self._given]:
            return Skip(tool.name, self.context_cure(needs=f"a context with {', '.join(missing)}"), tool)
        invoke: Any = partial(self._call_directly, tool, by_caller)
        if (prebuilt := sys.modules.get("langgraph.prebuilt")) and not by_caller:
            if cure := self.lacks_context(code, prebuilt.ToolRuntime, "context"):
                wanted = getattr(agent, "context_schema", None)
                return Skip(tool.name, self.context_cure(wanted) if wanted else cure, tool)
            invoke = partial(
                self._call_in_graph, tool, node or prebuilt.ToolNode([tool]), getattr(agent, "store", None)
            )
        shown = convert_to_openai_function(tool)
        description, asks = shown.get("description", ""), tool.name in _needing_approval(agent)
        return Offer(shown["name"], description, shown["parameters"], invoke, tool, code, needs_approval=asks)

    def _call_directly(self, tool: Any, injected: dict[str, bool], invocation: Invocation) -> Any:
        call = _tool_call(
            tool, invocation.arguments | {key: self._given[key] for key in injected if key in self._given}
        )
        return self._invoke(tool, tool, call, config={"configurable": self._given})

    def _call_in_graph(self, tool: Any, node: Any, store: Any, invocation: Invocation) -> Any:
        """Run a tool node inside a graph of its own, which provides the runtime, the state and the store."""
        from langgraph.graph import StateGraph
        from langgraph.store.memory import InMemoryStore

        async def run_async(_: Any, config: RunnableConfig) -> Json:
            return {"output": await node.ainvoke(state, config)}

        def run(_: Any, config: RunnableConfig) -> Json:
            return {"output": node.invoke(state, config)}

        if missing := _state_fields(tool) - self._state.keys():
            raise ToolError(self.context_cure(needs=f"{', '.join(sorted(missing))} in the graph's state"))
        self._store = self._store or InMemoryStore()
        state = self._state | {"messages": [AIMessage("", tool_calls=[_tool_call(tool, invocation.arguments)])]}
        step = run_async if _is_async(tool) else run
        graph = StateGraph(dict).add_node("tools", step).set_entry_point("tools").compile(store=store or self._store)
        return self._invoke(tool, graph, {}, config={"configurable": self._given}, context=self.context)

    def _invoke(self, tool: Any, runnable: Any, given: Json, **options: Any) -> Any:
        async def invoke_async() -> Any:
            with _refusals():
                return self._read(await runnable.ainvoke(given, **options))

        if _is_async(tool):
            return invoke_async()
        with _refusals():
            return self._read(runnable.invoke(given, **options))

    def _read(self, output: Any) -> Any:
        """Find the tool's message in an output, and keep what a command changes in the state."""
        waiting, message = [output], None
        for item in waiting:
            if isinstance(item, ToolMessage):
                message = item
            elif isinstance(item, list):
                waiting += item
            elif isinstance(item, dict) and "__interrupt__" in item:
                value = item["__interrupt__"][0].value
                raise ToolError(f"The tool called interrupt({value!r}), and only your application can resume it.")
            elif isinstance(item, dict):
                waiting += item.values()
            elif isinstance(update := getattr(item, "update", None), dict):
                self._state |= update
                waiting.append(update.get("messages"))
        return _content(message) if message else repr(output.get("output") if isinstance(output, dict) else output)


@contextmanager
def _refusals() -> Iterator[None]:
    """Fail with only the message where the framework, or the tool on purpose, refuses a call."""
    try:
        yield
    except ToolException as error:
        raise ToolError(str(error)).with_traceback(error.__traceback__) from None
    except ValidationError as error:
        if any(is_authors(frame.filename) for frame in traceback.extract_tb(error.__traceback__)):
            raise
        raise ToolError(f"Invalid arguments: {list_faults(error)}") from None


def _content(message: Any) -> Any:
    if message.artifact is not None:
        print(f"artifact: {message.artifact!r}")
    if message.status == "error":
        raise ToolError(str(message.text))
    if isinstance(message.content, list):
        return [_block(block) for block in message.content]
    with suppress(ValueError, RecursionError):  # it has turned any other value into JSON
        if not isinstance(data := json.loads(message.content, parse_constant=str), str | None):
            return Result(message.content, data)
    return message.content


def _block(block: Any) -> Any:
    if isinstance(block, dict) and block.get("type") == "image" and "base64" in block:
        return Image(base64.b64decode(block["base64"]), block.get("mime_type", "image/png"))
    return block["text"] if isinstance(block, dict) and block.get("type") == "text" else block


def _tool_call(tool: Any, arguments: Json) -> Json:
    return {"type": "tool_call", "id": "call_1", "name": tool.name, "args": arguments}


def _code(tool: Any) -> Any:
    return (
        getattr(tool, "func", None)
        or getattr(tool, "coroutine", None)
        or (tool._arun if _is_async(tool) else tool._run)
    )


def _is_async(tool: Any) -> bool:
    """Tell whether a tool can only be awaited. A subclass must define `_run`, if only to refuse."""
    if hasattr(tool, "coroutine"):
        return not tool.func
    return type(tool)._arun is not BaseTool._arun and reads(tool._run, "NotImplementedError")


def _injected_by_caller(tool: Any) -> dict[str, bool]:
    """Find the arguments that an application injects itself, and tell of each whether it is required."""
    fields = getattr(tool.get_input_schema(), "model_fields", {})
    marks = {name: field.metadata for name, field in fields.items()}
    kinds = {name: [each if isinstance(each, type) else type(each) for each in found] for name, found in marks.items()}
    return {name: fields[name].is_required() for name, found in kinds.items() if any(map(_is_callers_mark, found))}


def _state_fields(tool: Any) -> set[str]:
    """Name the fields of the graph's state that a tool requires through `InjectedState("field")`."""
    fields = getattr(tool.get_input_schema(), "model_fields", {}).values()
    marks = [mark for field in fields if field.is_required() for mark in field.metadata]
    return {mark.field for mark in marks if getattr(mark, "field", None)} - {"messages"}


def _is_callers_mark(kind: type) -> bool:
    is_frameworks = issubclass(kind, InjectedToolCallId) or kind.__module__.startswith("langgraph.")
    return issubclass(kind, InjectedToolArg) and not is_frameworks


def _listed_tools(value: Any) -> list[Any]:
    """List the tools of an agent of the classic kind, such as an AgentExecutor."""
    tools = vars(value).get("tools")
    return [tool for tool in tools if isinstance(tool, BaseTool)] if isinstance(tools, list | tuple) else []


def _nodes(graph: Any) -> list[Any]:
    nodes = vars(graph).get("nodes") if graph is not None else None
    return [getattr(node, "bound", None) for node in nodes.values()] if isinstance(nodes, dict) else []


def _tool_nodes(value: Any) -> list[Any]:
    """List the tool nodes in a compiled graph and its subgraphs. A tool node is its own."""
    if not (prebuilt := sys.modules.get("langgraph.prebuilt")):
        return []
    if isinstance(value, prebuilt.ToolNode):
        return [value]
    return [found for node in _nodes(value) for found in _tool_nodes(node)]


def _needing_approval(agent: Any) -> set[str]:
    """Name the tools that an agent's HumanInTheLoopMiddleware interrupts."""
    owners = [getattr(getattr(node, "func", None), "__self__", None) for node in _nodes(agent)]
    return {name for owner in owners for name in getattr(owner, "interrupt_on", ())}


ADAPTER = LangChain
