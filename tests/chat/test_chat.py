import asyncio

from tests.shop import HANG
from tests.support import ScriptedUser, until, write
from tui_console.models.protocol import ModelError, Text
from tui_console.tools.events import CallUpdated

WIPE = [("shop.wipe", {"shelf": "top"})]


def results(console):
    return [message.text for message in console.chat.conversation.history if message.role == "tool"]


async def interrupt(task):
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)


async def test_rounds_of_parallel_calls_each_get_a_result_and_a_failure_does_not_end_the_turn(open_shop):
    first = [("shop.echo", {"text": "hi"}), ("shop.price", {"fruit": "pear"})]
    console = await open_shop(first, [("Shop.prize", {}), ("shop.echo", {})], "Done.")
    turn = await console.chat.say("go")
    assert turn.answer == "Done."
    assert [call.state for call in turn.calls] == ["ok", "failed", "invalid", "invalid"]
    hi, failed, invented, incomplete = results(console)
    assert hi == "hi" and "KeyError" in failed and "shop.price" in invented and "'text' is a required" in incomplete


async def test_cancelling_leaves_one_result_for_each_call(open_shop):
    console = await open_shop([("shop.wait", {}), ("shop.echo", {"text": "hi"})])
    turn = asyncio.create_task(console.chat.say("go"))
    calls = console.chat.conversation.transcript
    await until(lambda: len(calls) == 4 and calls[2].progress and calls[3].ok)
    await interrupt(turn)
    assert results(console) == ["Interrupted; it may have run.", "hi"]


async def test_cancelling_keeps_what_was_streamed_and_never_a_blank_message(open_shop):
    console = await open_shop((HANG,), (Text("Half"), HANG))
    for asked in (1, 2):
        turn = asyncio.create_task(console.chat.say("go"))
        await until(lambda asked=asked: len(console.stand_in_model.requests) == asked)
        await interrupt(turn)
    assert [message.text for message in console.chat.conversation.history] == ["go", "go", "Half"]


async def test_a_provider_error_keeps_the_users_text(open_shop):
    console = await open_shop(ModelError("429 slow down"), "Hello.")
    assert (await console.chat.say("hi")).error == "429 slow down"
    assert await console.chat.take_back() == "hi"
    assert console.chat.conversation.history == []


async def test_clearing_the_history_from_inside_a_turn_waits_for_its_end(open_shop):
    console = await open_shop([("console.clear_history", {})], "Cleared.")
    assert (await console.chat.say("forget it")).answer == "Cleared."
    assert [m.role for m in console.stand_in_model.requests[1].messages] == ["user", "assistant", "tool"]
    assert console.chat.conversation.history == []
    assert len(console.chat.conversation.transcript) == 4


async def test_a_model_that_never_stops_meets_the_round_limit_and_can_go_on(open_shop):
    write("config.toml", "[model]\nmax_rounds = 2")
    console = await open_shop(*[[("shop.echo", {"text": "again"})]] * 2, "Enough.")
    assert (await console.chat.say("go")).out_of_rounds
    assert (await console.chat.send([])).answer == "Enough."


async def test_a_role_limits_what_is_offered_and_what_may_be_called(open_shop):
    write("config.toml", '[roles.quiet]\ntools = ["shop.echo"]\nsystem_message = "Whisper."')
    console = await open_shop([("shop.price", {"fruit": "apple"})], "Sorry.")
    console.switch_role("quiet")
    [call] = (await console.chat.say("go")).calls
    request = console.stand_in_model.requests[0]
    assert [tool.id for tool in request.tools] == ["shop.echo"] and request.system.startswith("Whisper.")
    assert call.error == "shop.price is not on offer in this role."


async def test_a_models_destructive_call_asks_once_and_the_users_own_asks_only_the_tools_question(open_shop):
    user = ScriptedUser("no")
    console = await open_shop(WIPE, "ok", WIPE, "ok", user=user)
    assert (await console.chat.say("go")).calls[0].state == "denied"
    user.answer = "once"
    assert (await console.chat.say("go")).calls[0].result.text == "wiped top"
    await console.toolbox.call(*WIPE[0])
    assert user.asked == ["shop.wipe", "shop.wipe", "Really?"]
    assert any(isinstance(event, CallUpdated) for event in console.seen)


async def test_always_outlasts_the_console_until_revoked_and_never_holds_unattended(open_shop):
    first = await open_shop(WIPE, "ok", user=ScriptedUser("always"), watch=True)
    await first.chat.say("go")
    second, unattended = await open_shop(WIPE, "ok", WIPE, "ok", watch=True), await open_shop(WIPE, "ok")
    assert (await second.chat.say("go")).calls[0].ok
    assert (await unattended.chat.say("go")).calls[0].state == "denied"
    second.consent.revoke("shop.wipe")
    assert (await second.chat.say("go")).calls[0].state == "denied"
