"""The rules that find what clients refuse in one tool's definition. Each is given a Definition."""

import re
from collections.abc import Iterator
from typing import Any

import jsonschema_rs

from tui_console.base.nesting import MAX_DEPTH
from tui_console.base.text import one_line
from tui_console.checks.lint.nodes import Subschema
from tui_console.checks.lint.rule import Definition, Problem, rule
from tui_console.checks.lint.tool_rules import HINTS
from tui_console.tools.schema import problems, resolve
from tui_console.tools.tool import Json

ANY_RESULT_SINCE = "2026-07-28"
"""Before this revision of MCP, an output schema must be that of an object."""
_STRING, _OBJECT = {"type": "string"}, {"type": "object"}
_TOOL = {
    "required": ["name", "inputSchema"],
    "properties": {
        "name": {"type": "string", "minLength": 1},
        **dict.fromkeys(("title", "description"), _STRING),
        **dict.fromkeys(("inputSchema", "outputSchema", "_meta"), _OBJECT),
        "annotations": _OBJECT | {"properties": {"title": _STRING, **{hint: {"type": "boolean"} for hint in HINTS}}},
        "icons": {"type": "array", "items": _OBJECT | {"required": ["src"]}},
        "execution": _OBJECT | {"properties": {"taskSupport": {"enum": ["required", "optional", "forbidden"]}}},
    },
}
_DIALECT = re.compile(r"https?://json-schema\.org/(?:draft/(2020-12|2019-09)|(draft-0[467]))/schema#?")
_ESCAPES_OF_JAVASCRIPT = r"^$\.*+?()[]{}|/-dDsSwWbBcfnrtvxukpP0123456789"


@rule("invalid-definition", "error")
def invalid_definition(tool: Definition) -> Iterator[Problem]:
    if tool.is_too_deep:
        yield Problem(f"Its definition is nested more than {2 * MAX_DEPTH} levels deep. Flatten it.")
    elif not tool.is_plugin and (found := problems({key: _shallow(key, v) for key, v in tool.data.items()}, _TOOL)):
        cause = "Breaks the protocol, so the TypeScript client refuses the whole list."
        yield Problem(f"{cause} Leave out a key that has no value.", "; ".join(found))


def _shallow(key: str, value: Any) -> Any:
    """Leaves out what `_meta` holds, which may be anything, and what a schema holds, which has its own rules."""
    return {} if key.endswith(("Schema", "_meta")) and isinstance(value, dict) else value


@rule("invalid-schema", "error")
def invalid_schema(tool: Definition) -> Iterator[Problem]:
    for key, schema in tool.schemas.items():
        may_be_any = tool.is_plugin or (key == "outputSchema" and tool.revision >= ANY_RESULT_SINCE)
        if schema.get("type") != "object" and not may_be_any:
            cause = f'Its {key} lacks `"type": "object"` at the root, so the TypeScript client refuses the whole list.'
            yield Problem(cause)
        faults = [_against_metaschema(schema)]
        for node in tool.inputs if key == "inputSchema" else tool.outputs:
            faults += [_dangling(node), _bad_pattern(node, is_compiled_by_clients=key == "outputSchema")]
            faults += [_required_but_absent(node) if key == "inputSchema" else _refused_by_ajv(node)]
        effect = "Providers reject the request" if key == "inputSchema" else "The TypeScript client cannot use the tool"
        for place, fault in filter(None, faults):
            yield Problem(f"Its {key} is invalid: {fault}. {effect}.", place)


def _against_metaschema(schema: Json) -> tuple[str, str] | None:
    """Checks by the dialect that a schema names, or by 2020-12."""
    dialect = schema.get("$schema", "")
    is_foreign = isinstance(dialect, str) and not _DIALECT.fullmatch(dialect)
    try:
        jsonschema_rs.meta.validate({key: each for key, each in schema.items() if key != "$schema" or not is_foreign})
    except jsonschema_rs.ValidationError as error:
        path = [str(step) for step in error.instance_path]
        place = ".".join(step for step in path[:-1] if step != "properties")
        if path[-1:] == ["type"] and isinstance(error.instance, str):
            return (
                place,
                f"{error.instance!r} is not a type. Use string, number, integer, boolean, array, object or null",
            )
        return place, f"`{path[-1] if path else '$schema'}`: {one_line(error.message, 120)}"
    except (ValueError, jsonschema_rs.ReferencingError):  # half of a surrogate pair, or a dialect named further in
        pass
    return None


def _dangling(node: Subschema) -> tuple[str, str] | None:
    reference = node.schema.get("$ref")
    if isinstance(reference, str) and node.follow(reference) is None:
        return node.place, f"the `$ref` {reference!r} leads nowhere. Define it in this schema's `$defs`"
    return None


def _required_but_absent(node: Subschema) -> tuple[str, str] | None:
    required = node.schema.get("required")
    if not isinstance(required, list) or "object" not in node.types or node.is_condition:
        return None
    whole = resolve(node.schema, node.root)
    fields = whole.get("properties", {} if node.schema is node.root else None)
    if isinstance(fields, dict) and not whole.keys() & {"anyOf", "oneOf", "patternProperties"}:
        for name in (name for name in required if isinstance(name, str) and name not in fields):
            return node.place, f"{name!r} is required, but is not among the properties"
    return None


def _refused_by_ajv(node: Subschema) -> tuple[str, str] | None:
    if "nullable" in node.schema and not node.types:
        return node.place, '`nullable` stands without a `type`. Write `anyOf` with `{"type": "null"}`'
    if any(isinstance(node.schema.get(key), bool) for key in ("exclusiveMinimum", "exclusiveMaximum")):
        return node.place, "an exclusive bound is true or false. Give it the number"
    return None


def _bad_pattern(node: Subschema, is_compiled_by_clients: bool) -> tuple[str, str] | None:
    table = node.schema.get("patternProperties")
    for pattern in [node.schema.get("pattern"), *(table if isinstance(table, dict) else ())]:
        if not isinstance(pattern, str):
            continue
        plain = re.sub(r"\(\?<\w+>", "(", re.sub(r"\\[pPu]\{[\w=]+\}|\\k<\w+>|\\c\w|\[\^?\]", r"\\x61", pattern))
        if not (_compiles(pattern) or _compiles(plain)):
            return node.place, f"the `pattern` {one_line(pattern, 60)!r} is no regular expression"
        escaped, rest = re.findall(r"\\(.)", pattern), re.sub(r"\\.|\[.*?\]", "", pattern)
        is_foreign = re.search(r"\(\?(?:P|[aimsx]+\))", rest) or not set(escaped) <= set(_ESCAPES_OF_JAVASCRIPT)
        if is_compiled_by_clients and is_foreign:
            return node.place, f"the `pattern` {one_line(pattern, 60)!r} has syntax that JavaScript lacks"
    return None


def _compiles(pattern: str) -> bool:
    try:
        jsonschema_rs.validator_for({"pattern": pattern}, offline=True)
    except ValueError:
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError):
            return False
    return True


@rule("boolean-schema", "error")
def boolean_schema(tool: Definition) -> Iterator[Problem]:
    cause = "A property's schema is true or false, so version 1 of the TypeScript client refuses the whole list."
    for root in [*tool.inputs[:1], *tool.outputs[:1]]:
        for place in (place for place, each in root.fields.items() if isinstance(each, bool)):
            yield Problem(f"{cause} Give it a `type`, or write `{{}}`.", place)


@rule("dialect", "warning")
def dialect(tool: Definition) -> Iterator[Problem]:
    named = {key: each["$schema"] for key, each in tool.schemas.items() if isinstance(each.get("$schema"), str)}
    drafts = {key: found[1] or found[2] if (found := _DIALECT.fullmatch(url)) else url for key, url in named.items()}
    fix = "Leave `$schema` out, or name 2020-12."
    if drafts.get("outputSchema", "2020-12") not in ("2020-12", "2019-09", "draft-07", "draft-06"):
        cause = f"Its outputSchema names a dialect for which the TypeScript client refuses every call. {fix}"
        yield Problem(cause, drafts["outputSchema"], severity="error")
    elif (draft := drafts.get("outputSchema", "2020-12")) != "2020-12":
        cause = f"Its outputSchema names {draft}, so clients built on a beta of TypeScript SDK 2 refuse every call."
        yield Problem(f"{cause} {fix}")
    elif (draft := drafts.get("inputSchema", "2020-12")) != "2020-12":
        yield Problem(f"Its inputSchema names {draft}, and a client has to know only 2020-12. {fix}")
