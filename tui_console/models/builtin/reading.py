"""Reads a sentence as a call of one tool. A pronoun in it stands for a value of the chat's last calls."""

import copy
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

from tui_console.models.builtin.filling import Fill, Filling, fillings
from tui_console.models.builtin.mentions import Mentions
from tui_console.models.builtin.profile import Profile
from tui_console.models.builtin.sentence import REFERENCES, Sentence
from tui_console.models.builtin.slots import Slot
from tui_console.models.builtin.tokens import shape
from tui_console.ranking.words import split, stem, terms
from tui_console.tools.messages import Message, ToolRequest
from tui_console.tools.tool import Json

CALLING = ("call", "invoke", "run", "use", "execute", "try", "test", "trigger")
RECENT_CALLS = 3
MAX_RESULT = 100_000


@dataclass(frozen=True)
class Past:
    call: ToolRequest
    result: str
    """Empty if the call failed."""

    def shares_source(self, tool_id: str) -> bool:
        return self.call.tool.partition(".")[0] == tool_id.partition(".")[0]

    def fields(self) -> Iterator[tuple[str, Any]]:
        """Yields its arguments, then the fields of its result if that is one JSON object."""
        yield from self.call.arguments.items()
        with suppress(ValueError, RecursionError):
            data = json.loads(self.result[:MAX_RESULT])
            data = data[0] if isinstance(data, list) and len(data) == 1 else data
            yield from data.items() if isinstance(data, dict) else ()


def recent_calls(messages: Sequence[Message]) -> list[Past]:
    """Lists the last few calls, the newest first."""
    found: list[Past] = []
    results: dict[str, str] = {}
    for message in reversed(messages):
        if message.role == "tool" and not message.failed:
            results[message.call_id] = message.text
        found += [Past(call, results.get(call.id, "")) for call in reversed(message.calls)]
        if len(found) >= RECENT_CALLS:
            break
    return found


@dataclass(frozen=True)
class Reading:
    sentence: Sentence
    profile: Profile
    fillings: list[Filling]
    """The best first."""
    recalled: dict[Slot, Any] = field(default_factory=dict)
    """What a pronoun stands for."""
    missing: Sequence[Slot] = ()
    is_recall_sure: bool = True
    """Each recalled value is the last call's result, or has the same name there."""

    @classmethod
    def of(cls, mentions: Mentions, profile: Profile, past: Sequence[Past]) -> "Reading":
        sentence = mentions.sentence
        found = fillings(mentions, profile.slots, profile.familiarity(sentence))
        fills = found[0].fills
        taken = {at for one in fills for at in range(one.mention.start, one.mention.end)}
        pronouns = [word for at, word in enumerate(sentence.words) if word in REFERENCES and at not in taken]
        points = not fills and not sentence.is_question and sentence.word(len(sentence.words) - 1) in pronouns
        empty = [slot for slot in profile.slots if all(one.slot is not slot for one in fills)]
        wanted = [slot for slot in empty if slot.required or (slot.is_object and points)]
        recalled: dict[Slot, Any] = {}
        for slot in wanted if pronouns else ():
            used = [*(one.value for one in fills), *recalled.values()]
            if (value := _recall(slot, profile.tool.id, past, used)) is not None:
                recalled[slot] = value
        gave = [(None, past[0].result), *past[0].fields()] if recalled and past[0].result else []
        is_sure = all((None, value) in gave or (slot.name, value) in gave for slot, value in recalled.items())
        return cls(sentence, profile, found, recalled, [slot for slot in wanted if slot not in recalled], is_sure)

    @property
    def fills(self) -> list[Fill]:
        return self.fillings[0].fills

    @cached_property
    def used(self) -> set[int]:
        """The positions of the values' tokens, and of their cues."""
        return {at for one in self.fills for at in one.tokens}

    @cached_property
    def in_values(self) -> set[int]:
        """The positions of the tokens that stand for themselves, unlike those of a flag or a choice."""
        values = [one.mention for one in self.fills if one.slot.type != "boolean" and not one.slot.choices]
        return {at for mention in values for at in range(mention.start, mention.end)}

    @cached_property
    def is_named_outright(self) -> bool:
        """Tells whether the tool is named, as in "invoke echo with ..." and "get-sum a=1 b=2"."""
        sentence = self.sentence
        calls = bool(sentence.tokens) and any(sentence.senses[0].get(stem(verb), 0) > 0.8 for verb in CALLING)
        for at, token in enumerate(sentence.tokens[:4]):
            if self.profile.is_named_by(token.text):
                is_filler = all(word in ("the", "tool", "function") for word in sentence.words[1:at])
                return token.kind != "word" if at == 0 else calls and is_filler
        return False

    def heard(self, term: str) -> float:
        """Tells how surely the sentence says a stem outside its values."""
        said = (senses.get(term, 0.0) for at, senses in enumerate(self.sentence.senses) if at not in self.in_values)
        return 1.0 if self.is_named_outright else max(said, default=0.0)

    @property
    def surplus(self) -> str | None:
        """Finds a number that has no parameter but is listed with those that do, as in "add 1, 2 and 3"."""
        sentence, used = self.sentence, self.used
        numbers = [at for at, token in enumerate(sentence.tokens) if token.kind == "number"]
        for one, other in pairwise(numbers):
            is_listed = set(sentence.words[one + 1 : other]) in ({","}, {"and"}, {",", "and"}, {"plus"})
            if is_listed and (one in used) != (other in used) and not any(sentence.meanings[other + 1 : other + 2]):
                return sentence.tokens[other if one in used else one].text
        return None

    @property
    def arguments(self) -> Json:
        return with_values({}, self.fills, self.recalled)


def with_values(arguments: Json, fills: Sequence[Fill], recalled: dict[Slot, Any] | None = None) -> Json:
    """Gives a copy of some arguments with more values. In a slot's path, a 0 stands for the one item of a list."""
    arguments, values = copy.deepcopy(arguments), {one.slot: one.value for one in fills} | (recalled or {})
    for slot in sorted(values, key=lambda slot: slot.position):
        node: Any = arguments
        for step, following in pairwise(slot.path):
            node = node[0] if step == 0 else node.setdefault(step, [{}] if following == 0 else {})
        node[slot.path[-1]] = values[slot]
    return arguments


def _recall(slot: Slot, tool_id: str, past: Sequence[Past], used: Sequence[Any]) -> Any:
    """Finds what a pronoun gives this slot, or None. It looks back only to the last call with any values."""
    types = (
        (list,) if slot.is_list else {"string": (str,), "integer": (int,), "number": (int, float)}.get(slot.type, ())
    )
    for one in past:
        fields = [(name, value) for name, value in one.fields() if type(value) in types and value not in used]
        fields = [(name, value) for name, value in fields if not slot.choices or slot.is_list or value in slot.choices]
        is_related = one.shares_source(tool_id)
        if slot.kind == "text" and one.result and not is_related:
            return one.result
        found = [value for name, value in fields if _is_same_thing(name, slot, one, is_related)]
        if slot.is_object and slot.is_text:
            found += [value for _, value in fields if shape(str(value)) == slot.kind]
            given = [value for value in one.call.arguments.values() if isinstance(value, str)]
            found += given if is_related and slot.kind != "id" and len(given) == 1 and given[0] not in used else []
        if found or one.call.arguments:
            return next(iter(found), None)
    return None


def _is_same_thing(name: str, slot: Slot, past: Past, is_related: bool) -> bool:
    """A "name" or an "id" is the same only within one source; `task_id` is also the `id` that `add_task` gave."""
    theirs, ours = split(name), split(slot.name)
    if theirs == ours:
        return is_related or slot.kind not in ("name", "id", "")
    about_it = set(terms(" ".join(ours[:-1]))) <= set(terms(past.call.tool))
    return is_related and theirs == ours[-1:] and about_it
