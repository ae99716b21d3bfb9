from pathlib import Path

from tui_console.checks.findings import Finding, lines, totals
from tui_console.tools.tool import Location


def test_findings_of_one_cause_are_one_line_and_errors_come_first():
    bare = [Finding(f"shop.t{n}", "bare", "warning", "Describe it.", "id" if n == 0 else "") for n in range(8)]
    crash = Finding("shop.div", "crash", "error", "It raised.", arguments={"b": 0}, location=Location("shop.py", 7))

    assert lines([*bare, crash]) == [
        "shop.div (b=0): error [crash] It raised. (shop.py:7)",
        "shop.t0 (id), shop.t1, shop.t2, shop.t3, shop.t4, shop.t5 and 2 more: warning [bare] Describe it.",
    ]
    assert (totals([*bare, crash]), totals([])) == ("1 error and 1 warning", "No findings")
    assert bare[0].to_json() == {
        "tool": "shop.t0",
        "rule": "bare",
        "severity": "warning",
        "message": "id: Describe it.",
    }
    assert crash.to_json()["arguments"] == {"b": 0}


def test_the_authors_line_is_named_from_the_working_folder():
    at = Location(str(Path.cwd() / "shop.py"), 7)

    assert lines([Finding("shop.div", "crash", "error", "It raised.", location=at)])[0].endswith("raised. (shop.py:7)")


def test_a_servers_text_cannot_break_the_line():
    [line] = lines([Finding("s.a\nb", "rule", "error", "One\x1b[2J\ntwo.")])

    assert line == "s.a b: error [rule] One␛[2J two."
