"""The schemas here that double or backtrack would run for hours if the work were not bounded."""

import datetime
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from tui_console.tools import schema


class Leaf(BaseModel):
    kind: Literal["leaf"]
    size: int


class Both(BaseModel):
    inner: "Node"
    kind: Literal["both"]


class Either(BaseModel):
    inner: "Node | None" = None
    kind: Literal["either"]


Node = Annotated[Leaf | Both | Either, Field(discriminator="kind")]


class Query(BaseModel):
    where: Node


def nested(levels, leaf):
    for _ in range(levels):
        leaf = {"inner": leaf, "kind": "either"}
    return {"where": leaf}


def doubling(keyword, last):
    steps = {
        f"{side}{level}": {keyword: [{"$ref": f"#/$defs/a{level + 1}"}, {"$ref": f"#/$defs/b{level + 1}"}]}
        for level in range(30)
        for side in "ab"
    }
    return {"properties": {"x": {"$ref": "#/$defs/a0"}}, "$defs": steps | {"a30": last, "b30": dict(last)}}


def field(**rules):
    return {"type": "object", "properties": {"x": rules}}


def test_a_deep_tagged_union_is_checked_and_its_error_is_that_of_the_branch_meant():
    root = Query.model_json_schema()
    assert schema.check(nested(40, {"kind": "leaf", "size": 1}), root) == schema.Verdict()
    assert schema.problems(nested(40, {"kind": "leaf", "size": "big"}), root) == [
        f"where{'.inner' * 40}.size: 'big' is not of type 'integer'"
    ]
    assert schema.problems(nested(0, {"kind": "leaf"}), root) == ["where: 'size' is a required property"]
    assert schema.problems(nested(0, {"kind": "lief"}), root) == [
        "where.kind: 'lief' is not one of ['leaf', 'both', 'either']"
    ]


@pytest.mark.parametrize("keyword", ["allOf", "anyOf"])
def test_a_reference_that_doubles_thirty_times_is_checked_explained_and_read(keyword):
    root = doubling(keyword, {"type": "string", "enum": ["on"]})
    assert schema.check({"x": "on"}, root) == schema.Verdict()
    assert "x: 1 is not of type 'string'" in schema.problems({"x": 1}, root)
    assert schema.prepare({"x": None}, root) == ({}, schema.Verdict())
    assert set(schema.suggestions(root["properties"]["x"], root)) == {"on"}
    assert list(schema.passwords({"x": "on"}, root)) == []


def test_a_wide_union_of_unions_is_read():
    steps = {f"s{n}": {"anyOf": [{"$ref": f"#/$defs/s{n + 1}"} for _ in range(500)]} for n in range(4)}
    root = {"$ref": "#/$defs/s0", "$defs": steps | {"s4": {"type": "string"}}}
    assert {branch["type"] for branch in schema.alternatives(root, root)} == {"string"}


@pytest.mark.parametrize("pattern", [r"^(a+)+$", r"^(?=a)(a+)+\1$"])
def test_a_pattern_that_backtracks_ends(pattern):
    text = "a" * 60 + "!"
    assert schema.problems({"x": text}, field(pattern=pattern)) == [f"x: {text!r} does not match {pattern!r}"]
    closed = {"patternProperties": {pattern: {}}, "additionalProperties": False}
    assert schema.problems({text: 1}, closed) == [f"Additional properties are not allowed ({text!r} was unexpected)."]


def test_many_rows_are_checked_for_uniqueness():
    rows = [{"id": number} for number in range(50_000)]
    assert schema.problems({"x": rows}, field(uniqueItems=True)) == []
    [problem] = schema.problems({"x": [*rows, {"id": 7}]}, field(uniqueItems=True))
    assert problem.endswith("has non-unique elements") and len(problem) < 300


@pytest.mark.parametrize(
    ("rules", "good", "bad", "message"),
    [
        ({"multipleOf": 0.01}, 19.99, 19.995, "19.995 is not a multiple of 0.01"),
        ({"multipleOf": 0.1}, 0.1 + 0.2, 0.31, "0.31 is not a multiple of 0.1"),
        ({"type": "string", "nullable": True}, None, 1, "1 is not of type 'string' or 'null'"),
        ({"enum": ["a"], "nullable": True}, None, "b", "'b' is not one of ['a']"),
        ({"allOf": [{"type": "object"}], "x-nullable": True}, None, 1, "1 is not of type 'object' or 'null'"),
        ({"minimum": 5, "exclusiveMinimum": True}, 6, 5, "5 is less than or equal to the minimum of 5"),
        ({"maximum": 5, "exclusiveMaximum": False}, 5, 6, "6 is greater than the maximum of 5"),
        ({"required": ["id", "a"], "properties": {"id": {"readOnly": True}}}, {"a": 1}, {}, "'a' is a required"),
        ({"oneOf": [{"type": "object"}] * 2, "discriminator": {"propertyName": "k"}}, {}, 1, "1 is not of type"),
        ({"items": [{"type": "string"}], "additionalItems": False}, ["a"], ["a", 1], "1 is not allowed here"),
        ({"dependencies": {"a": ["b"]}}, {"b": 1}, {"a": 1}, "'b' is a dependency of 'a'"),
        ({"pattern": r"^\w+$"}, "café", "a b", "does not match"),
        ({"pattern": r"^(?=.*\d)"}, "a1", "a", "does not match"),
        ({"type": "string", "format": "email", "minLength": 1}, "a", "", "'' should be non-empty"),
        ({"oneOf": [{"const": 1}, {"const": 2}]}, 2, 3, "3 is not one of [1, 2]"),
        ({"oneOf": [{"minimum": 1}, {"maximum": 9}]}, 0, 5, "5 fits more than one"),
        ({"properties": {"city": {}}, "additionalProperties": False}, {}, {"cty": 1}, "Did you mean 'city'?"),
    ],
)
def test_each_dialect_takes_what_its_tools_take_and_says_what_it_refuses(rules, good, bad, message):
    assert schema.check({"x": good}, field(**rules)) == schema.Verdict()
    [problem] = schema.problems({"x": bad}, field(**rules))
    assert message in problem


def test_a_null_is_sent_where_it_is_allowed_and_else_dropped_unless_it_is_required():
    row = {"properties": {"a": {"type": "string"}, "b": {"type": "string", "nullable": True}, "c": {"type": "string"}}}
    root = field(type="array", items=row | {"required": ["c"]})
    given_arguments = {"x": [{"a": None, "b": None, "c": None}, None]}
    assert schema.prepare(given_arguments, root)[0] == {"x": [{"b": None, "c": None}, None]}
    assert given_arguments["x"][0] == {"a": None, "b": None, "c": None}


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        ({"$ref": "https://example.invalid/a.json"}, "the $ref 'https://example.invalid/a.json' leads to nothing"),
        ({"multipleOf": 0}, "the schema's multipleOf 0 cannot be evaluated"),
        ({"type": "file"}, "the schema's type 'file' cannot be evaluated"),
        ({"not": {"pattern": "("}}, "the schema's pattern '(' cannot be evaluated"),
    ],
)
def test_a_faulty_keyword_is_named_and_the_rest_is_still_checked(rules, reason):
    verdict = schema.check({"x": "a"}, field(**rules) | {"required": ["y"]})
    assert verdict.problems == ["'y' is a required property"]
    assert verdict.unchecked.startswith(reason)


def test_a_failure_of_the_validator_is_said():
    assert "Unsupported type: 'date'" in schema.check({"x": datetime.date.min}, field(type="string")).unchecked
    chain = {f"s{n}": {"$ref": f"#/$defs/s{n + 1}"} for n in range(5_000)}
    assert "references in a row" in schema.check(1, {"$ref": "#/$defs/s0", "$defs": chain}).unchecked


def test_what_json_cannot_hold_is_refused():
    assert schema.problems({"x": [float("nan")]}, {}) == ["NaN and Infinity are not JSON"]
    assert schema.problems(nested(62, {}), {}) == []
    assert schema.problems(nested(63, {}), {}) == ["nested more than 64 levels deep"]


KEYS = st.sampled_from("ab")
VALUES = st.recursive(
    st.none() | st.integers(0, 3) | KEYS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner)
)
SCHEMAS = st.recursive(
    st.booleans()
    | st.sampled_from([{"type": "object"}, {"type": ["integer", "null"]}, {"const": "a"}, {"minimum": 2}])
    | st.sampled_from([{"required": ["a"]}, {"enum": [1, "b"]}, {"minItems": 1}]),
    lambda inner: st.fixed_dictionaries(
        {},
        optional=dict.fromkeys(("anyOf", "oneOf", "allOf"), st.lists(inner, min_size=1, max_size=2))
        | dict.fromkeys(("not", "items", "additionalProperties", "if", "then", "contains"), inner)
        | {"properties": st.dictionaries(KEYS, inner)},
    ),
    max_leaves=6,
)


@given(VALUES, SCHEMAS)
def test_a_problem_is_named_exactly_when_the_standard_refuses_the_value(value, rules):
    import jsonschema_rs

    verdict = schema.check(value, {"allOf": [rules]})
    assert not verdict.unchecked
    assert bool(verdict.problems) != jsonschema_rs.is_valid(rules, value)
