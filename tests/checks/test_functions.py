"""The console functions that run checks."""

from tests.checks.conftest import Scripted
from tests.checks.shop import open_shop
from tests.support import ScriptedUser, write


async def test_a_chat_is_saved_and_run_and_linted_in_words(shop, folder, open_console):
    user = ScriptedUser("once")
    console = await open_console(user)
    replies = [[("shop.show_cart", {})], "Empty.", [("console.save_as_test", {"name": "cart"})], "Saved."]
    console.stand_in_model = Scripted(*replies)
    for text in ("show the cart", "save that as a test"):
        await console.chat.say(text)

    assert (user.asked, "save" in (folder / "cart.scenario.toml").read_text()) == (["console.save_as_test"], False)
    assert (await console.perform("run_tests")).startswith("1 of 1 scenario passed.")
    assert "shop.add_item (item, amount, note)" in await console.perform("lint")

    open_shop(folder, ('"Cart: "', '"Basket: "'))
    write("loop.scenario.toml", '[[step]]\ncall = "console.run_tests"')
    error = (await console.toolbox.call("run_tests", {})).error
    assert all(part in error for part in ("0 of 2 scenarios", '"Basket: "', "A test cannot run the tests."))
