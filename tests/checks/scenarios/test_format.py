"""Reading, writing and finding scenario files."""

import itertools
import json
import re
import time
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import write
from tui_console.base.errors import UserError
from tui_console.checks.scenarios.format.discovery import project_folder
from tui_console.checks.scenarios.format.references import anchored, relocated
from tui_console.checks.scenarios.format.scenario import ExpectedCall, RecordedReply, Recording, load
from tui_console.checks.scenarios.format.writing import store_recordings, to_toml
from tui_console.checks.scenarios.recording.expectations import expectation
from tui_console.checks.scenarios.running.matching import difference, is_choice, pair, wrong_outcome
from tui_console.tools.call import Call
from tui_console.tools.tool import Result

SAY = '[[step]]\nsay = "hi"\n'
TEXT = st.text(st.sampled_from("a'\"\\\n\r\t []#=.é\x00\x7f\u2028"), max_size=12) | st.text()
KEYS = st.sampled_from(["result", "arguments", "forms", "a.b", ""]) | TEXT
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


def recorded(text):
    return [Recording(say="hi", model="m", replies=[RecordedReply(text=text)])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no [[step]]"),
        ('[step]\nsay = "hi"', "write [[step]]"),
        ('[[steps]]\nsay = "hi"', "Did you mean 'step'?"),
        ("version = 3\nnovelty = 1", "newer tuiconsole"),
        ("[[step]]", "either `say` or `call`"),
        (SAY + 'call = "x"', "either `say` or `call`"),
        (SAY + 'result_contains = "x"', "`result_contains` goes with `call`, or inside `calls`"),
        (SAY + 'calls = [{ tool = "x", argument = {} }]', "step.1.calls.1: unknown key 'argument'"),
        (SAY + 'answer_contains = ""', "is empty"),
        (SAY + 'answer_matches = "("', "not a regular expression"),
        (SAY + 'answer_matches = "\\bhi"', "single quotes"),
        ('[[step]]\ncall = "x"\nanswer = "y"', "`answer` goes with `say`"),
        ('[[step]]\ncall = "x"\nerror = true\nresult = ""', "both an error and a result"),
        ('[[step]]\ncall = "x"\narguments = "city=Oslo"', "a string that holds JSON"),
        ('[[canned]]\ntool = "x"\n' + SAY, "either `result` or `error`"),
        ('plugins = ["D:\\tools"]\n' + SAY, "single quotes"),
        (SAY + "x = " + "[" * 200 + "]" * 200, "nested"),
    ],
)
def test_a_mistake_is_named_with_its_file(text, message):
    with pytest.raises(UserError, match=rf"^a\.scenario\.toml: .*{re.escape(message)}"):
        load(write("a.scenario.toml", text))


def test_a_toml_date_is_the_text_that_a_tool_gets():
    scenario = load(write("a.scenario.toml", '[[step]]\ncall = "x"\narguments = { day = 2030-01-31 }'))

    assert scenario.steps[0].arguments == {"day": "2030-01-31"}


@given(st.dictionaries(KEYS, JSON, max_size=3), JSON, TEXT, TEXT)
def test_whatever_a_call_gave_is_written_read_back_and_met(arguments, data, text, answer):
    path = Path("a.scenario.toml")
    for result in (Result(text), Result(json.dumps(data), data), Result.failed(text)):
        call = Call("a.b", arguments, result=result)
        expected = {"tool": "a.b", "arguments": arguments, **expectation(call, Path.cwd())}
        path.write_bytes(to_toml({"step": [{"say": "hi", "calls": [expected]}]}, recorded("old")).encode())
        store_recordings(path, recorded(answer))

        scenario = load(path)
        assert difference(scenario.steps[0].calls[0].arguments, arguments, exact=True) is None
        assert wrong_outcome(scenario.steps[0].calls[0], call) is None
        assert scenario.recordings[0].replies[0].text == answer


def test_what_passes_with_time_is_left_open_and_the_rest_is_not(folder):
    def outcome(moment, number, path, total):
        text = (
            f"{moment:%Y-%m-%d %H:%M:%S} ({int(moment.timestamp())}) id {number * 32} in {path}/a: {total}, 1999-01-01"
        )
        return Call("a.b", {}, started=moment.timestamp(), result=Result(text))

    expected = ExpectedCall(tool="a.b", **expectation(outcome(datetime.now(), "a", folder, 5), folder))
    later = datetime.fromtimestamp(time.time() + 9_999_999)

    assert wrong_outcome(expected, outcome(later, "b", "/elsewhere", 5)) is None
    assert wrong_outcome(expected, outcome(later, "b", "/elsewhere", 6))


def test_recording_anew_keeps_steps_comments_and_line_ends(folder):
    path = folder / "a.scenario.toml"
    added = '# One more.\n[[step]]\nsay = "bye"  # why not\n'
    path.write_text(to_toml({"step": [{"say": "hi"}]}, recorded("old")) + "\n" + added, "utf-8-sig", newline="\r\n")

    store_recordings(path, recorded("new"))
    once = path.read_bytes()
    store_recordings(path, recorded("new"))

    assert path.read_bytes() == once
    assert added.replace("\n", "\r\n").encode() in once
    assert [recording.replies[0].text for recording in load(path).recordings] == ["new"]


def test_a_file_whose_recording_cannot_be_told_apart_is_left_alone():
    path = write("a.scenario.toml", '[[step]]\nsay = """\n[[recording]]\nwhat is that?"""')

    with pytest.raises(UserError, match="by hand"):
        store_recordings(path, recorded("new"))
    assert path.read_text().endswith('that?"""')


@given(
    st.lists(st.tuples(st.sampled_from([{}, {"n": 1}, {"n": 2}]), st.booleans()), max_size=4),
    st.lists(st.integers(1, 2), max_size=4),
)
def test_calls_pair_up_whenever_some_way_does(listed, numbers):
    expected = [ExpectedCall(tool="t", arguments=arguments, optional=optional) for arguments, optional in listed]
    calls = [Call("s.t", {"n": number}) for number in numbers]
    needed = {at for at, one in enumerate(expected) if not one.optional}

    for any_order, ways in ((False, itertools.combinations), (True, itertools.permutations)):
        can_be_done = any(
            needed <= set(way) and all(is_choice(expected[at], call) for at, call in zip(way, calls, strict=True))
            for way in ways(range(len(expected)), len(calls))
        )
        assert (pair(expected, calls, any_order, is_choice) is not None) == can_be_done


def test_a_scenario_runs_in_its_project_and_trusts_nothing_above_it(folder):
    for name in ("plugins", "repo/.git", "repo/tests/deep", "repo/part/plugins", "repo/part/tests", "loose"):
        (folder / name).mkdir(parents=True)
    write("repo/tests/config.toml", "[another_program]")
    elsewhere = folder.parent / "home"

    assert project_folder(folder / "repo/part/tests", folder) == folder / "repo/part"
    assert project_folder(folder / "repo/tests/deep", elsewhere) == folder / "repo"
    assert project_folder(folder / "loose", elsewhere) == folder / "loose"
    assert project_folder(folder / "loose", folder) == folder


def test_a_plugin_that_a_factory_makes_is_found_from_any_folder(folder):
    write("shop.py", "")

    assert anchored("acme.tools:make()", folder) == "acme.tools:make()"
    assert relocated("shop.py:make()", folder, folder / "tests") == "../shop.py:make()"
