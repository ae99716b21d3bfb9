"""The values of a known type that a sentence mentions: choices, flags, numbers, dates and JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from typing import Any

import webcolors

from tui_console.models.builtin.cues import label_strength
from tui_console.models.builtin.dates import Moment, find_moments
from tui_console.models.builtin.kinds import CURRENCIES, DENIALS, LANGUAGES, MOMENTS
from tui_console.models.builtin.numbers import SECONDS, Number, find_numbers
from tui_console.models.builtin.sentence import Sentence
from tui_console.models.builtin.slots import Slot
from tui_console.ranking.thesaurus import word_set
from tui_console.ranking.words import is_typo, split, squash, stem, synonyms, terms

CERTAIN = 3.2
"""The score of a value that can hardly be anything else."""
MAX_CHOICE_WORDS = 4
FORMULA = re.compile(r"(?<!\S)(?:[-(\d]|[a-z]+\()(?:[-+*/^%()\d ]|\.\d|[a-z]+\()*")
MAX_FORMULA = 1000
SWITCHES = {"on": True, "true": True, "yes": True, "enable": True, "enabled": True}
SWITCHES |= {"off": False, "false": False, "no": False, "disable": False, "disabled": False}
FLAG_FILLERS = frozenset(map(stem, word_set("include show use allow whether true false set return flag default list")))


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    value: Any
    score: float
    also: tuple[int, ...] = ()
    """Tokens elsewhere that it uses."""
    fit: float = CERTAIN
    """How well its shape suits the slot; below 0 it is unlike what the slot takes."""

    @property
    def is_free(self) -> bool:
        """Whether any other words could have stood here."""
        return self.fit < 2


class Mentions:
    def __init__(self, sentence: Sentence, now: datetime) -> None:
        self.sentence, self._now = sentence, now
        numbers = find_numbers(sentence)
        self.moments = find_moments(sentence, numbers, now)
        self.numbers = numbers

    def of(self, slot: Slot) -> Iterator[Mention]:
        if slot.type == "boolean":
            yield from self._flags(slot)
        elif slot.is_number:
            yield from (self._number(number, slot) for number in self.numbers)
        elif slot.choices:
            yield from self._choices(slot.choices, CERTAIN, exact=False)
        elif slot.type == "string":
            yield from self._choices(slot.samples, CERTAIN - 0.6, exact=slot.kind != "color")
        if slot.type == "string":
            yield from self._named_things(slot)
        if slot.is_text and slot.kind == "formula":
            yield from self._formulas()
        if slot.is_text and slot.kind in MOMENTS:
            yield from filter(None, (self._moment(moment, slot) for moment in self.moments))

    def whole(self, slot: Slot) -> Iterator[Mention]:
        """JSON, for a slot that takes an object or a list."""
        for at, token in enumerate(self.sentence.tokens):
            with suppress(ValueError, RecursionError):
                if token.kind == "json" and (slot.is_list if token.text[0] == "[" else slot.type == "object"):
                    yield Mention(at, at + 1, json.loads(token.text), 2 * CERTAIN)

    @cached_property
    def _runs(self) -> list[tuple[int, int, str]]:
        """Each short run of tokens, squashed."""
        count = len(self.sentence.tokens)
        spans = [(at, end) for at in range(count) for end in range(at + 1, min(at + MAX_CHOICE_WORDS, count) + 1)]
        return [(at, end, squash(self.sentence.source(at, end)[:100]).lstrip("°")) for at, end in spans]

    def _choices(self, choices: list[Any], score: float, exact: bool) -> Iterator[Mention]:
        by_text = {squash(str(choice)): choice for choice in choices}
        by_stem = {stem(text): choice for text, choice in by_text.items()}
        parts = [(term, choice) for choice in choices for term in terms(str(choice))]
        by_part = {term: choice for term, choice in parts if sum(term == other for other, _ in parts) == 1}
        for at, end, text in self._runs:
            is_word = end == at + 1 and self.sentence.tokens[at].kind == "word"
            if text in by_text:
                is_weak = is_word and text in ("a", "i", "in", "to", "it", "is", "me", "us", "no", "at", "as")
                if is_weak and not self.sentence.is_proper(at) and any(self.sentence.senses[end : end + 1]):
                    continue
                yield Mention(at, end, by_text[text], score + 0.8 * (end - at - 1) - is_weak)
            elif exact or (is_word and not self.sentence.meanings[at]):
                continue
            elif stem(text) in by_stem:
                yield Mention(at, end, by_stem[stem(text)], score - 0.3)
            elif near := [by_text[known] for known in by_text if is_word and _resembles(text, known)]:
                yield Mention(at, end, near[0], score - 0.8)
            elif is_word and (related := by_part.keys() & self.sentence.senses[at].keys()):
                best = max(sorted(related), key=self.sentence.senses[at].__getitem__)
                yield Mention(at, end, by_part[best], (score - 0.9) * self.sentence.senses[at][best] - (at == 0))

    def _named_things(self, slot: Slot) -> Iterator[Mention]:
        """Colours, languages and currencies, as a code where the slot wants one."""
        listed = {str(choice).lower(): choice for choice in slot.choices or slot.samples}
        wants_code = re.search(r"(?i)\b(code|iso)\b", f"{' '.join(split(slot.name))} {slot.description}")
        colors = webcolors.names() if slot.kind == "color" and not slot.choices else []
        for at, end, text in self._runs:
            if text in colors or (colors and re.fullmatch(r"#([0-9a-f]{3}){1,2}", text)):
                yield Mention(at, end, text, CERTAIN - 0.7 + 0.8 * (end - at - 1))
            elif code := LANGUAGES.get(text) or CURRENCIES.get(text.removesuffix("s")):
                if code.lower() in listed:
                    yield Mention(at, end, listed[code.lower()], CERTAIN)
                elif not slot.choices and slot.kind == ("language" if text in LANGUAGES else "currency"):
                    as_code = wants_code or text not in LANGUAGES or listed.keys() & LANGUAGES.values()
                    yield Mention(at, end, code if as_code else self.sentence.source(at, end), CERTAIN)

    def _formulas(self) -> Iterator[Mention]:
        sentence = self.sentence
        for found in FORMULA.finditer(sentence.text[:MAX_FORMULA]):
            inside = [at for at, token in enumerate(sentence.tokens) if found.start() <= token.start < found.end()]
            if inside and re.search(r"[\d)] ?[-+*/^%(]|\w\(", found[0]):
                yield Mention(inside[0], inside[-1] + 1, found[0].strip(), CERTAIN + 0.7 * len(inside))

    def _flags(self, slot: Slot) -> Iterator[Mention]:
        sentence = self.sentence
        is_switch = bool({*split(slot.name)} & {"on", "enabled", "enable", "state", "active", "value", "power"})
        is_negative = bool({*split(slot.name)} & DENIALS)
        for at, word in enumerate(sentence.words):
            if word in SWITCHES and (is_switch or slot.required):
                yield Mention(at, at + 1, SWITCHES[word], 2.0 if word != "on" or sentence.meanings[0] else 1.0)
            strength = label_strength(sentence, at, slot) if stem(word) not in FLAG_FILLERS else 0.0
            opposite = re.sub(r"^(un|non-?|in)", "", sentence.tokens[at].text.lower())
            if not strength and len(opposite) > 3 and slot.labels.get(stem(opposite)) == 1:
                yield Mention(at, at + 1, False, CERTAIN - 0.5)
            elif strength:
                yield self._flag(at, strength, is_negative)

    def _flag(self, at: int, strength: float, is_negative: bool) -> Mention:
        sentence = self.sentence
        after = at + 1 + (sentence.word(at + 1) in ("=", ":", "to", "is"))
        if sentence.word(after) in SWITCHES and (sentence.word(after) != "on" or after + 1 == len(sentence.words)):
            return Mention(at, after + 1, SWITCHES[sentence.word(after)], CERTAIN * strength + 1)
        for before in range(at - 1, max(at - 4, -1), -1):
            if sentence.word(before) in DENIALS or sentence.meanings[before] == "disable":
                return Mention(at, at + 1, is_negative, CERTAIN * strength + 0.5, also=(before,))
            if sentence.word(before) in (",", "and", "but", "with"):
                break
        return Mention(at, at + 1, True, CERTAIN * strength)

    def _number(self, number: Number, slot: Slot) -> Mention:
        sentence, value = self.sentence, number.converted(slot.unit)
        score = 2.0
        if number.unit in SECONDS:
            score += (2.0 + (SECONDS[number.unit] == SECONDS[slot.unit])) if slot.unit else -1.0
            score += 2.0 * bool({"duration", "timeout", "delay", "interval"} & {*split(slot.name)} and not slot.unit)
        elif number.unit:
            score += 1.5 if number.unit == slot.kind or synonyms(stem(number.unit)) & slot.labels.keys() else -0.3
        elif slot.kind == "limit" and any(word.endswith("s") for word in sentence.words[number.end : number.end + 3]):
            score += 0.8
        if sentence.word(number.start) == "one" or any(m.start <= number.start < m.end and m.day for m in self.moments):
            score -= 1.3
        low, high = (slot.schema.get(bound) for bound in ("minimum", "maximum"))
        if number.unit == "percent" and high == 1:
            value /= 100
        too_low, too_high = isinstance(low, int | float) and value < low, isinstance(high, int | float) and value > high
        if too_low or too_high or (slot.type == "integer" and value != int(value)):
            score -= 1.0  # still passed on if nothing else takes it, so that validation names the fault
        return Mention(number.start, number.end, value, score)

    def _moment(self, moment: Moment, slot: Slot) -> Mention | None:
        start, end, day, clock = moment.start, moment.end, moment.day, moment.clock
        score, strict = CERTAIN + 0.7 * (end - start - 1), "format" in slot.schema
        if slot.kind == "date":
            return Mention(start, end, day.isoformat(), score) if day else None
        if slot.kind == "time":
            return Mention(start, end, clock.isoformat("seconds" if strict else "minutes"), score) if clock else None
        if day and clock and self.sentence.tokens[start].kind == "moment":
            return Mention(start, end, self.sentence.source(start, end), score)
        also: tuple[int, ...] = ()
        if not day and (days := [other for other in self.moments if other.day]):
            nearest = min(days, key=lambda other: abs(other.start - start))
            day, score = nearest.day, score + 1.5
            also = () if slot.role == "to" else tuple(range(nearest.start, nearest.end))
        whole = datetime.combine(day or self._now.date(), clock or time())
        with suppress(ValueError, OverflowError, OSError):
            return Mention(start, end, (whole.astimezone() if strict else whole).isoformat(), score, also)
        return None


def _resembles(typed: str, choice: str) -> bool:
    """A typo, or the long form of a short choice: "descending" for "desc"."""
    return is_typo(typed, choice) or (len(choice) >= 3 and len(typed) >= len(choice) + 4 and typed.startswith(choice))
