"""Finds the keys that are written out in a server's or a plugin's table, to mask them or to move them to .env."""

import re
from collections.abc import Callable, Mapping
from itertools import count, pairwise
from typing import Any

from tui_console.secrets.masking import Secrets, is_secret_name

Replace = Callable[[str, str], str]
"""Takes what a secret is called and its value, and gives the text that goes in its place."""

_PREFIXES = r"sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|hf_|eyJ"
_WELL_KNOWN = re.compile(rf"(?<![\w./@-])(?:{_PREFIXES})[\w.-]{{16,}}")
_INNER_LABEL = re.compile(r"""(?<![\w-])(?:(--[\w-]{1,64}) (?!-)|([\w-]{1,64})(?:=|": ?)|(\w{1,20}-[\w-]{1,64}): )""")
_INNER_VALUE = re.compile(
    r"""(?P<quote>["'])?(?i:(?:bearer|basic) )?"""
    r"""(?P<value>(?(quote)(?:\\.|(?!(?P=quote))[^\\])+|(?:[^\s"';&]|&(?!&))+))"""
)
"""A name and its value within a longer text: a shell's command line, a connection string, or JSON."""
_NAMED = re.compile(r"([\w-]+)(=|: ?(?!//))(.+)", re.DOTALL)
_IN_URL = re.compile(r"(?<=://)([^/:@\s]*:)([^/@\s]+)(?=@)|([?&;]([\w-]+)=)([^&#;\s]+)")
_INNER_BEARER = re.compile(r"(?<=Bearer )(?=[A-Za-z_.-]*\d)[\w.~+/-]{8,}=*")
"""As in a variable that holds headers as JSON. The digit tells a token from prose."""


def learn_secrets(table: Mapping[str, Any], secrets: Secrets) -> None:
    def learn(name: str, value: str) -> str:
        secrets.add_named(name, value)
        return value

    _walk("", table, learn)


def extract_secrets(
    table: Mapping[str, Any], prefix: str, environment: Mapping[str, str]
) -> tuple[Any, dict[str, str]]:
    """The table with a `${VARIABLE}` for each literal secret, and those variables. None takes a name that is in use."""
    variables: dict[str, str] = {}

    def extract(label: str, value: str) -> str:
        label = label if is_secret_name(f"_{label}") else f"{label}_key"
        stems = (f"{prefix}_{number if number > 1 else ''}_{label}" for number in count(1))
        names = (re.sub(r"[^A-Z0-9]+", "_", stem.upper()) for stem in stems)
        name = next(name for name in names if variables.get(name, environment.get(name, value)) == value)
        variables[name] = value
        return f"${{{name}}}"

    return _walk("", table, extract), variables


def _walk(name: str, value: Any, replace: Replace) -> Any:
    if isinstance(value, Mapping):
        return {key: _walk(key, item, replace) for key, item in value.items()}
    if isinstance(value, list) and name == "args":
        return [_word(str(before), word, replace) for before, word in pairwise(["", *value])]
    if isinstance(value, list):
        return [_walk(name, item, replace) for item in value]
    return _text(name, value, replace) if isinstance(value, str) else value


def _word(before: str, word: Any, replace: Replace) -> Any:
    """One argument of a command, as in `--token X`, `--token=X`, `-e TOKEN=X` or `--header "Authorization: X"`."""
    if not isinstance(word, str):
        return word
    if re.fullmatch(r"--?[\w-]+", before) and is_secret_name(before) and not word.startswith("-"):
        return _text(before, word, replace)
    is_script = re.fullmatch(r"(?i)-l?c|/c|-command", before) and " " in word
    if not is_script and (named := _NAMED.fullmatch(word)):
        return named[1] + named[2] + _text(named[1], named[3], replace)
    return _text("", word, replace)


def _text(name: str, text: str, replace: Replace) -> str:
    def secret(label: str, value: str) -> str:
        return value if "${" in value or not value else replace(label, value)

    def in_url(found: re.Match[str]) -> str:
        if found[1]:
            return found[1] + secret("password", found[2])
        return found[3] + secret(found[4], found[5]) if is_secret_name(found[4]) else found[0]

    scheme = re.match(r"(?i)(bearer|basic|token) +", text)
    start = scheme.end() if scheme else 0
    if is_secret_name(name) or _WELL_KNOWN.fullmatch(text[start:]) or re.fullmatch(r"Bearer \S+", text):
        return text[:start] + secret(name, text[start:])
    text = _IN_URL.sub(in_url, _INNER_BEARER.sub(lambda found: secret("token", found[0]), text))
    return _WELL_KNOWN.sub(lambda found: secret("token", found[0]), _within(text, secret))


def _within(text: str, replace: Replace) -> str:
    pieces, done = [], 0
    for label in _INNER_LABEL.finditer(text):
        name = label[label.lastindex or 0]
        found = _INNER_VALUE.match(text, label.end()) if label.start() >= done else None
        if found and is_secret_name(f"_{name}") and not found["value"].startswith(("$", "`", "%")):
            pieces += [text[done : found.start("value")], replace(name, found["value"])]
            done = found.end()
    return "".join([*pieces, text[done:]])
