"""Shares out a sentence's words among a tool's parameters."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

from tui_console.models.builtin.features import STRONG, Features, SlotFeatures, weigh, word_classes
from tui_console.models.builtin.kinds import MOMENTS, PROSE
from tui_console.models.builtin.mentions import Mention, Mentions
from tui_console.models.builtin.slots import Slot

BEAM, OPTIONS = 32, 24
ASSIGNED = 10.0
"""Added to a value that stands as `name=value`, which no other reading may beat."""


@dataclass(frozen=True)
class Fill:
    slot: Slot
    mention: Mention
    score: float
    features: tuple[Features, ...]
    is_announced: bool
    """A label or one of the slot's own prepositions stands with the value."""
    tokens: frozenset[int]
    """Those of the value and of its cues."""

    @property
    def value(self) -> Any:
        return self.mention.value

    def clashes(self, other: "Fill") -> bool:
        return not self.tokens.isdisjoint(other.tokens) and not self.mention.how == other.mention.how == "half"


@dataclass(frozen=True)
class Filling:
    """Values for some of a tool's slots, no two of which use the same word."""

    fills: list[Fill]
    score: float


def fillings(mentions: Mentions, slots: Sequence[Slot], familiar: Sequence[float]) -> list[Filling]:
    """Finds the likeliest fillings, the best first. `familiar` tells how far each token is the tool's own word."""
    classes = word_classes(mentions, familiar)
    return search({slot: list(options(mentions, slot, classes)) for slot in slots})


def search(by_slot: dict[Slot, list[Fill]]) -> list[Filling]:
    """Fills one slot after another, so that free text takes what typed values leave."""
    beam = [Filling([], 0.0)]
    for slot in sorted(by_slot, key=lambda slot: (slot.is_text and slot.kind not in MOMENTS, slot.kind in PROSE)):
        ranked = sorted(by_slot[slot], key=lambda option: -option.score)
        grown = list(beam)
        for old in beam:
            free = (option for option in ranked if not any(map(option.clashes, old.fills)))
            for option in islice(free, OPTIONS):
                score = old.score + option.score + (weigh(together(old.fills[-1], option)) if old.fills else 0.0)
                grown.append(Filling([*old.fills, option], score))
        beam = sorted(grown, key=lambda filling: -filling.score)[:BEAM]
    return beam


def sureness(found: Sequence[Filling], slot: Slot | None = None) -> float:
    """Gives the chance that the best filling is right, for one slot or for all."""
    values = [{one.slot: one.value for one in each.fills if slot in (None, one.slot)} for each in found]
    odds = [math.exp(each.score - found[0].score) for each in found]
    return sum(odd for odd, value in zip(odds, values, strict=True) if value == values[0]) / sum(odds)


def together(one: Fill, other: Fill) -> Features:
    """People tend to give values in the order of the parameters, most of all where these are of one kind."""
    is_in_order = (one.mention.start < other.mention.start) == (one.slot.position < other.slot.position)
    are_alike = (one.slot.kind, one.slot.type) == (other.slot.kind, other.slot.type)
    return {f"in order {is_in_order} {are_alike} {other.slot.is_number}": 1.0}


def options(mentions: Mentions, slot: Slot, classes: list[str]) -> Iterator[Fill]:
    """Yields each value that the slot could take: alone, and with the words that may announce it."""
    describe = SlotFeatures(mentions.sentence, slot, classes)
    of_start, of_end = cache(describe.of_start), cache(describe.of_end)
    for mention in mentions.of(slot):
        start, end = mention.start, mention.end
        if start == 0 and classes[0] == "own" and not (slot.is_text or slot.required or mention.value is False):
            continue  # "show", said of show_tree, sets no flag or choice that it names
        parts = of_start(start), of_end(end), describe.of_value(mention)
        score = sum(map(weigh, parts))
        for cue, tokens in describe.cues(start, end):
            is_assigned = cue.get("link") == STRONG and mentions.sentence.word(start - 1) == "=" and end == start + 1
            total = score + weigh(cue) + (ASSIGNED if is_assigned else 0.0)
            yield Fill(slot, mention, total, (*parts, cue), bool(cue), frozenset((*tokens, *mention.also)))
