"""Recordings: when they are stale, and how they are made anew."""

import asyncio
import sys
from datetime import date

import psutil
import pytest

from tests.checks.shop import messages, open_shop, run_all
from tests.endpoints import Answer, OpenAIEndpoint
from tests.support import ScriptedUser, until, write
from tui_console.base.errors import UserError
from tui_console.chat import roles
from tui_console.checks.scenarios.format.scenario import load
from tui_console.checks.scenarios.running import consoles

TYPED = """\
only = ["shop"]  # nothing else

[[step]]
say = "add an apple"
calls = [{ tool = "add_item" }]

# The tool asks the model itself.
[[step]]
call = "slogan"
arguments = { item = "apple" }
result = "CRISP!"
"""
REST = "shop.cancel_order, shop.checkout, shop.queue, shop.receipt, shop.show_cart"
SCRIPT = (Answer(calls=[("add_item", {"item": "apple"})]), "Added.", "crisp!")


async def test_update_records_beside_what_was_typed_and_later_changes_make_it_stale(shop, folder, monkeypatch):
    path = write("apple.scenario.toml", TYPED)
    with OpenAIEndpoint(*SCRIPT) as endpoint:
        updated = await run_all(folder, update=True, models=[endpoint.model], api_base=endpoint.url)
    assert (messages(updated), updated.lines()) == ([], ["Recorded 1 scenario.", f"No scenario called {REST}."])
    assert path.read_text().startswith(TYPED)

    class Later(date):
        today = classmethod(lambda cls: date(2040, 1, 1))

    monkeypatch.setattr(roles, "date", Later)
    assert messages(await run_all(folder, strict=True)) == []

    open_shop(folder, ("Pay for the order.", "Pay."), ("def receipt", "def bill"), ("Praise", "Laud"))
    write("config.toml", '[model]\nsystem_message = "Be brief."')
    report = await run_all(folder, strict=True)
    assert report.runs[0].stale == [
        "the system message has changed",
        "shop.checkout has changed",
        "shop.receipt is gone",
        "shop.bill is new",
        "a tool's prompt has changed",
    ]
    assert "The recording is stale" in messages(report)[0]
    lenient = await run_all(folder)
    assert lenient.passed
    assert "apple.scenario.toml is stale: the system message has changed" in lenient.lines()[1]

    recorded = path.read_text()
    with pytest.raises(UserError, match="does not fall back to builtin"):
        await run_all(folder, update=True)
    failed = await run_all(folder, update=True, models=["builtin"])
    assert "Nothing was recorded" in messages(failed)[0]
    assert path.read_text() == recorded


async def test_a_step_without_a_recording_asks_the_model_and_the_others_keep_theirs(shop, folder):
    path = write(
        "mixed.scenario.toml",
        """
        only = ["shop"]

        [[step]]
        say = "show the cart"
        calls = [{ tool = "show_cart" }]

        [[step]]
        say = "who are you?"
        answer = "A recording."

        [[recording]]
        say = "who are you?"
        model = "m"
        replies = [{ text = "A recording." }]
        """,
    )

    report = await run_all(folder)

    assert (messages(report), report.table()[1][0], report.runs[0].replayed) == ([], "builtin", True)
    assert len(load(path).recordings) == 1


async def test_a_plugin_that_does_not_load_fails_even_a_scenario_that_expects_no_call(folder):
    open_shop(folder, ("import time", "import no_such_module"))
    write("chat.scenario.toml", '[[step]]\nsay = "thanks"\ncalls = []')
    write("direct.scenario.toml", '[[step]]\ncall = "shop.show_cart"\nerror = true')
    write("unrelated.scenario.toml", '[[step]]\ncall = "console.clear_history"')

    report = await run_all(folder, min_pass=0.1)

    assert ["no_such_module" in run.message for run in report.runs] == [True, True, False]
    assert not report.passed


async def test_a_crashed_worker_costs_only_its_own_scenario(folder):
    open_shop(folder, ("time.sleep(600)", "__import__('os')._exit(3)"))
    write("a.scenario.toml", '[[step]]\ncall = "shop.queue"')
    write("b.scenario.toml", '[[step]]\ncall = "shop.show_cart"')

    report = await run_all(folder, only=["shop"])

    assert [run.scenario for run in report.failed] == ["a.scenario.toml"]


async def test_a_suite_that_is_cancelled_leaves_no_process(folder):
    open_shop(folder, ("time.sleep(600)", "Path('waiting').touch(); time.sleep(600)"))
    write("a.scenario.toml", '[[step]]\ncall = "shop.queue"')
    before = set(psutil.Process().children(recursive=True))
    suite = asyncio.create_task(run_all(folder, only=["shop"]))
    await until((folder / "waiting").exists)
    started = set(psutil.Process().children(recursive=True)) - before

    suite.cancel()

    with pytest.raises(asyncio.CancelledError):
        await suite
    assert started
    await until(lambda: not started & set(psutil.Process().children(recursive=True)))


async def test_a_server_keeps_its_forms_its_sampling_and_on_request_a_fresh_start(recording, folder):
    write(
        "desk.py",
        """
        import json, sys

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

        def ask(method, **params):
            send(id="q", method=method, params=params)
            return json.loads(sys.stdin.readline())["result"]

        visits = 0
        for request in map(json.loads, sys.stdin):
            method = request.get("method")
            if method == "initialize":
                about = {"protocolVersion": "2025-11-25", "serverInfo": {"name": "desk", "version": "1"}}
                send(id=request["id"], result={"capabilities": {"tools": {}}, **about})
            elif method == "tools/list":
                send(id=request["id"], result={"tools": [{"name": "greet", "inputSchema": {"type": "object"}}]})
            elif method == "tools/call":
                visits += 1
                form = {"type": "object", "properties": {"name": {"type": "string"}}}
                name = ask("elicitation/create", message="Who?", requestedSchema=form)["content"]["name"]
                prompt = {"role": "user", "content": {"type": "text", "text": "A greeting?"}}
                word = ask("sampling/createMessage", messages=[prompt], maxTokens=9)["content"]["text"]
                send(id=request["id"], result={"content": [{"type": "text", "text": f"{word} {name} {visits}"}]})
            elif "id" in request:
                send(id=request["id"], error={"code": -32601, "message": "no such method"})
        """,
    )
    user = ScriptedUser("once", form={"name": "Ada"})
    console, recorder = await recording("Hi", user=user, mcp=[f'"{sys.executable}" desk.py'], only=["desk"])
    call = await console.toolbox.call("greet", {})
    assert call.result.text == "Hi Ada 1"
    path = recorder.save_call(call, "greet")
    path.write_text(path.read_text().replace("[[step]]", '[[step]]\nrestart = "desk"'))

    assert messages(await run_all(folder, repeat=2, strict=True)) == []


async def test_a_source_that_never_starts_fails_its_scenario(folder, monkeypatch):
    monkeypatch.setattr(consoles, "START_LIMIT", 0)
    write("mute.py", "import sys; sys.stdin.read()")
    setup = f"mcp = '\"{sys.executable}\" mute.py'\nonly = 'mute'\ntimeout = 0.2"
    write("mute.scenario.toml", f"{setup}\n[[step]]\ncall = 'mute.speak'")
    assert messages(await run_all(folder)) == ["mute had not started after 0.2 s."]
