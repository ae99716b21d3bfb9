"""Finds the values of a known type that a sentence mentions: choices, flags, numbers, dates and JSON."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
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
    how: str
    """How it was found. A "phrase" is any words, and a "near" value is not quite what was typed."""
    also: tuple[int, ...] = ()
    """Tokens elsewhere that it uses."""
    traits: tuple[str, ...] = ()
    """Features that only this way of finding it can tell."""

    @property
    def is_free(self) -> bool:
        """Tells whether any other words could have stood here."""
        return self.how == "phrase"


class Mentions:
    def __init__(self, sentence: Sentence, now: datetime) -> None:
        self.sentence = sentence
        self._now = now
        numbers = find_numbers(sentence)
        self.moments = find_moments(sentence, numbers, now)
        in_days = {at for moment in self.moments if moment.day for at in range(moment.start, moment.end)}
        self._quantities = [number for number in numbers if number.unit in SECONDS or number.start not in in_days]

    def of(self, slot: Slot) -> Iterator[Mention]:
        items = list(self._items(slot))
        yield from self._lists(items) if slot.is_list else items
        for at, token in enumerate(self.sentence.tokens):
            if token.kind == "json" and (slot.type == "object" if token.text[0] == "{" else slot.is_list):
                yield from (Mention(at, at + 1, value, "json") for value in _parsed(token.text))

    def _items(self, slot: Slot) -> Iterator[Mention]:
        if slot.type == "boolean":
            yield from self._flags(slot)
        elif slot.is_number:
            yield from (mention for number in self._quantities for mention in self._number(number, slot))
        elif slot.choices or slot.type == "string":
            yield from self._choices(slot.choices or slot.samples)
            yield from self._named_things(slot)
        if slot.is_text and slot.kind == "formula":
            yield from self._formulas()
        if slot.is_text and slot.kind in MOMENTS:
            yield from filter(None, (self._moment(moment, slot) for moment in self.moments))

    def _lists(self, items: list[Mention]) -> Iterator[Mention]:
        """Yields each item alone, and with those that follow it after a comma, an "and" or a "to"."""
        for item in items:
            chain: Mention | None = replace(item, value=[item.value])
            while chain:
                yield chain
                at = chain.end
                while self.sentence.word(at) in (",", "and", "or", "plus", "to", "a", "the"):
                    at += 1
                alike = [
                    one for one in items if one.start == at and one.value not in chain.value[-1:] * (at == chain.end)
                ]
                following = max(
                    alike, key=lambda one: (one.traits == item.traits, one.how != "near", one.end), default=None
                )
                chain = following and replace(chain, end=following.end, value=[*chain.value, following.value])

    @cached_property
    def _runs(self) -> list[tuple[int, int, str]]:
        """Lists each short run of tokens, squashed."""
        count = len(self.sentence.tokens)
        spans = [(at, end) for at in range(count) for end in range(at + 1, min(at + MAX_CHOICE_WORDS, count) + 1)]
        return [(at, end, squash(self.sentence.source(at, end)[:100]).lstrip("°")) for at, end in spans]

    def _choices(self, choices: list[Any]) -> Iterator[Mention]:
        by_text = {squash(str(choice)): choice for choice in choices}
        by_stem = {stem(text): choice for text, choice in by_text.items()}
        parts = [(term, choice) for choice in choices for term in terms(str(choice))]
        by_part = {term: choice for term, choice in parts if sum(term == other for other, _ in parts) == 1}
        for at, end, text in self._runs if choices else ():
            is_word = end == at + 1 and self.sentence.tokens[at].kind == "word"
            if text in by_text:
                yield Mention(at, end, by_text[text], "choice")
            elif not (self.sentence.meanings[at] and self.sentence.meanings[end - 1]):
                continue
            elif stem(text) in by_stem:
                yield Mention(at, end, by_stem[stem(text)], "choice")
            elif near := [by_text[known] for known in by_text if is_word and _resembles(text, known)]:
                yield Mention(at, end, near[0], "near", traits=("typo",))
            elif is_word and (related := by_part.keys() & self.sentence.senses[at].keys()):
                best = max(sorted(related), key=self.sentence.senses[at].__getitem__)
                yield Mention(at, end, by_part[best], "near", traits=(f"part {best == stem(text)}",))

    def _named_things(self, slot: Slot) -> Iterator[Mention]:
        """Finds colours, languages and currencies, as a code where the slot wants one."""
        listed = {str(choice).lower(): choice for choice in slot.choices or slot.samples}
        wants_code = re.search(r"(?i)\b(code|iso)\b", f"{' '.join(split(slot.name))} {slot.description}")
        colors = webcolors.names() if slot.kind == "color" and not slot.choices else []
        for at, end, text in self._runs:
            if text in colors or (colors and re.fullmatch(r"#([0-9a-f]{3}){1,2}", text)):
                yield Mention(at, end, text, "named")
            elif code := LANGUAGES.get(text) or CURRENCIES.get(text.removesuffix("s")):
                if code.lower() in listed:
                    yield Mention(at, end, listed[code.lower()], "named")
                elif not slot.choices and slot.kind == ("language" if text in LANGUAGES else "currency"):
                    as_code = wants_code or text not in LANGUAGES or listed.keys() & LANGUAGES.values()
                    yield Mention(at, end, code if as_code else self.sentence.source(at, end), "named")

    def _formulas(self) -> Iterator[Mention]:
        sentence = self.sentence
        for found in FORMULA.finditer(sentence.text[:MAX_FORMULA]):
            inside = [at for at, token in enumerate(sentence.tokens) if found.start() <= token.start < found.end()]
            if inside and re.search(r"[\d)] ?[-+*/^%(]|\w\(", found[0]):
                yield Mention(inside[0], inside[-1] + 1, found[0].strip(), "named")

    def _flags(self, slot: Slot) -> Iterator[Mention]:
        sentence = self.sentence
        is_switch = bool({*split(slot.name)} & {"on", "enabled", "enable", "state", "active", "value", "power"})
        for at, word in enumerate(sentence.words):
            if word in SWITCHES and (is_switch or slot.required):
                yield Mention(at, at + 1, SWITCHES[word], "switch")
            opposite = re.sub(r"^(un|non-?|in)", "", sentence.tokens[at].text.lower())
            if stem(word) not in FLAG_FILLERS and label_strength(sentence, at, slot):
                yield self._flag(at, slot)
            elif opposite != word and len(opposite) > 3 and slot.labels.get(stem(opposite)) == 1:
                yield Mention(at, at + 1, False, "flag", traits=("explicit",))

    def _flag(self, at: int, slot: Slot) -> Mention:
        sentence, is_negative = self.sentence, not DENIALS.isdisjoint(split(slot.name))
        after = at + 1 + (sentence.word(at + 1) in ("=", ":", "to", "is"))
        if sentence.word(after) in SWITCHES and (sentence.word(after) != "on" or after + 1 == len(sentence.words)):
            return Mention(at, after + 1, SWITCHES[sentence.word(after)], "flag", traits=("explicit",))
        for before in range(at - 1, max(at - 4, -1), -1):
            if sentence.word(before) in DENIALS or sentence.meanings[before] == "disable":
                return Mention(at, at + 1, is_negative, "flag", (before,), ("explicit",))
            if sentence.word(before) in (",", "and", "but", "with"):
                break
        is_named = not sentence.senses[at].keys().isdisjoint(terms(slot.name))
        return Mention(at, at + 1, True, "flag" if is_named else "near", traits=(f"flag is verb {at == 0} {is_named}",))

    def _number(self, number: Number, slot: Slot) -> Iterator[Mention]:
        """Yields a number even where it breaks the slot's bounds, so that validation can name the fault."""
        value, unit = number.converted(slot.unit), number.unit
        low, high = (slot.schema.get(bound) for bound in ("minimum", "maximum"))
        topic = max((slot.topics.get(term, 0) for term in synonyms(stem(unit))), default=0)
        suits = bool(slot.unit or topic) if unit in SECONDS else unit == slot.kind or topic > 0
        word = self.sentence.word(number.start)
        is_year = not unit and isinstance(value, int) and 1500 < value < 2100
        traits = {
            f"{'time' if unit in SECONDS else 'other'} unit {suits}": bool(unit),
            f"unit {unit} {slot.kind}": unit in ("money", "id", "percent"),
            "same unit": SECONDS.get(unit, 0) == SECONDS.get(slot.unit),
            "time lacks unit": bool(slot.unit) and not unit,
            f"year {'year' in split(slot.name)}": is_year,
            f"fraction for {slot.type}": value != int(value),
            f"in words {any(token.kind == 'number' for token in self.sentence.tokens)}": bool(word),
            "an article": word in ("a", "an", "one"),
        }
        names = tuple(name for name, holds in traits.items() if holds)
        is_out = (isinstance(low, int | float) and value < low) or (isinstance(high, int | float) and value > high)
        how = "near" if is_out or (unit and not suits and unit not in ("money", "id")) else "number"
        if unit == "percent" and slot.type == "number":
            hint = (
                "share"
                if high == 1 or re.search(r"(?i)decimal|\b0\.\d|0 (and|to) 1\b", slot.description)
                else topic > 0
            )
            yield Mention(
                number.start,
                number.end,
                round(value / 100, 12),
                "number" if hint == "share" else "near",
                traits=(*names, f"as a share {hint}"),
            )
            names += (f"as percent {hint}",)
        yield Mention(number.start, number.end, value, how, traits=names)

    def _moment(self, moment: Moment, slot: Slot) -> Mention | None:
        start, end, day, clock = moment.start, moment.end, moment.day, moment.clock
        is_strict = "format" in slot.schema
        if slot.kind == "date":
            return Mention(start, end, day.strftime(slot.day_format), "moment") if day else None
        if slot.kind == "time":
            return (
                Mention(start, end, clock.isoformat("seconds" if is_strict else "minutes"), "moment") if clock else None
            )
        if day and clock and self.sentence.tokens[start].kind == "moment":
            return Mention(start, end, self.sentence.source(start, end), "moment")
        also: tuple[int, ...] = ()
        if not day and (days := [other for other in self.moments if other.day]):
            nearest = min(days, key=lambda other: abs(other.start - start))
            day, also = nearest.day, () if slot.role == "to" else tuple(range(nearest.start, nearest.end))
        whole = datetime.combine(day or self._now.date(), clock or time())
        with suppress(ValueError, OverflowError, OSError):
            value = (whole.astimezone() if is_strict else whole).isoformat()
            return Mention(start, end, value, "moment", also, ("explicit",) if day and clock else ())
        return None


def _parsed(text: str) -> list[Any]:
    """Reads JSON, or the same as Python writes it. Gives a list of that one value, or an empty one."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return [json.loads(json.dumps(parse(text), allow_nan=False))]
    return []


def _resembles(typed: str, choice: str) -> bool:
    """Finds a typo, or the long form of a short choice: "descending" for "desc"."""
    return is_typo(typed, choice) or (len(choice) >= 3 and len(typed) >= len(choice) + 4 and typed.startswith(choice))
