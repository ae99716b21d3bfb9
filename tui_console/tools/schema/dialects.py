"""Rewrites a schema of any draft, or of OpenAPI 3.0, as a flat list of nodes in JSON Schema 2020-12.

Each subschema becomes a node of its own, so that a value can be checked against any part of the schema, and a faulty
keyword can be left out without losing the rest.
"""

import re
from typing import Any

from tui_console.tools.schema.reading import anchors, is_nullable, target
from tui_console.tools.tool import Json

MAX_NODES = 20_000
MAX_HOPS = 200
"""How many references and unions in a row may apply to one value. Many more would overflow the validator's stack."""
MAX_BACKTRACKED = 2_000
"""The longest string that is matched against a pattern which needs backtracking."""

PLAIN = (
    *("type", "enum", "const", "format", "pattern", "minLength", "maxLength", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems", "uniqueItems"),
    *("required", "dependentRequired", "minProperties", "maxProperties", "minContains", "maxContains"),
)
"""The keywords that hold no schema."""
_FOR_THE_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas")
_FOR_ITS_MEMBERS = (
    *("properties", "patternProperties", "additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("prefixItems", "items", "unevaluatedItems", "contains"),
)
_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
_TABLES = ("properties", "patternProperties", "dependentSchemas")
_BACKTRACKS = re.compile(r"\(\?<?[=!]|\\[1-9k]")


def number(reference: Json) -> int:
    """Give the position of the node that a subschema stands for."""
    return int(reference["$ref"].rpartition("/")[2])


class FlatSchema:
    """Holds the nodes, the root's first. In a node, each subschema is a `$ref` to `#/$defs/POSITION`."""

    def __init__(self, root: Json) -> None:
        self.nodes: list[Json] = []
        self.gaps: list[str] = []
        """The parts of the schema that cannot be evaluated, and were left out."""
        self._root = root
        self._is_old = bool(re.search(r"draft-0[3-7]", str(root.get("$schema"))))
        self._references: dict[int, Json] = {}
        self._sources: list[Any] = []
        self._anchors: Json | None = None
        self._waiting: list[tuple[Json, Any, int]] = []
        self._add(root, 0)
        while self._waiting:
            self._fill(*self._waiting.pop())

    def _add(self, schema: Any, hops: int) -> Json:
        if id(schema) not in self._references:
            if len(self.nodes) >= MAX_NODES or hops > MAX_HOPS:
                raise ValueError(f"the schema has over {MAX_NODES:,} parts, or over {MAX_HOPS} references in a row")
            self._references[id(schema)] = {"$ref": f"#/$defs/{len(self.nodes)}"}
            self._sources.append(schema)  # while it lives, its id is not given to another
            self.nodes.append({})
            self._waiting.append((self.nodes[-1], schema, hops))
        return self._references[id(schema)]

    def _fill(self, node: Json, schema: Any, hops: int) -> None:
        if schema is False:
            node["enum"] = []
        if not isinstance(schema, dict):
            return
        for key, rule in self._modernize(schema).items():
            further = hops + 1 if key in _FOR_THE_VALUE else 0
            if key in PLAIN:
                node[key] = rule
            elif key in _LISTS and isinstance(rule, list):
                node[key] = [self._add(each, further) for each in rule]
            elif key in _TABLES and isinstance(rule, dict):
                node[key] = {name: self._add(each, further) for name, each in rule.items()}
            elif key in (*_FOR_THE_VALUE, *_FOR_ITS_MEMBERS) and key not in (*_LISTS, *_TABLES):
                node[key] = self._add(rule, further)

    def _modernize(self, schema: Json) -> Json:
        if is_nullable(schema):
            return {"anyOf": [schema | {"nullable": False, "x-nullable": False}, {"type": "null"}]}
        rules = dict(schema)
        also = list(rules["allOf"]) if isinstance(rules.get("allOf"), list) else []
        if isinstance(rules.get("$ref"), str):
            if self._is_old:  # these drafts ignore whatever stands beside a reference
                return {"allOf": [self._follow(rules["$ref"])]}
            also.append(self._follow(rules["$ref"]))
        self.gaps += [f"{key} is not followed" for key in ("$dynamicRef", "$recursiveRef") if key in rules]
        if _BACKTRACKS.search(str(rules.get("pattern", ""))) and rules.get("maxLength") != MAX_BACKTRACKED:
            short = {"type": "string", "maxLength": MAX_BACKTRACKED}
            also.append({"if": short, "then": short | {"pattern": rules.pop("pattern")}})
        if also:
            rules["allOf"] = also
        if isinstance(rules.get("items"), list):
            rules |= {"prefixItems": rules["items"] or [True], "items": rules.get("additionalItems", True)}
        if isinstance(needs := rules.get("dependencies"), dict):
            rules["dependentRequired"] = {key: need for key, need in needs.items() if isinstance(need, list)}
            rules["dependentSchemas"] = {key: need for key, need in needs.items() if not isinstance(need, list)}
        for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
            if isinstance(rules.get(flag), bool) and rules.pop(flag) and bound in rules:
                rules[flag] = rules.pop(bound)
        if isinstance(rules.get("required"), list):
            names = dict.fromkeys(map(str, rules["required"]))
            rules["required"] = [name for name in names if not _goes_one_way(name, rules)]
        if "discriminator" in rules and "oneOf" in rules and "anyOf" not in rules:
            rules["anyOf"] = rules.pop("oneOf")  # the tag tells the branches apart, so they may overlap
        return rules

    def _follow(self, reference: str) -> Any:
        found = target(reference, self._root)
        if found is None:
            if self._anchors is None:
                self._anchors = anchors(self._root)
            found = self._anchors.get(reference)
        if found is None:
            self.gaps.append(f"the $ref {reference!r} leads to nothing in the schema")
        return found


def _goes_one_way(name: str, schema: Json) -> bool:
    """In OpenAPI, a `readOnly` field is required only in results, and a `writeOnly` one only in arguments."""
    field = schema["properties"].get(name) if isinstance(schema.get("properties"), dict) else None
    return isinstance(field, dict) and (field.get("readOnly") is True or field.get("writeOnly") is True)
