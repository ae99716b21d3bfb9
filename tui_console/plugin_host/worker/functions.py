"""The functions that a plugin offers."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from pydantic import ValidationError

from tui_console.api.context import Context
from tui_console.api.tools import MARK, Mark, ToolError
from tui_console.plugin_host.worker.failures import explain, list_faults, locate
from tui_console.plugin_host.worker.results import to_result
from tui_console.plugin_host.worker.signatures import Signature
from tui_console.tools.tool import Failure, Json, Result, Tool


class LoadError(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(str(failure))
        self.failure = failure


def mark_of(member: Any) -> Mark | None:
    """What `@tool`, or Semantic Kernel's `@kernel_function`, says of a function."""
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
    """What to say of each function whose mark was lost in a wrapper."""

    def wraps_a_tool(member: Any) -> bool:
        with suppress(ValueError):  # a cell may be empty
            return any(mark_of(cell.cell_contents) for cell in member.__closure__ or ())
        return False

    return [
        f"{name} is hidden by the decorator above @tool. Give that decorator's wrapper @functools.wraps."
        for name, member in vars(owner).items()
        if inspect.isfunction(member) and not mark_of(member) and wraps_a_tool(member)
    ]


def marked_methods(kind: type) -> dict[str, Mark]:
    """By attribute, in the order of definition. An override keeps the mark of the method that it replaces."""
    members = [item for base in reversed(kind.__mro__) for item in vars(base).items()]
    return {name: mark for name, member in members if (mark := mark_of(member))}


class Function:
    """One tool. Raises LoadError if the function cannot be one."""

    def __init__(self, source: str, name: str, target: Callable[..., Any], mark: Mark) -> None:
        self.target, self.attribute = target, name
        name, location = mark.name or name, locate(target)
        try:
            if not re.fullmatch(r"[\w-]+", name):
                raise ToolError("a tool's name may hold only letters, digits, _ and -")
            self.signature = Signature(target)
        except ToolError as error:
            raise LoadError(Failure(f"{name}: {error}", location=location)) from error
        description = mark.description or self.signature.description
        self.tool = Tool(
            source,
            name,
            description,
            self.signature.schema,
            mark.examples,
            mark.destructive,
            None,
            location,
            mark.read_only,
            _annotations(mark),
        )

    def start(self, arguments: Json, context: Context) -> Any:
        """Call it. What an async function returns goes to `finish`; anything else is a Result."""
        try:
            positional, named = self.signature.bind(arguments, context)
        except ValidationError as error:
            return Result.failed(f"Invalid arguments: {list_faults(error)}")
        value = self.target(*positional, **named)
        if inspect.isawaitable(value) or inspect.isasyncgen(value):
            return value
        return to_result(list(value) if inspect.isgenerator(value) else value)

    async def finish(self, pending: Any) -> Result:
        return to_result([item async for item in pending] if inspect.isasyncgen(pending) else await pending)

    def failed(self, error: BaseException) -> Result:
        return Result(failure=explain(error, self.tool.location))


def index(functions: list[Function]) -> dict[str, Function]:
    by_name: dict[str, Function] = {}
    for function in functions:
        if by_name.setdefault(function.tool.name, function) is not function:
            raise LoadError(Failure(f"two tools are named {function.tool.name!r}", location=function.tool.location))
    return by_name


def methods_of(source: str, instance: object) -> dict[str, Function]:
    marks = marked_methods(type(instance))
    return index([Function(source, name, getattr(instance, name), mark) for name, mark in marks.items()])


def _annotations(mark: Mark) -> dict[str, bool]:
    """Give what the author declared, under MCP's names."""
    hints = {"readOnlyHint": mark.read_only, "destructiveHint": mark.destructive}
    return {name: True for name, is_declared in hints.items() if is_declared}
