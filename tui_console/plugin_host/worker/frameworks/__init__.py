"""Offers the tools of other frameworks as those frameworks would. Each has an adapter in this folder.

The console depends on none of them. An adapter is imported only once the author's code has imported its framework.
"""

import inspect
import sys
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from tui_console.api.tools import MARK, Mark, ToolError
from tui_console.plugin_host.worker.failures import locate
from tui_console.plugin_host.worker.frameworks.adapter import Adapter, Holder, Offer, Skip
from tui_console.plugin_host.worker.functions import Function, marked
from tui_console.plugin_host.worker.members import Wait, by_factory, label
from tui_console.tools.tool import Tool

ADAPTERS = {
    "langchain_core.tools.base": "langchain",
    "pydantic_ai.toolsets": "pydantic_ai",
    "agents.tool_context": "openai_agents",
    "smolagents.tools": "smolagents",
    "semantic_kernel.kernel": "semantic_kernel",
}
"""The file of each adapter, under a module that shows its framework to be in use."""


def _adapters() -> list[type[Adapter]]:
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


def are_in_use() -> bool:
    return any(sign in sys.modules for sign in ADAPTERS)


def _recognize(value: Any) -> tuple[type[Adapter], Holder] | None:
    return next(((adapter, holder) for adapter in _adapters() if (holder := adapter.holder(value))), None)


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
    adapters = _adapters()
    members = flatten({"": value}).values() if adapters else ()
    return any(adapter.holder(member) for member in members for adapter in adapters)


def is_agent(value: Any) -> bool:
    return any(adapter.holder(value) is Holder.AGENT for adapter in _adapters())


def asks_a_model(value: Any) -> bool:
    return any(adapter.asks_a_model(value) for adapter in _adapters())


def is_tool_class(value: Any) -> bool:
    return isinstance(value, type) and any(issubclass(value, adapter.tool_classes) for adapter in _adapters())


def missed_in(module: ModuleType) -> list[str]:
    """Say how to reach the tools of a file that uses a framework, yet has none of its objects at the top level."""
    for sign, file in ADAPTERS.items():
        if sign in sys.modules and isinstance(error := _import_adapter(file), ImportError):
            raise ToolError(f"this version of {sign.partition('.')[0]} is too old or too new for the console: {error}")
    packages = {sign.partition(".")[0] for sign in ADAPTERS if sign in sys.modules} | {"fastmcp", "langchain", "mcp"}
    homes = {str(getattr(value, "__module__", "")) for value in vars(module).values() if inspect.isroutine(value)}
    homes |= {value.__module__ for value in vars(module).values() if isinstance(value, type)}
    return [
        f"{package}: no tool, agent or server of it is at the file's top level, so plain functions are offered. "
        f'If a function makes one, load "{label(module)}:FUNCTION()".'
        for package in sorted(packages & {home.partition(".")[0] for home in homes})[:1]
    ]


def collect(source: str, values: dict[str, Any], context: Any, wait: Wait) -> tuple[list[Function], list[str]]:
    """Make tools of those values that belong to a framework, each tool once. Also say what cannot be offered."""
    adapters = {adapter: adapter(source, context) for adapter in _adapters()}
    found: dict[str, list[Offer | Skip]] = {name: [] for name in values}
    holders = [(kind, name, value) for name, value in values.items() if (kind := _recognize(value))]
    toolsets_last_first = reversed([each for each in holders if each[0][1] is Holder.TOOLSET])  # wrappers come later
    others = [each for each in holders if each[0][1] is not Holder.TOOLSET]
    for (adapter, _), name, value in sorted([*others, *toolsets_last_first], key=lambda each: each[0][1]):
        found[name] = _new_entries(wait(_listed(adapters[adapter], value)), found, name)
    for name, kind in values.items():
        if is_tool_class(kind) and not _has_instance(kind, values, found):
            found[name] = _new_entries(_from_class(kind, adapters, wait), found, name)
    entries = [entry for group in found.values() for entry in group]
    offers = [entry for entry in entries if isinstance(entry, Offer)]
    skips = [entry for entry in entries if isinstance(entry, Skip)]
    skips = [skip for skip in skips if skip.origin is None or all(skip.origin is not o.origin for o in offers)]
    if holders and not entries:
        skips.append(Skip(holders[0][1], "it has no tools."))
    reasons = {skip.name: skip.reason for skip in reversed(skips)}
    return [_function(source, offer) for offer in offers], [f"{name}: {reasons[name]}" for name in reversed(reasons)]


async def _listed(adapter: Adapter, value: Any) -> list[Offer | Skip]:
    return [entry async for entry in adapter.offers(value)]


def _new_entries(entries: list[Offer | Skip], found: dict[str, list[Offer | Skip]], holder: str) -> list[Offer | Skip]:
    """Leave out the tools that have been found already, and set aside another tool whose name is taken."""
    earlier = [entry for group in found.values() for entry in group if isinstance(entry, Offer)]
    origins = {id(offer.origin) for offer in earlier if offer.origin is not None}
    names = {offer.name: offer for offer in earlier}
    kept: list[Offer | Skip] = []
    for entry in entries:
        if id(entry.origin) in origins:
            continue
        if isinstance(entry, Skip) or names.setdefault(entry.name, entry) is entry:
            kept.append(entry)
        elif not _is_same(entry, names[entry.name]):
            kept.append(Skip(f"{entry.name} of {holder}", f"another tool has its name. Load {holder} by itself."))
    return kept


def _is_same(one: Offer, other: Offer) -> bool:
    """Tell whether two tools of one name are the same function, wrapped twice."""
    if one.code and other.code:
        return bool(one.code == other.code)
    return (one.description, one.schema) == (other.description, other.schema)


def _has_instance(kind: type, values: dict[str, Any], found: dict[str, list[Offer | Skip]]) -> bool:
    origins = [entry.origin for group in found.values() for entry in group]
    return any(issubclass(type(value), kind) for value in (*values.values(), *origins))


def _from_class(kind: type, adapters: dict[type[Adapter], Adapter], wait: Wait) -> list[Offer | Skip]:
    try:
        instance = kind()
    except Exception as error:
        cause = " ".join(str(error).split())[:120]
        return [Skip(kind.__name__, f"it cannot be made without arguments ({cause}). {by_factory(kind)}")]
    return list(wait(_listed(next(each for each in adapters.values() if each.holder(instance)), instance)))


def _function(source: str, offer: Offer) -> Function:
    """Make the tool. Our own `@tool` on the author's function, or on the framework's object, adds its marks."""
    tool = Tool(
        source,
        offer.name,
        offer.description,
        offer.schema,
        needs_approval=offer.needs_approval,
        location=locate(offer.code) if offer.code else None,
        annotations=({"destructiveHint": True} if offer.needs_approval else {}) | offer.annotations,
        accepted_schema=offer.accepted_schema,
    )
    marks = [getattr(owner, MARK, None) for owner in (offer.origin, offer.code)]
    return Function(marked(tool, next((mark for mark in marks if isinstance(mark, Mark)), Mark())), offer.invoke)
