"""Finds the quantities in a sentence: numbers, in digits or in words and with their units, days and times of day."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from dateutil import parser
from dateutil.relativedelta import relativedelta

from tui_console.models.builtin.sentence import Sentence

SECONDS: dict[str, float] = dict.fromkeys(("ms", "millisecond", "milliseconds", "millis"), 0.001)
SECONDS |= dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1)
SECONDS |= dict.fromkeys(("min", "mins", "minute", "minutes"), 60)
SECONDS |= dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600)
SECONDS |= {"day": 86_400, "days": 86_400, "week": 604_800, "weeks": 604_800}
SIGNS = {"$": "money", "€": "money", "£": "money", "#": "id", "%": "percent", "°": "degree"}
IDIOMS = {"a dozen": 12, "a couple": 2, "a pair": 2, "a single": 1, "twice": 2, "half an": 0.5, "half a": 0.5}
SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NAMED = {name: value for value, name in enumerate([*SMALL.split(), "seventeen", "eighteen", "nineteen"])}
NAMED |= {name: 10 * value for value, name in enumerate(TENS.split(), 2)}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}

NEAR_DAYS = {"today": 0, "tonight": 0, "tomorrow": 1, "yesterday": -1, "day after tomorrow": 2}
NEAR_DAYS |= {"day before yesterday": -2, "tonite": 0} | dict.fromkeys(("tmr", "tmrw", "tmw", "tomorow", "tommorow"), 1)
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
DAY = r"\d\d?(?:st|nd|rd|th)?"
WRITTEN_DAY = re.compile(
    rf"\d{{4}}[-/]\d\d[-/]\d\d|(?:{MONTH}\.? (?:the )?{DAY}|{DAY} (?:of )?{MONTH})(?:(?:, ?| )\d{{4}})?"
    r"|\d\d?[/.]\d\d?[/.]\d{4}"
)
CLOCK = re.compile(
    r"(\d\d?)(?:[:.](\d\d))?(?::(\d\d))? ?(am|pm|a\.m|p\.m|o'clock|in the (?:morning|afternoon|evening))?"
)
DAY_NAMES = parser.parserinfo()
MAX_MOMENT_TOKENS = 5


@dataclass(frozen=True)
class Number:
    start: int
    end: int
    value: int | float
    unit: str = ""
    """A key of SECONDS, a value of SIGNS, or a suffix such as "kg"."""

    def converted(self, unit: str) -> int | float:
        """Gives its value in another unit of time, if both are such."""
        if self.unit not in SECONDS or unit not in SECONDS:
            return self.value
        value = round(self.value * SECONDS[self.unit] / SECONDS[unit], 9)
        return int(value) if value == int(value) else value


@dataclass(frozen=True)
class Moment:
    start: int
    end: int
    day: date | None = None
    clock: time | None = None
    other_day: date | None = None
    """What else it may mean: 3/4/2031 is in March to some, and in April to others."""


def find_numbers(sentence: Sentence) -> list[Number]:
    found: list[Number] = []
    at = 0
    while at < len(sentence.tokens):
        number = _in_digits(sentence, at) or _in_words(sentence, at)
        if number and not number.unit and sentence.word(number.end) in (*SECONDS, "percent"):
            number = replace(number, unit=sentence.word(number.end), end=number.end + 1)
        is_joined = number and found and sentence.words[found[-1].end : at] in ((), ("and",))
        if number and is_joined and SECONDS.get(found[-1].unit, 0) > SECONDS.get(number.unit, float("inf")):
            before = found.pop()  # "1 hour 30 minutes"
            number = replace(number, start=before.start, value=before.converted(number.unit) + number.value)
        found += [number] if number else []
        at = number.end if number else at + 1
    return found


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
    if sentence.word(at) in ("a", "an", "next", "last", "past") and sentence.word(at + 1) in (
        "minute",
        "hour",
        "day",
        "week",
    ):
        return Number(at, at + 1, 1)
    if sentence.word(at) in ("minus", "negative") and sentence.word(at - 1) and at + 1 < len(sentence.tokens):
        rest = _in_digits(sentence, at + 1) or _in_words(sentence, at + 1)
        return rest and replace(rest, start=at, value=-rest.value)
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


def find_moments(sentence: Sentence, numbers: list[Number], now: datetime) -> list[Moment]:
    found = [moment for number in numbers if (moment := _from_now(sentence, number, now))]
    at = 0
    while at < len(sentence.tokens):
        spans = range(min(at + MAX_MOMENT_TOKENS, len(sentence.tokens)), at, -1)
        moment = next(filter(None, (_written(sentence, at, end, now.date()) for end in spans)), None)
        found += [moment] if moment else []
        at = moment.end if moment else at + 1
    return found


def _from_now(sentence: Sentence, number: Number, now: datetime) -> Moment | None:
    """Reads "in 3 days" and "2 hours ago"."""
    past = sentence.word(number.end) == "ago"
    if number.unit not in SECONDS or not (past or sentence.word(number.start - 1) == "in"):
        return None
    with suppress(OverflowError):
        then = now + timedelta(seconds=int(number.converted("s")) * (-1 if past else 1))
        clock = then.time().replace(microsecond=0) if SECONDS[number.unit] < SECONDS["day"] else None
        return Moment(number.start, number.end + past, then.date(), clock)
    return None


def _written(sentence: Sentence, start: int, end: int, today: date) -> Moment | None:
    text = sentence.source(start, end)[:60].lower().removesuffix("'s")
    with suppress(ValueError, OverflowError):
        if re.match(r"\d{4}-\d\d-\d\dt\S+$", text):
            whole = datetime.fromisoformat(text.upper())
            return Moment(start, end, whole.date(), whole.timetz())
        if day := _day(text, today):
            is_ambiguous = re.match(r"\d\d?/", text) and day.day <= 12 and day.day != day.month
            return Moment(start, end, day, other_day=date(day.year, day.day, day.month) if is_ambiguous else None)
        if (clock := _clock(text, sentence, start)) is not None:
            return Moment(start, end, clock=clock)
    return None


def _day(text: str, today: date) -> date | None:
    if text in NEAR_DAYS:
        return today + timedelta(NEAR_DAYS[text])
    if WRITTEN_DAY.fullmatch(text):
        default = datetime.combine(today, time())
        written: datetime = parser.parse(text.replace(",", " "), default=default, dayfirst="." in text[:3])
        return written.date()
    which, _, name = text.rpartition(" ")
    weekday = DAY_NAMES.weekday(name[:3] if name in ("tues", "thur", "thurs") else name)
    if weekday is not None and which in ("", "this", "next", "last", "coming") and text not in ("sat", "sun"):
        ahead = (weekday - today.weekday()) % 7
        return today + timedelta(ahead - 7 if which == "last" else ahead or 7 * (which != "this"))
    if name in ("week", "month", "year") and which in ("next", "last"):
        later: date = today + relativedelta(**{f"{name}s": 1 if which == "next" else -1})
        return later
    return None


def _clock(text: str, sentence: Sentence, start: int) -> time | None:
    if text in ("noon", "midday", "midnight"):
        return time(0 if text == "midnight" else 12)
    parts = CLOCK.fullmatch(text)
    if not parts or not (parts[4] or ":" in text or sentence.word(start - 1) == "at"):
        return None
    hour, suffix = int(parts[1]), parts[4] or ""
    if re.search(r"^p|afternoon|evening", suffix) or (not suffix and {"tonight", "evening"} & {*sentence.words}):
        hour = hour % 12 + 12
    elif suffix.startswith("a"):
        hour %= 12
    return time(hour, int(parts[2] or 0), int(parts[3] or 0))
