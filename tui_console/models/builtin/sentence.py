"""What kind of sentence something is, and which of its words ask for anything."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from tui_console.models.builtin.tokens import Token, tokenize
from tui_console.ranking.thesaurus import (
    ACTIONS,
    AUXILIARIES,
    DETERMINERS,
    PREPOSITIONS,
    QUESTION_WORDS,
    word_set,
)
from tui_console.ranking.words import Lexicon, meanings, split, stem, synonyms

MAX_TOKENS = 120
"""A quotation counts as one."""
MAX_CHARACTERS = 100_000

OPENING = re.compile(
    r"(?:(?:please|pls|plz|kindly|hey|hi|hello|ok|okay|so|now|just|also|and|then|oh|well|actually|alright|quickly"
    r"|um+|uh+|erm?|hm+|yo|btw|lemme|good (?:morning|afternoon|evening)"
    r"|thanks|thank you|great|(?:cool|stop|wait|no|hold on|hang on)(?= [,.!])"
    r"|sorry to bother you|excuse me|by the way|i wonder|yes|maybe|instead|but|only|sorry|first(?= ,)|next(?= ,)|[,.!-]"
    r"|(?:can|could|would|will) (?:you|u|we)(?: mind)?|(?:can|could|may) i(?: get| have)?|let(?: me| us)?"
    r"|(?:i|we) (?:would )?(?:want|need|like(?= to| you)|wanna|have(?= to)|should)(?: you)?(?: to)?|i would like"
    r"|go ahead and|try to|help me|not forget to|do not forget to|be sure to|is it possible to|time to) )*"
)
CLOSING = re.compile(r"(?: (?:[,.?!]|please|pls|plz|thanks|thx|thank you|for me|right now|now|instead))*$")
NEGATED = re.compile(
    r"(?:(?:i|we|you|there) )?(?:(?:do|would|should|must|is|will|really|rather|better|had) )*"
    r"(?:not|never|avoid|refrain|no)\b"
)
MUSING = re.compile(
    r"how (?:do|does|can|could|would|should|to) (?:i|you|we|one|people)\b(?! say| get)|how to\b|why\b|should (?:i|we)\b"
    r"|how (?:do|does) .* work$|who (?:invented|discovered)\b"
    r"|(?:who|when|where|what year) (?:was|were|did)\b(?! (?:i|we|my|our|.*last))"
    r"|what (?:happens|would happen|if)\b|what (?:is|does) (?:a|an)\b|if i\b|is it (?:safe|ok|okay|bad|good|wise)\b"
    r"|(?:do|did|are|have|who are|how are|what do|what are) you\b"
    r"(?! (?:know|have|remember|recall|see|sell|recommend|suggest))"
    r"|(?:i|we) (?:might|may)\b"
    r"|(?:i|we) (?:\w+ )?(?:love|like|hate|enjoy|think|feel|wish|was|were|used|already|prefer|guess)\b"
)
ASKING = QUESTION_WORDS | AUXILIARIES | {"any", "anything"}
SUBJECTS = word_set("i we you he she it they there that this someone")
HABITS = word_set("never always often usually sometimes rarely once")
OPINIONS = word_set(
    "great nice good bad awful terrible amazing awesome cool beautiful boring funny confusing favourite favorite "
    "love hate wow lol haha interesting helpful annoying tired happy sad"
)
JUDGING = re.compile(rf"\b(?:is|are|was|were|looks?|seems?|sounds?|feels?) (?:\w+ )?(?:{'|'.join(OPINIONS)})$")
OPERATORS = {"+": "plus", "*": "times", "×": "times", "/": "divide", "÷": "divide"}
REFERENCES = word_set("it that this them those these there him her same its their his")


class TooLongError(Exception):
    """The text is past what one sentence may be."""


@dataclass(frozen=True)
class Sentence:
    """A sentence less its politeness. Each tuple has one entry for each token."""

    text: str
    tokens: tuple[Token, ...]
    words: tuple[str, ...]
    meanings: tuple[str, ...]
    """Empty for stop words and literals."""
    senses: tuple[dict[str, float], ...]
    """The stems that each token may stand for, and how surely."""
    spellings: tuple[str, ...]
    """The tokens as typed, with typos put right."""
    main: int
    """Where the main clause starts: after a preamble, as in "it is cold, turn up the heating"."""
    negated: bool

    @classmethod
    def parse(cls, text: str, lexicon: Lexicon) -> "Sentence":
        tokens = list(islice(tokenize(text), MAX_TOKENS + 1)) if len(text) <= MAX_CHARACTERS else None
        if tokens is None or len(tokens) > MAX_TOKENS:
            raise TooLongError
        tokens = _request(tokens)
        words = tuple(token.word for token in tokens)
        meant = [word if word.isalpha() else "" for word in meanings(words)]
        senses = tuple(_senses(token, meant[at], lexicon, at == 0) for at, token in enumerate(tokens))
        spelled = [lexicon.spelled(word, at == 0) if meant[at] else word for at, word in enumerate(words)]
        spellings = tuple(
            token.text if word == token.word else word for token, word in zip(tokens, spelled, strict=True)
        )
        main = _main_clause(tokens)
        negated = bool(NEGATED.match(_outline(tokens)) or NEGATED.match(_outline(tokens[main:])))
        return cls(text, tuple(tokens), words, tuple(meant), senses, spellings, main, negated)

    def word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def source(self, start: int, end: int) -> str:
        """Some tokens as they were typed; a lone quotation without its marks."""
        first, last = self.tokens[start], self.tokens[end - 1]
        return first.text if end == start + 1 else self.text[first.start : last.end]

    def is_proper(self, at: int) -> bool:
        """Whether a word has a capital that its place does not explain."""
        token = self.tokens[at]
        return at > 0 and token.text[:1].isupper() and token.word != "i" and not self.text.isupper()

    @property
    def is_question(self) -> bool:
        return self.word(self.main) in ASKING

    @property
    def is_statement(self) -> bool:
        return _is_statement(self.words[self.main :])

    def is_denied(self, at: int) -> bool:
        """As "delete" is in "I told you not to delete it", and in "a note saying delete it"."""
        if "saying" in self.words[:at]:
            return True
        return self.word(at - 1 - (self.word(at - 1) in ("to", "ever"))) in ("not", "never")

    @property
    def is_musing(self) -> bool:
        """Whether it talks about doing something, or about us, and does not ask for it to be done."""
        outline = _outline(self.tokens[self.main :])
        return bool(MUSING.match(outline) or (self.is_statement and JUDGING.search(outline)))

    @property
    def has_verb(self) -> bool:
        """Whether it starts as a command does."""
        return bool(self.tokens and self.meanings[0]) and self.word(0) not in QUESTION_WORDS | PREPOSITIONS

    @property
    def actions(self) -> set[str]:
        """The keys of ACTIONS that it may ask for."""
        if self.is_question:
            return {"read"}
        sure = [term for term, sureness in self.senses[self.main].items() if sureness > 0.8] if self.tokens else []
        return {action for term in sure for action in actions_of(term)}

    def gist(self, replaced: dict[int, str]) -> str:
        """The sentence for an embedding model, with some tokens replaced, and each other literal by what it is."""
        names = {"quoted": "text", "json": "data", "path": "file", "url": "url", "email": "email", "symbol": "text"}
        plain = [
            OPERATORS.get(text) or names.get(token.kind, text[:40])
            for token, text in zip(self.tokens, self.spellings, strict=True)
        ]
        return " ".join(filter(None, (replaced.get(at, word) for at, word in enumerate(plain))))


@lru_cache(maxsize=10_000)
def actions_of(term: str) -> frozenset[str]:
    return frozenset(action for action, verbs in ACTIONS.items() if term in map(stem, verbs.split()))


def _outline(tokens: Sequence[Token]) -> str:
    """One word for each token, for patterns to match."""
    return " ".join(token.word or "_" for token in tokens)


def _request(tokens: list[Token]) -> list[Token]:
    """Drops the politeness at both ends, and a negated clause before the real request: "don't X, just Y"."""
    opening = OPENING.match(_outline(tokens) + " ")
    tokens = tokens[len(opening[0].split()) if opening else 0 :]
    if tokens[:2] and [token.text.lower().replace("’", "'") for token in tokens[:2]] == ["i'd", "like"]:
        return _request(tokens[3 if tokens[2:] and tokens[2].word == "to" else 2 :])
    closing = CLOSING.search(_outline(tokens))
    if closing and closing[0] and not any(token.word == ":" for token in tokens):
        tokens = tokens[: -len(closing[0].split())]
    if NEGATED.match(_outline(tokens)):
        for at, token in enumerate(tokens[:-1]):
            follower = tokens[at + 1].word
            is_verb = len(synonyms(stem(follower))) > 1 and "or" not in [token.word for token in tokens[at:]]
            if token.word in (",", ";", ".", "-", "—") and (is_verb or follower in ("just", "but", "only", "instead")):
                return _request(tokens[at + 1 :])
    return tokens


def _is_statement(words: Sequence[str]) -> bool:
    if not words or words[0] in ASKING:
        return False
    has_subject = words[0] in DETERMINERS and not (AUXILIARIES | OPINIONS).isdisjoint(words)
    is_past = not {"was", "were"}.isdisjoint(words[1:3]) and not actions_of(stem(words[0]))
    is_habit = words[0] in DETERMINERS and not HABITS.isdisjoint(words[2:4])
    return (
        has_subject
        or is_past
        or is_habit
        or words[0] in SUBJECTS
        or not {"is", "are", "was", "were"}.isdisjoint(words[1:2])
    )


def _main_clause(tokens: list[Token]) -> int:
    words = [token.word for token in tokens]
    comma = next((at for at, word in enumerate(words[:-1]) if word in (",", ".", ";", "-", "—")), 0)
    if not comma or not (_is_statement(words[:comma]) or words[0] in DETERMINERS | PREPOSITIONS):
        return 0
    opening = OPENING.match(_outline(tokens[comma:]) + " ")
    return min(comma + max(len(opening[0].split()) if opening else 0, 1), len(tokens) - 1)


def _senses(token: Token, meaning: str, lexicon: Lexicon, is_verb: bool) -> dict[str, float]:
    if token.kind == "name" and "-" in token.text:  # "e-mail", "sign-up"
        return lexicon.relatives("".join(split(token.text)))
    if token.text in OPERATORS:
        return lexicon.relatives(OPERATORS[token.text])
    if not meaning:
        return {}
    return lexicon.relatives(meaning, is_verb) | ({stem(token.word): 1.0} if token.word not in QUESTION_WORDS else {})
