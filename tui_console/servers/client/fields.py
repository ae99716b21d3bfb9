"""Reads an object that a server sent, putting up with fields of the wrong type or spelling, and naming each."""

import json
import re
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from tui_console.tools.tool import Json

T = TypeVar("T", str, bool, list[Any], Json)

_TYPE_NAMES = {str: "a string", bool: "a boolean", list: "an array", dict: "an object", type(None): "null"}


class Fields:
    """`flaws` collects what was wrong, each under the `path` of the object. What is no object has no fields."""

    def __init__(self, data: Any, flaws: list[str] | None = None, path: str = "") -> None:
        self.data: Json = data if isinstance(data, dict) else {}
        self.flaws = [] if flaws is None else flaws
        self._path = path

    def get(self, key: str, kind: type[T], required: bool = False) -> T:
        """Give the field as that type. One that is missing, or cannot be converted, is empty."""
        if not self.has(key):
            if required:
                self.flag(key, "is missing")
            return kind()
        value = self.value(key)
        if isinstance(value, kind):
            return value
        self.flag(key, f"should be {_TYPE_NAMES[kind]}, but is {type_name(value)}")
        converted = _convert(value, kind)
        return converted if isinstance(converted, kind) else kind()

    def has(self, key: str) -> bool:
        return key in self.data or _snake_case(key) in self.data

    def value(self, key: str) -> Any:
        """Give the field as it was sent, or None."""
        if key not in self.data and _snake_case(key) in self.data:
            self.flag(key, f"is spelled {_snake_case(key)}")
            return self.data[_snake_case(key)]
        return self.data.get(key)

    def within(self, key: str, required: bool = False) -> "Fields":
        return Fields(self.get(key, dict, required), self.flaws, f"{self._path}{key}.")

    def each(self, key: str, required: bool = False) -> list["Fields"]:
        """List the objects of an array. Any other item is read as a block of text."""
        found = []
        for number, item in enumerate(self.get(key, list, required)):
            if not isinstance(item, dict):
                self.flag(f"{key}.{number}", f"should be an object, but is {type_name(item)}")
                item = {"type": "text", "text": item if isinstance(item, str) else _convert(item, str) or ""}
            found.append(Fields(item, self.flaws, f"{self._path}{key}.{number}."))
        return found

    def flag(self, key: str, flaw: str) -> None:
        self.flaws.append(f"{self._path}{key} {flaw}")


def member(data: Any, *path: str) -> Any:
    """Return what lies at this path, or None where the data has another shape."""
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data


def type_name(value: Any) -> str:
    return _TYPE_NAMES.get(type(value), "a number")


def _convert(value: Any, kind: type) -> Any:
    if value is None:
        return None
    if kind is str:
        return json.dumps(value, ensure_ascii=False)
    if kind is bool:
        return str(value).lower() in ("true", "1")
    if kind is list:
        return [value] if value else []
    with suppress(TypeError, ValueError, RecursionError):
        return json.loads(value)
    return None


@cache
def _snake_case(key: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", key)
