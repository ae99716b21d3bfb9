"""Finds the secrets in settings: variables, tables of config.toml, and a server's command line."""

import re
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

from tui_console.secrets import shapes
from tui_console.secrets.names import is_secret_name

Replace = Callable[[str, str], str]
"""Takes what a secret is called and its value, and gives the text that goes in its place."""

_NAMED = re.compile(r"([\w-]+)(=|: ?(?!//))(.+)", re.DOTALL)
_SCHEME = re.compile(r"(?i)(?:(?:bearer|basic|token) +)?")
_PART_OF_URL = re.compile(r"(?<=[^/]/)[\w=-]{16,}(?=[/?#]|$)|(?<=\w=)[\w%+=-]{24,}(?=[&#]|$)")
_VARIABLE = re.compile(r"\$\{[^}]+\}")


def replace_secrets(value: Any, replace: Replace, name: str = "") -> Any:
    """Give a copy of a table, a list or a text in which `replace` has had its say on each secret."""
    if isinstance(value, Mapping):
        return {key: replace_secrets(item, replace, str(key)) for key, item in value.items()}
    if isinstance(value, list) and name == "args":
        return [_in_argument(str(before), word, replace) for before, word in pairwise(["", *value])]
    if isinstance(value, list):
        return [replace_secrets(item, replace, name) for item in value]
    return _in_text(name, value, replace) if isinstance(value, str) else value


def withheld(environment: Mapping[str, str]) -> list[str]:
    """The variables that a child process does not get: those named as secrets, and copies of them."""
    named = {name: value for name, value in environment.items() if shapes.is_secret(name, value)}
    keys = {value for value in named.values() if len(value) >= 8 and not shapes.is_ordinary(value)}
    return [name for name, value in environment.items() if name in named or value in keys]


def without_secrets(environment: Mapping[str, str]) -> dict[str, str]:
    names = set(withheld(environment))
    return {name: value for name, value in environment.items() if name not in names}


def _in_argument(before: str, word: Any, replace: Replace) -> Any:
    """Read one word of a command, as in `--token X`, `--token=X`, `-e TOKEN=X` or `--header "Authorization: X"`."""
    if not isinstance(word, str):
        return word
    if re.fullmatch(r"--?[\w-]+", before) and is_secret_name(before) and not word.startswith("-"):
        return _in_text(before, word, replace)
    is_script = re.fullmatch(r"(?i)-l?c|/c|-command", before) and " " in word
    if not is_script and (named := _NAMED.fullmatch(word)):
        return named[1] + named[2] + _in_text(named[1], named[3], replace)
    return _in_text("", word, replace)


def _in_text(name: str, text: str, replace: Replace) -> str:
    scheme = _SCHEME.match(text)
    start = scheme.end() if scheme else 0
    if shapes.is_secret(name, text[start:]) or re.fullmatch(r"Bearer \S+", text):
        found = [shapes.Found(start, len(text), name)]
    else:
        found = sorted([*shapes.find(text, is_setting=True), *_in_url(name, text)])
    pieces, done = [], 0
    for start, end, label in found:
        if start >= done and start < end and not _VARIABLE.search(text[start:end]):
            is_whole = name and text[start:end] == text
            pieces += [text[done:start], replace(name if is_whole else label, text[start:end])]
            done = end
    return "".join([*pieces, text[done:]])


def _in_url(name: str, text: str) -> list[shapes.Found]:
    """Find the key in the path or the query of a server's or a webhook's address."""
    if not re.match(r"https?://\S+$", text) or not re.search(r"(?i)^$|ur[li]$|hook|endpoint$", name):
        return []
    return [shapes.Found(*part.span(), "key") for part in _PART_OF_URL.finditer(text) if shapes.looks_random(part[0])]
