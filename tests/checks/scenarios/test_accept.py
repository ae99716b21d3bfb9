"""`test --accept`."""

from tests.checks.shop import messages, open_shop, run_all
from tests.support import tuiconsole, write

TYPED = """\
only = ["shop"]   # nothing else

[[step]]
say = "add an apple"
calls = [
  {tool="add_item",  result_json = { price = 3 }},  # the first
]

[[recording]]
say = "add an apple"
model = "m"
replies = [{ calls = [{ tool = "shop.add_item", arguments = { item = "apple" } }] }, { text = "Added." }]

# The cart.
[[step]]
call   =   'show_cart'
result = 'Cart: apple'  # exactly
result_contains = "apple"

[[step]]
call = "add_item"
arguments = { item = "pear" }
result = { items = 2, price = 4 }
"""


def test_changed_results_are_shown_and_rewritten_and_all_else_stays_as_typed(folder):
    open_shop(folder, ('"apple": 3', '"apple": 5'), ('"Cart: "', '"Basket: "'))
    path = folder / "a.scenario.toml"
    path.write_text(TYPED, newline="\r\n")

    done = tuiconsole("test", "--accept")

    assert done.returncode == 0, done.stdout
    assert 'step 2, call show_cart\nexpected: "Cart: apple"\nactual:   "Basket: apple"' in done.stdout
    accepted = TYPED.replace("price = 3", "price = 5").replace("'Cart: apple'", '"Basket: apple"')
    assert path.read_bytes().decode() == accepted.replace("\n", "\r\n")


async def test_a_loose_expectation_is_replaced_also_inside_a_list_of_calls(shop, folder):
    path = write("a.scenario.toml", TYPED.replace("result_json = { price = 3 }", "result_matches = 'kiwi'"))
    assert "--accept" in (await run_all(folder)).lines()[1]

    assert messages(await run_all(folder, accept=True)) == []

    assert "result = { items = 1, price = 3 }" in path.read_text()
    assert messages(await run_all(folder)) == []


async def test_an_expected_text_stays_a_text(shop, folder):
    path = write("a.scenario.toml", '[[step]]\ncall = "add_item"\narguments = { item = "pear" }\nresult = "{}"')

    await run_all(folder, accept=True, only=["shop"])

    assert path.read_text().endswith("""result = '{"items": 1, "price": 4}'""")


async def test_an_expected_number_stays_a_number(folder):
    write("sums.py", "def half(n: int) -> float:\n    return n / 2")
    typed = 'plugins = "sums.py"\nonly = "sums"\n[[step]]\ncall = "half"\narguments = { n = 15 }\nresult = 7'
    path = write("a.scenario.toml", typed)

    await run_all(folder, accept=True)

    assert path.read_text() == f"{typed}.5"


async def test_a_call_that_now_fails_or_no_longer_fails_is_not_accepted(shop, folder):
    texts = {
        "crash": '[[step]]\ncall = "add_item"\narguments = { item = "kiwi" }\nresult = "Added."',
        "lax": '[[step]]\ncall = "show_cart"\nerror = "empty"',
        "other": '[[step]]\ncall = "add_item"\narguments = { item = "kiwi" }\nerror = "sold out"',
    }
    for name, text in texts.items():
        write(f"{name}.scenario.toml", text)

    assert len(messages(await run_all(folder, accept=True, only=["shop"]))) == 3
    assert {name: (folder / f"{name}.scenario.toml").read_text() for name in texts} == texts
