"""Says in words how two schemas differ.

A change narrows the set of values that fit, widens it, does both or does neither. Narrowing breaks those who send
arguments, and widening breaks those who read results. A change whose effect is not known counts as both.
"""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from tui_console.base.text import one_line
from tui_console.tools.schema import alternatives, problems, required
from tui_console.tools.tool import Json

_LOWER = {"minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties", "minContains"}
_UPPER = {"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties", "maxContains"}
_LIMITS = {"pattern", "format", "multipleOf", "uniqueItems", "not", "if", "then", "else", "contains", "propertyNames"}
_LIMITS |= {"patternProperties", "dependencies", "dependentRequired", "dependentSchemas", "prefixItems"}
_LIMITS |= {"additionalItems", "unevaluatedItems", "unevaluatedProperties", *_LOWER, *_UPPER}
_NOT_FOLLOWED = re.compile(r'"\$(?:dynamicRef|recursiveRef)": "|"\$ref": "(?!#[/"])')
_KINDS = {"null": "null", "integer": "an integer", "object": "an object", "array": "an array", None: "anything"}


@dataclass(frozen=True)
class Difference:
    words: str
    is_breaking: bool


def schema_changes(old: Json, new: Json, is_result: bool) -> list[Difference]:
    changes = list(dict.fromkeys(_Comparison(old, new, is_result).changes()))
    if _definitions(old) != _definitions(new) and _NOT_FOLLOWED.search(json.dumps([old, new])):
        changes.append(Difference("has other definitions, behind references that cannot be followed", True))
    return changes or [Difference(f"its {'output ' if is_result else ''}schema is written in another way", False)]


def shown(value: Any) -> str:
    return "not set" if value is None else one_line(json.dumps(value, ensure_ascii=False), 60)


class _Comparison:
    def __init__(self, old: Json, new: Json, is_result: bool) -> None:
        self._old = old
        self._new = new
        self._is_result = is_result
        self._waiting: deque[tuple[str, Any, Any]] = deque([("result" if is_result else "", old, new)])

    def changes(self) -> Iterator[Difference]:
        """Compares each pair of parts once, so a schema that refers to itself comes to an end."""
        seen = set()
        while self._waiting:
            place, old, new = self._waiting.popleft()
            if (id(old), id(new)) not in seen:
                seen.add((id(old), id(new)))
                yield from self._of_unions(place, old, new)

    def _change(self, place: str, words: str, narrows: bool = False, widens: bool = False) -> Difference:
        return Difference(f"{f'`{place}`' if place else 'its schema'} {words}", widens if self._is_result else narrows)

    def _of_unions(self, place: str, old: Any, new: Any) -> Iterator[Difference]:
        before, after = _branches(old, self._old), _branches(new, self._new)
        open_before, open_after = _open_ended(before), _open_ended(after)
        gone, come = dict[str, None](), dict[str, None]()
        for kind in before | after:
            for one, other in zip_longest(before.get(kind, ()), after.get(kind, ())):
                was = _covering(other, open_before) if one is None else one
                now = _covering(one, open_after) if other is None else other
                if now is None:
                    gone[kind] = None
                elif was is None:
                    come[kind] = None
                elif ("const" in was) == ("const" in now):  # else the value has been checked against the other
                    yield from self._of_branches(place, was, now)
        if gone:
            only = f", only {one_line(', '.join(after))}" if after and not come else ""
            yield self._change(place, f"can no longer be {one_line(', '.join(gone))}{only}", narrows=True)
        if come:
            yield self._change(place, f"can now be {one_line(', '.join(come))}", widens=True)

    def _of_branches(self, place: str, old: Json, new: Json) -> Iterator[Difference]:
        for key in [*sorted((old.keys() | new.keys()) & _LIMITS), "default"]:
            before, after = old.get(key), new.get(key)
            may_hide_a_change = "$ref" in json.dumps(before) and _definitions(self._old) != _definitions(self._new)
            if before != after or may_hide_a_change:
                words = f"has another `{key}`: it was {shown(before)}, and is {shown(after)}"
                yield self._change(place, words, *_effect(key, before, after))
        if old.get("description") != new.get("description"):
            yield self._change(place, "has another description")
        if "items" in old or "items" in new:
            self._waiting.append((f"{place}[]", old.get("items", True), new.get("items", True)))
        yield from self._of_fields(place, old, new)

    def _of_fields(self, place: str, old: Json, new: Json) -> Iterator[Difference]:
        before, after = _fields(old), _fields(new)
        needed_before, needed = set(required(old)), set(required(new))
        for name in before | after | dict.fromkeys(sorted(needed_before ^ needed)):
            inner = f"{place}.{name}" if place else name
            if name in before and name not in after:
                yield self._change(inner, "is gone", narrows=True, widens=True)
            elif name in after and name not in before:
                yield self._change(inner, "is new, and required" if name in needed else "is new", name in needed)
            else:
                self._waiting.append((inner, before.get(name, True), after.get(name, True)))
                if (name in needed) != (name in needed_before):
                    words = "is now required" if name in needed else "is now optional"
                    yield self._change(inner, words, name in needed, name not in needed)
        others_before, others = old.get("additionalProperties", True), new.get("additionalProperties", True)
        if (others_before is False) != (others is False):
            yield self._change(place, f"{'no longer' if others is False else 'now'} takes other keys", others is False)
        elif others is not False:
            self._waiting.append((f"{place}.*".removeprefix("."), others_before, others))


def _branches(schema: Any, root: Json) -> dict[str, list[Json]]:
    """Groups a schema's branches by what they stand for, such as `a string`. Each listed value is a branch."""
    groups = defaultdict(list)
    for branch in [] if schema is False else alternatives(schema, root):
        values = [branch["const"]] if "const" in branch else branch.get("enum")
        for value in values if isinstance(values, list) else ():
            if "type" not in branch or not problems(value, {"type": branch["type"]}):
                groups[json.dumps(value, ensure_ascii=False)].append(branch | {"const": value})
        if not isinstance(values, list):
            groups[_kind(branch)].append(branch)
    return groups


def _fields(branch: Json) -> Json:
    fields = branch.get("properties")
    return fields if isinstance(fields, dict) else {}


def _kind(branch: Json) -> str:
    """Names a branch by its type, and an object also by the constants that tag it."""
    fields = _fields(branch)
    tags = [
        f"{name}={shown(each['const'])}" for name, each in fields.items() if isinstance(each, dict) and "const" in each
    ]
    kind = _KINDS.get(branch.get("type"), f"a {branch.get('type')}")
    return f"{kind} with {', '.join(sorted(tags))}" if tags else kind


def _open_ended(branches: dict[str, list[Json]]) -> list[Json]:
    return [branch for group in branches.values() for branch in group if "const" not in branch]


def _covering(branch: Json, open_ones: list[Json]) -> Json | None:
    """Finds a branch of another kind that takes in this one's values."""
    if "const" in branch:
        return next((other for other in open_ones if not problems(branch["const"], other)), None)
    wider = (None, "number") if branch.get("type") == "integer" else (None,)
    return next((other for other in open_ones if other.get("type") in wider and _kind(other) != _kind(branch)), None)


def _effect(key: str, before: Any, after: Any) -> tuple[bool, bool]:
    """Tells whether a keyword's change narrows, and whether it widens."""
    if key == "default":
        return False, False
    if before is None or after is None:
        return before is None, after is None
    if key in _LOWER | _UPPER and type(before) in (int, float) and type(after) in (int, float):
        narrows = (after > before) == (key in _LOWER)
        return narrows, not narrows
    return True, True


def _definitions(root: Json) -> list[Any]:
    return [root.get("$defs"), root.get("definitions")]
