"""A copy of a tool's schema that a provider takes. Arguments are still validated against the original."""

import json
from collections.abc import Iterator
from typing import Any

from tui_console.models.providers.rules import ROOT_KEYWORDS, SAFE_PROPERTY, Rules
from tui_console.models.request.names import aliases
from tui_console.tools.schema import alternatives, resolve
from tui_console.tools.tool import Json

MAX_LEVELS = 10
MAX_NODES = 2000
"""Past either limit a part of the schema is left open, so that references cannot blow it up."""

_SILENT = {"title", "definitions", "discriminator", "nullable", "deprecated", "readOnly", "writeOnly"}
_NUMBERS = {"multipleOf", "exclusiveMinimum", "exclusiveMaximum", "minimum", "maximum"}
_COUNTS = {f"{end}{what}" for end in ("min", "max") for what in ("Length", "Items", "Properties")}
_PLAIN: dict[str, Any] = {
    **dict.fromkeys(_NUMBERS | _COUNTS, (int, float)),
    "pattern": str,
    "format": str,
    "uniqueItems": bool,
    "enum": list,
    "default": object,
}
"""The keywords that hold no schema, and the type of each one's value. Any other is said in words."""
_APPLIES = {
    **dict.fromkeys(("properties", "required", "additionalProperties"), ("object", None)),
    **dict.fromkeys(("items", "prefixItems"), ("array", None)),
}
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


class Adapted:
    """`schema` is what to send, and `changes` says how it differs from the original."""

    def __init__(self, original: Json, rules: Rules) -> None:
        self._root = original
        self._rules = rules
        self._changes: dict[str, None] = {}
        self._nodes = 0
        self._names: dict[int, dict[str, str]] = {}
        """For each object of the copy, by its id: the real name of each property."""
        self.schema = self._node(self._plain_root(), (), ())
        self.changes = list(self._changes)

    def restore(self, arguments: Json) -> Json:
        """Put a model's arguments under the properties' real names."""
        return dict(self._rename(arguments, [self.schema], back=True))

    def disguise(self, arguments: Json) -> Json:
        """Put real arguments under the names that the model knows."""
        return dict(self._rename(arguments, [self.schema], back=False))

    def _plain_root(self) -> Json:
        root, branches = resolve(self._root, self._root), alternatives(self._root, self._root)
        plain = {key: value for key, value in root.items() if key not in ROOT_KEYWORDS} | {"type": "object"}
        if root.keys() & ROOT_KEYWORDS or root.get("type") != "object":
            self._changes["the root made a plain object"] = None
        if root.keys() & {"anyOf", "oneOf"} and branches:
            fields: dict[str, list[Any]] = {}
            for branch in branches:
                for name, field in _table(branch.get("properties")).items():
                    if field not in fields.setdefault(name, []):
                        fields[name].append(field)
            needs = [_required(branch) for branch in branches]
            plain["properties"] = {name: f[0] if len(f) == 1 else {"anyOf": f} for name, f in fields.items()}
            plain["required"] = [name for name in needs[0] if all(name in other for other in needs)]
            if any(need != needs[0] for need in needs):
                either = " or ".join(f"({', '.join(need)})" for need in needs)
                plain["description"] = f"{root.get('description', '')} Give {either}.".strip()
        return plain

    def _node(self, given: Any, path: tuple[str, ...], inside: tuple[str, ...]) -> Json:
        self._nodes += 1
        reference = _table(given).get("$ref")
        schema = resolve(given, self._root)
        if isinstance(reference, str):
            self._changes["references inlined"] = None
        if inside.count(str(reference)) > 1 or len(inside) > 2 * MAX_LEVELS or self._is_full(path):
            self._say(path, "left open, as it nests too far")
            schema = {"type": schema.get("type", "object"), "description": schema.get("description")}
            schema |= {} if schema["type"] in _TYPES.values() else {"type": "object"}
        inside = (*inside, reference if isinstance(reference, str) else "")
        if isinstance(schema.get("anyOf") or schema.get("oneOf") or schema.get("type"), list):
            return self._union(schema, path, inside)
        return self._single(schema, path, inside)

    def _is_full(self, path: tuple[str, ...]) -> bool:
        return len(path) > MAX_LEVELS or self._nodes > MAX_NODES

    def _union(self, schema: Json, path: tuple[str, ...], inside: tuple[str, ...]) -> Json:
        outer: Json = {key: schema[key] for key in ("description", "default") if key in schema}
        shared = {key: value for key, value in schema.items() if key not in (*outer, "anyOf", "oneOf")}
        options = schema.get("anyOf") or schema.get("oneOf")
        options = options if isinstance(options, list) else [{"type": kind} for kind in schema["type"]]
        branches = [self._node(shared | _table(option), path, inside) for option in options]
        flat = [leaf for branch in branches for leaf in branch.get("anyOf", [branch])]
        return self._keywords(outer, {"anyOf": flat} if flat else {}, path)

    def _single(self, schema: Json, path: tuple[str, ...], inside: tuple[str, ...]) -> Json:
        rest = dict(schema)
        if "const" in rest:
            rest["enum"] = [rest.pop("const")]
        kind = _kind(rest)
        if kind == "null":
            return {"type": "null"}
        rest = {key: value for key, value in rest.items() if key != "type" and kind in _APPLIES.get(key, (kind,))}
        if kind and isinstance(rest.get("enum"), list):
            rest["enum"] = [value for value in rest["enum"] if value is not None]
        node: Json = {"type": kind} if kind else {}
        if kind == "object":
            self._object(rest, node, path, inside)
        elif kind == "array":
            items = rest.pop("prefixItems", None) or rest.get("items")
            rest.pop("items", None)
            if not isinstance(items, dict):
                self._say(path, "items added")
            items = {"anyOf": items} if isinstance(items, list) else items
            node["items"] = self._node(items, (*path, "items"), inside)
        elif not kind and self._rules.typed:
            node["anyOf"] = [{"type": each} for each in ("string", "number", "boolean", "object")]
        return self._keywords(rest, node, path)

    def _object(self, rest: Json, node: Json, path: tuple[str, ...], inside: tuple[str, ...]) -> None:
        required = _required(rest)
        fields = _table(rest.pop("properties", None))
        fields = fields | {name: {} for name in required if name not in fields}
        rest.pop("required", None)
        names = aliases({name: name for name in fields}, SAFE_PROPERTY)
        self._names[id(node)] = {alias: name for name, alias in names.items()}
        node["properties"] = {names[name]: self._node(field, (*path, name), inside) for name, field in fields.items()}
        if required:
            node["required"] = [names[name] for name in required]
        for name, alias in names.items():
            if alias != name:
                self._say((*path, name), f"sent as {alias}")
        if (more := rest.get("additionalProperties")) is not None and self._rules.takes("additionalProperties", more):
            del rest["additionalProperties"]
            node["additionalProperties"] = more if isinstance(more, bool) else self._node(more, (*path, "*"), inside)

    def _keywords(self, rest: Json, node: Json, path: tuple[str, ...]) -> Json:
        """Copy the keywords that the provider takes, and say the others in the description."""
        words = []
        for key, value in rest.items():
            if key in _SILENT or key == "description" or key.startswith(("$", "x-")):
                continue
            fits = isinstance(value, _PLAIN.get(key, ())) and not (key in _NUMBERS and isinstance(value, bool))
            if fits and self._rules.takes(key, value):
                node[key] = value
            elif value not in (None, "", [], {}):
                words.append(f"{key}: {json.dumps(value, ensure_ascii=False)}")
                self._say(path, f"{key} moved into the description")
        description = rest.get("description") if isinstance(rest.get("description"), str) else ""
        if description := f"{description} ({'; '.join(words)})".strip() if words else description:
            node["description"] = description
        return node

    def _say(self, path: tuple[str, ...], change: str) -> None:
        self._changes[f"{'.'.join(path)}: {change}" if path else change] = None

    def _rename(self, value: Any, nodes: list[Json], back: bool) -> Any:
        branches = list(_branches(nodes))
        if isinstance(value, list) and branches:
            return [self._rename(item, [b["items"] for b in branches if "items" in b], back) for item in value]
        if not (isinstance(value, dict) and branches):
            return value
        real = {alias: name for branch in branches for alias, name in self._names.get(id(branch), {}).items()}
        known = {name: alias for alias, name in real.items()}
        renamed = {}
        for key, item in value.items():
            alias = key if back and key in real else known.get(key, key)
            inner = [b.get("properties", {}).get(alias, b.get("additionalProperties")) for b in branches]
            renamed[real.get(key, key) if back else alias] = self._rename(item, list(map(_table, inner)), back)
        return renamed


def _branches(nodes: list[Json]) -> Iterator[Json]:
    return (branch for node in nodes for branch in node.get("anyOf", [node]) if branch)


def _kind(schema: Json) -> str | None:
    """Give a schema's type, which is often left for the reader to infer."""
    if schema.get("type") in (*_TYPES.values(), "null"):
        return str(schema["type"])
    if isinstance(schema.get("enum"), list) and len(kinds := {type(value) for value in schema["enum"]}) == 1:
        return _TYPES.get(kinds.pop())
    return "object" if "properties" in schema else "array" if "items" in schema else None


def _table(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _required(schema: Json) -> list[str]:
    names = schema.get("required")
    return list(dict.fromkeys(name for name in names if isinstance(name, str))) if isinstance(names, list) else []
