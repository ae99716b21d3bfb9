"""Live runs of several models."""

import itertools
import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.endpoints import Answer, Failure, OpenAIEndpoint
from tests.support import tuiconsole, write
from tui_console.base.errors import UserError
from tui_console.checks.scenarios.running.options import RunOptions
from tui_console.checks.scenarios.running.report import Report, interval
from tui_console.checks.scenarios.running.run import NO_MODEL, REPLAYED, Run
from tui_console.checks.scenarios.running.verdict import StepFault

WRONG, DOWN = StepFault("choice", "wrong", [("a.x", "a.y")]), StepFault("provider", "503 overloaded")


def test_models_are_compared_at_the_same_time_and_min_pass_is_the_gate(shop):
    write("add.scenario.toml", 'only = ["shop"]\n[[step]]\nsay = "add an apple"\ncalls = [{ tool = "shop.add_item" }]')
    write("cart.scenario.toml", 'only = ["shop"]\n[[step]]\ncall = "show_cart"\nresult = "Cart: "')
    right = Answer(calls=[("add_item", {"item": "apple"})])
    shaky = itertools.cycle([right, Answer(calls=[("show_cart", {})]), Failure(401, "quota"), right])
    second_request, numbers = threading.Event(), itertools.count()

    def answer(body):
        if next(numbers):
            second_request.set()
        if not second_request.wait(60):
            return Failure(400, "the runs did not overlap")
        return "Done." if body["messages"][-1]["role"] == "tool" else right if body["model"] == "good" else next(shaky)

    with OpenAIEndpoint(default=answer) as endpoint:
        models = ["--api-base", endpoint.url, "--model", "openai/good", "--model", "openai/shaky"]
        done = tuiconsole("test", "--live", *models, "--repeat", 4, "--jobs", 2, "--min-pass", 0.6, "--json")

    rows = {row["model"]: row for row in json.loads(done.stdout)["models"]}
    keys = ("runs", "passed", "wrong_choices", "provider_errors")
    assert {model: [row[key] for key in keys] for model, row in rows.items()} == {
        "openai/good": [4, 4, 0, 0],
        "openai/shaky": [4, 2, 1, 1],
        "no model": [8, 8, 0, 0],
    }
    assert rows["openai/good"]["tokens"] > 0
    assert "openai/shaky picked shop.show_cart instead of shop.add_item: 1 time" in done.stderr
    assert done.returncode == 0, done.stderr


def report(*faults, min_pass=None):
    return Report([Run("a", "m", fault, latencies=[120.0], tokens=500, cost=0.001) for fault in faults], min_pass)


def test_the_table_leaves_provider_errors_out_of_the_rate():
    result = report(*[None] * 8, WRONG, WRONG, DOWN)

    assert result.table()[1] == ["m", "8/10", "80%", "49% to 94%", "2", "0", "1", "120 ms", "5,500", "$0.0110"]
    assert result.lines() == ["m picked a.x instead of a.y: 2 times", "m, 1 provider error: 503 overloaded"]


@pytest.mark.parametrize(
    ("faults", "min_pass", "passed"),
    [
        ([None] * 9 + [WRONG], None, False),
        ([None] * 9 + [DOWN], None, False),
        ([None] * 9 + [WRONG], 0.9, True),
        ([None] * 9 + [DOWN], 1.0, True),
        ([None] * 8 + [WRONG], 0.9, False),
        ([None, DOWN, DOWN], 0.9, False),
        ([DOWN], 0.9, False),
        ([], 0.9, False),
    ],
)
def test_the_gate(faults, min_pass, passed):
    assert report(*faults, min_pass=min_pass).passed == passed


@pytest.mark.parametrize("row", [REPLAYED, NO_MODEL])
def test_the_gate_lets_no_broken_tool_through_where_no_model_was_asked(row):
    assert not Report([Run("a", row, fault) for fault in [None] * 19 + [StepFault("tool", "broke")]], 0.9).passed


@given(st.integers(0, 500), st.integers(0, 500))
def test_the_interval_holds_the_rate(passed, failed):
    runs = max(1, passed + failed)
    low, high = interval(passed, runs)
    assert 0 <= low <= passed / runs + 1e-9
    assert passed / runs - 1e-9 <= high <= 1


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"min_pass": 90}, "such as 0.9"),
        ({"repeat": 0}, "at least 1"),
        ({"models": ["a", "b"]}, "only with --live"),
        ({"update": True, "repeat": 2}, "records one run"),
    ],
)
def test_options_that_make_no_sense_are_refused(wrong, message):
    with pytest.raises(UserError, match=message):
        RunOptions(**wrong)
