"""What the words around a value say of the parameter that it belongs to."""

from dataclasses import dataclass

from tui_console.models.builtin.kinds import LEADS_OF_ROLE, LINKS, OPENERS, OPPOSITES
from tui_console.models.builtin.sentence import Sentence
from tui_console.models.builtin.slots import Slot
from tui_console.ranking.thesaurus import DETERMINERS, PREPOSITIONS
from tui_console.ranking.words import squash

LABEL_BEFORE, LABEL_AFTER, ASSIGNMENT = 2.4, 2.0, 3.0
OWN_LEAD, OTHER_LEAD, OPPOSED_LEAD = 1.6, 0.1, -2.0
DIRECT_OBJECT = 0.6


@dataclass(frozen=True)
class Cue:
    score: float
    start: int
    """The first token that belongs to the cue."""
    opens: bool = False
    """What follows is a value, whatever its words are."""


def label_strength(sentence: Sentence, at: int, slot: Slot) -> float:
    """How surely a token names the slot."""
    if not 0 <= at < len(sentence.tokens):
        return 0.0
    token = sentence.tokens[at]
    if token.kind in ("word", "name") and squash(token.text) == squash(slot.name):
        is_plain_word = not sentence.meanings[at] and token.kind == "word"  # a parameter named "a" or "to"
        return float(not is_plain_word or sentence.word(at + 1) in ("=", ":"))
    senses = sentence.senses[at]
    return max((weight * senses.get(term, 0.0) for term, weight in slot.labels.items()), default=0.0)


def cue_before(sentence: Sentence, start: int, slot: Slot) -> Cue:
    """Reads back from a value, through `[lead] [the] [label] [link] [the]`."""
    at = _before_determiners(sentence, start)
    word = sentence.word(at)
    linked = word in LINKS or word in OPENERS
    label = at - 1 if linked and label_strength(sentence, at - 1, slot) else at
    strength = label_strength(sentence, label, slot) if label > 0 or not sentence.has_verb or linked else 0.0
    bare = _lead(sentence, at, slot)
    if not strength or (label == at and at < start - 1 and not sentence.word(at).endswith("ed")):
        return bare
    first = label - 1 if label > 1 and label_strength(sentence, label - 1, slot) else label
    score = (
        LABEL_BEFORE * strength
        + (0.5 if first < label else 0.0)
        + (ASSIGNMENT * strength if word in ("=", ":") else 0.0)
    )
    lead = _lead(sentence, _before_determiners(sentence, first), slot)
    if linked:
        return Cue(score + max(bare.score, 0.0) / 2, first, True)
    return Cue(score + lead.score / 2, min(first, lead.start), strength == 1 and sentence.word(start) not in LINKS)


def _before_determiners(sentence: Sentence, start: int) -> int:
    at = start - 1
    while sentence.word(at) in DETERMINERS and sentence.word(at) != "that":
        at -= 1
    return at


def _lead(sentence: Sentence, at: int, slot: Slot) -> Cue:
    if sentence.word(at) == "than":
        at -= 1
    word = sentence.word(at)
    if word in slot.leads:
        return Cue(OWN_LEAD, at, word in OPENERS or word in ("that", "say"))
    if slot.role and word in LEADS_OF_ROLE[OPPOSITES[slot.role]]:
        return Cue(OPPOSED_LEAD, at)
    if word in ("saying", "says") and slot.kind in ("email", "person", "path", "place"):
        return Cue(OPPOSED_LEAD, at)
    if word in OPENERS:
        return Cue(OWN_LEAD / 2 if slot.kind else OWN_LEAD, at, True)
    if word == "about" and slot.kind == "path" and sentence.word(at + 1):
        return Cue(OPPOSED_LEAD, at)
    if word in ("into", "in", "from") and slot.kind == "text":
        return Cue(OPPOSED_LEAD / 2, at)
    if word in PREPOSITIONS:
        return Cue(OTHER_LEAD, at)
    return Cue(DIRECT_OBJECT if slot.is_object else 0.0, at + 1)
