"""What the one path of every call adds to it."""

import asyncio

import pytest

from tests.shop import shop
from tests.support import ScriptedUser, write
from tui_console.chat.chat import result_message
from tui_console.console.unattended import Unattended
from tui_console.tools.call import MAX_LOG_SIZE, Frame, Log
from tui_console.tools.messages import ToolRequest
from tui_console.tools.tool import Result


async def test_yes_never_confirms_a_guess(open_console):
    toolbox = (await open_console(Unattended(yes=True), **shop())).toolbox
    call = await toolbox.run(toolbox.begin("echo", {"text": "x"}, by_model=True, is_guess=True))
    assert call.to_json().items() >= {"arguments": {"text": "x"}, "ok": False, "held": True}.items()


async def test_always_never_confirms_a_guess(open_console):
    user = ScriptedUser("always")
    toolbox = (await open_console(user, watch=True, **shop())).toolbox
    for is_guess in (False, False, True):
        await toolbox.run(toolbox.begin("wipe", {"shelf": "top"}, by_model=True, is_guess=is_guess))
    assert user.asked == ["shop.wipe"] * 2


async def test_a_calls_time_leaves_out_the_users(open_console):
    class Slow(ScriptedUser):
        async def confirm(self, question, call, can_remember):
            await asyncio.sleep(0.02)
            return "once"

    call = await (await open_console(Slow(), **shop())).toolbox.call("wipe", {"shelf": "top"})
    assert call.ok and call.waited_ms >= 10


@pytest.mark.parametrize(
    "code", ['os.environ["FORGE_TOKEN"]', 'def star() -> str:\n    return os.environ["FORGE_TOKEN"]']
)
async def test_a_failure_for_a_withheld_variable_says_how_to_pass_it(open_console, monkeypatch, code):
    monkeypatch.setenv("FORGE_TOKEN", "made-up-12345")
    console = await open_console(plugins=[str(write("forge.py", f"import os\n{code}"))], only=["forge"])
    error = (await console.toolbox.call("forge.star", {})).error
    assert (
        'withheld as secret. To pass one, put env = { FORGE_TOKEN = "${FORGE_TOKEN}" } under [plugins.forge]' in error
    )


def test_a_log_keeps_its_latest_entries_within_its_size():
    log = Log(Frame("received", str(number), {"result": ["x" * 26_000]}) for number in range(400))
    assert log[-1].summary == "399" and 100 < len(log) <= MAX_LOG_SIZE / 26_000


@pytest.mark.parametrize(
    ("result", "text"),
    [
        (Result("Found 1 row.", {"id": 7}), 'Found 1 row.\n\n{"id": 7}'),
        (Result('{"id":7}', {"id": 7}), '{"id":7}'),
        (Result("For you.\nFor it.", model_text="For it."), "For it."),
    ],
)
def test_a_model_gets_each_part_of_a_result_once_and_none_that_is_for_the_user(result, text):
    assert result_message(ToolRequest("1", "a.b", {}), result).text == text
