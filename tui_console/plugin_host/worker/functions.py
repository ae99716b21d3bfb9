"""Makes tools of plain Python functions, and runs any tool of a plugin."""

import inspect
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

from pydantic import ValidationError

from tui_console.api.context import Context
from tui_console.api.tools import MARK, Mark, ToolError
from tui_console.plugin_host.worker.failures import explain, list_faults, locate
from tui_console.plugin_host.worker.protocol import PluginError
from tui_console.plugin_host.worker.results import to_result
from tui_console.plugin_host.worker.signatures import Signature
from tui_console.tools.tool import Failure, Json, Result, Tool

Signatures = dict[object, Signature]
"""Keeps each function's Signature for the next instance of its plugin, since making one is slow."""


@dataclass(frozen=True)
class Invocation:
    """One call, as a tool receives it."""

    arguments: Json
    context: Context
    by_model: bool = False

    async def get_approval(self, tool: str) -> None:
        """Ask the user where a framework wants this call approved. They need not approve a call of their own."""
        if self.by_model and not await self.context.confirm(f"{tool} needs your approval for this call. Run it?"):
            raise ToolError("The user did not allow this call.")


@dataclass(frozen=True)
class Function:
    """One tool, ready to run."""

    tool: Tool
    invoke: Callable[[Invocation], Any]
    """Gives a Result or the tool's own value, or else an awaitable or a generator of that."""
    takes_context: bool = False

    def start(self, invocation: Invocation) -> Any:
        """Call it. The outcome is a Result, or a coroutine that gives one."""
        value = self.invoke(invocation)
        if inspect.isawaitable(value) or inspect.isasyncgen(value):
            return _finish(value)
        return to_result(list(value) if inspect.isgenerator(value) else value)

    def failed(self, error: BaseException) -> Result:
        return Result(failure=explain(error, self.tool.location))


async def _finish(pending: Any) -> Result:
    return to_result([item async for item in pending] if inspect.isasyncgen(pending) else await pending)


def mark_of(member: Any) -> Mark | None:
    """Read what `@tool`, or Semantic Kernel's `@kernel_function`, says of a function."""
    function = member.__func__ if isinstance(member, staticmethod | classmethod) else member
    if not inspect.isroutine(function):
        return None
    if isinstance(mark := getattr(function, MARK, None), Mark):
        return mark
    if getattr(function, "__kernel_function__", False) is True:
        description = getattr(function, "__kernel_function_description__", None)
        is_docstring = description == function.__doc__
        return Mark(getattr(function, "__kernel_function_name__", None), None if is_docstring else description)
    return None


def hidden_tools(owner: type | ModuleType) -> list[str]:
    """Name each function whose mark was lost in a wrapper, with the cure."""

    def wraps_a_tool(member: Any) -> bool:
        with suppress(ValueError):  # a cell may be empty
            return any(mark_of(cell.cell_contents) for cell in member.__closure__ or ())
        return False

    return [
        f"{name}: the decorator above @tool hides it. Give that decorator's wrapper @functools.wraps."
        for name, member in vars(owner).items()
        if inspect.isfunction(member) and not mark_of(member) and wraps_a_tool(member)
    ]


def marked_methods(kind: type) -> dict[str, Mark]:
    """Find a class's marks, in the order of definition. An override keeps the mark of the method that it replaces."""
    members = [item for base in reversed(kind.__mro__) for item in vars(base).items()]
    return {name: mark for name, member in members if (mark := mark_of(member))}


def plain_function(source: str, name: str, target: Callable[..., Any], mark: Mark, known: Signatures) -> Function:
    """Make a tool of a function or a bound method. Raises PluginError if it cannot be one."""
    name, location = mark.name or name, locate(target)
    try:
        if not re.fullmatch(r"[\w-]+", name):
            raise ToolError("a tool's name may hold only letters, digits, _ and -")
        code = getattr(target, "__func__", target)
        signature = known[code] = known.get(code) or Signature(target)
    except ToolError as error:
        raise PluginError(Failure(f"{name}: {error}", location=location)) from error
    tool = Tool(source, name, mark.description or signature.description, signature.schema, location=location)
    return Function(marked(tool, mark), lambda call: _call(target, signature, call), bool(signature.contexts))


def _call(target: Callable[..., Any], signature: Signature, invocation: Invocation) -> Any:
    try:
        positional, named = signature.bind(invocation.arguments, invocation.context)
    except ValidationError as error:
        return Result.failed(f"Invalid arguments: {list_faults(error)}")
    return target(*positional, **named)


def marked(tool: Tool, mark: Mark) -> Tool:
    """Add to a tool what its author declared in a mark."""
    hints = {"readOnlyHint": mark.read_only, "destructiveHint": mark.destructive, "openWorldHint": mark.open_world}
    annotations = tool.annotations | {name: True for name, is_declared in hints.items() if is_declared}
    return replace(
        tool,
        examples=mark.examples,
        needs_approval=tool.needs_approval or mark.destructive,
        is_read_only=annotations.get("readOnlyHint") is True,
        annotations=annotations,
    )


def methods_of(source: str, instance: object, known: Signatures) -> list[Function]:
    marks = marked_methods(type(instance))
    return [plain_function(source, name, getattr(instance, name), mark, known) for name, mark in marks.items()]


def by_name(functions: Iterable[Function]) -> dict[str, Function]:
    """Index tools by their names. Raises PluginError if two share one."""
    index: dict[str, Function] = {}
    for function in functions:
        if index.setdefault(function.tool.name, function) is not function:
            raise PluginError(Failure(f"two tools are named {function.tool.name!r}", location=function.tool.location))
    return index
