"""The scenarios as the screen keeps them."""

import pytest

from tests.checks.shop import open_shop
from tests.support import write
from tui_console.base.errors import UserError
from tui_console.checks.functions import CheckFunctions

READ_ONLY = ("@tool\n    def show_cart", "@tool(read_only=True)\n    def show_cart")
BASKET = ('"Cart: "', '"Basket: "')


@pytest.fixture
async def suite(folder, open_console):
    open_shop(folder, READ_ONLY)
    write("tests/cart.scenario.toml", '[[step]]\ncall = "show_cart"\nresult = "Cart: "')
    write("tests/pay.scenario.toml", '[[step]]\ncall = "show_cart"\n[[step]]\ncall = "shop.checkout"')
    write("tests/wrong.scenario.toml", "[[step]]\ncal = 1")
    return CheckFunctions.of(await open_console(only=["shop"])).suite


def states(suite):
    return [entry.state for entry in suite.entries]


async def test_a_changed_result_is_accepted_and_a_wrong_file_costs_only_itself(suite, folder):
    await suite.discover()
    cart, _, wrong = suite.entries
    assert (cart.name, states(suite), "'cal'" in wrong.run.message) == ("tests/cart", ["new", "new", "failed"], True)
    assert [tool.name for tool in suite.untested] == ["add_item", "cancel_order", "slogan", "receipt", "queue"]

    open_shop(folder, BASKET)
    report = await suite.run()
    assert (states(suite), report.table(), cart.can_accept) == (["failed", "passed", "failed"], [], True)

    await suite.accept(cart)
    assert (cart.state, 'result = "Basket: "' in cart.path.read_text()) == ("passed", True)


async def test_a_file_that_was_edited_meanwhile_is_not_overwritten(suite, folder):
    open_shop(folder, BASKET)
    await suite.run()
    cart = suite.entries[0]
    write(cart.path, '[[step]]\ncall = "receipt"')

    with pytest.raises(UserError, match="has changed since it ran"):
        await suite.accept(cart)


async def test_a_save_reruns_only_what_has_run_and_changes_nothing(suite, folder):
    await suite.discover()
    await suite.rerun("shop")
    assert states(suite)[:2] == ["new", "new"]
    await suite.run()
    (folder / "paid").unlink()

    open_shop(folder, READ_ONLY, BASKET)
    await suite.rerun("shop")
    assert (states(suite)[:2], (folder / "paid").exists()) == (["failed", "passed"], False)

    open_shop(folder, ('return "Cart: "', 'Path("paid").touch(); return "Cart: "'))
    await suite.rerun("shop")
    assert ("not marked read-only" in suite.entries[0].run.message, (folder / "paid").exists()) == (True, False)
