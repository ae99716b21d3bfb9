"""Reduces a schema to what making values needs: a list of branches at each level, to a bounded depth."""

import math
import re
from typing import Any

from tui_console.tools import schema as schemas
from tui_console.tools.tool import Json

Shape = list[Json]
"""The branches of a schema. Each has one `type`, and its `properties` and `items` are shapes."""

LEVELS = 4
MAX_BRANCHES = 8
MAX_LENGTH = 10_000
"""No text or list is made longer than this, whatever its schema asks for."""
NUMBERS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
LENGTHS = ("minLength", "maxLength", "minItems", "maxItems")
_KEPT: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys((*NUMBERS, *LENGTHS), (int, float)),
    **dict.fromkeys(("pattern", "format", "description"), str),
    **dict.fromkeys(("enum", "examples"), list),
    "uniqueItems": bool,
    "default": object,
}
FORMATS = {
    "date": ["2027-03-15", "9999-12-31", "0001-01-01", "2024-02-29", "2026-12-31", "2027-01-31", "1969-12-31"],
    "date-time": [
        "2027-03-15T12:00:00Z",
        "9999-12-31T23:59:59-12:00",
        "0001-01-01T00:00:00+14:00",
        "2024-02-29T00:00:00.5Z",
    ],
    "time": ["12:00:00Z", "23:59:59.999Z", "00:00:00+14:00"],
    "duration": ["PT1S", "PT0S", "P999Y"],
    "email": ["ada@example.invalid", "a.b+c@mail.example.invalid"],
    "uuid": ["123e4567-e89b-42d3-a456-426614174000", "00000000-0000-0000-0000-000000000000"],
    "uri": ["http://example.invalid/", "https://example.invalid:8443/a%20b?c=d#e"],
    "hostname": ["example.invalid"],
}
"""For each format, an ordinary value and then edge values."""
_QUOTED_EXAMPLE = re.compile(r"""(?i)(?:e\.g\.|example|such as|like)[ ,:]+['"`]([^'"`]{1,60})['"`]""")


def shape_of(schema: Any, root: Json, levels: int = LEVELS) -> Shape:
    return [_branch(branch, root, levels) for branch in schemas.alternatives(schema, root)[:MAX_BRANCHES]]


def _branch(schema: Json, root: Json, levels: int) -> Json:
    branch = {key: schema[key] for key, kind in _KEPT.items() if key in schema and isinstance(schema[key], kind)}
    branch["type"] = schema.get("type") or ("object" if "properties" in schema else "string")
    if "const" in schema:
        branch["enum"] = [schema["const"]]
    if branch["type"] == "array":
        items = schema.get("items") or schema.get("prefixItems")
        branch["items"] = shape_of(items[0] if isinstance(items, list) else items, root, levels - 1) if levels else []
    if branch["type"] == "object":
        fields = schemas.properties(schema, root) if levels else {}
        if levels and not fields and schemas.takes_other_keys(schema):
            fields = {"key": schemas.resolve(schema.get("additionalProperties"), root)}
        branch["properties"] = {name: shape_of(field, root, levels - 1) for name, field in fields.items()}
        branch["required"] = [name for name in fields if name in schemas.required(schema, root)]
    return branch


def ordinary(shape: Shape, is_full: bool = False) -> Any:
    """Make the kind of value that a tool's author has in mind. With `is_full`, an object has its optional keys too."""
    branch: Json = next((branch for branch in shape if branch["type"] != "null"), {"type": "null"})
    for suggested in (branch.get("default"), *branch.get("examples", ()), *branch.get("enum", ())):
        if suggested not in (None, "", [], {}):
            return suggested
    match branch["type"]:
        case "object":
            names = branch["properties"] if is_full else branch["required"]
            return {name: ordinary(branch["properties"][name], is_full) for name in names}
        case "array":
            return [ordinary(branch["items"], is_full)] * _length(branch, "minItems") if branch["items"] else []
        case "integer" | "number":
            return _ordinary_number(branch)
        case "string":
            example = _QUOTED_EXAMPLE.search(branch.get("description", ""))
            plain = example[1] if example else "a" * _length(branch, "minLength")
            return FORMATS.get(branch.get("format", ""), [plain])[0]
    return True if branch["type"] == "boolean" else None


def _length(branch: Json, key: str) -> int:
    return int(min(max(branch.get(key, 1), 1), MAX_LENGTH))


def _ordinary_number(branch: Json) -> float:
    low: Any = branch.get("minimum", branch.get("exclusiveMinimum", -math.inf))
    high: Any = branch.get("maximum", branch.get("exclusiveMaximum", math.inf))
    step = branch.get("multipleOf") or 1
    number: float = next((n for n in (step, low + step, high - step) if low < n < high), None) or (low + high) / 2
    if not math.isfinite(number):
        return 1
    return math.ceil(number) if branch["type"] == "integer" else number
