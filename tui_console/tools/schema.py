"""Reading JSON Schemas, and checking arguments against them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any
from urllib.parse import unquote

from tui_console.base.errors import suggestion
from tui_console.secrets.masking import is_password_name
from tui_console.tools.tool import Json

MAX_DEPTH = 64
"""How deeply arguments may nest, and how many references are followed in a row."""
FORMATS = ("date", "email", "ipv4", "ipv6", "uuid")
"""Those that a form checks."""


def resolve(schema: Any, root: Json) -> Json:
    """A schema with its local `$ref` followed and its `allOf` merged."""
    for _ in range(MAX_DEPTH):
        if not isinstance(schema, dict):
            break
        rest = {key: value for key, value in schema.items() if key not in ("$ref", "allOf")}
        if isinstance(schema.get("$ref"), str):
            schema = _merge(target(schema["$ref"], root), rest)
        elif isinstance(schema.get("allOf"), list) and schema["allOf"]:
            first, *others = schema["allOf"]
            first = target(first["$ref"], root) if isinstance(first, dict) and "$ref" in first else first
            schema = _merge(first, rest | ({"allOf": others} if others else {}))
        else:
            return schema
    return {}


def target(reference: str, root: Json) -> Any:
    """What a local `$ref` points at, or None."""
    node: Any = root if reference.startswith("#") else {}
    for part in reference.split("/")[1:]:
        members = {str(index): item for index, item in enumerate(node)} if isinstance(node, list) else node
        node = members.get(unquote(part).replace("~1", "/").replace("~0", "~")) if isinstance(members, dict) else None
    return node


def _merge(base: Any, over: Json) -> Json:
    merged = (base if isinstance(base, dict) else {}) | over
    for key, kind in (("properties", dict), ("required", list), ("allOf", list)):
        if isinstance(base, dict) and isinstance(base.get(key), kind) and isinstance(over.get(key), kind):
            merged[key] = base[key] | over[key] if kind is dict else base[key] + over[key]
    return merged


def alternatives(schema: Any, root: Json, levels: int = 3) -> list[Json]:
    """The branches of a union, each with at most one `type`; a plain schema is its own one branch."""
    schema = resolve(schema, root)
    shared = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf", "type")}
    options, kind = schema.get("anyOf") or schema.get("oneOf"), schema.get("type")
    typed = [shared | {"type": each} for each in (kind if isinstance(kind, list) else [kind]) if isinstance(each, str)]
    if not isinstance(options, list) or not levels:
        return typed or [shared]
    base = typed[0] if len(typed) == 1 else shared
    return [branch for each in options for branch in alternatives(_merge(base, resolve(each, root)), root, levels - 1)]


def properties(schema: Any, root: Json) -> dict[str, Json]:
    """The named fields of an object, resolved, from all branches."""
    return {
        name: resolve(field, root)
        for branch in alternatives(schema, root)
        if isinstance(branch.get("properties"), dict)
        for name, field in branch["properties"].items()
    }


def required(schema: Any, root: Json | None = None) -> list[str]:
    names = resolve(schema, schema if root is None else root).get("required")
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []


def takes_other_keys(schema: Json) -> bool:
    """Whether it says that it takes keys which it does not name."""
    return bool(schema.get("additionalProperties") or schema.get("patternProperties"))


def is_free_form(schema: Json) -> bool:
    """Whether it takes arguments, but names none."""
    return takes_other_keys(schema) and not properties(schema, schema)


def is_password(name: str, schema: Any, root: Json) -> bool:
    branches = alternatives(schema, root) if schema else []
    return is_password_name(name) or any(branch.get("format") == "password" for branch in branches)


def passwords(arguments: Json, root: Json) -> Iterator[str]:
    """The passwords and keys among the arguments, by their names or formats, at any depth."""
    found: list[tuple[str, Any, Any]] = [("", arguments, root)]
    for name, value, schema in found:
        if isinstance(value, dict):
            fields = properties(schema, root) if schema else {}
            found += [(str(key), item, fields.get(key)) for key, item in value.items()]
        elif isinstance(value, list):
            items = next((branch["items"] for branch in alternatives(schema, root) if "items" in branch), None)
            found += [(name, item, items) for item in value if isinstance(item, dict | list | str)]
        elif isinstance(value, str) and is_password(name, schema, root):
            yield value


def defaults(schema: Json) -> Json:
    return {name: field["default"] for name, field in properties(schema, schema).items() if "default" in field}


def choices(schema: Any, root: Json) -> list[Any]:
    """The values that a schema allows by name: its enums and constants."""
    found = [b.get("enum", [b["const"]] if "const" in b else []) for b in alternatives(schema, root)]
    return [value for values in found if isinstance(values, list) for value in values]


def titles(schema: Any, root: Json) -> list[tuple[Any, str]]:
    """The choices that have a name for people, as a constant's `title` or in `enumNames`."""
    branches = alternatives({key: rule for key, rule in resolve(schema, root).items() if key != "title"}, root)
    found = [(branch["const"], str(branch["title"])) for branch in branches if branch.keys() >= {"const", "title"}]
    for branch in branches:
        if isinstance(branch.get("enum"), list) and isinstance(branch.get("enumNames"), list):
            found += zip(branch["enum"], map(str, branch["enumNames"]), strict=False)
    return found


def suggestions(schema: Any, root: Json) -> list[Any]:
    """The values worth offering to someone who types: choices, true and false, and examples."""
    branches = alternatives(schema, root)
    flags = [True, False] if any(branch.get("type") == "boolean" for branch in branches) else []
    examples = [each for branch in branches if isinstance(branch.get("examples"), list) for each in branch["examples"]]
    return [*choices(schema, root), *flags, *examples]


def from_text(text: str, schema: Any, root: Json) -> Any:
    """The value that typed text stands for: the text itself where a string fits, else its JSON."""
    branches, named = alternatives(schema, root), choices(schema, root)
    kinds = {branch.get("type") for branch in branches}
    if text == "null" and "null" in kinds:
        return None
    if text in named or ("string" in kinds and not (text[:1] in ("[", "{") and kinds & {"array", "object"})):
        return text
    if "boolean" in kinds and text.lower() in ("true", "yes", "on", "false", "no", "off"):
        return text.lower() in ("true", "yes", "on")
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_constant=str)
    for kind, number in (("integer", int), ("number", float)):  # 007, +5 and .5 are not JSON
        with suppress(ValueError):
            if kind in kinds and not text.strip("+-.0123456789"):
                return number(text)
    return text


def decode_strings(arguments: Json, schema: Json) -> Json:
    """Models send objects, lists and numbers as JSON strings; decode those where no string is allowed."""

    def decode(value: Any, field: Json) -> Any:
        kinds = {branch.get("type") for branch in alternatives(field, schema)}
        return from_text(value, field, schema) if isinstance(value, str) and not kinds & {"string", None} else value

    fields = properties(schema, schema)
    return {name: decode(value, fields.get(name, {})) for name, value in arguments.items()}


def problems(value: Any, schema: Json, formats: bool = False) -> list[str]:
    """What keeps `value` from fitting `schema`. A schema that cannot be evaluated is left to the tool to enforce."""
    from jsonschema import Draft202012Validator, FormatChecker, validators
    from jsonschema.exceptions import best_match
    from referencing import Registry

    if depth(value) > MAX_DEPTH:
        return [f"nested more than {MAX_DEPTH} levels deep"]
    try:
        json.dumps(value, allow_nan=False, default=str)
    except ValueError:
        return ["NaN and Infinity are not JSON"]
    try:
        # An empty registry, so that a `$ref` to a URL is never fetched.
        kind = _with_safe_patterns(validators.validator_for(schema, default=Draft202012Validator))
        rules = {key: rule for key, rule in schema.items() if key != "$schema"}
        validator = kind(rules, registry=Registry(), format_checker=FormatChecker(FORMATS if formats else ()))
        errors = [best_match(_plausible(error)) for error in validator.iter_errors(value)]
    except Exception:
        return []
    return [_explain(error) for error in errors[:10]]


@cache
def _with_safe_patterns(kind: Any) -> Any:
    """Python's `re` lacks JavaScript's `\\p{L}`, and can take minutes over one pattern, so pydantic's is used."""
    from jsonschema import ValidationError, validators

    def check(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[Any]:
        if isinstance(value, str) and (matcher := _matcher(pattern)) and not matcher.isinstance_python(value):
            yield ValidationError(f"{value!r} does not match {pattern!r}")

    return validators.extend(kind, {"pattern": check})  # type: ignore[no-untyped-call]


@lru_cache(maxsize=256)
def _matcher(pattern: str) -> Any:
    """None for a pattern that the engine cannot take, such as one with a look-ahead."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    with suppress(SchemaError):
        return SchemaValidator(core_schema.str_schema(pattern=pattern))
    return None


def _plausible(error: Any) -> list[Any]:
    """For a union, the errors from the branches that have the right type, and the right value in a constant field."""
    tagged = [each for each in error.context if each.validator == "const" and len(each.relative_path) == 1]
    others = {each.relative_schema_path[0] for each in tagged}
    meant = [each for each in error.context if each.relative_schema_path[0] not in others] or error.context
    return [each for each in meant if each.validator != "type" or each.relative_path] or [error]


def _explain(error: Any) -> str:
    message = error.message
    if error.context and all(each.validator == "type" and not each.relative_path for each in error.context):
        kinds = dict.fromkeys(repr(each.validator_value) for each in error.context)
        message = f"{error.instance!r} is not of type {' or '.join(kinds)}"
    if len(message) >= 300:  # only whole words stay, since half a secret would not be masked
        message = f"{message[:140].rpartition(' ')[0]} … {message[-140:].partition(' ')[2]}".lstrip()
    if error.validator == "additionalProperties":
        known = error.schema.get("properties", {})
        message += "." + "".join(suggestion(key, known) for key in error.instance if key not in known)
    place = ".".join(map(str, error.absolute_path))
    return f"{place}: {message}" if place else str(message)


def depth(value: Any) -> int:
    """How many levels of objects and arrays there are."""
    levels, layer = 0, [value]
    while layer := [node for node in layer if isinstance(node, dict | list)]:
        levels += 1
        layer = [child for node in layer for child in (node.values() if isinstance(node, dict) else node)]
    return levels
