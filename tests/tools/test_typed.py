import json
import shlex
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tui_console.base.errors import UserError
from tui_console.base.text import printable
from tui_console.tools import schema, typed

SCHEMA = {
    "type": "object",
    "properties": {
        "city": {"type": "string"},
        "days": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        "tags": {"type": "array"},
        "hot": {"type": "boolean"},
        "item": {"$ref": "#/$defs/Item"},
    },
    "$defs": {"Item": {"type": "object", "properties": {"next": {"$ref": "#/$defs/Item"}}}},
}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("city=New York days=2", {"city": "New York", "days": 2}),
        ("city=007 days=007 hot=yes", {"city": "007", "days": 7, "hot": True}),
        (r"city=C:\new\table days=null", {"city": r"C:\new\table", "days": None}),
        ('city="a days=3" tags=["x", "y z=1"]', {"city": "a days=3", "tags": ["x", "y z=1"]}),
        ('city=O\'Brien item={"next": {}}', {"city": "O'Brien", "item": {"next": {}}}),
        ("city= days=1", {"city": "", "days": 1}),
        ("city=“Oslo”", {"city": "Oslo"}),
    ],
)
def test_values_get_the_type_that_the_schema_wants(line, arguments):
    assert typed.to_arguments(typed.split_line(line), SCHEMA) == arguments


@pytest.mark.parametrize(
    ("line", "cause"), [("Oslo", "Expected key=value"), ('city="Oslo', "not closed"), ("cty=x", "Did you mean 'city'")]
)
def test_a_slip_is_named(line, cause):
    with pytest.raises(UserError, match=cause):
        typed.to_arguments(typed.split_line(line), SCHEMA)


@given(st.text("ab=\"' [{}]\\1\n", max_size=20))
def test_any_line_gives_pairs_or_a_message(line):
    with suppress(UserError):
        assert all(key in line for key in typed.split_line(line))


@given(st.dictionaries(st.sampled_from([*SCHEMA["properties"], "other", "a=b"]), JSON))
def test_a_copied_command_makes_the_same_call(arguments):
    _, _, _, *words = shlex.split(typed.to_command("a.b", arguments, SCHEMA, []))
    back = json.loads(words[1]) if words[:1] == ["--args"] else typed.to_arguments(typed.split_words(words), SCHEMA)
    assert back == arguments


def test_an_object_sent_as_a_string_is_decoded_but_a_string_is_left_alone():
    assert schema.decode_strings({"item": "{}", "city": "{}", "days": "3"}, SCHEMA) == {
        "item": {},
        "city": "{}",
        "days": 3,
    }


def test_references_that_loop_or_point_outside_do_no_harm():
    looping = {"$ref": "#"}
    assert schema.resolve(looping, looping) == {}
    assert schema.problems({"a": 1}, {"properties": {"a": {"$ref": "file:///nowhere.json"}}}) == []


@given(st.text(st.characters()))
def test_printable_text_cannot_steer_a_terminal(text):
    assert not any((c < " " and c not in "\n\t") or "\x7f" <= c <= "\x9f" for c in printable(text))


def test_patterns_from_javascript_are_checked_and_none_can_take_for_ever():
    root = {"properties": {"a": {"pattern": r"^\p{L}+$"}, "b": {"pattern": r"^([a-z]+\s?)*$"}}, "required": ["c"]}
    assert len(schema.problems({"a": "é", "b": "x" * 200 + "!"}, root)) == 2


@pytest.mark.parametrize(
    "field",
    [{"$ref": "#/properties/a/anyOf/0"}, {"anyOf": [{"anyOf": [{"not": {}}, {"type": "string"}]}, {"type": "null"}]}],
)
def test_digits_stay_a_string_behind_a_reference_or_in_a_nested_union(field):
    root = {"properties": {"a": {"anyOf": [{"type": "string"}]}, "b": field}, "required": ["b"]}
    assert typed.from_line("12345", root) == {"b": "12345"}


KEYWORDS = st.sampled_from(["type", "anyOf", "allOf", "$ref", "properties", "enum", "required", "examples", "items"])


@given(st.recursive(JSON, lambda inner: st.dictionaries(KEYWORDS, inner | st.lists(inner, max_size=2)), max_leaves=8))
def test_no_schema_however_wrong_raises(field):
    root = {"properties": {"a": field}}
    arguments = schema.decode_strings(typed.from_line("a=1", root), root)
    assert "a" in arguments and isinstance(schema.problems(arguments, root) + schema.suggestions(field, root), list)


def test_null_is_none_where_that_is_allowed():
    root = {"properties": {"a": {"type": ["string", "null"]}, "b": {"type": "string"}}}
    assert typed.from_line("a=null b=null", root) == {"a": None, "b": "null"}


def test_a_unions_problem_is_that_of_the_branch_which_its_tag_names():
    kinds = [{"properties": {"kind": {"const": kind}}, "required": [f"{kind}_id"]} for kind in ("card", "cash")]
    assert schema.problems({"kind": "cash"}, {"anyOf": kinds}) == ["'cash_id' is a required property"]


def test_a_quoted_null_is_a_word_and_a_url_needs_no_key():
    root = {"properties": {"q": {"type": ["string", "null"]}}}
    lines = {"q=null": None, 'q="null"': "null", "https://a.test/?b=1": "https://a.test/?b=1"}
    assert {line: typed.from_line(line, root)["q"] for line in lines} == lines


def test_a_value_of_none_of_a_unions_types_is_told_the_types():
    root = {"properties": {"tags": {"anyOf": [{"type": "array"}, {"type": "null"}]}}}
    assert schema.problems({"tags": "a"}, root) == ["tags: 'a' is not of type 'array' or 'null'"]


def test_a_long_value_in_an_error_is_not_cut_inside_a_word():
    [problem] = schema.problems({"key": "made-up-" * 50}, {"properties": {"key": {"maxLength": 9}}})
    assert problem == "key: … is too long"


def test_passwords_are_found_by_name_or_format_at_any_depth_and_nothing_else_is():
    root = {"properties": {"phrases": {"type": "array", "items": {"type": "string", "format": "password"}}}}
    plain = {"secret_name": "a", "password_policy": "b", "secretKeyRef": {"key": "c"}, "page_token": "d"}
    arguments = plain | {"db": [{1: 2, "password": "one"}], "phrases": ["two"]}
    assert sorted(schema.passwords(arguments, root)) == ["one", "two"]
