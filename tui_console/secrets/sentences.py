"""Finds the passwords and tokens in what a user says, as in "log in with password hunter2"."""

import re
from collections.abc import Iterator

from tui_console.secrets import shapes

LONGEST = 100_000
_PASSWORD = r"pass(?:word|wd|code|phrase)|pwd?"
_LABELLED = re.compile(
    rf"(?i)(\b(?:my|with|and|using) )?(?:\b\w{{1,20}} )??\b(?:({_PASSWORD})|secret|token|api[ _-]?key)\b"
    r"""(?: for \S{1,80})?( is|'s| to| ?[=:])? ?(?:(["'`])(.{1,200}?)\4|(\S{1,4000}?)(?=[.,;]?(?:\s|$)))"""
)
_ABOUT_PASSWORDS = re.compile(
    r"(?i)\w+(?:ed|ing|tion)|(?:in)?(?:valid|correct)|wrong|right|weak|strong|empty|reset|gone|again|please"
)
_SIGNING_IN = re.compile(r"(?i)\b(?:(?:log|sign)\w{0,4}[ -]?(?:in|on|up)|connect|authenticate|unlock|register|user)\b")
_WORD = re.compile(r"(?i)(\b(?:for|of|as|user|account|on|host) )?([\w!#$%^*+]{6,200})(?![\w@/:-]|\.\w)")


def find(sentence: str) -> Iterator[str]:
    """Yield what follows a label such as "password". If nothing does, yield each word that is built like one."""
    sentence = sentence[:LONGEST]
    labelled = [said[5] or said[6] for said in _LABELLED.finditer(sentence) if _is_secret(said, sentence)]
    yield from labelled
    if not labelled and re.search(rf"(?i)\b(?:{_PASSWORD})\b", sentence):
        for names_an_owner, word in _WORD.findall(sentence):
            if not names_an_owner and all(re.search(kind, word) for kind in ("[a-z]", "[A-Z]", r"\d")):
                yield word


def _is_secret(said: re.Match[str], sentence: str) -> bool:
    owner, is_password, link, _, quoted, bare = said.groups()
    value = quoted or bare
    if re.search(r"[\d!@#$%^*+]", value) and not shapes.is_ordinary(value):
        return len(value) >= (4 if is_password else 12)
    is_last = not sentence[said.end() :].strip(" .,;\n")
    is_given = owner and (link or (owner.lower() != "my " and is_last and _SIGNING_IN.search(sentence)))
    is_word = is_given and is_last and not _ABOUT_PASSWORDS.fullmatch(value)
    return bool(is_password and (quoted or (value.isdigit() and len(value) >= 4) or is_word))
