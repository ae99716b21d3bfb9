"""Shares out a sentence's words among a tool's parameters."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

from tui_console.models.builtin.features import SlotFeatures, word_classes
from tui_console.models.builtin.kinds import FORMATS, MOMENTS, PROSE
from tui_console.models.builtin.mentions import Mention, Mentions
from tui_console.models.builtin.phrases import phrases
from tui_console.models.builtin.slots import Slot
from tui_console.models.builtin.weights import Features, weigh

BEAM, OPTIONS = 32, 16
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
    classes = word_classes(mentions.sentence, familiar)
    return search({slot: list(options(mentions, slot, classes)) for slot in slots})


def search(by_slot: dict[Slot, list[Fill]]) -> list[Filling]:
    """Fills one slot after another, so that free text takes what typed values leave."""
    beam = [Filling([], 0.0)]
    for slot in sorted(by_slot, key=lambda slot: (slot.is_text and slot.kind not in MOMENTS, slot.kind in PROSE)):
        ranked = sorted(by_slot[slot], key=lambda option: -option.score)
        grown = list(beam)
        for old in beam:
            for option in islice(_free(ranked, old.fills), OPTIONS):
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
    touch = one.mention.end == other.mention.start or other.mention.end == one.mention.start
    return {
        f"in order {is_in_order} {are_alike} {other.slot.is_number}": 1.0,
        f"touch {one.mention.is_free} {other.mention.is_free}": touch,
    }


def options(mentions: Mentions, slot: Slot, classes: list[str]) -> Iterator[Fill]:
    """Yields each value that the slot could take: alone, and with the words that may announce it."""
    found = list(mentions.of(slot))
    if slot.is_text and FORMATS.get(str(slot.schema.get("format"))) not in MOMENTS:  # or other words would be refused
        found += phrases(mentions.sentence, slot)
    elif not slot.required:  # "show", said of show_tree, sets no flag or choice that it names
        found = [one for one in found if classes[one.start] != "own" or one.start > 0 or one.value is False]
    describe = SlotFeatures(mentions.sentence, slot, classes)
    of_start, of_end = cache(lambda at: _scored(describe.of_start(at))), cache(lambda at: _scored(describe.of_end(at)))
    for mention in found:
        start, end, cue = mention.start, mention.end, describe.cues[mention.start]
        scored = [of_start(start), of_end(end), _scored(describe.of_value(mention))]
        scores, parts = [score for score, _ in scored], [part for _, part in scored]
        variants: list[tuple[Features, range]] = [({}, range(start, end))]
        if cue.kind not in ("", "opposed") and slot.type != "boolean":
            variants.append((describe.of_cue(start), range(cue.start, end)))
        if after := describe.of_label_after(end):
            variants += [
                (dict(Counter(cues) + Counter(after)), range(tokens.start, end + 1)) for cues, tokens in variants
            ]
        for cues, tokens in variants:
            is_assigned = cues.get("cue assignment") == 1 and end == start + 1
            score = sum(scores) + weigh(cues) + (ASSIGNED if is_assigned else 0.0)
            yield Fill(slot, mention, score, (*parts, cues), bool(cues), frozenset((*tokens, *mention.also)))


def _scored(features: Features) -> tuple[float, Features]:
    return weigh(features), features


def _free(ranked: list[Fill], fills: list[Fill]) -> Iterator[Fill]:
    """Yields the options that the fills leave room for; few that end alike, so that shorter ones get their turn."""
    ends: Counter[int] = Counter()
    for option in ranked:
        if ends[option.mention.end] < 4 and not any(map(option.clashes, fills)):
            ends[option.mention.end] += 1
            yield option
