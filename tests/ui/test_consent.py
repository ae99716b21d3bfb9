"""What runs only when the user means it, and what is never stored."""

import asyncio
from pathlib import Path

import pytest

from tests.support import write
from tui_console.base.files import Memory


def guess(seat, tool, arguments):
    toolbox = seat.console.toolbox
    return asyncio.create_task(toolbox.run(toolbox.begin(tool, arguments, by_model=True, is_guess=True)))


@pytest.mark.parametrize(("key", "state"), [("y", "ok"), ("n", "held"), ("enter", "held")])
async def test_a_guess_waits_for_one_key_even_with_yes_and_offers_no_always(sit, key, state):
    async with sit(yes=True) as seat:
        running = guess(seat, "shop.echo", {"text": "hi"})
        await seat.dialog("Did you mean this call?", "shop.echo", '"text": "hi"')
        assert "Always" not in seat.text()
        await seat.press("A", key)
        assert (await running).state == state
        assert not seat.console.consent.remembered


async def test_a_guess_that_is_edited_runs_as_edited(sit):
    async with sit() as seat:
        running = guess(seat, "shop.echo", {"text": "hi"})
        await seat.dialog("Did you mean this call?")
        await seat.press("e")
        await seat.fill("shop.echo", "ho")
        assert (await running).result.text == "ho"


async def test_an_approved_call_is_saved_canned_unless_the_user_says_otherwise(sit):
    async with sit([("shop.wipe", {"shelf": "top"})], "Done.") as seat:
        await seat.say("go")
        await seat.dialog("Allow this call?")
        await seat.press("y")
        await seat.sees("Done.")
        for name, *choice in (("safe",), ("real", "true")):
            await seat.press("ctrl+t")
            await seat.dialog("run_for_real", "Run shop.wipe")
            await seat.fill("as a test", name, *choice)
            await seat.wait(lambda: seat.app.screen is seat.bench)
    assert "[[canned]]" in Path("safe.scenario.toml").read_text()
    assert "[[canned]]" not in Path("real.scenario.toml").read_text()


async def test_the_mask_is_sent_if_typed_now_and_a_stored_line_or_call_asks_for_the_value(sit):
    async with sit() as seat:
        await seat.say("/echo text=[secret]")
        await seat.sees("✓ shop.echo")
    async with sit() as seat:
        await seat.wait(lambda: seat.bench.composer.stored)
        await seat.press("up", "enter")
        await seat.sees("remembered without its")
        await seat.say("mine")
        await seat.sees("✓ shop.echo  text=mine")
        await seat.press("ctrl+o")
        await seat.dialog("Resume a chat")
        await seat.press("down", "enter")
        await seat.sees("text=[secret]", within=seat.bench.inspector)
        await seat.press("f3", "r")
        await seat.dialog("JSON", "stored without its secret")
        await seat.wait(lambda: seat.app.focused.selected_text == "[secret]")
        await seat.press("enter", *"again", "enter")
        await seat.sees("✓ shop.echo  text=again")
        assert len(seat.console.chat.conversation.transcript) == 2


async def test_two_consoles_keep_each_others_input(sit):
    Memory("inputs").set("past", ["earlier"])
    async with sit() as seat:
        await seat.wait(lambda: seat.bench.composer.stored)
        Memory("inputs").set("past", ["earlier", "from the other console"])
        await seat.say("/echo mine")
        await seat.sees("✓ shop.echo")
    assert Memory("inputs").get("past") == ["earlier", "from the other console", "/echo mine"]


async def test_a_folder_with_only_plugins_asks_for_trust(sit):
    write("plugins/mine.py", "from tui_console import tool\n@tool\ndef ping(): return 'pong'")
    async with sit(wait=False, trust=False, only=["mine"], configured=False) as seat:
        await seat.dialog("Trust this folder?", "plugins/ folder")
        await seat.press("y")
        await seat.sees("● mine", "ping", within=seat.bench.plugins)
