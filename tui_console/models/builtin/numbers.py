"""Finds the numbers in a sentence, in digits or in words, with their units."""

import re
from dataclasses import dataclass, replace

from tui_console.models.builtin.sentence import Sentence

SECONDS = {
    name: seconds
    for names, seconds in {
        "ms millisecond milliseconds millis": 0.001,
        "s sec secs second seconds": 1,
        "min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "day days": 86_400,
        "week weeks": 604_800,
    }.items()
    for name in names.split()
}
SIGNS = {"$": "money", "€": "money", "£": "money", "#": "id", "%": "percent", "°": "degree"}
IDIOMS = {"a dozen": 12, "a couple": 2, "a pair": 2, "a single": 1, "twice": 2, "half an": 0.5, "half a": 0.5}
SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NAMED = {name: value for value, name in enumerate([*SMALL.split(), "seventeen", "eighteen", "nineteen"])}
NAMED |= {name: 10 * value for value, name in enumerate(TENS.split(), 2)}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}


@dataclass(frozen=True)
class Number:
    start: int
    end: int
    value: int | float
    unit: str = ""
    """A key of SECONDS, a value of SIGNS, or a suffix such as "kg"."""

    def converted(self, unit: str) -> int | float:
        """Its value in another unit of time, if both are such."""
        if self.unit not in SECONDS or unit not in SECONDS:
            return self.value
        value = round(self.value * SECONDS[self.unit] / SECONDS[unit], 9)
        return int(value) if value == int(value) else value


def find_numbers(sentence: Sentence) -> list[Number]:
    found: list[Number] = []
    at = 0
    while at < len(sentence.tokens):
        number = _in_digits(sentence, at) or _in_words(sentence, at)
        if number and not number.unit and sentence.word(number.end) in (*SECONDS, "percent"):
            number = replace(number, unit=sentence.word(number.end), end=number.end + 1)
        if number and found and _continues(found[-1], number, sentence):
            before = found.pop()
            number = replace(number, start=before.start, value=before.converted(number.unit) + number.value)
        found += [number] if number else []
        at = number.end if number else at + 1
    return found


def _continues(before: Number, number: Number, sentence: Sentence) -> bool:
    """As "30 minutes" does "1 hour"."""
    joined = sentence.words[before.end : number.start] in ((), ("and",))
    return joined and SECONDS.get(before.unit, 0) > SECONDS.get(number.unit, float("inf"))


def _in_digits(sentence: Sentence, at: int) -> Number | None:
    token = sentence.tokens[at]
    parts = re.fullmatch(
        r"([#$€£]?)([+-]?[\d,]{0,40}\.?\d{1,40}(?:e-?\d\d?)?)(?:-(?=[a-z]))?([%°]|[^\W\d_]*)[cf]?", token.text.lower()
    )
    if not parts or (token.kind not in ("number", "quoted") and "-" not in token.text):
        return None
    sign, digits, suffix = parts[1], parts[2].replace(",", ""), parts[3]
    is_thousands = token.text.endswith("k") or (suffix == "k" and sign in ("$", "€", "£"))
    scale = 1000 if is_thousands else SCALES.get(sentence.word(at + 1), 1)
    value = float(digits) if "." in digits or "e" in digits else int(digits)
    unit = SIGNS.get(sign or suffix) or ("" if is_thousands or suffix in ("st", "nd", "rd", "th", "x") else suffix)
    return Number(at, at + 1 + (scale > 1 and not is_thousands), round(value * scale) if scale > 1 else value, unit)


def _in_words(sentence: Sentence, at: int) -> Number | None:
    for idiom, value in IDIOMS.items():
        if sentence.words[at : at + len(idiom.split())] == tuple(idiom.split()):
            return Number(at, at + len(idiom.split()), value)
    if sentence.word(at) in ("a", "an") and sentence.word(at + 1) in ("minute", "hour", "day", "week"):
        return Number(at, at + 1, 1)
    if sentence.word(at) in ("minus", "negative") and sentence.word(at - 1) and at + 1 < len(sentence.tokens):
        rest = _in_digits(sentence, at + 1) or _in_words(sentence, at + 1)
        return rest and replace(rest, start=at, value=-rest.value)
    if (first := sentence.tokens[at].text.lower().partition("-"))[0] in NAMED and first[2] not in ("", *NAMED):
        return Number(at, at + 1, NAMED[first[0]], first[2])  # "six-sided"
    found = None
    words: list[str] = []
    for end in range(at, len(sentence.tokens)):
        if sentence.word(end) != "and" or sentence.word(end - 1) not in SCALES or not words:
            words += sentence.tokens[end].text.lower().split("-")
            if (whole := _spelled_out(words)) is None:
                break
            found = Number(at, end + 1, whole)
    return found


def _spelled_out(words: list[str]) -> int | None:
    """Reads "two hundred five". Words that make no single number, such as "two three", give None."""
    for name, scale in reversed(SCALES.items()):
        if name in words:
            before, after = words[: words.index(name)], words[words.index(name) + 1 :]
            times, rest = _spelled_out(before) if before else 1, _spelled_out(after) if after else 0
            return None if times is None or rest is None or rest >= scale else times * scale + rest
    match [NAMED.get(word) for word in words]:
        case [value]:
            return value
        case [int(tens), int(ones)] if tens >= 20 and 0 < ones < 10:
            return tens + ones
    return None
