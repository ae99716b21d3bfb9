"""Lists the stretches of a sentence that could be a free-text value."""

import re
from collections.abc import Iterator

from tui_console.models.builtin.kinds import PROSE, SHAPES_OF_KIND
from tui_console.models.builtin.mentions import Mention
from tui_console.models.builtin.sentence import Sentence
from tui_console.models.builtin.slots import Slot
from tui_console.models.builtin.tokens import shape
from tui_console.ranking.thesaurus import DETERMINERS

SHORT = 7
"""The most tokens in a value, unless it is prose or a list, and ends at a break."""
SEPARATORS = (",", "and", "or")


def phrases(sentence: Sentence, slot: Slot) -> Iterator[Mention]:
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
            if first.kind == "quoted" and end == start + 1:
                yield Mention(start, end, values if slot.is_list else values[0], "quoted")
            elif all(value.count("(") == value.count(")") for value in values):
                is_shaped = all(b == a + 1 and tokens[a].kind in SHAPES_OF_KIND.get(slot.kind, ()) for a, b in parts)
                yield Mention(start, end, values if slot.is_list else values[0], "shaped" if is_shaped else "phrase")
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
    return sentence.is_content(at) or word in (*DETERMINERS, "of", "in", "on", "for", "as", ".", "-", ":")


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
