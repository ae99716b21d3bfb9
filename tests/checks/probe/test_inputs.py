import pytest
from hypothesis import given
from hypothesis import strategies as st

from tui_console.checks.probe.inputs import make_inputs
from tui_console.checks.probe.shrinking import shrink, smaller

TREE = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "children": {"type": "array", "items": {"$ref": "#"}}},
}
ORDER = {
    "type": "object",
    "properties": {
        "code": {"type": "string", "pattern": "^[A-Z]{3}-[0-9]{4}$"},
        "size": {"type": "integer", "exclusiveMinimum": 10, "maximum": 20},
        "tags": {"type": "array", "items": {"enum": ["a", "b"]}, "maxItems": 3},
        "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    },
    "required": ["code", "size"],
}


def test_both_sides_of_each_limit_are_tried_though_a_text_has_a_pattern():
    inputs = make_inputs(ORDER, 100, 0, with_invalid=True)
    valid = [each.arguments for each in inputs if not each.problems]
    invalid = [each.arguments for each in inputs if each.problems]
    assert len(inputs) == 100
    assert {11, 20} <= {each["size"] for each in valid}
    assert all(any(each.get("size") == size for each in invalid) for size in (10, 21))
    assert all(
        any(each.get(key, 1) == value for each in valid) for key, value in (("tags", []), ("note", None), ("note", ""))
    )
    assert any("size" not in each for each in invalid) and any(each.get("tags") == ["a"] * 4 for each in invalid)


def test_a_seed_repeats_its_inputs_and_another_gives_others():
    first, again, other = (make_inputs(TREE, 60, seed, with_invalid=False) for seed in (1, 1, 2))
    assert first == again != other
    assert not any(each.problems for each in first) and any(each.arguments.get("children") for each in first)


@pytest.mark.parametrize(
    "field",
    [
        True,
        {"$ref": "#/nowhere"},
        {"type": "nonsense"},
        {"type": "string", "pattern": "("},
        {"enum": []},
        {"type": "array", "items": []},
        {"type": "integer", "minimum": 5, "maximum": 1},
        {"type": "string", "minLength": 10**12},
        {"type": "number", "minimum": "1"},
    ],
)
def test_a_faulty_schema_still_gives_inputs(field):
    assert make_inputs({"type": "object", "properties": {"a": field}, "required": ["a"]}, 6, 0, with_invalid=True)


@given(st.integers(1, 10**6), st.integers(1, 300))
async def test_shrinking_finds_the_exact_threshold(least, shortest):
    async def fails(arguments):
        return arguments.get("n", 0) >= least and len(arguments.get("text", "")) >= shortest

    found = await shrink({"n": 2**63, "text": "é" * 1000, "more": [1.5]}, fails, 60)
    assert found == {"n": least, "text": "a" * shortest}


@given(
    st.recursive(st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(max_size=5), st.lists, max_leaves=4)
)
def test_shrinking_always_ends(value):
    for _ in range(10_000):
        if (value := next(smaller(value), None)) is None:
            return
    pytest.fail("it goes round in a circle")


def test_a_date_gets_the_ends_of_the_calendar():
    schema = {"type": "object", "properties": {"day": {"type": "string", "format": "date"}}, "required": ["day"]}
    assert {"0001-01-01", "9999-12-31"} < {each.arguments["day"] for each in make_inputs(schema, 9, 0, False)}
