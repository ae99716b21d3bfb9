"""Turns what a person typed, or a model sent, into the values that a schema wants."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tui_console.secrets.names import is_password_name
from tui_console.tools.schema.reading import alternatives, choices, properties, strings
from tui_console.tools.schema.validation import Verdict, check, drop_spare_nulls
from tui_console.tools.tool import Json


def from_text(text: str, schema: Any, root: Json) -> Any:
    """Give the value that typed text stands for: the text itself where a string fits, else its JSON."""
    branches, named = alternatives(schema, root), choices(schema, root)
    kinds = {branch.get("type") for branch in branches}
    if text == "null" and "null" in kinds:
        return None
    if text in named or ("string" in kinds and not (text[:1] in ("[", "{") and kinds & {"array", "object"})):
        return text
    if "boolean" in kinds and text.lower() in ("true", "yes", "on", "false", "no", "off"):
        return text.lower() in ("true", "yes", "on")
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_constant=str)
    for kind, number in (("integer", int), ("number", float)):  # 007, +5 and .5 are not JSON
        with suppress(ValueError):
            if kind in kinds and not text.strip("+-.0123456789"):
                return number(text)
    return text


def prepare(arguments: Json, schema: Json) -> tuple[Json, Verdict]:
    """Give the arguments to send, and their verdict.

    Two habits of models are undone: other types sent as JSON strings, and null for an argument that is left out.
    """
    arguments = decode_strings(arguments, schema)
    verdict = check(arguments, schema)
    if not verdict.problems:
        return arguments, verdict
    arguments = drop_spare_nulls(arguments, schema)
    return arguments, check(arguments, schema)


def decode_strings(arguments: Json, schema: Json) -> Json:
    """Decode the arguments that are JSON strings where the schema allows no string."""

    def decode(value: Any, field: Json) -> Any:
        kinds = {branch.get("type") for branch in alternatives(field, schema)}
        return from_text(value, field, schema) if isinstance(value, str) and not kinds & {"string", None} else value

    fields = properties(schema, schema)
    return {name: decode(value, fields.get(name, {})) for name, value in arguments.items()}


def is_password(name: str, schema: Any, root: Json) -> bool:
    return _is_password(name, alternatives(schema, root))


def passwords(arguments: Json, root: Json) -> Iterator[str]:
    """Find the passwords and keys among the arguments, by their names or formats, at any depth."""
    return (text for name, text, branches in strings(arguments, root) if _is_password(name, branches))


def _is_password(name: str, branches: list[Json]) -> bool:
    return is_password_name(name) or any(branch.get("format") == "password" for branch in branches)
