"""Finds the secrets among a call's arguments or a form's answers, where a name alone is enough to tell."""

import re
from collections.abc import Collection
from typing import Any

from tui_console.base.nesting import MAX_DEPTH
from tui_console.secrets import shapes
from tui_console.secrets.masking import MASK, Secrets
from tui_console.secrets.names import secrecy


def learn_and_mask(
    secrets: Secrets, arguments: dict[str, Any], declared: Collection[str] = (), is_told: bool = False
) -> dict[str, Any]:
    """Remember each secret in the arguments, and give the copy that may be shown or stored.

    `declared` holds the values that a schema marks as passwords. `is_told` is as for `Secrets.add`.
    """

    def hide(name: str, value: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            return MASK
        if isinstance(value, dict):
            names = {"key": "api_key"} if secrecy(name) in ("certain", "likely") else {}  # as in "credentials"
            return {key: hide(names.get(key, str(key)), item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [hide(name, item, depth + 1) for item in value]
        if _is_secret(name, value) or (isinstance(value, str) and value and value in declared):
            secrets.add(str(value), is_told)
            return MASK
        for found in shapes.find(value) if isinstance(value, str) else ():
            secrets.add(value[found.start : found.end], is_told)
        return value

    hidden: dict[str, Any] = hide("", arguments, 0)
    return secrets.mask(hidden, "file")


def without_secret_defaults(schema: Any, secrets: Secrets) -> Any:
    """Give a schema that may be shown. Its names and choices stay as they are, since a tool is sent them.

    A default with a secret is left out, not masked, so that no form sends the mask in its place.
    """

    def clean(node: Any, depth: int) -> Any:
        if depth > 4 * MAX_DEPTH or not isinstance(node, dict | list):
            return node
        if isinstance(node, list):
            return [clean(item, depth + 1) for item in node]
        kept = {}
        for key, item in node.items():
            if isinstance(item, dict) or key not in ("default", "description", "title", "examples"):
                kept[key] = clean(item, depth + 1)
            elif key != "default" or secrets.mask(item) is item:
                kept[key] = secrets.mask(item)
        return kept

    return schema if secrets.mask(schema) is schema else clean(schema, 0)


def _is_secret(name: str, value: Any) -> bool:
    if isinstance(value, bool) or not isinstance(value, str | int) or value == "":
        return False
    if re.search(r"(?i)(?:^|[_-])(?:pin|t?otp)(?:[_-]?code)?$", name):
        return bool(re.fullmatch(r"\d{4,8}", str(value)))
    level = secrecy(name)
    if level == "certain":
        return isinstance(value, str) or value >= 1000  # a smaller number is a count or a length
    if level == "likely" and isinstance(value, str):
        return len(value) >= 8 and not shapes.is_ordinary(value) and not re.match(r"0x[0-9a-fA-F]{40}$", value)
    return level == "possible" and name.lower() != "key" and shapes.looks_random(str(value))
