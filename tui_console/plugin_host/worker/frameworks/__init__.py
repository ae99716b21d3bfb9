"""Offers the tools of other frameworks as those frameworks would. Each has an adapter in this folder.

The console depends on none of them. An adapter is imported only once the author's code has imported its framework.
"""

import inspect
import sys
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from tui_console.api.tools import ToolError
from tui_console.plugin_host.worker.frameworks.adapter import Adapter, Holder
from tui_console.plugin_host.worker.references import label

ADAPTERS = {
    "langchain_core.tools.base": "langchain",
    "pydantic_ai.toolsets": "pydantic_ai",
    "agents.tool_context": "openai_agents",
    "smolagents.tools": "smolagents",
    "semantic_kernel.kernel": "semantic_kernel",
}
"""The file of each adapter, under a module that shows its framework to be in use."""
PACKAGES = {sign.partition(".")[0] for sign in ADAPTERS} | {"langchain", "langgraph", "fastmcp", "mcp"}
"""What an author imports to use a framework."""


def adapters() -> list[type[Adapter]]:
    """List the adapters of the frameworks that have been imported."""
    found = [_import_adapter(file) for sign, file in ADAPTERS.items() if sign in sys.modules]
    return [adapter for adapter in found if not isinstance(adapter, ImportError)]


@cache
def _import_adapter(file: str) -> type[Adapter] | ImportError:
    """Import an adapter. A plugin class may use any version of a framework, so a misfit must not stop its load."""
    try:
        adapter: type[Adapter] = import_module(f"{__name__}.{file}").ADAPTER
    except ImportError as error:
        return error
    return adapter


def flatten(values: dict[str, Any]) -> dict[str, Any]:
    """Put the members of each list, tuple, set and dict in its place."""
    leaves: dict[str, Any] = {}
    for name, value in values.items():
        if type(value) in (list, tuple, set, dict):
            members = value.items() if isinstance(value, dict) else enumerate(value)
            leaves |= {f"{name}[{key!r}]": member for key, member in members}
        else:
            leaves[name] = value
    return leaves


def holds_tools(value: Any) -> bool:
    """Tell whether a value is a framework's tool, toolset or agent, or a list or dict that holds one."""
    in_use = adapters()
    members = flatten({"": value}).values() if in_use else ()
    return any(adapter.holder(member) for member in members for adapter in in_use)


def is_agent(value: Any) -> bool:
    return any(adapter.holder(value) is Holder.AGENT for adapter in adapters())


def asks_a_model(value: Any) -> bool:
    return any(adapter.asks_a_model(value) for adapter in adapters())


def is_tool_class(value: Any) -> bool:
    return isinstance(value, type) and any(issubclass(value, adapter.tool_classes) for adapter in adapters())


def missed_in(module: ModuleType) -> list[str]:
    """Say how to reach the tools of a file that uses a framework, yet has none of its objects at the top level."""
    for sign, file in ADAPTERS.items():
        if sign in sys.modules and isinstance(error := _import_adapter(file), ImportError):
            raise ToolError(f"this version of {sign.partition('.')[0]} is too old or too new for the console: {error}")
    code = [value for value in vars(module).values() if inspect.isroutine(value) or isinstance(value, type)]
    homes = {str(getattr(value, "__module__", "")).partition(".")[0] for value in code}
    own = {sign.partition(".")[0] for sign in ADAPTERS if sign not in sys.modules}  # as the author's agents.py is
    return [
        f"{package}: no tool, agent or server of it is at the file's top level, so plain functions are offered. "
        f'If a function makes one, load "{label(module)}:FUNCTION()".'
        for package in sorted(PACKAGES & homes - own)[:1]
    ]
