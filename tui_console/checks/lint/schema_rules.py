"""The lint rules that read a tool's schema."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from tui_console.base.text import one_line
from tui_console.models.providers import rules
from tui_console.models.providers.rules import Rules
from tui_console.tools.schema import MAX_DEPTH, depth, resolve, target
from tui_console.tools.tool import Json

_TABLES = {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
_LISTS = {"anyOf", "oneOf", "allOf", "prefixItems", "items"}
_SINGLES = {"items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else"}
_SINGLES |= {"additionalItems", "unevaluatedItems", "unevaluatedProperties"}
_REMARKS = {"title", "default", "examples", "deprecated", "readOnly", "writeOnly", "definitions", "nullable"}
"""With those that start with $ or x-, the keywords that constrain nothing, so that a client can just leave them out."""
_GENERATED = {"$ref", "additionalProperties", "discriminator"}
"""What a plugin's schema holds without its author's doing."""


def providers(refuses: Callable[[Rules], object]) -> str:
    """For example "OpenAI, Gemini and Mistral"; empty for none."""
    *others, last = [each.title for each in rules.ALL if refuses(each)] or [""]
    return f"{', '.join(others)} and {last}" if others else last


class Validity:
    """Checks a schema node by node, since most nodes are alike and checking against the metaschema is slow."""

    def __init__(self) -> None:
        self._known: dict[str, str | None] = {}

    def problem(self, node: Json, dialect: Any) -> str | None:
        from jsonschema import Draft202012Validator, SchemaError, validators

        bare = {key: _hollow(key, value) for key, value in node.items()}
        text = json.dumps([dialect, bare])
        if text not in self._known:
            declared = {"$schema": dialect} if isinstance(dialect, str) else {}
            try:
                validators.validator_for(declared, default=Draft202012Validator).check_schema(bare)
                self._known[text] = None
            except SchemaError as error:
                is_foreign_pattern = error.validator == "format" and _is_javascript(str(error.instance))
                self._known[text] = None if is_foreign_pattern else _explain(error)
            except ValueError:
                self._known[text] = "`$schema` is not a URL. Correct or remove that keyword"
        return self._known[text]


def _is_javascript(pattern: str) -> bool:
    """Whether a pattern is sound apart from what only JavaScript's syntax has."""
    plain = re.sub(r"\(\?<\w+>", "(", re.sub(r"\\[pPu]\{[\w=]+\}|\\k<\w+>|\[\^\]", r"\\x61", pattern))
    with suppress(re.error):
        return plain != pattern and bool(re.compile(plain))
    return False


def _explain(error: Any) -> str:
    keyword = next(iter(error.absolute_path), "")
    if keyword == "type":
        return f"{error.instance!r} is not a type. Use string, number, integer, boolean, array, object or null"
    return f"`{keyword}`: {one_line(error.message)}. Correct or remove that keyword"


def _hollow(key: str, value: Any) -> Any:
    """A keyword's value without the schemas inside it, and without what varies to no effect."""
    if key == "patternProperties" and isinstance(value, dict):
        return {name: {} if isinstance(inner, dict) else inner for name, inner in value.items()}
    if key in _TABLES and isinstance(value, dict):
        return {name: inner for name, inner in value.items() if not isinstance(inner, dict)}
    if key in _LISTS and isinstance(value, list):
        return [{} if isinstance(inner, dict) else inner for inner in value]
    if key in _SINGLES and isinstance(value, dict):
        return {}
    if key == "required" and isinstance(value, list) and all(isinstance(name, str) for name in value):
        return value if len(set(value)) < len(value) else ["name"]
    return "" if key == "default" or (key in ("description", "title") and isinstance(value, str)) else value


def _nodes(node: Any, place: str = "") -> Iterator[tuple[str, Json]]:
    """The schema and each one inside it, with where it is, such as `order.items`."""
    if not isinstance(node, dict):
        return
    yield place, node
    for key, value in node.items():
        if key in _TABLES and isinstance(value, dict):
            for name, inner in value.items():
                yield from _nodes(inner, f"{place}.{name}".removeprefix("."))
        elif key in _LISTS | _SINGLES:
            for inner in value if isinstance(value, list) else [value]:
                yield from _nodes(inner, f"{place}[]" if key in ("items", "prefixItems") else place)


def check(schema: Json, is_plugin: bool, validity: Validity) -> Iterator[tuple[str, str]]:
    """Each rule that the schema breaks, with a message."""
    if depth(schema) > 2 * MAX_DEPTH:
        yield "invalid-schema", f"Its schema is nested more than {2 * MAX_DEPTH} levels deep. Flatten it."
        return
    nodes = list(_nodes(schema))
    if wrong := sorted(schema.keys() & rules.ROOT_KEYWORDS) or schema.get("type") != "object":
        what = 'no `"type": "object"`' if wrong is True else f"`{wrong[0]}`"
        fix = 'Make the root `{"type": "object", "properties": {...}}`, and put any union inside a property.'
        yield "root-schema", f"The root of its schema has {what}, which {rules.OPENAI.title} rejects. {fix}"
    for place, node in nodes:
        if problem := validity.problem(node, schema.get("$schema")) or _dangling(node, schema):
            yield "invalid-schema", f"Its schema is invalid at {place or 'the root'}: {problem}."
        yield from _names(node)
        if "array" in _types(node) and not node.keys() & {"items", "prefixItems"}:
            refusing = f"{rules.OPENAI.title} and {rules.GEMINI.title}"
            yield "array-items", f"{place} is an array without `items`, which {refusing} reject. Say what it holds."
    yield from _keywords(nodes, _REMARKS | _GENERATED if is_plugin else _REMARKS)


def _types(node: Json) -> list[Any]:
    return node["type"] if isinstance(node.get("type"), list) else [node.get("type")]


def _dangling(node: Json, root: Json) -> str | None:
    """What the metaschema lets through: a reference to nothing, and a required property that is not there."""
    reference = node.get("$ref")
    if isinstance(reference, str) and not _leads_somewhere(reference, root):
        return f"`$ref` {reference!r} leads nowhere. Define it in this schema's `$defs`, or write it out in place"
    fields, required = resolve(node, root).get("properties", {} if node is root else None), node.get("required")
    is_whole = "object" in _types(node) and not node.keys() & {"anyOf", "oneOf", "patternProperties"}
    if is_whole and isinstance(fields, dict) and isinstance(required, list):
        for name in (name for name in required if name not in fields):
            return f"{name!r} is required, but is not among the properties. Add it there, or take it out of `required`"
    return None


def _leads_somewhere(reference: str, root: Json) -> bool:
    if not reference.startswith("#/"):
        return reference == "#" or any(reference in (n.get("$id"), f"#{n.get('$anchor')}") for _, n in _nodes(root))
    return target(reference, root) is not None


def _names(node: Json) -> Iterator[tuple[str, str]]:
    fields = node.get("properties")
    for name in fields if isinstance(fields, dict) else ():
        if rules.SAFE_PROPERTY.fullmatch(name):
            continue
        if refusing := providers(lambda each, name=name: not re.fullmatch(each.property_name, name)):  # type: ignore[misc]
            fix = f"Use up to {rules.MAX_NAME} letters, digits and underscores."
            yield "parameter-name", f"The parameter name {one_line(name, 80)!r} is rejected by {refusing}. {fix}"


def _keywords(nodes: list[tuple[str, Json]], harmless: set[str]) -> Iterator[tuple[str, str]]:
    rejecting = [each for each in rules.ALL if each.rejects]
    places: dict[str, dict[str, None]] = defaultdict(dict)
    for place, node in nodes:
        for key, value in node.items():
            if key not in harmless and (key == "$ref" or not key.startswith(("$", "x-"))):
                for each in (each for each in rejecting if not each.takes(key, value)):
                    places[each.title][f"`{key}` at {place or 'the root'}"] = None
    for title, found in places.items():
        fix = "Say the constraint in the description instead, and check it in the tool."
        fix = "Anchor a pattern with ^ and $." if all(each.startswith("`pattern`") for each in found) else fix
        yield "keyword", f"{title} rejects {one_line(', '.join(found), 400)} unless a client adapts the schema. {fix}"
