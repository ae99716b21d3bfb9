import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.checks import lax
from tests.checks.shop import LAX, open_shop
from tests.support import tuiconsole, write
from tui_console.base.errors import UserError
from tui_console.checks.snapshots.comparing import compare_snapshots
from tui_console.checks.snapshots.schema_changes import schema_changes
from tui_console.checks.snapshots.snapshot import SECTIONS, read_snapshot, write_snapshot
from tui_console.tools.schema import problems

TOOL = {"description": "Ünï", "schema": {"type": "object", "required": ["x", "y"]}}
TOOLS = {section: {} for section in SECTIONS} | {"tools": {"a.b": TOOL}}


def test_a_change_to_the_users_tools_fails_the_check_with_a_diff(shop, folder):
    assert tuiconsole("list", "--trust", "--snapshot", "tools.json").returncode == 0
    assert {name.partition(".")[0] for name in json.loads((folder / "tools.json").read_text())["tools"]} == {"shop"}
    open_shop(folder, ("import time", "\n\nimport time"))
    assert tuiconsole("list", "--trust", "--check", "tools.json").returncode == 0

    open_shop(folder, ("Pay for the order.", "Pay."), ("def receipt", "def bill"))
    done = tuiconsole("list", "--trust", "--check", "tools.json")

    assert done.returncode == 1
    assert '-  "description": "Pay for the order.",\n+  "description": "Pay.",' in done.stdout
    assert "added shop.bill; removed shop.receipt; changed shop.checkout" in done.stdout


def test_a_snapshot_that_an_editor_has_rewritten_still_matches(folder):
    reordered = {"a.b": {"schema": {"required": ["y", "x"], "type": "object"}, "description": "Ünï"}}
    path = folder / "tools.json"
    path.write_text(json.dumps({"tools": reordered, "version": 1}, indent=4), encoding="utf-8-sig", newline="\r\n")

    assert compare_snapshots(read_snapshot(path), TOOLS).diff == ""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[a]", "not a snapshot"),
        ("{}", "not a snap"),
        ('{"version": 3}', "newer"),
        ('{\n<<<<<<< HEAD\n"name": "shop"', "not a snap"),
    ],
)
def test_another_file_is_not_overwritten(text, message):
    path = write("other", text)

    with pytest.raises(UserError, match=message):
        write_snapshot(path, TOOLS)
    assert path.read_text() == text


def test_an_empty_snapshot_would_guard_nothing(folder):
    with pytest.raises(UserError, match="no tools of your own"):
        write_snapshot(folder / "tools.json", {})


def test_a_snapshot_with_a_merge_conflict_is_written_anew():
    path = write("tools.json", '{\n<<<<<<< HEAD\n"asks_first": true,')
    write_snapshot(path, TOOLS)
    assert read_snapshot(path) == TOOLS


def test_a_lost_resource_or_prompt_breaks_callers_and_new_words_do_not():
    def check(*words):
        return tuiconsole("list", "--mcp", LAX, "--only", "lax", *words, "tools.json")

    assert check("--snapshot").stdout.startswith("Wrote 1 tool, 1 resource, 1 template, 1 prompt, 1 instruction text")
    safe = {"initialize": lax.RESULTS["initialize"] | {"instructions": "Be brief."}}
    write("lax.json", json.dumps(safe))
    assert [check(*words).returncode for words in (["--check"], ["--breaking", "--check"])] == [1, 0]

    tools = {"tools": [lax.DOUBLE | {"annotations": {"destructiveHint": False}}]}
    lists = {"tools/list": tools, "resources/list": {"resources": []}, "prompts/list": {"prompts": [{"name": "hail"}]}}
    write("lax.json", json.dumps(safe | lists))
    done = check("--breaking", "--check")

    assert done.returncode == 1
    assert [line for line in done.stdout.splitlines() if line.startswith(("safe", "BREAKING"))] == [
        "safe      prompt lax.hail: is new",
        "safe      lax.double: `destructiveHint` was not set, and is false",
        "safe      instruction text lax: its text has changed",
        "BREAKING  resource lax lax://rules: is gone",
        "BREAKING  prompt lax.greet: is gone",
        "BREAKING  lax.double: `readOnlyHint` was true, and is not set",
    ]


def of(required=(), **fields):
    return {"type": "object", "properties": fields, "required": list(required)}


def anchored(schema):
    return of(a={"$ref": "#id"}) | {"$defs": {"Id": schema | {"$anchor": "id"}}}


TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
TREE = of(kids={"type": "array", "items": {"$ref": "#"}})


@pytest.mark.parametrize(
    ("old", "new", "words", "breaks_senders", "breaks_readers"),
    [
        (of(), of(a=TEXT), "a` is new", False, False),
        (of(), of("a", a=TEXT), "a` is new, and required", True, False),
        (of(a=TEXT), of(), "a` is gone", True, True),
        (of("a", a=TEXT), of(a=TEXT), "a` is now optional", False, True),
        (of(a=TEXT), of(a=WHOLE), "a` can no longer be a string", True, True),
        (of(a=WHOLE), of(a={"type": "number"}), "a` can now be a number", False, True),
        (of(a=TEXT), of(a={"anyOf": [TEXT, {"type": "null"}]}), "a` can now be null", False, True),
        (of(a={"enum": ["x", "y"]}), of(a={"enum": ["x"]}), 'a` can no longer be "y"', True, False),
        (of(a=TEXT), of(a=TEXT | {"enum": ["x"]}), 'can no longer be a string, only "x"', True, False),
        (of(a=WHOLE | {"maximum": 9}), of(a=WHOLE | {"maximum": 5}), "`maximum`: it was 9, and is 5", True, False),
        (of(a=TEXT | {"pattern": "a"}), of(a=TEXT | {"pattern": "b"}), "`pattern`", True, True),
        (of(a=TEXT), of(a=TEXT | {"description": "A."}), "has another description", False, False),
        (of(a=of(b=TEXT)), of(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": of(b=TEXT)}}, "another way", False, False),
        (anchored(TEXT), anchored(WHOLE), "cannot be followed", True, True),
        (TREE, TREE | {"required": ["kids"]}, "kids` is now required", True, False),
    ],
)
def test_a_change_of_a_schema_is_said_in_words(old, new, words, breaks_senders, breaks_readers):
    for is_result, is_breaking in ((False, breaks_senders), (True, breaks_readers)):
        changes = schema_changes(old, new, is_result)
        assert words in changes[0].words
        assert any(change.is_breaking for change in changes) == is_breaking


VALUES = [None, True, 0, 3, 2.5, "", "x", "long"]
VALUES += [[], {}, *([value] for value in VALUES), *({"a": value} for value in VALUES)]
LIMITS = {"minimum": st.integers(0, 3), "maxLength": st.integers(0, 3), "enum": st.sampled_from([["x"], ["x", 3], [0]])}
LIMITS["type"] = st.sampled_from(["string", "integer", "number", "null", "object", "array", ["string", "null"]])
SCHEMAS = st.recursive(
    st.fixed_dictionaries({}, optional=LIMITS),
    lambda inner: (
        st.builds(lambda a, needed: of(needed, a=a), inner, st.sampled_from(["", "a"]))
        | st.builds(lambda items: {"type": "array", "items": items}, inner)
        | st.builds(lambda *branches: {"anyOf": list(branches)}, inner, inner)
    ),
    max_leaves=3,
)


@settings(max_examples=300)
@given(SCHEMAS, SCHEMAS)
def test_a_change_is_called_safe_only_if_every_value_that_fitted_still_fits(old, new):
    changes = schema_changes(of(x=old), of(x=new), is_result=False)
    if not any(change.is_breaking or change.words.endswith("is new") for change in changes):
        assert [value for value in VALUES if not problems(value, old) and problems(value, new)] == []
