"""Defines what each framework's adapter provides, and the helpers that they share."""

import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, ClassVar, TypeVar, get_args

from tui_console.api.tools import ToolError
from tui_console.base.authors import is_authors
from tui_console.plugin_host.worker.functions import Invocation
from tui_console.plugin_host.worker.references import home_of
from tui_console.plugin_host.worker.signatures import hint_of, parameters_of, parts_of
from tui_console.tools.tool import Json


class Holder(IntEnum):
    """The kinds of object that hold tools. Where several hold the same tool, the first kind's view of it counts."""

    AGENT = 1
    TOOLSET = 2
    TOOL = 3


@dataclass(frozen=True)
class Offer:
    """One tool, as its framework shows it to a model."""

    name: str
    description: str
    schema: Json
    invoke: Callable[[Invocation], Any]
    origin: object = None
    """The framework's own object."""
    code: Any = None
    """The author's function."""
    needs_approval: bool = False
    annotations: Json = field(default_factory=dict)
    accepted_schema: Json | None = None


@dataclass(frozen=True)
class Skip:
    """Something that a framework would offer and the console cannot."""

    name: str
    reason: str
    origin: object = None


class Adapter(ABC):
    """Lists and calls the tools of one framework, for one plugin."""

    holders: ClassVar[dict[type, Holder]]
    tool_classes: ClassVar[tuple[type, ...]] = ()
    """The classes whose subclasses are tools by themselves, even where the author's file makes no instance."""

    def __init__(self, source: str, context: Any) -> None:
        """`context` is None unless the plugin's table sets it."""
        self.source = source
        self.context = context

    @classmethod
    def holder(cls, value: Any) -> Holder | None:
        return next((holder for kind, holder in cls.holders.items() if issubclass(type(value), kind)), None)

    @classmethod
    def asks_a_model(cls, value: Any) -> bool:
        """Tell whether running a value would send a request to a language model."""
        return cls.holder(value) is Holder.AGENT

    @abstractmethod
    def offers(self, value: Any) -> AsyncIterator[Offer | Skip]:
        """List the tools in a value that `holder` has recognized."""

    def lacks_context(self, function: Any, wrapper: type, attribute: str) -> str | None:
        """Give the cure if a function takes a `wrapper[SomeClass]`, or reads its `attribute`, and no context is set."""
        if self.context is not None or not inspect.isroutine(function):
            return None
        for hint in _hints(function):
            origin = getattr(hint, "__origin__", hint)
            if isinstance(origin, type) and issubclass(origin, wrapper):
                wanted = next(iter(get_args(hint)), None)
                is_open = wanted in (None, type(None), Any, object) or isinstance(wanted, TypeVar)
                if reads(function, attribute) if is_open else type(None) not in parts_of(wanted):
                    return self.context_cure(wanted)
        return None

    def context_cure(self, wanted: Any = None, needs: str = "a context") -> str:
        """Say which line of config.toml provides what a tool needs."""
        where = f"under [plugins.{self.source}] in config.toml"
        if not isinstance(wanted, type) or wanted in (type(None), Any, object):
            return f'it needs {needs}. Add context = "module:NAME" or "module:factory()" {where}.'
        module = home_of(wanted) if wanted.__module__.startswith("_plugin_") else wanted.__module__
        if _takes_no_arguments(wanted):
            return f'it needs {needs}. Add context = "{module}:{wanted.__qualname__}()" {where}.'
        line = f'context = "{module if is_authors(_file_of(wanted)) else "module"}:make_context()"'
        return f"it needs {needs} of type {wanted.__name__}. Write a function that returns one, and add {line} {where}."


def _file_of(kind: type) -> str:
    return getattr(sys.modules.get(kind.__module__), "__file__", None) or "<built in>"


def _hints(function: Any) -> Iterator[Any]:
    """Evaluate the annotations of a function's parameters, leaving out those that cannot be."""
    for parameter in parameters_of(function):
        with suppress(ToolError):
            yield from parts_of(hint_of(parameter, function))


def reads(function: Any, name: str) -> bool:
    """Tell whether a function's code mentions an attribute or a global."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code is not None and name in code.co_names


def _takes_no_arguments(kind: type) -> bool:
    try:
        inspect.signature(kind).bind()
    except (TypeError, ValueError):
        return False
    return not issubclass(kind, dict)
