"""Reads what a JSON Schema says about a value: its branches, fields and choices.

Any schema may be given, however wrong. Each function follows a reference at most once, so none can take long.
"""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from tui_console.tools.tool import Json

MAX_BRANCHES = 2_000
"""How many branches of one union are read."""


def target(reference: str, root: Json) -> Any:
    """Find what a local `$ref` points at, or None."""
    if reference != "#" and not reference.startswith("#/"):
        return None
    node: Any = root
    for part in reference.split("/")[1:]:
        key = unquote(part).replace("~1", "/").replace("~0", "~")
        if isinstance(node, list) and key.isdecimal() and int(key) < len(node):
            node = node[int(key)]
        else:
            node = node.get(key) if isinstance(node, dict) else None
    return node


def anchors(root: Json) -> Json:
    """Find the subschemas that have names, by the references that would lead to them."""
    named: Json = {}
    nodes: list[Any] = [root]
    for node in nodes:
        if isinstance(node, dict):
            for key, prefix in (("$id", ""), ("id", ""), ("$anchor", "#"), ("$dynamicAnchor", "#")):
                if isinstance(node.get(key), str):
                    named.setdefault(prefix + node[key], node)
            nodes += node.values()
        elif isinstance(node, list):
            nodes += node
    return named


def resolve(schema: Any, root: Json) -> Json:
    """Follow a schema's local `$ref` and merge its `allOf`. Its own keywords win."""
    merged: Json = {}
    waiting, seen = [schema], set()
    while waiting:
        node = waiting.pop()
        if not isinstance(node, dict) or id(node) in seen:
            continue
        seen.add(id(node))
        merged = _merge(node, merged)
        if isinstance(node.get("allOf"), list):
            waiting += node["allOf"]
        if isinstance(node.get("$ref"), str):
            waiting.append(target(node["$ref"], root))
    return {key: value for key, value in merged.items() if key not in ("$ref", "allOf")}


def _merge(base: Json, over: Json) -> Json:
    merged = base | over
    if isinstance(base.get("properties"), dict) and isinstance(over.get("properties"), dict):
        merged["properties"] = base["properties"] | over["properties"]
    if isinstance(base.get("required"), list) and isinstance(over.get("required"), list):
        merged["required"] = base["required"] + [name for name in over["required"] if name not in base["required"]]
    return merged


def is_nullable(schema: Json) -> bool:
    """Tell whether a schema allows null in the way of OpenAPI 3.0 or of Swagger."""
    return schema.get("nullable") is True or schema.get("x-nullable") is True


def alternatives(schema: Any, root: Json) -> list[Json]:
    """List the branches of a union, each with at most one `type`. A plain schema is its own one branch."""
    branches: list[Json] = []
    waiting, opened = [(dict[str, Any](), schema)], set()
    may_be_null = False
    while waiting and len(branches) < MAX_BRANCHES:
        inherited, node = waiting.pop()
        node = _merge(inherited, resolve(node, root))
        may_be_null |= is_nullable(node)
        shared = {key: value for key, value in node.items() if key not in ("anyOf", "oneOf", "type")}
        kinds = node["type"] if isinstance(node.get("type"), list) else [node.get("type")]
        typed = [shared | {"type": kind} for kind in kinds if isinstance(kind, str)]
        options = node.get("anyOf") or node.get("oneOf")
        if not isinstance(options, list):
            branches += typed or [shared]
        elif id(options) not in opened:
            opened.add(id(options))
            waiting += [(typed[0] if len(typed) == 1 else shared, option) for option in reversed(options)]
    if may_be_null and not any(branch.get("type") == "null" for branch in branches):
        branches.append({"type": "null"})
    return branches or [{}]


def properties(schema: Any, root: Json) -> dict[str, Json]:
    """Give the named fields of an object, resolved, from all branches."""
    fields: Json = {}
    for branch in alternatives(schema, root):
        if isinstance(branch.get("properties"), dict):
            fields |= branch["properties"]
    return {name: resolve(field, root) for name, field in fields.items()}


def required(schema: Any, root: Json | None = None) -> list[str]:
    names = resolve(schema, schema if root is None else root).get("required")
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []


def takes_other_keys(schema: Json) -> bool:
    """Tell whether an object's schema says that it takes keys which it does not name."""
    return bool(schema.get("additionalProperties") or schema.get("patternProperties"))


def is_free_form(schema: Json) -> bool:
    """Tell whether an object's schema takes arguments, but names none."""
    return takes_other_keys(schema) and not properties(schema, schema)


def defaults(schema: Json) -> Json:
    return {name: field["default"] for name, field in properties(schema, schema).items() if "default" in field}


def choices(schema: Any, root: Json) -> list[Any]:
    """List the values that a schema allows by name: its enums and constants."""
    found = [b.get("enum", [b["const"]] if "const" in b else []) for b in alternatives(schema, root)]
    return [value for values in found if isinstance(values, list) for value in values]


def titles(schema: Any, root: Json) -> list[tuple[Any, str]]:
    """List the choices that have a name for people, as a constant's `title` or in `enumNames`."""
    branches = alternatives({key: rule for key, rule in resolve(schema, root).items() if key != "title"}, root)
    found = [(branch["const"], str(branch["title"])) for branch in branches if branch.keys() >= {"const", "title"}]
    for branch in branches:
        if isinstance(branch.get("enum"), list) and isinstance(branch.get("enumNames"), list):
            found += zip(branch["enum"], map(str, branch["enumNames"]), strict=False)
    return found


def suggestions(schema: Any, root: Json) -> list[Any]:
    """List the values worth offering to someone who types: choices, true and false, and examples."""
    branches = alternatives(schema, root)
    flags = [True, False] if any(branch.get("type") == "boolean" for branch in branches) else []
    examples = [each for branch in branches if isinstance(branch.get("examples"), list) for each in branch["examples"]]
    return [*choices(schema, root), *flags, *examples]


def strings(arguments: Json, root: Json) -> Iterator[tuple[str, str, list[Json]]]:
    """Give each string among the arguments, at any depth, after its field's name and before its field's branches."""
    groups: list[tuple[str, list[Any], Any]] = [("", [arguments], root)]
    for name, values, schema in groups:  # the values of one field go together, so that its schema is read once
        branches = alternatives(schema, root)
        members: dict[str, list[Any]] = {}
        items: list[Any] = []
        for value in values:
            if isinstance(value, dict):
                for key, member in value.items():
                    members.setdefault(str(key), []).append(member)
            elif isinstance(value, list):
                items += value
            elif isinstance(value, str):
                yield name, value, branches
        fields = properties(schema, root) if members else {}
        groups += [(key, found, fields.get(key)) for key, found in members.items()]
        if items:
            groups.append((name, items, next((branch["items"] for branch in branches if "items" in branch), None)))
