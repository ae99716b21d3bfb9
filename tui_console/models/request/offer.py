"""The tools that one request offers: which of them, under what names, with what schemas."""

import difflib
from collections.abc import Callable, Sequence

from tui_console.models.protocol import Delta, Note
from tui_console.models.providers.rules import Rules
from tui_console.models.request.names import ToolNames
from tui_console.models.request.schemas import Adapted
from tui_console.ranking.ranker import Ranker
from tui_console.tools.messages import Request, ToolRequest
from tui_console.tools.tool import Json, Tool

NAMES_TOLD = 12


async def shortlist(
    request: Request, wanted: int | None, rules: Rules, ranker: Ranker, emit: Callable[[Delta], None]
) -> list[Tool]:
    """Choose the tools to offer in this turn, the best first. Only a provider's limit can hide tools at random."""
    tools = list(request.tools)
    limit = min(wanted or len(tools), rules.max_tools or len(tools))
    if len(tools) <= limit:
        return tools
    said = next((message.text for message in reversed(request.messages) if message.role == "user"), "")
    ranked = await ranker.shortlist(said, tools, limit)
    if ranked is None:
        limit = rules.max_tools or len(tools)
        if len(tools) <= limit:
            emit(Note(f"All {len(tools)} tools are offered, as the ranking has nothing to go on in this sentence."))
            return tools
        emit(Note(f"Only {limit} of {len(tools)} tools fit this model, and none could be ranked. Use a role.", True))
        ranked = _in_turns(tools)
    # A follow-up such as "and in Paris?" names no tool, so the latest ones keep a few places.
    by_id = {tool.id: tool for tool in tools}
    used = dict.fromkeys(call.tool for m in reversed(request.messages) for call in m.calls if call.tool in by_id)
    best = [tool.id for tool in ranked]
    chosen = list(dict.fromkeys([*list(used)[: limit // 3], *best]))[:limit]
    left_out = ", ".join(name for name in by_id if name not in chosen)
    emit(Note(f"Offered {len(chosen)} of {len(tools)} tools. Left out: {left_out}"))
    return [by_id[name] for name in dict.fromkeys([*best, *chosen]) if name in chosen]


def _in_turns(tools: Sequence[Tool]) -> list[Tool]:
    """Take each source's first tool, then each one's second, so that a large source does not crowd out the others."""
    by_source: dict[str, list[Tool]] = {}
    for tool in tools:
        by_source.setdefault(tool.source, []).append(tool)
    places = {tool.id: place for group in by_source.values() for place, tool in enumerate(group)}
    return sorted(tools, key=lambda tool: places[tool.id])


class Offer:
    def __init__(self, tools: Sequence[Tool], every: Sequence[Tool], rules: Rules, is_weak: bool = False) -> None:
        """`every` has all the role's tools: one that was left out keeps its name, and can still be called.

        A weak model gets short names, and examples.
        """
        self.tools = tools
        self.names = ToolNames(every, short=is_weak)
        self.rules = rules
        self.is_weak = is_weak
        self._adapted: dict[str, Adapted] = {}

    def adapted(self, tool: Tool) -> Adapted:
        if tool.id not in self._adapted:
            self._adapted[tool.id] = Adapted(tool.short_schema or tool.schema, self.rules)
        return self._adapted[tool.id]

    def definition(self, tool: Tool) -> Json:
        description = tool.description.strip() or tool.name
        if self._is_too_long(tool):
            description = description[: (self.rules.max_description or 0) - 1] + "…"
        elif self.is_weak and tool.examples:
            description += f" For requests such as: {'; '.join(tool.examples[:2])}"
            description = description[: self.rules.max_description]
        return {"name": self.names.alias(tool.id), "description": description, "parameters": self.adapted(tool).schema}

    def changes(self) -> list[str]:
        """Write a line for each tool that is not sent as it was written."""
        lines = []
        for tool in self.tools:
            alias, changes = self.names.alias(tool.id), list(self.adapted(tool).changes)
            if self._is_too_long(tool):
                changes.insert(0, f"description cut to {self.rules.max_description:,} characters")
            if alias not in (tool.name, f"{tool.source}__{tool.name}"):
                changes.insert(0, f"sent as {alias}")
            if changes:
                lines.append(f"{tool.id}: {'; '.join(changes)}")
        return lines

    def no_such_tool(self, name: str) -> str:
        """Write the answer to a model that called a name which it was not offered."""
        offered = [self.names.alias(tool.id) for tool in self.tools]
        nearest = ", ".join(difflib.get_close_matches(name[:200], offered, n=NAMES_TOLD, cutoff=0))
        return f"There is no tool named {name[:200]!r}. " + (
            f"The nearest are: {nearest}." if offered else "None is on offer."
        )

    def outgoing(self, call: ToolRequest) -> tuple[str, Json]:
        """Give the name and arguments of a past call, as the model knows them."""
        tool = self.names.find(call.tool)
        if tool is None:
            return self.names.alias(call.tool), call.arguments
        return self.names.alias(tool.id), self.adapted(tool).disguise(call.arguments)

    def _is_too_long(self, tool: Tool) -> bool:
        return len(tool.description.strip()) > (self.rules.max_description or len(tool.description))
