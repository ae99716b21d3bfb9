"""A sentence read as a call of one tool."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from tui_console.models.builtin.filling import Fill, Filling, fillings
from tui_console.models.builtin.memory import Past, recall
from tui_console.models.builtin.mentions import Mentions
from tui_console.models.builtin.profile import Profile
from tui_console.models.builtin.sentence import REFERENCES, Sentence
from tui_console.models.builtin.slots import Slot
from tui_console.ranking.words import stem
from tui_console.tools.tool import Json

CALLING = ("call", "invoke", "run", "use", "execute", "try", "test", "trigger")


@dataclass(frozen=True)
class Reading:
    sentence: Sentence
    profile: Profile
    fillings: list[Filling]
    """The best first."""
    recalled: dict[Slot, Any]
    """What a pronoun stands for."""
    missing: list[Slot]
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
            if (value := recall(slot, profile.tool.id, past, used)) is not None:
                recalled[slot] = value
        is_sure = all(past[0].gave(slot.name, value) for slot, value in recalled.items())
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
        """As in "invoke echo with ..." and "get-sum a=1 b=2"."""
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
        """A number that is listed with those that were taken, and has no parameter, as in "add 1, 2 and 3"."""
        sentence, used = self.sentence, self.used
        numbers = [at for at, token in enumerate(sentence.tokens) if token.kind == "number"]
        for one, other in pairwise(numbers):
            is_listed = set(sentence.words[one + 1 : other]) in ({","}, {"and"}, {",", "and"}, {"plus"})
            if is_listed and (one in used) != (other in used) and not any(sentence.meanings[other + 1 : other + 2]):
                return sentence.tokens[other if one in used else one].text
        return None

    @property
    def arguments(self) -> Json:
        values = {one.slot: one.value for one in self.fills} | self.recalled
        arguments: Json = {}
        for slot in self.profile.slots:
            if slot in values:
                put(arguments, slot.path, values[slot])
        return arguments


def put(arguments: Json, path: Sequence[str | int], value: Any) -> None:
    """Set a value at a slot's path, where a 0 stands for the one item of a list."""
    node: Any = arguments
    for step, following in pairwise(path):
        node = node[0] if step == 0 else node.setdefault(step, [{}] if following == 0 else {})
    node[path[-1]] = value
