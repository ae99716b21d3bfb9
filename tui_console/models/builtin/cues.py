"""Reads what the words in front of a value say of the parameter that it belongs to."""

from dataclasses import dataclass

from tui_console.models.builtin.kinds import LEADS_OF_ROLE, LINKS, OPENERS, OPPOSITES
from tui_console.models.builtin.sentence import Sentence
from tui_console.models.builtin.slots import Slot
from tui_console.ranking.thesaurus import DETERMINERS
from tui_console.ranking.words import squash


@dataclass(frozen=True)
class Cue:
    kind: str
    """For "size=3" it is "assignment", for "size is 3" "link", and for "size 3" "label". One of the slot's own
    prepositions is a "lead", one of its opposite's is "opposed", and "called" is an "opener". Or it is empty."""
    start: int
    """The first token that belongs to the cue."""
    strength: float = 1.0
    opens: bool = False
    """What follows is a value, whatever its words are."""
    is_led: bool = False
    """One of the slot's own prepositions stands with the label."""


def label_strength(sentence: Sentence, at: int, slot: Slot) -> float:
    """Tells how surely a token names the slot."""
    if not 0 <= at < len(sentence.tokens):
        return 0.0
    token = sentence.tokens[at]
    if token.kind in ("word", "name", "code", "quoted") and squash(token.text) == squash(slot.name):
        is_plain_word = not sentence.meanings[at] and token.kind == "word"  # a parameter named "a" or "to"
        return float(not is_plain_word or sentence.word(at + 1) in ("=", ":"))
    senses = sentence.senses[at]
    return max((weight * senses.get(term, 0.0) for term, weight in slot.labels.items()), default=0.0)


def cue_before(sentence: Sentence, start: int, slot: Slot) -> Cue:
    """Reads back from a value, through `[lead] [the] [label] [link] [the]`."""
    at = _before_determiners(sentence, start)
    word = sentence.word(at)
    is_linked = word in LINKS or word in OPENERS
    label = at - 1 if is_linked and label_strength(sentence, at - 1, slot) else at
    strength = label_strength(sentence, label, slot) if label > 0 or not sentence.has_verb or is_linked else 0.0
    if not strength or (label == at and at < start - 1 and not word.endswith("ed")):
        return _lead(sentence, at - (word == "than"), slot)
    first = label - 1 if label > 1 and label_strength(sentence, label - 1, slot) else label
    strength = max(strength, label_strength(sentence, first, slot))
    if label < at:
        return Cue("assignment" if word == "=" else "link", first, strength, True, word in slot.leads)
    lead = _before_determiners(sentence, first)
    is_led = sentence.word(lead) in slot.leads
    return Cue("label", lead if is_led else first, strength, strength == 1, is_led)


def _before_determiners(sentence: Sentence, start: int) -> int:
    at = start - 1
    while sentence.word(at) in DETERMINERS and sentence.word(at) != "that":
        at -= 1
    return at


def _lead(sentence: Sentence, at: int, slot: Slot) -> Cue:
    word = sentence.word(at)
    if word in slot.leads:
        return Cue("lead", at, opens=word in OPENERS or word in ("that", "say"))
    if slot.role and word in LEADS_OF_ROLE[OPPOSITES[slot.role]]:
        return Cue("opposed", at)
    return Cue("opener", at, opens=True) if word in OPENERS else Cue("", at + 1)
