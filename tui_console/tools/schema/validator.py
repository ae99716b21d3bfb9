"""Compiles a schema with jsonschema-rs, which decides whether a value fits in time that grows with their sizes.

The library's own list of errors can take exponential time, so it is only ever asked about one keyword at a time.
"""

from fractions import Fraction
from typing import Any

import jsonschema_rs

from tui_console.tools.schema.dialects import MAX_BACKTRACKED, FlatSchema, number
from tui_console.tools.tool import Json

FORMATS = ("date", "email", "ipv4", "ipv6", "uuid")
"""The formats that a form checks."""
MAX_GAPS = 30
"""With more faulty keywords than this, nothing of a schema is checked."""
ROOT = {"$ref": "#/$defs/0"}

_PATTERNS = jsonschema_rs.FancyRegexOptions(backtrack_limit=10 * MAX_BACKTRACKED, syntax="engine")
r"""As in Python and pydantic, `\w` takes the letters of any script."""


class Validator:
    """Checks values against any part of one schema. Raises ValueError for a schema that cannot be used at all."""

    def __init__(self, schema: Json, checks_formats: bool) -> None:
        flat = FlatSchema(schema)
        self._nodes = flat.nodes
        self.gaps = flat.gaps
        self._keywords: dict[tuple[str, int], jsonschema_rs.Validator] = {}
        for node in self._nodes:
            if not checks_formats or node.get("format") not in FORMATS:
                node.pop("format", None)
        self._whole = self._compile_what_is_sound()

    def node(self, part: Json) -> Json:
        return self._nodes[number(part)]

    def fits(self, value: Any, part: Json = ROOT) -> bool:
        return self._whole.is_valid({part["$ref"]: value})

    def fits_keyword(self, value: Any, keyword: str, rule: Any) -> bool:
        """Check one keyword that holds no schema. The rule must be one of this schema's own objects."""
        if (keyword, id(rule)) not in self._keywords:
            self._keywords[keyword, id(rule)] = _compile({keyword: rule})
        return self._keywords[keyword, id(rule)].is_valid(value)

    def _compile_what_is_sound(self) -> jsonschema_rs.Validator:
        """Leave out each keyword that the library refuses. The result takes `{a node's $ref: value}`."""
        parts = {str(position): node for position, node in enumerate(self._nodes)}
        entries = {f"#/$defs/{position}": {"$ref": f"#/$defs/{position}"} for position in parts}
        while True:
            if self.gaps:
                self._loosen()
            try:
                return _compile({"$defs": parts, "properties": entries})
            except jsonschema_rs.ValidationError as error:
                if len(self.gaps) >= MAX_GAPS:
                    raise ValueError(f"the schema has over {MAX_GAPS} faults, such as that {self.gaps[0]}") from None
                position, keyword = map(str, error.instance_path[1:3])
                del parts[position][keyword]
                if keyword == "patternProperties":
                    parts[position].pop("additionalProperties", None)
                self.gaps.append(f"the schema's {keyword} {error.instance!r} cannot be evaluated")

    def _loosen(self) -> None:
        """Remove the keywords that would refuse more values because another keyword has been left out."""
        for node in self._nodes:
            if "oneOf" in node:
                node.setdefault("anyOf", node.pop("oneOf"))
            for keyword in ("not", "if", "maxContains", "unevaluatedProperties", "unevaluatedItems"):
                node.pop(keyword, None)


class _MultipleOf:
    """Allows for rounding, as pydantic does: a tool's 0.1 + 0.2 is a multiple of 0.1."""

    def __init__(self, parent_schema: Json, value: Any, schema_path: list[str | int]) -> None:
        self._step = Fraction(str(value))

    def validate(self, instance: Any) -> None:
        if isinstance(instance, int | float) and not isinstance(instance, bool):
            rest = Fraction(str(instance)) % self._step
            if min(rest, self._step - rest) > 1e-9:
                raise ValueError("not a multiple")


def _compile(schema: Json) -> jsonschema_rs.Validator:
    return jsonschema_rs.Draft202012Validator(
        schema, validate_formats=True, pattern_options=_PATTERNS, offline=True, keywords={"multipleOf": _MultipleOf}
    )
