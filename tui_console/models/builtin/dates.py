"""Finds the days and the times of day in a sentence."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from dateutil import parser
from dateutil.relativedelta import relativedelta

from tui_console.models.builtin.numbers import SECONDS, Number
from tui_console.models.builtin.sentence import Sentence

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
SHORT_WEEKDAYS = {name[:length]: name for name in WEEKDAYS for length in (3, 4, 5)}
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
LONGEST = 5


@dataclass(frozen=True)
class Moment:
    start: int
    end: int
    day: date | None = None
    clock: time | None = None
    other_day: date | None = None
    """What else it may mean: 3/4/2031 is in March to some, and in April to others."""


def find_moments(sentence: Sentence, numbers: list[Number], now: datetime) -> list[Moment]:
    found = [moment for number in numbers if (moment := _from_now(sentence, number, now))]
    at = 0
    while at < len(sentence.tokens):
        spans = range(min(at + LONGEST, len(sentence.tokens)), at, -1)
        moment = next(filter(None, (_written(sentence, at, end, now.date()) for end in spans)), None)
        found += [moment] if moment else []
        at = moment.end if moment else at + 1
    return found


def _from_now(sentence: Sentence, number: Number, now: datetime) -> Moment | None:
    """As in "in 3 days" and "2 hours ago"."""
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
        written: datetime = parser.parse(
            text.replace(",", " "), default=datetime.combine(today, time()), dayfirst="." in text[:3]
        )
        return written.date()
    which, _, name = text.rpartition(" ")
    name = SHORT_WEEKDAYS.get(name, name) if which or name not in ("sat", "sun") else name
    if name in WEEKDAYS and which in ("", "this", "next", "last", "coming"):
        ahead = (WEEKDAYS.index(name) - today.weekday()) % 7
        return today + timedelta(ahead - 7 if which == "last" else ahead or 7 * (which != "this"))
    if name in ("week", "month", "year") and which in ("next", "last"):
        step = {"week": relativedelta(weeks=1), "month": relativedelta(months=1), "year": relativedelta(years=1)}[name]
        later: date = today + step if which == "next" else today - step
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
