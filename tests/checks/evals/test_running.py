"""Asking a model an eval's sentences, and the report."""

import json
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from tests.checks.evals.shop import by_words, open_shop
from tests.endpoints import Answer, Failure, OpenAIEndpoint
from tests.models.bench import make_tool, shared_loop
from tests.support import write
from tui_console.base.errors import UserError
from tui_console.checks.evals.answer import judge
from tui_console.checks.evals.suite import Sentence
from tui_console.checks.scenarios.format.scenario import ExpectedCall
from tui_console.tools.messages import Message, Reply, ToolRequest

pytestmark = shared_loop
SEVEN = {"order_id": 7}


def by_sentence(answers):
    return lambda body: answers.get(body["messages"][-1]["content"], "Hello.")


async def test_each_kind_of_miss_is_told_apart_and_no_tool_runs(run_eval):
    open_shop()
    answers = {
        "where is order 7?": Answer(calls=[("get_order", {"order_id": "7"})]),
        "where is parcel 7?": Answer(calls=[("get_order", {"order_id": 8})]),
        "where is my number 7?": Answer(calls=[("refund", SEVEN)]),
        "repay order 8": Answer(calls=[("refund", {})]),
        "repay order 9": Failure(400, "Something broke."),
        "thanks!": Answer(calls=[("refund", SEVEN)]),
    }
    with OpenAIEndpoint(default=by_sentence(answers)) as endpoint:
        done, shown = await run_eval(endpoint, "--json"), await run_eval(endpoint)
    assert [case["verdict"] for case in done.json["cases"]] == [
        *("right", "wrong_arguments", "wrong_tool", "no_call", "wrong_arguments", "error", "stray_call", "right")
    ]
    assert (
        done.json["cases"][0].items() >= {"ok": True, "calls": [{"tool": "shop.get_order", "arguments": SEVEN}]}.items()
    )
    assert done.json["models"][0].items() >= {"right": 2, "total": 7, "errors": 1, "input_tokens": 700}.items()
    rows = [line.split() for line in shown.out.splitlines()]
    assert ["1", "shop.get_order", "2", "1", "1"] in rows and ["shop.get_order", "1/4", "25%"] in rows
    assert "$.order_id is 8, not 7" in shown.out and "1 error: " in shown.out
    assert "Sending 8 requests to openai/scripted" in shown.err
    assert (done.status, len(endpoint.requests), Path("ran").exists()) == (0, 16, False)


async def test_arguments_match_is_a_pattern_for_each_argument(run_eval):
    open_shop('plugins = ["shop.py"]\n[[case]]\nsay = ["a", "b"]\ntool = "refund"\narguments_match.order_id = "^7"')
    answers = {"a": Answer(calls=[("refund", {"order_id": 71})]), "b": Answer(calls=[("refund", {"order_id": 17})])}
    with OpenAIEndpoint(default=by_sentence(answers)) as endpoint:
        done = await run_eval(endpoint, "--json")
    assert [case["verdict"] for case in done.json["cases"]] == ["right", "wrong_arguments"]


async def test_a_call_that_the_provider_cannot_read_is_the_models_miss(run_eval):
    open_shop('plugins = ["shop.py"]\n[[case]]\nsay = "repay order 7"\ntool = "refund"')
    with OpenAIEndpoint(default=Failure(400, "tool_use_failed", {"Retry-After": "0"})) as endpoint:
        done = await run_eval(endpoint, "--json")
    assert done.json["models"][0].items() >= {"no_call": 1, "errors": 0}.items()


async def test_the_request_is_the_one_that_a_chat_with_the_users_own_tools_sends(run_eval):
    open_shop('plugins = ["shop.py"]\n[[case]]\nsay = "hello"')
    with OpenAIEndpoint() as endpoint:
        await run_eval(endpoint)
        command = ["run", "hello", "--plugin", "shop.py", "--role", "mine", "--model", endpoint.model]
        subprocess.run([sys.executable, "-m", "tui_console", *command, "--api-base", endpoint.url], check=True)
    assert endpoint.requests[0] == endpoint.requests[1]
    assert endpoint.offered(endpoint.requests[0]) == ["shop__get_order", "shop__refund"]


async def test_several_models_and_repeats_are_held_to_min_pass(run_eval):
    open_shop()
    with OpenAIEndpoint(default=by_words) as endpoint:
        words = ["--model", "openai/other", "--repeat", "2", "--json", "--min-pass"]
        passed, failed = await run_eval(endpoint, *words, "0.5"), await run_eval(endpoint, *words, "0.6")
    assert [(each["model"], each["right"], each["total"]) for each in passed.json["models"]] == [
        ("openai/scripted", 8, 16),
        ("openai/other", 8, 16),
    ]
    assert (passed.status, failed.status) == (0, 1) and "8 of 16 are right" in failed.err


async def test_requests_overlap_and_wait_out_a_rate_limit(run_eval):
    open_shop()
    together = threading.Barrier(4, timeout=60)

    def limited(body):
        together.wait()
        return Failure(429, "Slow down.", {"Retry-After": "0"})

    with OpenAIEndpoint(*[limited] * 12, default=by_words) as endpoint:
        done = await run_eval(endpoint, "--jobs", "4", "--json")
    assert (done.json["models"][0]["total"], len(endpoint.requests)) == (8, 20)


async def test_a_model_that_only_fails_is_given_up_on_and_fails_the_run(run_eval):
    open_shop()
    with OpenAIEndpoint(default=Failure(401, "Wrong key.")) as endpoint:
        done = await run_eval(endpoint, "--repeat", "10")
    assert done.status == 1 and "Wrong key." in done.out and len(endpoint.requests) < 30


async def test_ctrl_c_keeps_what_is_done():
    open_shop()
    with OpenAIEndpoint("One.", "Two.", Answer("Never.", pause_after=0)) as endpoint:
        words = ["eval", "--model", endpoint.model, "--api-base", endpoint.url, "--jobs", "1", "--save", "run.json"]
        with subprocess.Popen(
            [sys.executable, "-m", "tui_console", *words], stdout=subprocess.PIPE, text=True
        ) as command:
            assert endpoint.paused.wait(120)
            command.send_signal(signal.SIGINT if sys.platform != "win32" else signal.CTRL_C_EVENT)
            assert "0/2" in command.communicate()[0]
    assert (command.returncode, len(json.loads(Path("run.json").read_text())["cases"])) == (130, 2)


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ('say = "x"\ntool = "shop.get_ordr"', "case 1: no tool 'shop.get_ordr' is on offer. Did you mean"),
        ('say = "x"\ntool = "refund"\narguments = { order = 7 }', "no parameter 'order'. Did you mean 'order_id'"),
        ('say = "x"\narguments = { order_id = 7 }', "has arguments, but no `tool`"),
        ('say = "x"\ntols = "refund"', "Did you mean 'tool'"),
        ('say = "x"\n[[case]]\nsay = "x"\ntool = "refund"', "case 2: an earlier case wants something else"),
        ('say = "x"\ntool = "refund"\narguments = { order_id = "seven" }', "would refuse these arguments"),
        ("say = []", "has no sentence"),
    ],
)
async def test_a_mistake_in_the_file_is_named_before_any_request(run_eval, case, cause):
    open_shop(f'plugins = ["shop.py"]\n[[case]]\n{case}')
    with pytest.raises(UserError, match=cause):
        await run_eval(None, "--model", "builtin")


@pytest.mark.parametrize(
    "words",
    [["--model"], ["--generate", "--plugin", "shop.py", "--model"], ["--improve", "--model", "builtin", "--writer"]],
)
async def test_a_missing_key_is_named_before_any_request(run_eval, capsys, words):
    open_shop()
    with pytest.raises(UserError, match="needs a key"):
        await run_eval(None, *words, "groq/some-model")
    assert "Sending" not in capsys.readouterr().err


async def test_a_folder_with_no_eval_is_named_with_the_way_to_draft_one(run_eval):
    with pytest.raises(UserError, match=f"{Path.cwd().name}.*--generate"):
        await run_eval(None)


async def test_arguments_are_judged_by_what_the_tool_accepts():
    shown = make_tool("shop.find", text="string", limit="integer")
    tool = replace(shown, accepted_schema=shown.schema | {"required": ["text"]})
    reply = Reply(Message("assistant", calls=(ToolRequest("1", tool.id, {"text": "tea"}),)))
    assert judge([tool], Sentence("find tea", ExpectedCall(tool=tool.id)), "model", reply).is_right


async def test_a_password_in_a_sentence_reaches_the_model_but_no_file(run_eval):
    open_shop('plugins = ["shop.py"]\n[[case]]\nsay = "log in with password MadeUp77xQ"')
    with OpenAIEndpoint() as endpoint:
        await run_eval(endpoint, "--save", "run.json")
    assert "MadeUp77xQ" in json.dumps(endpoint.requests) and "MadeUp77xQ" not in Path("run.json").read_text()


async def test_a_source_that_does_not_start_fails_the_run(run_eval):
    open_shop()
    write("shop.py", "import nowhere")
    done = await run_eval(None, "--model", "builtin")
    assert done.status == 1 and "shop did not start" in done.err
