"""Gathers a plugin's tools from all the frameworks' objects that it has, each tool once."""

import json
from typing import Any

from tui_console.api.tools import MARK, Mark
from tui_console.plugin_host.worker import frameworks
from tui_console.plugin_host.worker.failures import locate
from tui_console.plugin_host.worker.frameworks.adapter import Holder, Offer, Skip
from tui_console.plugin_host.worker.functions import Function, marked
from tui_console.plugin_host.worker.references import Wait, by_factory
from tui_console.tools.tool import Tool


class Collection:
    """Takes those of the values that belong to a framework. `functions` and `skipped` are the outcome."""

    def __init__(self, source: str, values: dict[str, Any], context: Any, wait: Wait) -> None:
        self._source = source
        self._adapters = [adapter(source, context) for adapter in frameworks.adapters()]
        self._offers: dict[str, Offer] = {}
        self._skips: list[Skip] = []
        self._holder_of: dict[str, str] = {}
        for name in self._outermost_first(values):
            wait(self._add(name, values[name]))
        for name, value in values.items():
            if frameworks.is_tool_class(value) and not self._has_instance(value, values):
                self._add_class(name, value, wait)
        self._positions = {name: position for position, name in enumerate(values)}

    @property
    def functions(self) -> list[Function]:
        """List the tools in the order of the values that hold them."""
        offers = sorted(self._offers.values(), key=lambda offer: self._positions[self._holder_of[offer.name]])
        return [_function(self._source, offer) for offer in offers]

    @property
    def skipped(self) -> list[str]:
        """Give one reason for each thing that is not offered, by any of its holders."""
        reasons: dict[str, str] = {}
        for skip in self._skips:
            if not self._is_offered(skip.origin):
                reasons.setdefault(skip.name, skip.reason)
        return [f"{name}: {reason}" for name, reason in reasons.items()]

    def _outermost_first(self, values: dict[str, Any]) -> list[str]:
        """Order the holders so that a tool gets the name that a model would see. A toolset's wrappers follow it."""
        names: dict[Holder | None, list[str]] = {holder: [] for holder in (*Holder, None)}
        first_names = {id(value): name for name, value in reversed(values.items())}
        for name, value in values.items():
            if name == first_names[id(value)]:
                names[next(filter(None, (adapter.holder(value) for adapter in self._adapters)), None)].append(name)
        return [*names[Holder.AGENT], *reversed(names[Holder.TOOLSET]), *names[Holder.TOOL]]

    async def _add(self, holder: str, value: Any) -> None:
        adapter = next(adapter for adapter in self._adapters if adapter.holder(value))
        try:
            entries = [entry async for entry in adapter.offers(value)]
            json.dumps([entry.schema for entry in entries if isinstance(entry, Offer)])
        except Exception as error:
            entries = [Skip(holder, f"listing it raised {_in_brief(error)}")]
        if not entries and adapter.holder(value) is Holder.AGENT:
            entries = [Skip(holder, "it has no tools.")]
        for entry in entries:
            if isinstance(entry, Skip):
                self._skips.append(entry)
            elif self._is_offered(entry.origin):
                continue
            elif entry.name not in self._offers:
                self._offers[entry.name] = entry
                self._holder_of[entry.name] = holder
            elif not _is_same(entry, self._offers[entry.name]):
                reason = f"another tool has its name. Load {holder} by itself."
                self._skips.append(Skip(f"{entry.name} of {holder}", reason))

    def _add_class(self, name: str, kind: type, wait: Wait) -> None:
        try:
            instance = kind()
        except Exception as error:
            self._skips.append(Skip(name, f"making it without arguments raised {_in_brief(error)}. {by_factory(kind)}"))
        else:
            wait(self._add(name, instance))

    def _is_offered(self, origin: object) -> bool:
        return origin is not None and any(origin is offer.origin for offer in self._offers.values())

    def _has_instance(self, kind: type, values: dict[str, Any]) -> bool:
        origins = [*(offer.origin for offer in self._offers.values()), *(skip.origin for skip in self._skips)]
        return any(issubclass(type(value), kind) for value in (*values.values(), *origins))


def _in_brief(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"


def _is_same(one: Offer, other: Offer) -> bool:
    """Tell whether two tools of one name are the same function, wrapped twice."""
    if one.code and other.code:
        return bool(one.code == other.code)
    return (one.description, one.schema) == (other.description, other.schema)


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
