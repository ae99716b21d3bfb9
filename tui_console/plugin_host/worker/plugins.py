"""Which plugins a module holds, and one such plugin at work."""

import functools
import inspect
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import Any

from tui_console.api.tools import Mark, ToolError
from tui_console.base.errors import suggestion
from tui_console.plugin_host.worker.construction import Constructor, secrets_in
from tui_console.plugin_host.worker.failures import locate
from tui_console.plugin_host.worker.functions import (
    Function,
    LoadError,
    hidden_tools,
    index,
    mark_of,
    marked_methods,
    methods_of,
)
from tui_console.tools.tool import Json

UNMARKED = Mark(destructive=True)
"""Nobody has said that a plain function is safe."""


class Plugin:
    """A class, or some functions of a module."""

    def __init__(self, owner: type | ModuleType, functions: dict[str, Any] | None = None) -> None:
        self.owner, self._plain = owner, functions or {}
        self.location = locate(owner)
        self.functions: dict[str, Function] = {}
        self.constructor: Constructor | None = None

    def configure(self, settings: Json, key: str, base: str) -> list[str]:
        """Check the settings, and return the secrets among them."""
        if isinstance(self.owner, type):
            self.constructor = Constructor(self.owner, settings, key, Path(base))
            return secrets_in(self.constructor.config)
        if settings:
            raise ToolError(f"{key}: only a class can take a config, and this plugin is made of functions")
        return []

    def start(self, name: str) -> Json:
        """Make the instance, and describe it for the console."""
        skipped, title, config = hidden_tools(self.owner), None, {}
        if self.constructor:
            instance = self.constructor.make()
            self.functions = methods_of(name, instance) or self._public_methods(name, instance, skipped)
            title, config = getattr(instance, "title", None), self.constructor.shown()
        else:
            self.functions = _offer(name, self._plain, skipped)
        return {
            "title": title if isinstance(title, str) else None,
            "description": inspect.cleandoc(self.owner.__doc__ or ""),
            "config": config,
            "skipped": skipped,
            "tools": [asdict(function.tool) for function in self.functions.values()],
        }

    def renew(self) -> None:
        """A new instance in place of the old one."""
        if self.constructor and self.functions:
            self.constructor.renew()
            instance = self.constructor.make()
            for function in self.functions.values():
                function.target = getattr(instance, function.attribute)

    def _public_methods(self, name: str, instance: object, skipped: list[str]) -> dict[str, Function]:
        """A class that was asked for by name needs no marks; a `*Plugin` without any has forgotten them."""
        if self.owner.__name__.endswith("Plugin"):
            skipped.append(f"{self.owner.__name__} has no method marked with @tool")
            return {}
        names = [key for key, member in vars(self.owner).items() if inspect.isroutine(member) and key[0] != "_"]
        return _offer(name, {key: getattr(instance, key) for key in names}, skipped)


def _offer(source: str, candidates: dict[str, Any], skipped: list[str]) -> dict[str, Function]:
    """An unmarked function that cannot be a tool is passed over, unless that leaves nothing."""
    functions, errors = [], []
    for name, target in candidates.items():
        try:
            functions.append(Function(source, name, target, mark_of(target) or UNMARKED))
        except LoadError as error:
            if mark_of(target):
                raise
            errors.append(error)
    if errors and not functions:
        raise errors[0]
    skipped += [error.failure.message for error in errors]
    return index(functions)


def find_plugins(modules: Sequence[ModuleType], members: Sequence[str]) -> dict[str, Plugin]:
    """By class name; a module's functions are under "". The first module is the main one."""
    main = modules[0]
    if members:
        chosen = {name.rpartition(".")[2]: member_of(main, name) for name in members}
        classes = [value for value in chosen.values() if isinstance(value, type)]
        functions = {name: value for name, value in chosen.items() if not isinstance(value, type)}
    else:
        classes, functions = _survey(modules)
    if not classes and not functions:
        raise ToolError("it defines no class named *Plugin and no public function")
    return {kind.__name__: Plugin(kind) for kind in classes} | ({"": Plugin(main, functions)} if functions else {})


def member_of(module: ModuleType, name: str) -> Any:
    try:
        member = functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        raise ToolError(f"it defines no {name!r}.{suggestion(name, vars(module))}") from None
    if not isinstance(member, type) and not inspect.isroutine(member):
        raise ToolError(f"{name} is neither a class nor a function")
    return member


def _survey(modules: Sequence[ModuleType]) -> tuple[list[type], dict[str, Any]]:
    home = modules[0].__name__
    defined = {
        name: value
        for module in modules
        for name, value in vars(module).items()
        if not name.startswith("_")
        and (isinstance(value, type) or inspect.isroutine(value))
        and f"{getattr(value, '__module__', '')}.".startswith(f"{home}.")
    }
    kinds = [value for value in dict.fromkeys(defined.values()) if isinstance(value, type)]
    kinds = [kind for kind in kinds if not inspect.isabstract(kind)]
    bases = {base for kind in kinds for base in kind.__mro__[1:]}
    classes = [
        kind for kind in kinds if kind.__name__.endswith("Plugin") and (marked_methods(kind) or kind not in bases)
    ]
    classes = classes or [kind for kind in kinds if marked_methods(kind) and kind not in bases]
    functions = {name: value for name, value in defined.items() if not isinstance(value, type)}
    marked = {name: value for name, value in functions.items() if mark_of(value)}
    public = getattr(modules[0], "__all__", functions)
    return classes, marked if classes or marked else {name: functions[name] for name in functions if name in public}
