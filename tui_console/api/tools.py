"""Marks a function as a tool, and defines what a tool can give back."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar, overload

F = TypeVar("F", bound=Callable[..., Any])

MARK = "__tuiconsole_tool__"


class Mark(NamedTuple):
    name: str | None = None
    description: str | None = None
    examples: tuple[str, ...] = ()
    destructive: bool = False
    read_only: bool = False
    open_world: bool = False


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    examples: Sequence[str] = (),
    destructive: bool = False,
    read_only: bool = False,
    open_world: bool = False,
) -> Callable[[F], F]: ...
def tool(
    function: Any = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    examples: Sequence[str] = (),
    destructive: bool = False,
    read_only: bool = False,
    open_world: bool = False,
) -> Any:
    """Offer a method or function to the model. It stays an ordinary function.

    Args:
        name: Instead of the function's name.
        description: Instead of the docstring's.
        examples: Sentences that should lead to this tool.
        destructive: Ask the user before a model's call runs.
        read_only: The tool changes nothing, so the built-in model may try it on a guess, and `probe` may call it.
        open_world: The tool uses an outside service, so `probe` calls it only when it is named.
    """

    def mark(target: Any) -> Any:
        sentences = (examples,) if isinstance(examples, str) else tuple(examples)
        declared = Mark(name, description, sentences, destructive, read_only, open_world)
        setattr(getattr(target, "__func__", target), MARK, declared)
        return target

    if isinstance(function, str):
        raise TypeError(f"@tool takes only keywords, as in @tool(description={function!r})")
    if not isinstance(name or "", str) or not isinstance(description or "", str):
        raise TypeError("@tool takes a string as its name and as its description")
    if destructive and read_only:
        raise TypeError("@tool cannot be both destructive and read_only")
    return mark if function is None else mark(function)


class ToolError(Exception):
    """Fails the call with this message and no traceback."""


class Image:
    """A picture as a tool's result, alone or in a list."""

    def __init__(self, data: bytes, mime: str = "image/png") -> None:
        if not isinstance(data, bytes | bytearray | memoryview):
            raise TypeError(f"Image takes the picture's bytes, as from Path.read_bytes(), not a {type(data).__name__}")
        self.data = data
        self.mime = mime
