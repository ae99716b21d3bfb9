"""What kind of sentence something is, and which of its words ask for anything."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from tui_console.models.builtin.tokens import Token, tokenize
from tui_console.models.builtin.verbs import actions_of
from tui_console.ranking.thesaurus import AUXILIARIES, DETERMINERS, PHRASES, PREPOSITIONS, QUESTION_WORDS, word_set
from tui_console.ranking.words import Lexicon, meanings, split, stem, synonyms

MAX_TOKENS = 120
"""A quotation counts as one."""
MAX_CHARACTERS = 100_000

COURTESY = (
    r"please|pls|plz|kindly|hey|hi|hello|ok|okay|so|now|just|also|and|then|oh|well|actually|alright|quickly|um+|uh+"
    r"|erm?|yo|btw|good (?:morning|afternoon|evening)|thanks|thank you|great|sorry to bother you|excuse me|by the way"
    r"|yes|first(?= ,)|next(?= ,)|[,.!-]|(?:can|could|would|will) (?:you|u)(?: mind)?|let(?! me)(?: us)?"
    r"|(?:i|we) (?:would )?(?:want|need|like(?= to| you)|wanna)(?: you)?(?: to)?|i would like"
    r"|go ahead and|help me|not forget to|do not forget to|be sure to|from now on"
)
"""What may stand before a command, and leave it one."""
OPENING = re.compile(
    rf"(?:(?:{COURTESY}|hm+|lemme|let me|(?:cool|stop|wait|no|hold on|hang on)(?= [,.!])|i wonder|maybe|instead|but"
    r"|an?(?= new| fresh)|only|sorry|(?:can|could|would|will) we|(?:can|could|may) i(?: get| have)?|try to"
    r"|time to|is it possible to|(?:i|we)(?: have to| should|(?: am| are)?(?= (?:look|search|plann|try|hop)ing))) )*"
)
CLOSING = re.compile(r"(?: (?:[,.?!]|please|pls|plz|thanks|thx|thank you|for me|right now|now|instead))*$")
NEGATED = re.compile(
    r"(?:(?:i|we|you|there) )?(?:(?:do|would|should|must|is|will|really|rather|better|had) )*"
    r"(?:not|never|avoid|refrain|no)\b"
)
ASKING = QUESTION_WORDS | AUXILIARIES | {"any", "anything"}
SUBJECTS = word_set("i we you he she it they there that this someone")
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
    is_direct: bool
    """Only courtesy was dropped from its start, and any question mark belongs to a "can you"."""

    @classmethod
    def parse(cls, text: str, lexicon: Lexicon) -> "Sentence":
        tokens = list(islice(tokenize(text), MAX_TOKENS + 1)) if len(text) <= MAX_CHARACTERS else None
        if tokens is None or len(tokens) > MAX_TOKENS:
            raise TooLongError
        typed, tokens = tokens, _request(tokens) or [token for token in tokens if token.word in ("help", "me")]
        before = "".join(f"{token.word or '_'} " for token in typed if tokens and token.start < tokens[0].start)
        asks = "?" in text[tokens[-1].end :] if tokens else True
        is_direct = bool(re.fullmatch(rf"(?:(?:{COURTESY}) )*+(?:a )?", before)) and not (
            asks and " you " not in before
        )
        words = tuple(token.word for token in tokens)
        meant = [word if word.isalpha() else "" for word in meanings(words)]
        senses = tuple(_senses(token, meant[at], lexicon, at == 0) for at, token in enumerate(tokens))
        spelled = [lexicon.spelled(word, at == 0) if meant[at] else word for at, word in enumerate(words)]
        spellings = tuple(tokens[at].text if word == words[at] else word for at, word in enumerate(spelled))
        main = _main_clause(tokens)
        negated = bool(NEGATED.match(_outline(tokens)) or NEGATED.match(_outline(tokens[main:])))
        return cls(text, tuple(tokens), words, tuple(meant), senses, spellings, main, negated, is_direct)

    def word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def source(self, start: int, end: int) -> str:
        """Gives some tokens as they were typed; a lone quotation without its marks."""
        first, last = self.tokens[start], self.tokens[end - 1]
        return first.text if end == start + 1 else self.text[first.start : last.end]

    def is_proper(self, at: int) -> bool:
        """Tells whether a word has a capital that its place does not explain."""
        token, is_first = self.tokens[at], at == 0 or self.word(at - 1) in (".", "?", "!")
        return not is_first and token.text[:1].isupper() and token.word != "i" and not self.text.isupper()

    @property
    def is_question(self) -> bool:
        return self.word(self.main) in ASKING

    @property
    def is_statement(self) -> bool:
        return _is_statement(self.words[self.main :])

    def is_content(self, at: int) -> bool:
        return bool(self.meanings[at]) or self.tokens[at].is_literal or self.is_proper(at) or self.word(at - 1) == "="

    def ends_phrase(self, at: int) -> bool:
        """Tells whether a word is the second half of one meaning, as "rid" is in "get rid"."""
        pairs = zip(self.words[:at], self.meanings, strict=False)
        return any(meaning and PHRASES.get(f"{word} {self.words[at]}") == meaning for word, meaning in pairs)

    @property
    def has_verb(self) -> bool:
        """Tells whether it starts as a command does."""
        return bool(self.tokens and self.meanings[0]) and self.word(0) not in QUESTION_WORDS | PREPOSITIONS

    @property
    def actions(self) -> set[str]:
        """Gives the keys of ACTIONS that it may ask for."""
        if self.is_question:
            return {"read"}
        sure = [term for term, sureness in self.senses[self.main].items() if sureness > 0.8] if self.tokens else []
        return {action for term in sure for action in actions_of(term)}

    @property
    def gist(self) -> str:
        """Writes the sentence for an embedding model, with each literal replaced by what it is."""
        names = {"quoted": "text", "json": "data", "path": "file", "url": "url", "email": "email", "symbol": "text"}
        pairs = zip(self.tokens, self.spellings, strict=True)
        gist = " ".join(OPERATORS.get(text) or names.get(token.kind, text[:40]) for token, text in pairs)
        return re.sub(r"(?<= )\w*(?:[a-z]_[a-z]|[a-z][A-Z])\w*", "name", gist)


def _outline(tokens: Sequence[Token]) -> str:
    """Gives one word for each token, for patterns to match."""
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
    has_subject = words[0] in DETERMINERS and not AUXILIARIES.isdisjoint(words)
    return has_subject or words[0] in SUBJECTS or not {"is", "are", "was", "were"}.isdisjoint(words[1:2])


def _main_clause(tokens: list[Token]) -> int:
    """Finds the first clause that is neither a statement nor a mere phrase; the last, if all are."""
    words, start = [token.word for token in tokens], 0
    for at, word in enumerate(words[:-1]):
        is_within_name = word == "," and tokens[at + 1].text[:1].isupper() and words[at + 1] != "i"
        if at > start and word in (",", ".", ";", "!", "-", "—") and not is_within_name:
            if not (_is_statement(words[start:at]) or words[start] in DETERMINERS | PREPOSITIONS | {"planning"}):
                break
            opening = OPENING.match(_outline(tokens[at:]) + " ")
            start = min(at + max(len(opening[0].split()) if opening else 0, 1), len(tokens) - 1)
    return start


def _senses(token: Token, meaning: str, lexicon: Lexicon, is_verb: bool) -> dict[str, float]:
    if token.kind == "name" and "-" in token.text:  # "e-mail", "sign-up"
        return lexicon.relatives("".join(split(token.text)))
    if token.text in OPERATORS:
        return lexicon.relatives(OPERATORS[token.text])
    if not meaning:
        return {}
    return lexicon.relatives(meaning, is_verb) | ({stem(token.word): 1.0} if token.word not in QUESTION_WORDS else {})
