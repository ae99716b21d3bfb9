"""Tells from the name of a variable, setting, header or argument whether it holds a secret. Its last word decides."""

import re
from functools import lru_cache
from typing import Literal

Secrecy = Literal["certain", "likely", "possible", "none"]
"""A `password` is certain. A bare `token` is likely, though as an argument it may be a page's cursor. `STRIPE_KEY` is
possible: only its value tells it from `LAYOUT_KEY`."""

_CERTAIN = ("password", "passwd", "passphrase", "passcode", "secret", "apikey", "accesskey", "authorization")
_LIKELY = ("token", "credential", "cookie")
_CERTAIN_AFTER = {
    "key": "api access secret private auth signing encryption master license subscription account client app service",
    "token": "api access refresh auth bearer session id bot oauth personal security",
}
_HARMLESS_AFTER = {
    "key": "partition sort primary foreign cache row hash range object public idempotency routing project issue group "
    "shard lookup hot shortcut dedup storage",
    "token": "page next prev previous continuation cursor pagination sync resume progress max eos bos pad stop per",
    "pass": "first second last next min max single multi render by",
}
_NO_CONTENT = frozenset("value string text base b hex json prod production dev staging test live".split())  # noqa: SIM905
"""Words that say how a value is written or where it is used, not what it is, as in `SECRET_VALUE`."""
_ABOUT = re.compile(
    r"(?:name|id|file|path|dir|folder|url|uri|endpoint|host|header|field|param|ref|arn|env|var|command|cmd|helper|store"
    r"|type|kind|policy|length|count|limit|size|usage|budget|ttl|timeout|expiry|expires|at|in|version|region|prefix"
    r"|mode|method|format|enabled|required|hint|prompt|label|strength|provider|backend|manager|scope|server)s?"
)
"""Last words for something about a secret, as in `AWS_SECRET_NAME`."""


@lru_cache(maxsize=4096)
def secrecy(name: str) -> Secrecy:
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name[-200:])]
    while words and words[-1] in _NO_CONTENT:
        words.pop()
    if words[-3:] == ["access", "key", "id"]:
        return "certain"
    if not words or name in ("PWD", "OLDPWD") or _ABOUT.fullmatch(words[-1]) or words[0] in ("is", "has", "use"):
        return "none"
    last, *earlier = (_of_word(word, before) for before, word in reversed(list(zip(["", *words], words, strict=False))))
    return "possible" if last == "none" and "certain" in earlier else last


def _of_word(word: str, before: str) -> Secrecy:
    if word == "tokens":
        return "none"
    word = word if word.endswith("ss") else word.removesuffix("s")
    if before in _HARMLESS_AFTER.get(word, "").split():
        return "none"
    if word.endswith(_CERTAIN) or word in ("pass", "pwd", "pw") or before in _CERTAIN_AFTER.get(word, "").split():
        return "certain"
    if word.endswith(_LIKELY) or word == "cred":
        return "likely"
    return "possible" if word in ("key", "pat", "sig", "auth") else "none"


def is_secret_name(name: str) -> bool:
    """Whether a setting of this name may hold a secret."""
    return secrecy(name) != "none"


def is_password_name(name: str) -> bool:
    """Whether an argument of this name holds a secret, whatever its value."""
    return secrecy(name) == "certain"
