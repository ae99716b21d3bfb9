"""`tuiconsole test`, and the same through plain pytest."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.checks.shop import LAX, open_shop
from tests.endpoints import Answer, OpenAIEndpoint
from tests.support import tuiconsole, write
from tui_console.checks.functions import CheckFunctions

SHOW = '[[step]]\ncall = "shop.show_cart"\nresult = "Cart: "\n'


def run_pytest(*words):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "no:hypothesispytest",
        "-p",
        "no:anyio",
        "-p",
        "no:syrupy",
        "-p",
        "no:xdist",
        *words,
    ]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180)


async def test_a_recorded_chat_replays_with_no_endpoint_and_catches_a_broken_plugin(shop, folder, open_console):
    calls = [("add_item", {"item": "apple"}), ("slogan", {"item": "apple"})]
    with OpenAIEndpoint(Answer(calls=calls), "crisp!", "One crisp apple.") as endpoint:
        console = await open_console(model=endpoint.model, api_base=endpoint.url)
        recorder = CheckFunctions.of(console).recorder
        await console.chat.say("add an apple and praise it")
        recorder.save_chat("apple")

    replayed = tuiconsole("test", "--strict")
    assert replayed.returncode == 0, replayed.stdout + replayed.stderr
    assert "Replayed 1 scenario" in replayed.stdout

    open_shop(folder, ("PRICES[item]", "PRICES[item.upper()]"))
    broken = tuiconsole("test", "--junit", "out/report.xml")
    assert broken.returncode == 1
    for text in ("step 1, say 'add an apple and praise it'", "actual:   KeyError: 'APPLE'", "PRICES[item.upper()]"):
        assert text in broken.stdout
    [case] = ElementTree.parse("out/report.xml").iter("testcase")
    assert (case.get("name"), "KeyError" in case.find("failure").text) == ("apple", True)
    assert case.find("properties/property[@name='model']").get("value") == "replayed"
    assert sorted(path.name for path in folder.iterdir()) == ["apple.scenario.toml", "out", "plugins"]


def test_it_runs_in_two_processes_whatever_the_projects_pytest_settings(shop):
    shop.rename("store.py")
    for name in ("one", "two", "skipped", ".hidden/three", "node_modules/four", "odd [1]/five"):
        write(f"tests/{name}.scenario.toml", SHOW)
    write("pytest.ini", "[pytest]\naddopts = --no-such-option")
    write("conftest.py", "import not_installed")
    write("tests/test_other.py", "def test_other(): assert False")

    done = tuiconsole("test", "--plugin", "store.py", "--only", "shop", "-n", 2, "-k", "not skipped", "--json")

    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"], report["models"][0]["passed"]) == (0, True, 3), done.stderr
    assert ("shop.checkout" in report["uncalled"], "shop.show_cart" in report["uncalled"]) == (True, False)


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        (None, [], "Found no scenario"),
        (SHOW, ["-k", "nothing"], "No scenario matches"),
        (SHOW + 'result_contain = "x"', [], "a.scenario.toml: step.1: unknown key 'result_contain'. Did you mean"),
        ('[[step]]\nsay = "hello"', ["--live", "--only", "console"], "does not fall back to builtin"),
        ('role = "clerk"\n' + SHOW, ["--only", "console"], "There is no role 'clerk'"),
    ],
)
def test_bad_usage_is_never_a_pass(text, words, message):
    if text:
        write("a.scenario.toml", text)

    done = tuiconsole("test", *words)

    assert (done.returncode, message in done.stdout + done.stderr) == (2, True), done.stdout + done.stderr


def test_plain_pytest_collects_scenarios_and_offers_the_fixture(shop, monkeypatch):
    monkeypatch.setenv("LAX", LAX)
    write("tests/cart.scenario.toml", SHOW)
    write(
        "tests/test_shop.py",
        """
        import os
        import pytest
        from tui_console import tool

        pytestmark = pytest.mark.tuiconsole(model="builtin")


        class EchoPlugin:
            @tool
            def echo(self, tool: str) -> str:
                return tool


        @pytest.mark.parametrize("again", range(2))
        def test_each_test_gets_new_instances(tuiconsole, again):
            assert tuiconsole.call("shop.add_item", item="apple").data == {"items": 1, "price": 3}

        @pytest.mark.asyncio
        async def test_in_an_async_test(tuiconsole):
            assert "KeyError" in tuiconsole.attempt("add_item", item="kiwi").error

        def test_chat_approval_and_canned_results(tuiconsole):
            assert [call.state for call in tuiconsole.say("checkout").calls] == ["denied"]
            assert [call.state for call in tuiconsole.say("checkout", approve=["checkout"]).calls] == ["ok"]
            tuiconsole.can("show_cart", "Cart: gold")
            assert "gold" in tuiconsole.say("show the cart").answer

        def test_a_tool_that_asks_the_model(tuiconsole):
            tuiconsole.user_answers(approve=False)
            assert [tuiconsole.call("cancel_order").text for _ in range(2)] == ["Kept.", "Cancelled."]
            tuiconsole.model_answers("one", "two")
            assert [tuiconsole.call("slogan", item="pear").text for _ in range(2)] == ["ONE", "TWO"]

        def test_a_class_of_its_own(tuiconsole):
            tuiconsole.start(plugins=[EchoPlugin], only=["echo"])
            assert tuiconsole.call("echo", tool="saw").text == "saw"
            assert [tool.id for tool in tuiconsole.tools] == ["echo.echo"]
            assert tuiconsole.lint()[0].rule == "missing-description"

        def test_a_resource_a_prompt_and_a_limit(tuiconsole):
            tuiconsole.start(mcp=os.environ["LAX"], only="lax")
            assert tuiconsole.within(60_000).read("lax://rules").text == "Be kind."
            assert tuiconsole.prompt("greet", who="Bo").data == [{"role": "user", "text": "Greet Bo."}]
            assert tuiconsole.attempt("double", n="ab").result.text == "abab"
            with pytest.raises(pytest.fail.Exception, match="It took"):
                tuiconsole.within(0.001).call("double", n=2)
            with pytest.raises(pytest.fail.Exception, match="did not run"):
                tuiconsole.attempt("duoble")

        def test_that_fails(tuiconsole):
            tuiconsole.call("add_item", item="kiwi")
        """,
    )

    done = run_pytest()

    assert "1 failed, 8 passed" in done.stdout, done.stdout + done.stderr
    assert "shop.add_item failed: KeyError: 'kiwi'" in done.stdout
    assert "PRICES[item]" in done.stdout


def test_a_project_that_uses_neither_loads_nothing_more():
    write(
        "test_plain.py",
        """
        import sys

        def test_modules():
            ours = {name for name in sys.modules if name.startswith(("tui_console.checks.", "tui_console.config"))}
            assert {name.rpartition(".")[2] for name in ours} - {"scenarios"} == {"pytest", "plugin"}
            assert "pydantic" not in sys.modules
        """,
    )

    done = run_pytest()

    assert done.returncode == 0, done.stdout
    assert "scenarios" not in done.stdout
