import json

import pytest

from tests.checks.shop import open_shop
from tests.support import tuiconsole, write
from tui_console.base.errors import UserError
from tui_console.checks import snapshots

TOOLS = {"a.b": {"description": "Ünï", "schema": {"type": "object", "required": ["x", "y"]}}}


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

    assert snapshots.compare(snapshots.read_snapshot(path), TOOLS).diff == ""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[a]", "not a snapshot"),
        ("{}", "not a snap"),
        ('{"version": 2}', "newer"),
        ('{\n<<<<<<< HEAD\n"name": "shop"', "not a snap"),
    ],
)
def test_another_file_is_not_overwritten(text, message):
    path = write("other", text)

    with pytest.raises(UserError, match=message):
        snapshots.write_snapshot(path, TOOLS)
    assert path.read_text() == text


def test_an_empty_snapshot_would_guard_nothing(folder):
    with pytest.raises(UserError, match="no tools of your own"):
        snapshots.write_snapshot(folder / "tools.json", {})


def test_a_snapshot_with_a_merge_conflict_is_written_anew():
    path = write("tools.json", '{\n<<<<<<< HEAD\n"asks_first": true,')
    snapshots.write_snapshot(path, TOOLS)
    assert snapshots.read_snapshot(path) == TOOLS
