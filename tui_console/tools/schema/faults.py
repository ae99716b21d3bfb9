"""Says where and why a value does not fit, by descending only into the parts that fail and one branch of each union."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tui_console.base.errors import suggestion
from tui_console.tools.schema.dialects import number
from tui_console.tools.schema.validator import ROOT, Validator
from tui_console.tools.tool import Json

Place = tuple[str | int, ...]

_WORDS = {
    "enum": "{value} is not one of {rule}",
    "const": "{rule} was expected",
    "format": "{value} is not a {rule}",
    "pattern": "{value} does not match {rule}",
    "minLength": "{value} is too short",
    "maxLength": "{value} is too long",
    "multipleOf": "{value} is not a multiple of {rule}",
    "minimum": "{value} is less than the minimum of {rule}",
    "maximum": "{value} is greater than the maximum of {rule}",
    "exclusiveMinimum": "{value} is less than or equal to the minimum of {rule}",
    "exclusiveMaximum": "{value} is greater than or equal to the maximum of {rule}",
    "minItems": "{value} is too short",
    "maxItems": "{value} is too long",
    "uniqueItems": "{value} has non-unique elements",
    "minProperties": "{value} does not have enough properties",
    "maxProperties": "{value} has too many properties",
}
_OTHER_WORDS = {
    "not": "{value} is a value that the schema rules out",
    "contains": "{value} does not hold the right number of the items that the schema asks for",
    "unevaluatedProperties": "{value} has properties that are not allowed",
    "unevaluatedItems": "{value} has items that are not allowed",
    "oneOf": "{value} fits more than one of the choices, and must fit exactly one",
}
"""For a node that fails though none of its plain keywords and none of its members does."""


class Fault(NamedTuple):
    place: Place
    message: str
    is_spare_null: bool = False
    """Whether it is a null for a property that may be left out."""

    def __str__(self) -> str:
        message = self.message
        if len(message) >= 300:  # only whole words stay, since half a secret would not be masked
            message = f"{message[:140].rpartition(' ')[0]} … {message[-140:].partition(' ')[2]}".lstrip()
        return f"{'.'.join(map(str, self.place))}: {message}" if self.place else message


class Search:
    """Finds the faults of one value. Each part of the value meets each part of the schema at most once."""

    def __init__(self, validator: Validator) -> None:
        self._validator = validator
        self._visited: set[tuple[Place, int]] = set()

    def faults(self, value: Any, part: Json = ROOT, place: Place = ()) -> Iterator[Fault]:
        if (place, number(part)) in self._visited or self._validator.fits(value, part):
            return
        self._visited.add((place, number(part)))
        node = self._validator.node(part)
        inner = [each for each in self._applied(value, node, place) if not self._validator.fits(*each[:2])]
        own = [*self._plain_faults(value, node, place), *self._object_faults(value, node, place)]
        yield from own
        for member, rule, where in inner:
            for fault in self.faults(member, rule, where):
                is_optional = len(where) > len(place) and isinstance(value, dict) and member is None
                if is_optional and where[-1] not in node.get("required", ()):
                    fault = fault._replace(is_spare_null=True)
                yield fault
        unions = [node[key] for key in ("anyOf", "oneOf") if key in node]
        failed = [each for each in unions if not any(self._validator.fits(value, branch) for branch in each)]
        for branches in failed:
            yield from self._union_faults(value, branches, place)
        if not (own or inner or failed):
            words = next((words for key, words in _OTHER_WORDS.items() if key in node), "{value} does not fit")
            yield Fault(place, words.format(value=repr(value)))

    def _plain_faults(self, value: Any, node: Json, place: Place) -> Iterator[Fault]:
        for keyword, rule in node.items():
            if keyword not in ("type", *_WORDS) or self._validator.fits_keyword(value, keyword, rule):
                continue
            if keyword == "type":
                yield Fault(place, _wrong_type(value, _listed(rule)))
            elif keyword == "enum" and not rule:
                yield Fault(place, f"{value!r} is not allowed here")
            elif keyword in ("minLength", "minItems", "minProperties") and rule == 1:
                yield Fault(place, f"{value!r} should be non-empty")
            else:
                yield Fault(place, _WORDS[keyword].format(value=repr(value), rule=repr(rule)))

    def _object_faults(self, value: Any, node: Json, place: Place) -> Iterator[Fault]:
        if not isinstance(value, dict):
            return
        for name in node.get("required", ()):
            if name not in value:
                yield Fault(place, f"{name!r} is a required property")
        for name, needed in node.get("dependentRequired", {}).items():
            missing = [other for other in needed if name in value and other not in value]
            yield from (Fault(place, f"{other!r} is a dependency of {name!r}") for other in missing)
        if self._is_closed(node) and (unknown := [key for key in value if not self._named_rules(key, node)]):
            listing = f"{', '.join(map(repr, unknown))} {'was' if len(unknown) == 1 else 'were'} unexpected"
            hints = "".join(suggestion(key, node.get("properties", ())) for key in unknown[:3])
            yield Fault(place, f"Additional properties are not allowed ({listing}).{hints}")

    def _applied(self, value: Any, node: Json, place: Place) -> Iterator[tuple[Any, Json, Place]]:
        """Pair the value, and each of its members, with each subschema that it must fit."""
        yield from ((value, rule, place) for rule in node.get("allOf", ()))
        if "if" in node and (outcome := "then" if self._validator.fits(value, node["if"]) else "else") in node:
            yield value, node[outcome], place
        if isinstance(value, list):
            first = node.get("prefixItems", [])
            for position, item in enumerate(value):
                if rule := first[position] if position < len(first) else node.get("items"):
                    yield item, rule, (*place, position)
        elif isinstance(value, dict):
            yield from ((value, rule, place) for key, rule in node.get("dependentSchemas", {}).items() if key in value)
            others = [node["additionalProperties"]] if "additionalProperties" in node else []
            for key, member in value.items():
                rules = self._named_rules(key, node) or ([] if self._is_closed(node) else others)
                yield from ((member, rule, (*place, key)) for rule in rules)
                if "propertyNames" in node:
                    yield key, node["propertyNames"], (*place, key)

    def _named_rules(self, key: str, node: Json) -> list[Json]:
        patterns = node.get("patternProperties", {})
        rules = [rule for pattern, rule in patterns.items() if self._validator.fits_keyword(key, "pattern", pattern)]
        return [node["properties"][key], *rules] if key in node.get("properties", ()) else rules

    def _is_closed(self, node: Json) -> bool:
        return "additionalProperties" in node and self._validator.node(node["additionalProperties"]) == {"enum": []}

    def _union_faults(self, value: Any, parts: list[Json], place: Place) -> Iterator[Fault]:
        """Give the faults of the branch that was meant: the one with the value's type, its tag and most of its keys."""
        every = self._branches(parts)
        branches = [branch for branch in every if self._fits_type(value, branch)]
        if not branches:
            kinds = [kind for branch in every for rule in self._rules(branch, "type") for kind in _listed(rule)]
            yield Fault(place, _wrong_type(value, kinds))
            return
        if len(branches) > 1 and all(choices := [self._choices(branch) for branch in branches]):
            yield Fault(place, _not_among(value, choices))
            return
        keys = value if isinstance(value, dict) and len(branches) > 1 else {}
        fields = [{k: v for table in self._rules(b, "properties") for k, v in table.items()} for b in branches]
        for key in keys:
            tags = [self._choices(table[key]) if key in table else [] for table in fields]
            if all(tags) and not any(self._validator.fits(value[key], table[key]) for table in fields):
                yield Fault((*place, key), _not_among(value[key], tags))
                return

        def likeness(table: Json) -> tuple[int, int, int]:
            shared = [key for key in keys if key in table]
            misfits = [key for key in shared if not self._validator.fits(value[key], table[key])]
            return -sum(len(self._choices(table[key])) == 1 for key in misfits), len(shared), -len(misfits)

        meant, _ = max(zip(branches, fields, strict=True), key=lambda pair: likeness(pair[1]))
        yield from self.faults(value, meant, place)

    def _branches(self, parts: list[Json]) -> list[Json]:
        """Open the branches that are themselves only a union or a reference."""
        found, waiting, seen = [], parts[::-1], set()
        while waiting:
            if number(part := waiting.pop()) not in seen:
                seen.add(number(part))
                node = self._validator.node(part)
                keywords = set(node)
                if keywords == {"anyOf"} or (keywords == {"allOf"} and len(node["allOf"]) == 1):
                    waiting += node[keywords.pop()][::-1]
                else:
                    found.append(part)
        return found or parts

    def _rules(self, part: Json, keyword: str) -> list[Any]:
        """List a keyword's values in a part, and in all that it includes through `allOf` and references."""
        nodes, seen = [self._validator.node(part)], {number(part)}
        for node in nodes:
            included = {number(rule): rule for rule in node.get("allOf", ())}
            nodes += [self._validator.node(rule) for position, rule in included.items() if position not in seen]
            seen |= included.keys()
        return [node[keyword] for node in nodes if keyword in node]

    def _fits_type(self, value: Any, part: Json) -> bool:
        return all(self._validator.fits_keyword(value, "type", rule) for rule in self._rules(part, "type"))

    def _choices(self, part: Json) -> list[Any]:
        return self._rules(part, "const") or [choice for rule in self._rules(part, "enum") for choice in rule]


def _listed(kinds: str | list[str]) -> list[str]:
    return [kinds] if isinstance(kinds, str) else kinds


def _wrong_type(value: Any, kinds: list[str]) -> str:
    return f"{value!r} is not of type {' or '.join(map(repr, dict.fromkeys(kinds)))}"


def _not_among(value: Any, groups: list[list[Any]]) -> str:
    choices = dict.fromkeys(repr(choice) for group in groups for choice in group)
    return f"{value!r} is not one of [{', '.join(choices)}]"
