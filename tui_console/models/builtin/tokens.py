"""Cuts a sentence into words and into things that are written in a shape of their own, such as paths."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

PIECE = re.compile(
    r"""
    (?<!\w) (?: ```(?P<q0>.*?)``` | "(?P<q1>.*?)"(?!\w) | '(?P<q2>.*?)'(?!\w) | `(?P<q3>.*?)`
              | [“„«](?P<q4>.*?)[”“»] | ‘(?P<q5>.*?)’(?!\w) )
    | (?P<json> \{\s*["'].*\} | \[\s*[\[{].*[\]}]\s*\] | \[\s*["'\d-][^\[\]]*\] | \(-?[\d.]+(?:,\s*-?[\d.]+)+\) )
    | (?P<glued> (?:St|Mt|Ft|Mr|Mrs|Ms|Dr|Prof)\. (?=\s[A-Z]) | [^\W\d_]+ (?=\(-?[\d.]+,|,\d) | -?\d+\.\d+ (?=,-?\d) )
    | (?P<key> [A-Za-z_][\w-]{0,63} ) (?: (?P<equals> = ) (?=[^\s=]) | (?P<colon> : ) (?=["']) )
    | (?P<mark> , (?=[\d-]) | : (?=["'\[]) )
    | (?P<across> \d{1,9} ) [x×] (?=\d{1,9}\b)
    | \S+
    """,
    re.VERBOSE | re.DOTALL,
)

SHAPES = {
    "url": r"(?:[a-z][a-z0-9+.-]{0,20}://|www\.)\S+",
    "email": r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    "moment": r"\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?|\d\d?(?::\d\d){1,2}(?:[ap]m)?|\d\d?(?:\.\d\d)?[ap]m",
    "number": r"[#$€£]?[+-]?(?:\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d+)?(?:e-?\d\d?)?(?:%|°[cf]?|[^\W\d_]{1,4})?",
    "word": r"(?:re-)?[^\W\d_]+(?:['’][a-z]{1,2})?|[^\W\d_]+s['’]|[ap]\.m|(?-i:(?:[A-Z]\.)+[A-Z]|[A-Z][a-z]+\.)",
    "code": r"v?\d+(?:[./]\d+)+",
    "path": r"[\w.~*:-]*[/\\]\S*|[\w*~.-]*\.[a-z*][\w*]{0,9}|~",
    "name": r"[^\W\d_]+(?:[-_][^\W\d_]+)+",
}
"""The first that fits. Anything else is a "code" if it has a letter or a digit, and otherwise a "symbol"."""


@dataclass(frozen=True)
class Token:
    text: str
    """As typed, less any quotation marks."""
    kind: str
    """One of SHAPES, or "quoted", "json", "symbol" or "mark" (punctuation)."""
    start: int
    end: int

    @property
    def word(self) -> str:
        """Gives a word or a mark in lower case and without its "'s"; "not" for "don't"; nothing for a literal."""
        if self.kind not in ("word", "mark"):
            return ""
        word = self.text.lower().replace("’", "'").removeprefix("re-")
        if word == "can't":  # a trouble, and no order to refrain
            return "cannot"
        return "not" if word.endswith("n't") or word in ("dont", "doesnt") else word.partition("'")[0]

    @property
    def is_literal(self) -> bool:
        """Tells whether its shape alone shows that it is a value."""
        return self.kind not in ("word", "mark")


def shape(text: str) -> str:
    if len(text) > 2000:
        return "code"
    kind = next((kind for kind, pattern in SHAPES.items() if re.fullmatch(pattern, text, re.IGNORECASE)), None)
    if kind == "word" and re.search(r"[a-z][A-Z]", text):
        return "name"
    return kind or ("code" if re.search(r"\w", text) else "symbol")


def tokenize(text: str) -> Iterator[Token]:
    for piece in PIECE.finditer(text):
        group = piece.lastgroup
        if group is None:
            yield from _without_punctuation(piece[0], piece.start())
        elif group in ("across", "glued", "mark"):  # 1280x720, St. Louis, A(3,4), May,2031
            yield Token(piece[group], "mark" if group == "mark" else shape(piece[group]), *piece.span(group))
        elif group in ("equals", "colon"):
            yield Token(piece["key"], shape(piece["key"]), *piece.span("key"))
            yield Token(piece[group], "mark", *piece.span(group))
        else:
            yield Token(piece[group], "json" if group == "json" else "quoted", *piece.span())


def _without_punctuation(text: str, start: int) -> Iterator[Token]:
    core = text.rstrip(",;:?!.")
    if core.startswith("(") and ")" not in core[:-1]:
        core, text, start = core[1:], text[1:], start + 1
    if core.endswith(")") and "(" not in core:
        core = core[:-1]
    if core:
        yield Token(core, "mark" if core in ("=", "-", "–", "—") else shape(core), start, start + len(core))
    if rest := text[len(core) :].lstrip(")"):
        yield Token(rest[0], "mark", start + len(text) - len(rest), start + len(text))
