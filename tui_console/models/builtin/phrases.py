"""The stretches of a sentence that could be a free-text value, each scored by its own words."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from tui_console.models.builtin.cues import Cue
from tui_console.models.builtin.kinds import MOMENTS, OPENERS, PROSE
from tui_console.models.builtin.mentions import Mention
from tui_console.models.builtin.sentence import Sentence
from tui_console.models.builtin.slots import Slot
from tui_console.models.builtin.tokens import shape
from tui_console.models.builtin.verbs import actions_of
from tui_console.ranking.thesaurus import AUXILIARIES, DETERMINERS, FILLERS, PREPOSITIONS, PRONOUNS
from tui_console.ranking.words import stem

SHORT = 7
"""The most tokens in a value that is not prose, and in prose that does not end at a break."""

FITS: dict[str, dict[str, float]] = {
    "url": {"url": 3, "path": 2, "other": -3},
    "email": {"email": 3, "proper": 0, "word": -0.6, "other": -2},
    "path": {"path": 3, "name": 1, "code": 0.5, "proper": 0, "word": -0.4, "url": -1, "other": -1.5},
    "id": {"code": 2.5, "number": 2.2, "name": 1.2, "capitals": 2, "proper": 0, "word": -0.7, "other": -1.8},
    "host": {"path": 2.5, "code": 2.5, "url": 1, "name": 1.2, "word": 0, "proper": 0, "other": -1.5},
    "phone": {"code": 2.5, "number": 2.5, "other": -2},
    "color": {"word": -2, "other": -4},
    "language": {"proper": -0.3, "word": -1, "other": -3},
    "currency": {"capitals": 2, "other": -2},
    "place": {"proper": 1.3, "capitals": 1.3, "word": 0, "words": -0.2, "path": -0.5, "name": 0.3, "other": -1.5},
    "person": {"proper": 1.3, "email": 2, "code": 0.5, "name": 0.5, "word": 0, "words": -0.6, "other": -1.5},
    "group": {"name": 1.2, "code": 1.2, "proper": 0.6, "path": 0.6, "word": 0, "other": -0.5},
    "name": {"name": 1.3, "code": 1, "proper": 0.8, "capitals": 0.8, "number": -0.8, "path": 0.3, "other": 0},
    "": {"name": 1.2, "code": 1, "proper": 0.6, "capitals": 0.8, "email": 1.2, "path": 1.2, "number": -1.2, "other": 0},
    **{kind: {"symbol": 1.5, "path": -0.5, "email": -0.7, "number": -0.7, "other": 0} for kind in PROSE},
    "title": {"proper": 0.6, "path": -0.5, "email": -0.7, "number": -0.7, "other": 0},
    **{kind: {"other": -2.5} for kind in MOMENTS},
}
"""For each kind of slot, how well each shape of value suits it."""
ABBREVIATIONS = ("st", "mt", "ft", "dr", "mr", "mrs", "ms", "prof")
QUOTED = 2.6
PARTICULAR = ("path", "id", "name", "person", "group", "place")
"""Kinds whose value is one particular thing, which "a poem" is not."""


def phrases(sentence: Sentence, slot: Slot, cues: Sequence[Cue], familiar: Sequence[float]) -> Iterator[Mention]:
    """`familiar` tells how far each token is one of the tool's own words, which speaks against its being a value."""
    is_prose, count = slot.kind in PROSE, len(sentence.tokens)
    for start in range(count):
        opened = cues[start].opens and (is_prose or sentence.word(start - 1) in ("called", "named"))
        score = _opening(sentence, start, is_prose, cues[start].opens)
        if sentence.word(start) in slot.leads and not opened:
            continue
        if start > 1 and sentence.meanings[start - 1] and not familiar[start - 1] and cues[start].score < 1:
            score -= 0.5 * (sentence.tokens[start].kind == "word" and not sentence.is_proper(start))  # mid-phrase
        if sentence.tokens[start].kind == "quoted":
            score += QUOTED / 2
        for end in range(start + 1, count + 1):
            if score < -4 or (end - start > SHORT and not is_prose):
                break
            if slot.is_list and sentence.word(end - 1) in (",", "and", "or"):
                break
            score += _inside(sentence, end - 1, familiar, is_prose, opened, is_first=end == start + 1)
            if end - start <= SHORT or end == count or not sentence.meanings[end]:
                total = score + _closing(sentence, start, end, familiar, is_prose)
                if total > -2:
                    value = _value(sentence, start, end, slot)
                    fit = _fit(sentence, start, end, slot, value)
                    if cues[start].opens and end == start + 1 and sentence.tokens[start].kind == "number":
                        fit = max(fit, 0.0)  # "tag 3.20"
                    yield Mention(start, end, value, total + fit, fit=fit)


def _opening(sentence: Sentence, start: int, is_prose: bool, opened: bool) -> float:
    word = sentence.word(start)
    if sentence.tokens[start].kind == "mark" or word in OPENERS:
        return -9
    if start == 0 and sentence.has_verb:
        is_verb = len(sentence.senses[0]) > 1 or sentence.word(1) in DETERMINERS | PRONOUNS
        return -9 if is_verb else -1.0
    is_verbal = word.endswith("ing") and not AUXILIARIES.isdisjoint(sentence.words[max(start - 2, 0) : start])
    if (is_verbal or word.endswith("ly")) and not opened and not sentence.is_proper(start):
        return -1.6 if is_verbal else -0.8
    if sentence.is_content(start):
        return 0.0
    if opened and is_prose:
        return 0.4 if word != "that" else -1
    if is_prose and word not in PREPOSITIONS and word not in ("me", "that", "and") and start > 0:
        return -0.15 if word in DETERMINERS else -0.4
    return -9


def _inside(
    sentence: Sentence, at: int, familiar: Sequence[float], is_prose: bool, opened: bool, is_first: bool
) -> float:
    token, word = sentence.tokens[at], sentence.word(at)
    if sentence.word(at + 1) == "=" and sentence.tokens[at + 1].start == token.end:
        return -3.0
    if word in OPENERS:
        return -0.3 if opened else -2.0
    if word in ("and", "then") and (sentence.word(at + 2) in ("it", "them") or sum(familiar[at + 1 : at + 2]) > 0.9):
        return -2.0  # another clause starts
    if (
        (word in ("of", "the", "de") or (word == "." and sentence.word(at - 1) in ABBREVIATIONS))
        and at + 1 < len(familiar)
        and sentence.is_proper(at - 1)
        and sentence.is_proper(at + 1)
    ):
        return 0.8  # within a name
    if token.kind == "quoted":
        return 0.0 if is_first or opened else -1.0
    if sentence.is_content(at):
        gain = 0.7 - 1.7 * familiar[at]
        if not (is_prose or opened or is_first) and sentence.is_proper(at - 1) and token.text.islower():
            return -0.3  # a name in capitals ends where they do
        return (
            max(gain, 0.2 if is_prose else 0.45) if opened else max(gain, -0.3) if is_prose and not is_first else gain
        )
    if is_prose:
        return 0.1 if opened else -0.35 if word in PREPOSITIONS or token.kind == "mark" else 0.0
    if word == "," and at + 1 < len(familiar) and sentence.is_proper(at - 1) and sentence.is_proper(at + 1):
        return -0.3  # "Paris, Texas"
    return -0.8 if word in ("of", "the", ",") else -1.5


def _closing(sentence: Sentence, start: int, end: int, familiar: Sequence[float], is_prose: bool) -> float:
    last, word = end - 1, sentence.word(end - 1)
    if not any(sentence.is_content(at) for at in range(start, end)):
        return -1.5 if is_prose and word not in PRONOUNS | DETERMINERS | PREPOSITIONS else -9
    if sentence.tokens[start].kind == "quoted" and end > start + 1:
        return -2.0
    if all(familiar[at] >= 0.8 or not sentence.is_content(at) for at in range(start, end)):
        return -1.5  # only the tool's own words, as in "create a user"
    goes_on = end < len(familiar) and (familiar[end] or sentence.word(end) in AUXILIARIES | FILLERS)
    if start == 0 and sentence.has_verb and not goes_on:
        return -2.0  # a first word is a verb, unless as in "Oslo weather"
    if end == start + 1 and not is_prose and not sentence.is_proper(start) and actions_of(stem(word)):
        return -1.0
    if sentence.is_content(last):
        if sentence.word(end) == "of" and not is_prose and not sentence.tokens[last].is_literal:
            return -0.8  # in "the size of X", the value is X
        if end < len(familiar) and sentence.is_proper(last) and sentence.is_proper(end) and not familiar[end]:
            return -1.0
        if (
            sentence.word(end) == "of"
            and end + 1 < len(familiar)
            and sentence.is_proper(last)
            and sentence.is_proper(end + 1)
        ):
            return -1.5
        return -0.4 * familiar[last] * (end > start + 1)
    if is_prose and end == len(sentence.tokens):
        return 0.1 if word not in PREPOSITIONS else -0.2
    return -0.2 if is_prose and word in PRONOUNS | FILLERS else -9


def _value(sentence: Sentence, start: int, end: int, slot: Slot) -> str:
    text = sentence.source(start, end)
    if sentence.tokens[start].kind == "quoted":
        return text
    if slot.kind == "url" and shape(text) in ("path", "url") and "://" not in text and text[0].isalnum():
        return f"https://{text}"
    if slot.kind == "id" and re.fullmatch(r"#\d+", text):
        return text[1:]
    return text if slot.kind in PROSE else re.sub(r"['’]s$", "", text)


def _fit(sentence: Sentence, start: int, end: int, slot: Slot, value: str) -> float:
    fits, tokens = FITS.get(slot.kind, FITS[""]), sentence.tokens[start:end]
    if tokens[0].kind == "quoted" and len(tokens) == 1:
        return (
            QUOTED
            + 0.4 * (slot.kind in PROSE)
            + fits.get(shape(value), max(fits["other"], -2.5)) * 0.7
            + _by_pattern(slot, value)
        )
    if len(tokens) == 1 and tokens[0].kind != "word":
        form = tokens[0].kind
    elif sentence.is_proper(start) and sentence.is_proper(end - 1):
        form = "capitals" if value.isupper() else "proper" if len(tokens) == 1 or slot.kind != "id" else "words"
    else:
        form = "word" if len(tokens) == 1 else "words"
    is_counted = form == "number" and sentence.word(end).endswith("s") and sentence.meanings[end]
    is_any = form in ("word", "words") and sentence.word(start - 1) in ("a", "an") and slot.kind in PARTICULAR
    if is_counted or is_any:
        return -2.0
    stray = sum(token.kind in ("path", "url", "email", "moment") for token in tokens) if len(tokens) > 1 else 0
    return fits.get(form, fits["other"]) - stray * (0.5 if slot.kind in PROSE else 1.5) + _by_pattern(slot, value)


def _by_pattern(slot: Slot, value: str) -> float:
    """Only short values are tried, as a tool's pattern may take very long on others."""
    with suppress(re.error):
        if isinstance(slot.schema.get("pattern"), str) and len(value) <= 24:
            return 1.0 if re.search(slot.schema["pattern"], value) else -3.0
    return 0.0
