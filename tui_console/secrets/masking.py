"""Knows the user's secrets, so that they can be kept out of text and out of child processes."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

MASK = "[secret]"
SHORTEST = 8
"""Shorter values would mask ordinary words and numbers."""

MAX_DEPTH = 200

_KEY = r"api[_-]?keys?|bearer[_-]token"
_PASSWORD = r"secret|password|passwd"
_SECRET_NAME = re.compile(
    r"(?i)(?:^|[_\W])(?:key|pat|pass|pwd(?<=_pwd))$|(?:access|secret|private)[_-]?key(?:_id)?$"
    rf"|(?:token|credentials?|authorization|cookie)$|(?:{_KEY}|{_PASSWORD})(?![a-z]|[_-](?:file|path|dir|url|header))"
)
_TYPED = re.compile(rf"(?i)(?:{_KEY}|{_PASSWORD})s?(?:[_-]?(?:access|key|id|value|string|token|\d))*$")
_WORD = re.compile(r"[a-z_]{1,10}")
_STOCK = ("password", "postgres", "changeme", "rabbitmq", "keycloak", "wordpress")
"""Default passwords that are no secret. Masking one would garble every text that has the word."""


def is_secret_name(name: str) -> bool:
    """Whether a variable, header or setting of this name holds a secret."""
    return bool(_SECRET_NAME.search(name))


def is_password_name(name: str) -> bool:
    """Whether an argument of this name holds one. A `token` there is more often a page's cursor."""
    return bool(_TYPED.search(name))


class Secrets:
    def __init__(self) -> None:
        self._values: list[str] = []

    def add(self, value: str) -> None:
        value = re.sub(r"(?i)^(bearer|basic|token)\s+", "", value.strip())
        if len(value) >= SHORTEST and value not in self._values:
            in_json = (json.dumps(value, ensure_ascii=escaped)[1:-1] for escaped in (True, False))
            spellings = {value, *in_json, quote(value, safe="", errors="replace")}
            spellings.update(re.findall(r"(?m)^(\S{16,})\r?$", value))  # logs are masked line by line
            self._values = sorted({*self._values, *spellings}, key=len, reverse=True)

    def learn(self, settings: Mapping[str, Any]) -> None:
        """Add each value, at any depth, whose key names a secret, and each password inside a URL."""
        for key, values in settings.items():
            for value in values if isinstance(values, list) else [values]:
                if isinstance(value, Mapping):
                    self.learn(value)
                elif isinstance(value, str) and is_secret_name(key):
                    self.add_named(key, value)
                elif isinstance(value, str) and (found := re.search(r"://[^/:@\s]*:([^/@\s]+)@", value)):
                    self.add_named("password", found[1])

    def add_named(self, name: str, value: str) -> None:
        """Unless it is a stock password, or a plain word under a name of many meanings, as in sort_key = "created"."""
        is_doubtful = _WORD.fullmatch(value) and not re.search(f"(?i){_KEY}|{_PASSWORD}|token|p(ass|wd)$", name)
        if not is_doubtful and value not in _STOCK:
            self.add(value)

    def mask(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        return text

    def mask_data(self, data: Any, depth: int = 0) -> Any:
        """Mask every string in JSON-like data, and the whole of what is nested too deeply to look through."""
        if not self._values:
            return data
        if depth > MAX_DEPTH:
            return MASK
        if isinstance(data, str):
            return self.mask(data)
        if isinstance(data, dict):
            return {self.mask_data(key): self.mask_data(value, depth + 1) for key, value in data.items()}
        if isinstance(data, list | tuple):
            return [self.mask_data(item, depth + 1) for item in data]
        return data


def without_secrets(environment: Mapping[str, str]) -> dict[str, str]:
    """The environment for a child process: no variable that is named like a secret, and no copy of one."""
    keys = {value for name, value in environment.items() if is_secret_name(name) and len(value) >= SHORTEST}
    return {name: value for name, value in environment.items() if not is_secret_name(name) and value not in keys}
