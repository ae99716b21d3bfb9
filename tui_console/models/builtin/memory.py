"""What "it" can stand for: the values of the chat's last calls."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tui_console.models.builtin.slots import Slot
from tui_console.models.builtin.tokens import shape
from tui_console.models.protocol import Message, ToolRequest
from tui_console.ranking.words import split, terms

RECENT_CALLS = 3
MAX_RESULT = 100_000


@dataclass(frozen=True)
class Past:
    call: ToolRequest
    result: str
    """Empty if the call failed."""

    @property
    def source(self) -> str:
        return self.call.tool.partition(".")[0]

    def gave(self, name: str, value: Any) -> bool:
        """Tells whether it succeeded, with this as its result or under this name."""
        return bool(self.result) and (value == self.result or (name, value) in self.fields())

    def fields(self) -> Iterator[tuple[str, Any]]:
        """Its arguments, then the fields of its result if that is one JSON object."""
        yield from self.call.arguments.items()
        with suppress(ValueError, RecursionError):
            data = json.loads(self.result[:MAX_RESULT])
            data = data[0] if isinstance(data, list) and len(data) == 1 else data
            yield from data.items() if isinstance(data, dict) else ()


def recent_calls(messages: Sequence[Message]) -> list[Past]:
    """The newest first."""
    found: list[Past] = []
    results: dict[str, str] = {}
    for message in reversed(messages):
        if message.role == "tool" and not message.failed:
            results[message.call_id] = message.text
        found += [Past(call, results.get(call.id, "")) for call in reversed(message.calls)]
        if len(found) >= RECENT_CALLS:
            break
    return found


def recall(slot: Slot, tool_id: str, past: Sequence[Past], used: Sequence[Any]) -> Any:
    """The value that a pronoun gives this slot, or None. It looks back only to the last call with any values."""
    for one in past:
        fields = [(name, value) for name, value in one.fields() if _suits(value, slot) and value not in used]
        is_related = one.source == tool_id.partition(".")[0]
        if slot.kind == "text" and one.result and not is_related:
            return one.result
        for name, value in fields:
            if _is_same_thing(name, slot, one, is_related):
                return value
        for _, value in fields:
            if slot.is_object and slot.kind in ("path", "url", "email") and shape(str(value)) == slot.kind:
                return value
        given = [value for value in one.call.arguments.values() if isinstance(value, str)]
        if is_related and slot.is_object and slot.is_text and slot.kind != "id" and len(given) == 1:
            return given[0] if given[0] not in used else None
        if one.call.arguments:
            break
    return None


def _suits(value: Any, slot: Slot) -> bool:
    if slot.choices or slot.is_list:
        return value in slot.choices or (slot.is_list and isinstance(value, list))
    return type(value) in {"string": (str,), "integer": (int,), "number": (int, float)}.get(slot.type, ())


def _is_same_thing(name: str, slot: Slot, past: Past, is_related: bool) -> bool:
    """A "name" or an "id" is the same only within one source; `task_id` is also the `id` that `add_task` gave."""
    theirs, ours = split(name), split(slot.name)
    if theirs == ours:
        return is_related or slot.kind not in ("name", "id", "")
    about_it = set(terms(" ".join(ours[:-1]))) <= set(terms(past.call.tool))
    return is_related and theirs == ours[-1:] and about_it
