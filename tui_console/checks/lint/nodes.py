"""Walks over the parts of a schema."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from tui_console.tools.schema import anchors, target
from tui_console.tools.tool import Json

DEFINITIONS = ("$defs", "definitions")
_TABLES = {"properties", "patternProperties", "dependentSchemas", "dependencies"}
_OF_ITEMS = {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"}
_OTHERS = {"anyOf", "oneOf", "allOf", "additionalProperties", "unevaluatedProperties", "propertyNames"}
_CONDITIONS = {"not", "if", "then", "else"}


class Subschema(NamedTuple):
    place: str
    """Where its value stands in the arguments, such as `order.items[]`; empty for the root."""
    schema: Json
    root: Json
    anchors: Json
    """The parts of the root that have an id or an anchor."""
    is_condition: bool = False
    """It only tests a value, and so need not describe it."""

    @property
    def types(self) -> list[Any]:
        kind = self.schema.get("type")
        return kind if isinstance(kind, list) else [kind] if kind else []

    @property
    def fields(self) -> Json:
        """Its own properties, by their places."""
        fields = self.schema.get("properties")
        return {join(self.place, name): each for name, each in fields.items()} if isinstance(fields, dict) else {}

    def follow(self, reference: str) -> Any:
        found = target(reference, self.root)
        return self.anchors.get(reference) if found is None else found


def nodes_of(root: Json, place: str = "") -> list[Subschema]:
    """Gives the schema, and once each schema that it holds or refers to. An unused definition is left out."""
    nodes, seen, waiting = [], set(), deque([Subschema(place, root, root, anchors(root))])
    while waiting:
        node = waiting.popleft()
        if isinstance(node.schema, dict) and id(node.schema) not in seen:
            seen.add(id(node.schema))
            nodes.append(node)
            waiting.extend(_inside(node))
    return nodes


def text_in(data: Any) -> str:
    """Joins every string in JSON data, keys included."""
    texts, waiting = [], [data]
    for item in waiting:
        if isinstance(item, str):
            texts.append(item)
        elif isinstance(item, dict | list):
            waiting += [*item, *item.values()] if isinstance(item, dict) else item
    return "\n".join(texts)


def join(place: str, name: str) -> str:
    return f"{place}.{name}" if place else name


def _inside(node: Subschema) -> Iterator[Subschema]:
    for key, value in node.schema.items():
        if key in _TABLES and isinstance(value, dict):
            yield from (node._replace(place=join(node.place, name), schema=each) for name, each in value.items())
        elif key in _OF_ITEMS or key in _OTHERS or key in _CONDITIONS:
            place = f"{node.place}[]" if key in _OF_ITEMS else node.place
            for each in value if isinstance(value, list) else [value]:
                yield node._replace(place=place, schema=each, is_condition=node.is_condition or key in _CONDITIONS)
        elif key in ("$ref", "$dynamicRef") and isinstance(value, str):
            yield node._replace(schema=node.follow(value))
