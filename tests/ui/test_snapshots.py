"""The main screens, as text. After a change on purpose: pytest tests/ui/test_snapshots.py --snapshot-update"""

import pytest

from tui_console.chat.events import ScreenCleared


@pytest.fixture(autouse=True)
def no_clock(monkeypatch):
    monkeypatch.setattr("tui_console.ui.controllers.inspector.rows.duration", lambda ms: "1 ms")


async def holds(seat, snapshot):
    await seat.wait(lambda: not seat.app.session.tasks.due)
    await seat.pilot.pause()
    await seat.wait(lambda: not any(view._due for view in seat.app.screen.query("LineView")))
    await seat.pilot.pause()
    assert "\n".join(line.rstrip() for line in seat.lines()) == snapshot


@pytest.mark.parametrize("size", [(80, 24), (120, 35)], ids=["narrow", "wide"])
async def test_a_turn_with_a_call(sit, snapshot, size):
    answer = "## Apples\n\nThey cost **3** each:\n\n| fruit | price |\n|---|---|\n| apple | 3 |"
    async with sit([("shop.price", {"fruit": "apple"})], answer, size=size, only=["shop"]) as seat:
        await seat.sees("6 tools")
        seat.console.events.emit(ScreenCleared())
        await seat.wait(lambda: "Try one" not in seat.text())
        await seat.say("what do apples cost?")
        await seat.sees("each:", "looking up apple")
        await seat.idle()
        await holds(seat, snapshot)


async def test_the_first_screen_and_the_palette(sit, snapshot):
    async with sit(size=(120, 35), only=["shop"]) as seat:
        await seat.sees("built-in model")
        await holds(seat, snapshot)
        await seat.press("ctrl+p")
        await seat.dialog("Run a tool")
        await holds(seat, snapshot)


async def test_a_form_and_a_question(sit, snapshot):
    async with sit([("shop.wipe", {"shelf": "top"})], size=(80, 24), only=["shop"]) as seat:
        await seat.sees("6 tools")
        seat.console.events.emit(ScreenCleared())
        await seat.say("/order")
        await seat.dialog("+ add")
        await holds(seat, snapshot)
        await seat.press("escape")
        await seat.say("empty the top shelf")
        await seat.dialog("Allow this call?")
        await holds(seat, snapshot)
