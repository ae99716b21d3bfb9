"""Finds the values that a sentence may hold for a slot: choices, flags, numbers, dates, JSON and free text."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, time
from typing import Any

import webcolors

from tui_console.models.builtin.kinds import CURRENCIES, DENIALS, LANGUAGES, MOMENTS, PROSE, SHAPES_OF_KIND
from tui_console.models.builtin.quantities import SECONDS, Moment, Number, find_moments, find_numbers
from tui_console.models.builtin.sentence import Sentence
from tui_console.models.builtin.slots import Slot
from tui_console.models.builtin.tokens import shape
from tui_console.ranking.thesaurus import DETERMINERS, word_set
from tui_console.ranking.words import is_typo, split, squash, stem, synonyms, terms

MAX_CHOICE_WORDS = 4
EARLY = 10
"""An optional slot after so many takes free text only where the sentence names it."""
SHORT = 7
"""The most tokens in a value, unless it is prose or a list, and ends at a break."""
SEPARATORS = (",", "and", "or")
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
        count = len(sentence.tokens)
        spans = [(at, end) for at in range(count) for end in range(at + 1, min(at + MAX_CHOICE_WORDS, count) + 1)]
        self._runs = [(at, end, squash(sentence.source(at, end)[:100]).lstrip("°")) for at, end in spans]

    def of(self, slot: Slot) -> Iterator[Mention]:
        yield from self._lists(list(self._items(slot)), slot) if slot.is_list else self._items(slot)
        is_named = any(slot.label_strength(self.sentence, at) for at in range(len(self.sentence.tokens)))
        is_wanted = slot.required or slot.position < EARLY or is_named
        if slot.is_text and is_wanted and not (slot.kind in MOMENTS and "format" in slot.schema):
            yield from _phrases(self.sentence, slot)
        for at, token in enumerate(self.sentence.tokens):
            if token.kind == "json" and (slot.type == "object" if token.text[0] == "{" else slot.is_list):
                for parse in (json.loads, ast.literal_eval):  # JSON, or the same as Python writes it
                    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                        yield Mention(at, at + 1, json.loads(json.dumps(parse(token.text), allow_nan=False)), "json")
                        break

    def _items(self, slot: Slot) -> Iterator[Mention]:
        if slot.type == "boolean":
            yield from self._flags(slot)
        elif slot.is_number:
            yield from (mention for number in self._quantities for mention in self._number(number, slot))
        elif slot.choices or slot.type == "string":
            is_exact = slot.kind == "name" and not slot.choices  # "notes" is another name than "note"
            yield from self._choices(slot.choices or slot.samples, is_exact)
            yield from self._named_things(slot)
        if slot.is_text and slot.kind in MOMENTS:
            yield from filter(None, (self._moment(moment, slot) for moment in self.moments))

    def _lists(self, items: list[Mention], slot: Slot) -> Iterator[Mention]:
        """Yields each item alone, and with those that follow it. Numbers must stand in one row."""
        for item in items:
            yield (chain := replace(item, value=[item.value]))
            for other in sorted(items, key=lambda other: other.start):
                is_next = {*self.sentence.words[chain.end : other.start]} <= {*SEPARATORS, "plus", "to", "a", "the"}
                is_alike = is_next and other.how == item.how if slot.is_number else other.value not in chain.value
                if is_alike and other.start >= chain.end and other.start not in chain.also:
                    end, also = (other.end, ()) if is_next else (chain.end, range(other.start, other.end))
                    chain = replace(chain, end=end, value=[*chain.value, other.value], also=(*chain.also, *also))
                    yield chain

    def _choices(self, choices: list[Any], is_exact: bool) -> Iterator[Mention]:
        by_text = {squash(str(choice)): choice for choice in choices}
        by_stem = {stem(text): choice for text, choice in by_text.items() if not is_exact}
        parts = [(term, choice) for choice in choices for term in terms(str(choice))]
        by_part = {term: choice for term, choice in parts if sum(term == other for other, _ in parts) == 1}
        for at, end, text in self._runs if choices else ():
            is_word = end == at + 1 and self.sentence.meanings[at] and not is_exact
            if text in by_text:
                yield Mention(at, end, by_text[text], "choice")
            elif self.sentence.meanings[at] and self.sentence.meanings[end - 1] and stem(text) in by_stem:
                yield Mention(at, end, by_stem[stem(text)], "choice")
            elif is_word and (near := [by_text[known] for known in by_text if _resembles(text, known)]):
                yield Mention(at, end, near[0], "near")
            elif is_word and (related := by_part.keys() & self.sentence.senses[at].keys()):
                yield Mention(at, end, by_part[max(sorted(related), key=self.sentence.senses[at].__getitem__)], "near")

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

    def _flags(self, slot: Slot) -> Iterator[Mention]:
        sentence = self.sentence
        is_switch = bool({*split(slot.name)} & {"on", "enabled", "enable", "state", "active", "value", "power"})
        for at, word in enumerate(sentence.words):
            if word in SWITCHES and (is_switch or slot.required):
                yield Mention(at, at + 1, SWITCHES[word], "switch")
            opposite = re.sub(r"^(un|non-?|in)", "", sentence.tokens[at].text.lower())
            if stem(word) not in FLAG_FILLERS and slot.label_strength(sentence, at):
                yield self._flag(at, slot)
            elif opposite != word and len(opposite) > 3 and slot.labels.get(stem(opposite)) == 1:
                yield Mention(at, at + 1, False, "flag")

    def _flag(self, at: int, slot: Slot) -> Mention:
        sentence, is_negative = self.sentence, not DENIALS.isdisjoint(split(slot.name))
        after = at + 1 + (sentence.word(at + 1) in ("=", ":", "to", "is"))
        if sentence.word(after) in SWITCHES and (sentence.word(after) != "on" or after + 1 == len(sentence.words)):
            return Mention(at, after + 1, SWITCHES[sentence.word(after)], "flag")
        for before in range(at - 1, max(at - 4, -1), -1):
            if sentence.word(before) in DENIALS or sentence.meanings[before] == "disable":
                return Mention(at, at + 1, is_negative, "flag", (before,))
            if sentence.word(before) in (",", "and", "but", "with"):
                break
        is_named = not sentence.senses[at].keys().isdisjoint(terms(slot.name))
        return Mention(at, at + 1, True, "flag" if is_named else "near", traits=(f"flag is verb {at == 0} {is_named}",))

    def _number(self, number: Number, slot: Slot) -> Iterator[Mention]:
        """Yields a number even where it breaks the slot's bounds, so that validation can name the fault."""
        start, end, value, unit = number.start, number.end, number.converted(slot.unit), number.unit
        low, high = (slot.schema.get(bound) for bound in ("minimum", "maximum"))
        is_topic = not synonyms(stem(unit)).isdisjoint(terms(f"{slot.name} {slot.description}") if unit else ())
        suits = is_topic or unit == slot.kind or (unit in SECONDS and bool(slot.unit))
        is_year = not unit and isinstance(value, int) and 1500 < value < 2100
        traits: tuple[str, ...] = (
            f"unit {'time' if unit in SECONDS else bool(unit)} {suits} {bool(slot.unit)}",
            f"year {is_year} {'year' in split(slot.name)}",
            f"fraction {value != int(value)} {slot.type}",
        )
        is_out = (isinstance(low, int | float) and value < low) or (isinstance(high, int | float) and value > high)
        is_odd = is_out or (bool(unit) and not suits and unit not in ("money", "id", "percent"))
        if unit == "percent" and slot.type == "number":
            is_share = high == 1 or bool(re.search(r"(?i)decimal|\b0\.\d|0 (and|to) 1\b", slot.description))
            if is_share or not re.search(r"(?i)percent|%", f"{slot.name} {slot.description}"):
                yield Mention(start, end, round(value / 100, 12), "number" if is_share else "near", (), ("share",))
                is_odd, traits = is_share, ("percent",)
        yield Mention(start, end, value, "near" if is_odd else "number", traits=traits)

    def _moment(self, moment: Moment, slot: Slot) -> Mention | None:
        start, end, day, clock = moment.start, moment.end, moment.day, moment.clock
        is_strict = "format" in slot.schema
        if slot.kind == "date":
            shown = re.search(r"(?:(?:dd|mm|yyyy)[-/.]){1,2}(?:dd|mm|yyyy)", slot.description.lower())
            layout = (shown[0] if shown else "yyyy-mm-dd").replace("dd", "%d").replace("mm", "%m").replace("yyyy", "%Y")
            return Mention(start, end, day.strftime(layout), "moment") if day else None
        if slot.kind == "time":
            precision = "seconds" if is_strict else "minutes"
            return Mention(start, end, clock.isoformat(precision), "moment") if clock else None
        if day and clock and self.sentence.tokens[start].kind == "moment":
            return Mention(start, end, self.sentence.source(start, end), "moment")
        also: tuple[int, ...] = ()
        if not day and (days := [other for other in self.moments if other.day]):
            nearest = min(days, key=lambda other: abs(other.start - start))
            day, also = nearest.day, () if "until" in slot.leads else tuple(range(nearest.start, nearest.end))
        whole = datetime.combine(day or self._now.date(), clock or time())
        with suppress(ValueError, OverflowError, OSError):
            value = (whole.astimezone() if is_strict else whole).isoformat()
            return Mention(start, end, value, "moment", also)
        return None


def _resembles(typed: str, choice: str) -> bool:
    """Finds a typo, or the long form of a short choice: "descending" for "desc"."""
    return is_typo(typed, choice) or (len(choice) >= 3 and len(typed) >= len(choice) + 4 and typed.startswith(choice))


def _phrases(sentence: Sentence, slot: Slot) -> Iterator[Mention]:
    """Yields the stretches of a sentence that could be a free-text value."""
    tokens, is_prose = sentence.tokens, slot.kind in PROSE and not slot.is_list
    for start, first in enumerate(tokens):
        if first.kind == "mark" or not (is_prose or sentence.is_content(start)):
            continue
        for end in range(start + 1, len(tokens) + 1):
            if end > start + 1 and not (is_prose or _is_one_thing(sentence, end - 1, slot)):
                break
            is_break = end == len(tokens) or tokens[end].kind == "mark"
            if end - start > SHORT and not (is_break and (is_prose or slot.is_list)):
                continue
            if not (sentence.is_content(end - 1) or (is_prose and is_break and tokens[end - 1].kind != "mark")):
                continue
            parts = _items(sentence, start, end) if slot.is_list else [(start, end)]
            values = [_value(sentence, *part, slot) for part in parts]
            is_shaped = all(b == a + 1 and tokens[a].kind in SHAPES_OF_KIND.get(slot.kind, ()) for a, b in parts)
            how = "quoted" if first.kind == "quoted" and end == start + 1 else "shaped" if is_shaped else "phrase"
            if how == "quoted" or all(value.count("(") == value.count(")") for value in values):
                yield Mention(start, end, values if slot.is_list else values[0], how)
        halves = first.text.split("/")
        if slot.half is not None and len(halves) == 2 and all(halves) and first.kind == "path":
            yield Mention(start, start + 1, halves[slot.half], "half")


def _is_one_thing(sentence: Sentence, at: int, slot: Slot) -> bool:
    """Tells whether a name or a list can go on to this token: not into a clause, nor into or out of a quotation."""
    word = sentence.word(at)
    if "quoted" in (sentence.tokens[at].kind, sentence.tokens[at - 1].kind):
        return slot.is_list and (word in SEPARATORS or sentence.word(at - 1) in SEPARATORS)
    if word in SEPARATORS:
        return slot.is_list or word == ","
    return sentence.is_content(at) or word in (*DETERMINERS, "of", "in", "on", "for", "as", "-", ":")


def _items(sentence: Sentence, start: int, end: int) -> list[tuple[int, int]]:
    """Cuts a list at its commas and its "and", and drops the article of each item."""
    found = []
    for at in range(start, end + 1):
        if at == end or sentence.word(at) in SEPARATORS or (at == start and sentence.word(at) in DETERMINERS):
            found += [(start, at)] if at > start else []
            start = at + 1
    return found or [(end - 1, end)]


def _value(sentence: Sentence, start: int, end: int, slot: Slot) -> str:
    text = sentence.source(start, end)
    if sentence.tokens[start].kind == "quoted" and end == start + 1:
        return text
    if text.count("(") > text.count(")") and sentence.text[sentence.tokens[end - 1].end :].startswith(")"):
        text += ")"
    if slot.kind == "url" and shape(text) in ("path", "url") and "://" not in text and text[0].isalnum():
        return f"https://{text}"
    if slot.kind == "id" and re.fullmatch(r"#\d+", text):
        return text[1:]
    return text if slot.kind in PROSE else re.sub(r"['’]s$", "", text)
