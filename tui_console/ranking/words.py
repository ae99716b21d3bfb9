"""Words as the ranking compares them: split, stemmed, and related by spelling or meaning."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from snowballstemmer.english_stemmer import EnglishStemmer  # type: ignore[import-untyped,unused-ignore]

from tui_console.ranking.thesaurus import IRREGULAR, PHRASES, PREPOSITIONS, STOP_WORDS, SYNONYMS

TYPO, SHORTENED, SYNONYM = 0.9, 0.75, 0.7
"""How much each kind of relative counts, where the same word counts 1."""

MAX_LETTERS = 100
PARTICLES = ("on", "off", "up", "down", "out", "back", "away")


def split(text: str) -> list[str]:
    """Gives the lower-case words of prose, or of a name in snake, kebab or camel case."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text)
    return re.findall(r"[^\W_]+", spaced.lower())


def without_quotations(text: str) -> str:
    return re.sub(r"""(?<!\w)(["']).*?\1(?!\w)""", "", text)


def squash(text: str) -> str:
    """Gives one spelling for "dark red", "DarkRed" and "dark_red"."""
    return text.lower().replace(" ", "").replace("_", "").replace("-", "")


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return word if word == "news" else str(EnglishStemmer().stemWord(IRREGULAR.get(word, word)[:MAX_LETTERS]))


def meanings(words: Sequence[str]) -> list[str]:
    """Gives what each word stands for: "" for a stop word, and one word for a phrase such as "look up"."""
    found = ["" if word in STOP_WORDS else word for word in words]
    for at, word in enumerate(words):
        for later in range(at + 1, min(at + 6, len(words))):
            ends_clause = later + 1 == len(words) or words[later + 1] in PREPOSITIONS
            if (later == at + 1 or (words[later] in PARTICLES and ends_clause)) and f"{word} {words[later]}" in PHRASES:
                found[at], found[later] = PHRASES[f"{word} {words[later]}"], ""
                break
    return found


def terms(text: str) -> list[str]:
    """Gives the stems of the words that carry meaning."""
    return [stem(word) for word in meanings(split(text)) if word]


@cache
def _synonyms() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for group in SYNONYMS:
        stems = {stem(word) for word in group.split()}
        for term in stems:
            found.setdefault(term, set()).update(stems)
    return found


def synonyms(term: str) -> set[str]:
    """Gives the stems that mean much the same as this one, itself among them."""
    return _synonyms().get(term, {term})


def is_typo(typed: str, word: str) -> bool:
    """Short words are one letter away from many others, so there only a swapped, lost or added letter counts."""
    from rapidfuzz.distance import OSA  # lint needs this file, and would pay 3 MB for it

    shorter, longer = sorted((len(typed), len(word)))
    if shorter < 3 or len(word) < 4 or typed[0] != word[0]:
        return False
    if longer <= 5 and shorter == longer and sorted(typed) != sorted(word):
        return False
    return OSA.distance(typed, word) <= (2 if shorter >= 8 else 1)


class Lexicon:
    """The words that some tools use, in which to look up the words that a person uses."""

    def __init__(self, words: Iterable[str]) -> None:
        self._own = sorted(set(words))
        self._general = sorted({word for group in SYNONYMS for word in group.split()})
        self._stems = {stem(word) for word in (*self._own, *self._general)}

    def spelled(self, word: str, is_verb: bool = False) -> str:
        """Corrects a typo to one of the tools' words or, for a verb, also to a general one."""
        from rapidfuzz import distance, process

        if stem(word) in self._stems:
            return word
        known = self._own + self._general if is_verb else self._own
        near = process.extract(word, known, scorer=distance.OSA.distance, score_cutoff=2, limit=8)
        return next((other for other, _, _ in near if is_typo(word, other)), word)

    def relatives(self, word: str, is_verb: bool = False) -> dict[str, float]:
        """Gives the stems that `word` may stand for, each with how surely."""
        own = {stem(self.spelled(word, is_verb)): TYPO, stem(word): 1.0}
        found = {other: weight * SYNONYM for term, weight in own.items() for other in synonyms(term)}
        if len(word) >= 4:
            longer = self._own[bisect(self._own, word) : bisect(self._own, word + "\uffff")]  # "temp", "temperature"
            found |= {stem(other): SHORTENED for other in longer if len(other) >= len(word) + 4}
        return found | own
