"""The checks that report on the screen: probe, and comparing models."""

from tests.support import write
from tests.ui.conftest import READING_SHOP


async def test_a_probed_tools_finding_and_its_call_are_listed_and_a_destructive_one_asks_first(sit):
    async with sit(code=READING_SHOP, only=["shop"]) as seat:
        await seat.sees("wipe")
        await seat.go("f4", seat.bench.plugins)
        await seat.press("down", "p")
        await seat.sees("probe: 1 error", "✗ shop.price", "KeyError", within=seat.bench.inspector)
        await seat.idle()
        await seat.go("f4", seat.bench.plugins)
        await seat.press("down", "down", "down", "p")
        await seat.dialog("shop.wipe is skipped by default")
        await seat.press("n")
        await seat.idle()
        assert [block.text for block in seat.bench.chat_log.blocks if block.text.startswith("Probe:")][1:] == []


async def test_models_are_compared_in_a_table(sit):
    write("a.scenario.toml", 'plugins = ["shop.py"]\nonly = ["shop"]\n[[step]]\nsay = "tell the price of an apple"')
    async with sit(code=READING_SHOP) as seat:
        await seat.palette("compare models")
        await seat.dialog("Compare models", "builtin")
        await seat.press("ctrl+s")
        await seat.dialog("Models compared", "builtin", "1/1")


async def test_an_action_with_nothing_to_act_on_says_what_it_needs(sit):
    async with sit() as seat:
        await seat.press("f3", "r")
        await seat.sees("Choose a call in the inspector first.")
        await seat.press("f10", "a")
        await seat.sees("Choose a test whose result has changed first.")
