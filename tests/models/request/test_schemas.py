"""The outgoing copy of names and schemas, for input of any shape."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tests.endpoints import OpenAIEndpoint
from tests.endpoints.endpoint import subschemas
from tests.models.bench import make_tool
from tui_console.models.providers import rules
from tui_console.models.request.names import ToolNames, call_ids
from tui_console.models.request.schemas import Adapted

names = st.sampled_from(
    ["a", "a-b", "a_b", "a.b", "a[b]", "_a", "9", "", "é", "城市", "市", "x" * 70, "x" * 71, "type"]
)
leaves = st.sampled_from(
    [
        *(True, {}, {"type": "array"}, {"type": ["string", "null"], "enum": ["a", None]}, {"const": 1}, {"enum": []}),
        *({"$ref": "#"}, {"$ref": "#/$defs/missing"}, {"$ref": "other.json"}, {"type": "date"}, {"type": []}),
        *({"type": "number", "exclusiveMinimum": True}, {"type": "string", "pattern": "a", "required": True}),
        *({"anyOf": []}, {"properties": []}, {"description": 5}, {"not": {"type": "null"}}, {"required": ["z", 1]}),
    ]
)
schemas = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.builds(lambda fields: {"properties": fields, "required": list(fields)}, st.dictionaries(names, inner)),
        st.dictionaries(st.sampled_from(["anyOf", "oneOf", "allOf", "prefixItems"]), st.lists(inner), max_size=2),
        st.dictionaries(st.sampled_from(["items", "additionalProperties"]), inner),
    ),
    max_leaves=8,
).filter(lambda schema: isinstance(schema, dict))


@given(schemas, st.sampled_from(rules.ALL))
def test_any_schema_becomes_one_that_the_provider_takes(schema, provider):
    before = copy.deepcopy(schema)
    sent = Adapted(schema, provider).schema
    assert schema == before
    Draft202012Validator.check_schema(sent)
    OpenAIEndpoint.check_function(OpenAIEndpoint, {"name": "f", "description": "d", "parameters": sent})
    for node in subschemas(sent):
        assert "$ref" not in node and all(provider.takes(key, value) for key, value in node.items())
        assert all(map(rules.SAFE_PROPERTY.fullmatch, node.get("properties", ())))


@given(st.lists(names, unique=True))
def test_aliased_properties_are_restored_at_any_depth(keys):
    row = {"properties": {key: {"type": "integer"} for key in keys}}
    rows = {"anyOf": [{"type": "array", "items": {"$ref": "#/$defs/row"}}, {"type": "null"}]}
    adapted = Adapted({"properties": {"my-rows": rows}, "$defs": {"row": row}}, rules.GEMINI)
    real = {"my-rows": [{key: number for number, key in enumerate(keys)}], "free[key]": 1}
    disguised = adapted.disguise(real)
    assert all(map(rules.SAFE_PROPERTY.fullmatch, disguised["my_rows"][0]))
    assert adapted.restore(disguised) == real


def test_a_plain_schema_is_sent_as_it_is():
    fields = {"n": {"type": "integer", "minimum": 1, "default": 2, "description": "How many."}}
    schema = {"type": "object", "properties": fields, "required": ["n"], "additionalProperties": False}
    adapted = Adapted(schema, rules.OPENAI)
    assert (adapted.schema, adapted.changes) == (schema, [])


def test_a_union_at_the_root_keeps_all_fields_and_says_which_go_together():
    branches = [{"properties": {"kind": {"const": key}, key: {}}, "required": ["kind", key]} for key in "xy"]
    sent = Adapted({"oneOf": branches}, rules.OPENAI).schema
    assert (list(sent["properties"]), sent["required"]) == (["kind", "x", "y"], ["kind"])
    assert [branch["enum"] for branch in sent["properties"]["kind"]["anyOf"]] == [["x"], ["y"]]
    assert sent["description"] == "Give (kind, x) or (kind, y)."


def test_references_that_multiply_and_deep_nesting_stay_small():
    levels = {f"n{n}": {"properties": {k: {"$ref": f"#/$defs/n{n + 1}"} for k in "abcdefgh"}} for n in range(40)}
    deep = {}
    for _ in range(3000):
        deep = {"anyOf": [{"properties": {"next": deep}}]}
    for schema in ({"$ref": "#/$defs/n0", "$defs": levels}, deep):
        adapted = Adapted(schema, rules.OPENAI)
        assert len(json.dumps(adapted.schema)) < 200_000 and "nests too far" in " ".join(adapted.changes)


@pytest.mark.parametrize("short", [False, True])
@given(st.lists(st.tuples(names.filter(lambda name: name and "." not in name), names), unique=True))
def test_tool_aliases_are_legal_distinct_and_the_same_in_any_order(short, pairs):
    tools = [make_tool(f"{source}.{name}") for source, name in pairs]
    table, backwards = ToolNames(tools, short), ToolNames(tools[::-1], short)
    for tool in tools:
        alias = table.alias(tool.id)
        assert rules.SAFE_NAME.fullmatch(alias) and table.find(alias) is tool and backwards.alias(tool.id) == alias


@given(st.lists(st.tuples(st.sampled_from(["", "call_0", "abcdefghi", "x" * 50, "a.b:0"]), st.booleans())))
def test_call_ids_are_distinct_and_stay_the_same_as_the_history_grows(ids):
    given_ids = call_ids(ids, rules.MISTRAL.call_id)
    assert len(set(given_ids)) == len(ids) and all(len(each) == 9 and each.isalnum() for each in given_ids)
    assert call_ids(ids[:-1], rules.MISTRAL.call_id) == given_ids[:-1]
