"""Makes the tools of one plugin: a class, or the functions and tool objects of a module."""

import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from types import ModuleType
from typing import Any

from tui_console.api.tools import Mark, ToolError
from tui_console.plugin_host.worker import frameworks
from tui_console.plugin_host.worker.construction import Constructor, secrets_in
from tui_console.plugin_host.worker.failures import locate
from tui_console.plugin_host.worker.frameworks.collecting import Collection
from tui_console.plugin_host.worker.functions import (
    Function,
    Signatures,
    by_name,
    hidden_tools,
    mark_of,
    marked_methods,
    plain_function,
)
from tui_console.plugin_host.worker.protocol import PluginError, Settings, Started
from tui_console.plugin_host.worker.references import Wait, evaluate
from tui_console.tools.tool import Json

UNMARKED = Mark(destructive=True)
"""Nobody has said that a plain function is safe."""


class Plugin(ABC):
    def __init__(self, owner: type | ModuleType, wait: Wait) -> None:
        self.location = locate(owner)
        self.notes = hidden_tools(owner)
        """What was passed over in finding it, and why."""
        self.functions: dict[str, Function] = {}
        self._owner = owner
        self._wait = wait
        self._signatures: Signatures = {}
        self._name = ""
        self._make_context: Callable[[], Any] = lambda: None

    @abstractmethod
    def configure(self, settings: Settings) -> list[str]:
        """Check the settings, and return the secrets among them."""

    @abstractmethod
    def values(self) -> dict[str, Any]:
        """Give the objects that hold its tools, by name."""

    def config_schema(self) -> Json | None:
        return None

    def shown_config(self) -> Any:
        return {}

    def start(self, name: str, make_context: Callable[[], Any]) -> Started:
        self._name = name
        self._make_context = make_context
        values = self.values()
        skipped = self._offer(values)
        title = getattr(values[self._owner.__name__], "title", None) if isinstance(self._owner, type) else None
        return Started(
            title if isinstance(title, str) else None,
            inspect.cleandoc(self._owner.__doc__ or ""),
            self.shown_config(),
            [function.tool for function in self.functions.values()],
            self.notes + skipped,
        )

    def renew(self) -> None:
        """Put new instances in place of the old ones."""
        self._offer(self.values())

    def _offer(self, values: dict[str, Any]) -> list[str]:
        """Make tools of the values, and say what was passed over. An unmarked function may be, unless none is left."""
        leaves = frameworks.flatten(values)
        collection = Collection(self._name, leaves, self._make_context(), self._wait)
        functions, skipped = collection.functions, collection.skipped
        errors: list[PluginError] = []
        for name, value in leaves.items():
            for attribute, target, mark in _plain_functions(name, value, skipped):
                try:
                    functions.append(plain_function(self._name, attribute, target, mark, self._signatures))
                except PluginError as error:
                    if mark is not UNMARKED:
                        raise
                    errors.append(error)
        if errors and not functions:
            raise errors[0]
        self.functions = by_name(functions)
        return skipped + [error.failure.message for error in errors]


def _plain_functions(name: str, value: Any, skipped: list[str]) -> list[tuple[str, Any, Mark]]:
    """List a function, or an object's methods, leaving out what a framework offers. `skipped` gets what is neither."""
    if inspect.isroutine(value):
        own_name = name.rpartition(".")[2] if name.replace(".", "").isidentifier() else value.__name__
        return [] if frameworks.holds_tools(value) else [(own_name, value, mark_of(value) or UNMARKED)]
    kind = type(value)
    if marks := marked_methods(kind):
        methods = [(key, getattr(value, key), mark) for key, mark in marks.items()]
        return [method for method in methods if not frameworks.holds_tools(method[1])]
    if frameworks.holds_tools(value) or frameworks.is_tool_class(value):
        return []
    if kind.__name__.endswith("Plugin"):
        skipped.append(f"{kind.__name__}: it has no method marked with @tool.")
        return []
    names = [key for key, member in vars(kind).items() if inspect.isroutine(member) and not key.startswith("_")]
    if kind.__module__ == "builtins" or not names:
        skipped.append(
            f"{name}: its type, {kind.__name__}, is no tool of a known framework, and has no methods to offer."
        )
        return []
    return [(key, getattr(value, key), UNMARKED) for key in names]


class ClassPlugin(Plugin):
    """One instance of a class. If it takes arguments and has no settings, that is the instance in its own module."""

    def __init__(self, kind: type, wait: Wait) -> None:
        super().__init__(kind, wait)
        self._constructor = Constructor(kind)
        self._settings: Settings | None = None
        neighbours = vars(sys.modules[kind.__module__]).values() if kind.__module__ in sys.modules else ()
        self._existing = next((value for value in neighbours if type(value) is kind), None)

    def config_schema(self) -> Json | None:
        return self._constructor.schema()

    def configure(self, settings: Settings) -> list[str]:
        if self._existing is not None and self._constructor.needs_arguments and not settings.values:
            return []
        self._settings = settings
        self._constructor.configure(settings)
        return secrets_in(self._constructor.config)

    def shown_config(self) -> Any:
        return self._constructor.shown()

    def values(self) -> dict[str, Any]:
        return {self._owner.__name__: self._constructor.make() if self._settings else self._existing}

    def renew(self) -> None:
        if self._settings:
            self._constructor.configure(self._settings)  # the old instance may have changed its config
        super().renew()


class ModulePlugin(Plugin):
    def __init__(self, module: ModuleType, values: dict[str, Any], wait: Wait) -> None:
        """The name of a value that a factory made ends in `()`."""
        super().__init__(module, wait)
        self._module = module
        self._values = values

    def configure(self, settings: Settings) -> list[str]:
        if settings.values:
            raise ToolError(f"{settings.key}: only a class can take a config, and this plugin is made of functions")
        return []

    def values(self) -> dict[str, Any]:
        return self._values

    def renew(self) -> None:
        self._values |= {name: evaluate(self._module, name, self._wait) for name in self._values if name.endswith("()")}
        super().renew()
