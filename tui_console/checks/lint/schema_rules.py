"""The rules that find what misleads a model, or a provider, in one tool's schemas. Each is given a Definition."""

import difflib
import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from tui_console.checks.lint.nodes import DEFINITIONS, Subschema, join
from tui_console.checks.lint.rule import Definition, Problem, refused_by, rule
from tui_console.models.providers import rules as providers
from tui_console.tools.schema import alternatives, problems, resolve
from tui_console.tools.tool import Json

MIN_UNUSED = 100
"""Fewer characters of unused definitions are not worth a finding."""
_FOR_TYPES = {
    ("string",): ("minLength", "maxLength", "pattern"),
    ("number", "integer"): ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    ("array",): ("items", "prefixItems", "minItems", "maxItems", "uniqueItems"),
    ("object",): ("properties", "required", "additionalProperties", "minProperties", "maxProperties"),
}
_TYPES_OF = {keyword: types for types, keywords in _FOR_TYPES.items() for keyword in keywords}
_SAYS_WHAT = {"type", "enum", "const", "anyOf", "oneOf", "allOf", "$ref", "$dynamicRef"}
_SAYS_ITEMS = {"items", "prefixItems", "$ref", "allOf"}
_REMARKS = {"title", "default", "example", "examples", "deprecated", "readOnly", "writeOnly", "definitions", "nullable"}
"""With those that start with $ or x-, the keywords that constrain nothing, so that a client can just leave them out."""
_GENERATED = {"additionalProperties", "discriminator", "propertyNames", "format", "const"}
"""Every schema generator writes these, so every client has had to learn to adapt them."""
_KNOWN = {*_TYPES_OF, *_SAYS_WHAT, *_REMARKS, *_GENERATED, "description", "not", "if", "then", "else", "contains"}
_KNOWN |= {"patternProperties", "additionalItems", "unevaluatedItems", "unevaluatedProperties", "dependencies"}
_KNOWN |= {"dependentRequired", "dependentSchemas", "minContains", "maxContains", "enumNames", "contentSchema"}
_CONSTRAINTS = _KNOWN - _REMARKS - _GENERATED - {"$ref", "$dynamicRef"}
_FOR_A_CONSTRAINT = "Say the constraint in the description instead, and check it in the tool."
_FOR_A_PATTERN = r"Anchor a pattern with ^ and $, write [0-9] for \d and the like, and use no lookaround."


def _parameters(tool: Definition) -> Iterator[tuple[str, Json]]:
    """Yields the place and the schema of each parameter, at any depth."""
    for node in tool.inputs:
        if not node.is_condition:
            yield from ((place, field) for place, field in node.fields.items() if isinstance(field, dict))


@rule("root-schema", "error")
def root_schema(tool: Definition) -> Iterator[Problem]:
    wrong = [f"`{key}`" for key in sorted(tool.schema.keys() & providers.ROOT_KEYWORDS)]
    if wrong or (tool.is_plugin and tool.schema.get("type") != "object"):
        fix = 'Make the root `{"type": "object", "properties": {...}}`, and put any union inside a property.'
        refusing = (providers.OPENAI, providers.AZURE, providers.ANTHROPIC)
        cause = f"The root of its schema is no plain object, and so is rejected by {{}}. {fix}"
        yield from refused_by(tool.targets, refusing.__contains__, cause, ", ".join(wrong))


@rule("array-items", "error")
def array_items(tool: Definition) -> Iterator[Problem]:
    refusing = (providers.OPENAI, providers.AZURE, providers.GEMINI)
    cause = "An array without `items` is rejected by {}. Say what it holds."
    for node in tool.inputs:
        if "array" in node.types and not node.is_condition and node.schema.keys().isdisjoint(_SAYS_ITEMS):
            yield from refused_by(tool.targets, refusing.__contains__, cause, node.place)


@rule("parameter-name", "error")
def parameter_name(tool: Definition) -> Iterator[Problem]:
    tables = (node.schema.get("properties") for node in tool.inputs)
    names = dict.fromkeys(name for table in tables if isinstance(table, dict) for name in table)
    cause = f"A parameter's name is rejected by {{}}. Use up to {providers.MAX_NAME} letters, digits and underscores."
    for name in (name for name in names if not providers.SAFE_PROPERTY.fullmatch(name)):

        def refuses(provider: providers.Rules, name: str = name) -> bool:
            return not re.fullmatch(provider.property_name, name)

        yield from refused_by(tool.targets, refuses, cause, name)


@rule("parameter-description", "warning")
def parameter_description(tool: Definition) -> Iterator[Problem]:
    def is_clear(field: Any) -> bool:
        branches = [resolve(field, tool.schema), *alternatives(field, tool.schema)]
        is_described = any(str(branch.get("description") or "").strip() for branch in branches)
        return is_described or all("const" in branch or "properties" in branch for branch in branches[1:])

    fix = "Describe each under `Args:` in the docstring." if tool.is_plugin else "Give each a `description`."
    for place, field in _parameters(tool):
        if not (field.get("description") or is_clear(field)):
            yield Problem(f"Has parameters with no description. {fix}", place)


@rule("untyped-parameter", "warning")
def untyped_parameter(tool: Definition) -> Iterator[Problem]:
    fix = "Annotate each with its type." if tool.is_plugin else "Give each a `type`."
    for place, field in _parameters(tool):
        if field.keys().isdisjoint(_SAYS_WHAT):
            yield Problem(f"Has parameters with no type, for which models often send JSON as a string. {fix}", place)


@rule("impossible", "error")
def impossible(tool: Definition) -> Iterator[Problem]:
    for node in [*tool.inputs, *tool.outputs]:
        if not node.is_condition and (reason := _why_nothing_fits(node)):
            yield Problem(f"No value can fit, since {reason}.", node.place)


def _why_nothing_fits(node: Subschema) -> str | None:
    numbers = {key: value for key, value in node.schema.items() if type(value) in (int, float)}
    pairs = [(f"min{what}", f"max{what}") for what in ("imum", "Length", "Items", "Properties")]
    pairs += [
        ("exclusiveMinimum", "maximum"),
        ("minimum", "exclusiveMaximum"),
        ("exclusiveMinimum", "exclusiveMaximum"),
    ]
    for low, high in (pair for pair in pairs if numbers and numbers.keys() >= set(pair)):
        if numbers[low] > numbers[high] or (numbers[low] == numbers[high] and "exclusive" in low + high):
            return f"`{low}` and `{high}` leave nothing between them"
    choices = node.schema.get("enum")
    if isinstance(choices, list) and all(_has_other_type(choice, node) for choice in choices):
        return "its `enum` has no value of its `type`"
    return None


def _has_other_type(value: Any, node: Subschema) -> bool:
    if isinstance(value, str) and "string" in node.types:
        return False
    return bool(problems(value, {key: node.schema[key] for key in ("type", "nullable") if key in node.schema}))


@rule("bad-default", "warning")
def bad_default(tool: Definition) -> Iterator[Problem]:
    """Checks each default but null, which is how many generators say that there is none."""
    shared = {key: tool.schema[key] for key in (*DEFINITIONS, "$schema") if key in tool.schema}
    for node in tool.inputs:
        default = node.schema.get("default")
        if default is not None:
            whole = resolve(node.schema, node.root)
            rest = {key: each for key, each in whole.items() if key not in ("description", "title", "default")}
            if found := problems(default, shared | rest if "$ref" in json.dumps(rest) else rest):
                cause = "A `default` does not fit its own schema, so a model or a form that sends it is refused."
                yield Problem(cause, f"{node.place}: {found[0]}")


@rule("idle-keyword", "warning")
def idle_keyword(tool: Definition) -> Iterator[Problem]:
    for node in [*tool.inputs, *tool.outputs]:
        for key, value in node.schema.items():
            if node.types and key in _TYPES_OF and not any(kind in node.types for kind in _TYPES_OF[key]):
                yield Problem(
                    f"`{key}` applies only to the type {_TYPES_OF[key][0]}, and so limits nothing.", node.place
                )
            elif key in _KNOWN or key.startswith(("$", "x-")):
                continue
            elif meant := _meant(key):
                yield Problem(f"`{key}` is no keyword, and so is ignored. Did you mean `{meant}`?", node.place)
            elif isinstance(value, dict) and isinstance(value.get("type"), str):
                yield Problem("A property stands outside `properties`, and so is ignored.", join(node.place, key))


@cache
def _meant(key: str) -> str | None:
    short = {"min": "minimum", "max": "maximum", "desc": "description", "choices": "enum", "regex": "pattern"}
    spellings = {keyword.lower(): keyword for keyword in _KNOWN} | short
    near = difflib.get_close_matches(key.lower().replace("_", ""), spellings, n=1, cutoff=0.85)
    return spellings[near[0]] if near else None


@rule("unused-definitions", "warning")
def unused_definitions(tool: Definition) -> Iterator[Problem]:
    tables = [table for key in DEFINITIONS if isinstance(table := tool.schema.get(key), dict)]
    used = {id(node.schema) for node in tool.inputs}
    unused = [each for table in tables for each in table.values() if not _is_used(each, used)]
    if (size := len(json.dumps(unused))) >= MIN_UNUSED:
        cause = "Has `$defs` that nothing refers to, and that every request pays for. Leave them out."
        yield Problem(cause, f"{size / len(json.dumps(tool.schema)):.0%} of its schema")


def _is_used(value: Any, used: set[int]) -> bool:
    """Tells whether a definition, or any part of it, is in use."""
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return id(value) in used or any(_is_used(each, used) for each in inner)


@rule("keyword", "warning")
def keyword(tool: Definition) -> Iterator[Problem]:
    used = [(node, key) for node in tool.inputs for key in node.schema if key in _CONSTRAINTS]
    for provider in (each for each in tool.targets if each.rejects and (each.keywords or each.anchored_patterns)):
        for node, key in used:
            if not provider.takes(key, node.schema[key]):
                fix = _FOR_A_PATTERN if key == "pattern" else _FOR_A_CONSTRAINT
                cause = f"{provider.title} rejects a keyword, unless a client adapts the schema. {fix}"
                yield Problem(cause, f"`{key}` at {node.place or 'the root'}")
