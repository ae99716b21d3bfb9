"""Reads and writes the part of `module:NAME` or `module:factory()` that follows the colon."""

import functools
import inspect
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from tui_console.api.tools import ToolError
from tui_console.base.authors import is_authors
from tui_console.base.errors import suggestion

Wait = Callable[[Awaitable[Any]], Any]
"""Runs async code to its end, from plain code."""


def evaluate(module: ModuleType, member: str, wait: Wait) -> Any:
    """Give the object that `NAME` names, or what `NAME()` returns."""
    name = member.removesuffix("()")
    try:
        value: Any = functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        raise ToolError(f"{label(module)} defines no {name!r}.{suggestion(name, vars(module))}") from None
    if name == member:
        return value
    if not callable(value):
        raise ToolError(f"{name} is not a function, so name it without the parentheses")
    made = value()
    return wait(made) if inspect.iscoroutine(made) else made


def label(module: ModuleType) -> str:
    """Name a module as the user would in a reference: by its file where that is in the working folder."""
    file = Path(getattr(module, "__file__", None) or "/")
    is_here = file.is_relative_to(Path.cwd()) and is_authors(str(file)) and file.stem != "__init__"
    if is_here or module.__name__.startswith("_plugin_"):
        return (file.relative_to(Path.cwd()) if is_here else file).as_posix()
    return module.__name__


def home_of(code: Any) -> str:
    """Name the module that defines a class or function."""
    module = sys.modules.get(code.__module__)
    return label(module) if module else "module"


def by_factory(kind: type) -> str:
    """Say how to offer a class whose constructor takes objects."""
    return f'Write a function make() that returns a {kind.__name__}, and load "{home_of(kind)}:make()".'
