"""Values and schemas as the text of a form."""

import json
from contextlib import suppress
from typing import Any

from textual.content import Content

from tui_console.base.text import one_line
from tui_console.console.describe import type_name
from tui_console.tools import schema as schemas
from tui_console.tools.tool import Json

UNSET: Any = object()
"""The value of a field that is left alone."""

CONSTRAINTS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "below {}",
    "multipleOf": "in steps of {}",
    "minLength": "length at least {}",
    "maxLength": "length at most {}",
    "pattern": "matches {}",
    "minItems": "at least {} in all",
    "maxItems": "at most {} in all",
}
NO_LIMIT = 2**53 - 1
"""Zod gives every integer this bound."""


def to_text(value: Any, schema: Json, root: Json) -> str:
    """What to type for a value: a string as it is where that is unambiguous, and else JSON."""
    if value is UNSET:
        return ""
    plain = isinstance(value, str) and value.isprintable() and to_value(value, schema, root) == value
    return value if plain else to_json_text(value)


def to_json_text(value: Any, indent: int | None = None) -> str:
    """With escapes only if it has a character that cannot be shown."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return text if text.replace("\n", "").isprintable() else json.dumps(value, indent=indent)


def to_value(text: str, schema: Json, root: Json) -> Any:
    if not text:
        return UNSET
    if text.startswith('"'):
        with suppress(ValueError):
            return json.loads(text)
    return schemas.from_text(text, schema, root)


def only_value(schema: Json, root: Json) -> Any:
    """The one value that a schema allows, as a union's tag does, or else UNSET."""
    choices = schemas.choices(schema, root)
    return choices[0] if len(choices) == len(schemas.alternatives(schema, root)) == 1 else UNSET


def constraints(schema: Json, root: Json) -> list[str]:
    """What a value must keep to, beside its type. Of a union, only what its one real branch says."""
    branches = [branch for branch in schemas.alternatives(schema, root) if branch.get("type") != "null"]
    if len(branches) != 1:
        return []
    rules = {key: rule for key, rule in branches[0].items() if key in CONSTRAINTS and not isinstance(rule, bool)}
    found = [
        CONSTRAINTS[key].format(rules[key])
        for key in CONSTRAINTS
        if rules.get(key, NO_LIMIT) not in (NO_LIMIT, -NO_LIMIT)
    ]
    return [*found, "no repeats"] if branches[0].get("uniqueItems") else found


def caption_of(name: str, schema: Json, root: Json, required: bool) -> Content:
    kind = "choice" if schemas.choices(schema, root) else type_name(schema, root)
    facts = [kind, *(["required"] if required else []), *constraints(schema, root)]
    return Content.assemble(
        (one_line(name), "bold $primary"),
        f"  {one_line(', '.join(facts))}  ",
        (one_line(str(schema.get("description", "")), 300), "$foreground"),
    )


def branch_name(branch: Json, root: Json) -> str:
    """What a union's branch is called in its menu: by its tag where it has one."""
    fields = schemas.properties(branch, root)
    tags = {name: value for name, field in fields.items() if (value := only_value(field, root)) is not UNSET}
    title = " ".join(map(str, tags.values())) or str(branch.get("title", type_name(branch, root)))
    others = ", ".join(name for name in fields if name not in tags)
    return f"{title}: {others}" if others else title if fields else type_name(branch, root)
