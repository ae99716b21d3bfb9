"""Finds where the first request ends in "do this and then that", and in "do it to this and that"."""

from collections.abc import Iterator, Sequence

from tui_console.models.builtin.matcher import Match, Matcher
from tui_console.models.builtin.reading import Past, Reading
from tui_console.models.builtin.sentence import Sentence
from tui_console.ranking.thesaurus import word_set
from tui_console.tools.messages import ToolRequest

MAX_JOINTS = 4
"""How many places are tried for each step."""
SLACK = 2.0
"""How much worse a sentence may score whole than its start does for the same tool, and still be one request."""
JOINING = word_set("and then also afterwards , ; .")
IN_SEQUENCE = word_set("then afterwards ;")


async def first_step(matcher: Matcher, whole: Match, past: Sequence[Past], floor: float) -> tuple[str, str] | None:
    """Gives the first request, if it scores above `floor`, and the rest. `whole` reads all as one request."""
    sentence = whole.reading.sentence
    if sentence.negated or not {"if", "unless"}.isdisjoint(sentence.words):
        return None
    leading, rest = await _first_clause(matcher, whole, past, floor)
    if several := _first_of_several(leading.reading):
        alone = await best_match(matcher, several[0], past)
        if alone and alone.tool is leading.tool and alone.score > floor:
            return several[0], "; ".join(filter(None, [several[1], rest]))
    return (leading.reading.sentence.text, rest) if rest else None


async def _first_clause(matcher: Matcher, whole: Match, past: Sequence[Past], floor: float) -> tuple[Match, str]:
    sentence = whole.reading.sentence
    for start, end in list(_joints(sentence))[:MAX_JOINTS]:
        is_sequence = not IN_SEQUENCE.isdisjoint(sentence.words[start:end])
        is_inside = any(one.mention.start < start and end < one.mention.end for one in whole.reading.fills)
        joins_names = sentence.word(end - 1) == "and" and sentence.is_proper(start - 1) and sentence.is_proper(end)
        if (is_inside or joins_names) and not is_sequence:
            continue  # within a text or a list
        first = sentence.text[: sentence.tokens[start].start]
        rest = sentence.text[sentence.tokens[start].start :].lstrip(",;. ")
        leading = await best_match(matcher, first, past)
        if leading is None or leading.score <= floor:
            continue
        is_as_good = whole.score >= leading.score - (SLACK if whole.tool is leading.tool else 0)
        if is_as_good and not is_sequence and len(whole.reading.fills) > len(leading.reading.fills):
            continue  # the rest has more values for the same call
        if is_sequence and not is_inside:
            return leading, rest
        done = Past(ToolRequest("", leading.tool.id, leading.reading.arguments), "")
        following = await best_match(matcher, rest, [done, *past])
        if following and following.score > 0:
            then, profile = following.reading.sentence, following.reading.profile
            if then.is_question or (then.has_verb and profile.strengths(then)[0][0] > 0):
                return leading, rest  # it starts as a request does, unlike "and the forecast"
    return whole, ""


def _first_of_several(reading: Reading) -> tuple[str, str] | None:
    """Parts "read a.txt and b.txt", where the tool takes one path, into a sentence for each."""
    sentence, tokens = reading.sentence, reading.sentence.tokens
    for one in reading.fills:
        start, end = one.mention.start, one.mention.end
        others, at = [], end
        is_first = sentence.word(start - 1) not in ("and", ",")  # unlike 2 in "add 1 and 2 and 3"
        while sentence.word(at) in ("and", ",") and is_first and not one.slot.is_list:
            begin = at + 1 + (sentence.word(at + 1) == "and")
            after = _end_of_like(sentence, begin, end - 1)
            if after == begin or not reading.used.isdisjoint(range(begin, after)):
                break
            others.append(begin)
            at = after
        goes_on = sentence.word(at) in ("and", ",") and not reading.used.isdisjoint((at + 1, at + 2))
        if "and" in sentence.words[end:at] and not (goes_on and one.slot.is_number):
            first = sentence.text[: tokens[end - 1].end] + sentence.text[tokens[at - 1].end :]
            return first, sentence.text[: tokens[start].start] + sentence.text[tokens[others[0]].start :]
    return None


def _end_of_like(sentence: Sentence, start: int, sample: int) -> int:
    """Finds where a value ends that has the shape of the token at `sample`; `start` if there is none."""
    tokens, end = sentence.tokens, start
    if tokens[sample].is_literal:
        end += start < len(tokens) and tokens[start].kind == tokens[sample].kind
    else:
        while end < len(tokens) and sentence.is_proper(sample) and sentence.is_proper(end):
            end += 1
    return start if any(sentence.meanings[end : end + 1]) and tokens[sample].kind == "number" else end  # "and 5 cats"


def _joints(sentence: Sentence) -> Iterator[tuple[int, int]]:
    """Yields each inner run of joining words, other than a lone comma. Dictated text has none."""
    start = 0
    for at, word in enumerate(sentence.words):
        if sentence.word(at - 1) in ("saying", "says", ":") and sentence.tokens[at].kind != "quoted":
            return
        if word not in JOINING:
            if 0 < start < at and sentence.words[start:at] != (",",):
                yield start, at
            start = at + 1


async def best_match(matcher: Matcher, text: str, past: Sequence[Past]) -> Match | None:
    return next(iter(await matcher.matches(matcher.mentions(text), past)), None)
