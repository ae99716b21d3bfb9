from pathlib import Path

from tests.shop import SHOP
from tests.support import write
from tests.ui.conftest import READING_SHOP

SCENARIO = """
version = 1
plugins = ["shop.py"]
only = ["shop"]

[[step]]
call = "shop.price"
arguments = { fruit = "apple" }
result = { fruit = "apple", price = 3 }
"""


async def pin(seat, line):
    await seat.press("f2")
    await seat.say(line)
    await seat.sees(f"✓ shop.{line.split()[0][1:]}", within=seat.bench.inspector.calls)
    before = len(seat.console.reruns.pinned)
    await seat.press("f3", "p")
    await seat.wait(lambda: len(seat.console.reruns.pinned) > before)


async def test_a_pin_stays_marked_until_its_change_is_accepted_and_survives_a_restart(sit):
    async with sit() as seat:
        inspector = seat.bench.inspector
        await pin(seat, "/price apple")
        await pin(seat, "/echo hi")
        write("shop.py", SHOP.replace('{"apple": 3}', '{"apple": 5}'))
        await seat.sees("≠ shop.price", '-  "price": 3', '+  "price": 5', within=inspector)
        write("shop.py", SHOP.replace('{"apple": 3}', '{"apple": 5}').replace("Sells", "Has"))
        await seat.wait(lambda: len(transcript := seat.console.chat.conversation.transcript) == 6 and transcript[-1].ok)
        await seat.press("end", "up")
        await seat.sees("≠ shop.price", "a accept", within=inspector)
        await seat.press("a")
        await seat.wait(lambda: "changed" not in seat.text(inspector) and "a accept" not in seat.text(inspector))
    async with sit() as seat:
        await seat.sees("price", "echo", "not run yet", within=seat.bench.inspector)
        assert not seat.console.chat.conversation.transcript
        write("shop.py", SHOP.replace('{"apple": 3}', '{"apple": 7}'))
        await seat.sees("≠ shop.price", '-  "price": 5', '+  "price": 7', "✓ shop.echo", within=seat.bench.inspector)


async def test_a_harmless_test_reruns_on_save_and_its_change_is_accepted_with_one_key(sit):
    write("apples.scenario.toml", SCENARIO)
    async with sit(code=READING_SHOP) as seat:
        inspector = seat.bench.inspector
        await seat.press("f9")
        await seat.sees("✓ apples", "tools with no test", "○ shop.echo", within=inspector)
        assert "%" not in seat.text() and "○ shop.price" not in seat.text()
        write("shop.py", READING_SHOP.replace('{"apple": 3}', '{"apple": 5}'))
        await seat.sees("✗ apples", "Tests ✗1", "a accept", "f run failed", within=inspector)
        await seat.press("a")
        await seat.sees("✓ apples", "Tests ✓1", within=inspector)
        assert "price = 5" in Path("apples.scenario.toml").read_text()


async def test_each_of_many_pins_shows_its_change_in_the_chat_and_a_new_call_stays_in_view_above_them(sit):
    async with sit(size=(140, 30)) as seat:
        for number in range(12):
            await seat.console.reruns.toggle_pin(await seat.console.toolbox.call("shop.echo", {"text": f"n{number}"}))
        write("shop.py", SHOP.replace("return text", "return text.upper()"))
        await seat.wait(lambda: all(pin.changes for pin in seat.console.reruns.pinned))
        await seat.wait(lambda: not seat.console.reruns.running)
        assert [row.changes for row in seat.bench.chat_log.blocks[-12:]] == [[f"-n{n}", f"+N{n}"] for n in range(12)]
        await seat.sees("≠ shop.echo", within=seat.bench.chat)
        await seat.say("/price apple")
        await seat.sees("✓ shop.price", within=seat.bench.inspector.calls)


async def test_a_pin_whose_result_is_too_large_to_keep_still_tells_a_change_after_a_restart(sit):
    code = SHOP.replace("return text", 'return text + "\\nmore" * 20_000')
    async with sit(code=code) as seat:
        await pin(seat, "/echo hi")
    for edited, has_changed in ((code.replace("Sells", "Has"), False), (code.replace("20_000", "20_001"), True)):
        async with sit(code=code) as seat:
            await seat.sees("not run yet")
            [restored] = seat.console.reruns.pinned
            write("shop.py", edited)
            await seat.wait(lambda restored=restored: not restored.is_restored and not seat.console.reruns.running)
            assert bool(restored.changes) == has_changed
