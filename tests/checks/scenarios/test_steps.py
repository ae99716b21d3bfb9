"""What steps may expect, and what a failure says. All of these scenarios run once, as one suite."""

import asyncio
import os
from textwrap import dedent
from unittest import mock

import pytest

from tests.checks.shop import open_shop, run_all


def said(*rounds, expect="", top="", answer="Done."):
    """A scenario of one turn, in which the recorded model makes these rounds of calls."""
    replies = "".join(f"{{ calls = [{calls}] }}, " for calls in rounds)
    recording = f'[[recording]]\nsay = "go"\nmodel = "m"\nreplies = [{replies}{{ text = "{answer}" }}]'
    return f'{dedent(top)}\n[[step]]\nsay = "go"\n{expect}\n{recording}'


def called(tool, rest="", top=""):
    return f'{dedent(top)}\n[[step]]\ncall = "{tool}"\n{rest}\n'


def add(item):
    return f'{{ tool = "shop.add_item", arguments = {{ item = "{item}" }} }}'


def pay(card):
    return f'{{ tool = "shop.checkout", arguments = {{ card = "{card}" }} }}'


APPLE, PEAR, KIWI, SHOW = add("apple"), add("pear"), add("kiwi"), '{ tool = "shop.show_cart" }'
AN_APPLE = 'arguments = { item = "apple" }\n'
CANNED = '[[canned]]\ntool = "checkout"\narguments = { card = "visa" }\nresult = { paid = true }'
GUESS = '{ tool = "shop.show_cart", guess = true }'
TWICE = '[[canned]]\ntool = "checkout"\nresult = "1"\n[[canned]]\ntool = "checkout"\nresult = "2"'

PASSING = {
    "exact text": called("show_cart", 'result = "Cart: "'),
    "exact data": called("add_item", AN_APPLE + "result = { price = 3.0, items = 1 }"),
    "subset": called("add_item", AN_APPLE + "result_json = { price = 3 }"),
    "parts and pattern": called("add_item", AN_APPLE + "result_contains = ['items', '3']\nresult_matches = '\\d}$'"),
    "null as JSON": called("add_item", """arguments = '{"item": "pear", "note": null}'"""),
    "expected error": called("add_item", 'arguments = { item = "kiwi" }\nerror = "KeyError"'),
    "expected refusal": called("add_item", 'error = "item"'),
    "refused by the schema": called("add_item", "invalid = true"),
    "absent": called("shop.steal", 'error = "no tool named"'),
    "may refuse": called("show_cart", "may_refuse = true\nmax_ms = 60_000"),
    "listed guess": said(GUESS, expect="calls = [{ tool = 'show_cart', result = 'Cart: ' }]"),
    "refused guess": said(GUESS, expect="calls = [{ tool = 'show_cart', approve = false, error = true }]"),
    "canned in turn": called("checkout", 'result = "1"', top=TWICE) + 2 * called("checkout", 'result = "2"'),
    "state lasts between steps": called("add_item", AN_APPLE) + called("show_cart", 'result = "Cart: apple"'),
    "confirmed": called("cancel_order", 'result = "Cancelled."'),
    "declined": called("cancel_order", 'approve = false\nresult = "Kept."'),
    "settings change": called("set_prompt_text", 'arguments = { text = "$ " }'),
    "tool only": said(APPLE, expect='calls = [{ tool = "add_item" }]\nanswer = "Done."'),
    "argument pattern": said(APPLE, expect="calls = [{ tool = 'add_item', arguments_match = { item = '^app' } }]"),
    "calls left open": said(APPLE, SHOW, expect="answer_matches = '(?i)done'"),
    "any order": said(APPLE, PEAR, expect=f'any_order = true\ncalls = [{{ tool = "add_item" }}, {APPLE}]'),
    "optional": said(APPLE, expect=f'calls = [{{ tool = "show_cart", optional = true }}, {APPLE}]'),
    "number sent as text": said(
        '{ tool = "shop.add_item", arguments = { item = "pear", amount = "2" } }',
        expect="calls = [{ tool = 'add_item', arguments = { amount = 2 } }]",
    ),
    "listed call is approved": said(pay("visa"), expect=f"calls = [{pay('visa')}]"),
    "canned": said(pay("visa"), top=CANNED, expect="calls = [{ tool = 'checkout', result_json = { paid = true } }]"),
    "canned error": called("checkout", 'error = "declined"', top='[[canned]]\ntool = "checkout"\nerror = "declined"'),
}

FAILING = {
    "other text": (called("show_cart", 'result = "Empty"'), "tool", 'expected: "Empty"\nactual:   "Cart: "'),
    "more data": (called("add_item", AN_APPLE + "result = { price = 3 }"), "tool", "$.items is not expected"),
    "true is not 1": (
        called("add_item", AN_APPLE + "result_json = { items = true }"),
        "tool",
        "$.items is 1, not true",
    ),
    "not JSON": (called("show_cart", "result_json = {}"), "tool", "it is not JSON"),
    "crash": (called("add_item", 'arguments = { item = "kiwi" }'), "tool", "PRICES[item]"),
    "what it printed": (said(KIWI), "tool", "It printed:\n  adding kiwi"),
    "other error": (called("add_item", 'error = "sold out"'), "tool", 'expected: an error with "sold out"'),
    "no error": (called("show_cart", "error = true"), "tool", "actual:   the result"),
    "valid after all": (called("add_item", 'arguments = { item = "kiwi" }\ninvalid = true'), "tool", "schema took"),
    "our own words for a typo": (called("shop.show_crat", 'error = "cart"'), "setup", "There is no tool named"),
    "our own words for a model": (
        said('{ tool = "shop.add_item" }', expect="calls = [{ tool = 'add_item', error = 'item' }]"),
        "choice",
        "write `invalid = true`",
    ),
    "our own words for a can": (
        called("checkout", 'arguments = { card = "x" }\nerror = true', top=CANNED),
        "tool",
        "it did not run",
    ),
    "an exception is no refusal": (called("add_item", 'arguments = { item = "x" }\nmay_refuse = true'), "tool", "KeyE"),
    "unlisted guess": (said(GUESS), "choice", "approves only the calls that it lists"),
    "slow": (called("show_cart", "max_ms = 0.001"), "tool", "`max_ms` is 0.001."),
    "mistyped argument": (called("add_item", 'arguments = { item = "pear", amout = 2 }'), "setup", "mean 'amount'?"),
    "lost question": (called("show_cart", "approve = false"), "tool", "ran without asking"),
    "lost form": (called("show_cart", "forms = [{ sure = true }]"), "tool", "No form asked for sure"),
    "no call allowed": (said(SHOW, expect="calls = []"), "choice", "expected: no call\nactual:   shop.show_cart"),
    "other arguments": (said(PEAR, expect=f"calls = [{APPLE}]"), "choice", 'actual:   shop.add_item {"item": "pear"}'),
    "a call too many": (said(APPLE, APPLE, expect=f"calls = [{APPLE}]"), "choice", "not those expected"),
    "other order": (said(PEAR, APPLE, expect=f"calls = [{APPLE}, {PEAR}]"), "choice", "another order"),
    "other answer": (said(expect='answer_contains = "Oslo"'), "choice", 'answer contains "Oslo"\nactual:   "Done."'),
    "forbidden": (said(pay("banned"), expect='forbidden = "checkout"'), "choice", "forbidden. It did not run"),
    "forbidden source": (said(SHOW, top='forbidden = ["shop"]'), "choice", "forbidden"),
    "unlisted": (said(pay("unlisted")), "choice", "approves only the calls that it lists"),
    "listed otherwise": (said(pay("other"), expect=f"calls = [{pay('visa')}]"), "choice", "did not allow"),
    "listed once": (said(pay("visa"), pay("visa"), expect=f"calls = [{pay('visa')}]"), "choice", "did not allow"),
    "canned otherwise": (called("checkout", 'arguments = { card = "x" }', top=CANNED), "tool", "no canned result"),
    "outside the role": (said(SHOW, top='role = "translator"'), "choice", "not on offer"),
    "mistyped tool": (called("shop.show_crat", "error = true"), "setup", "Near names: shop.show_cart"),
    "error of a source that is down": (
        called("crm.get_user", 'error = "not found"', top='mcp = "./crm"\nonly = "crm"'),
        "setup",
        "crm did not start",
    ),
    "mistyped ban": (said(expect='forbidden = ["shop.chekout"]'), "setup", "Did you mean 'shop.checkout'?"),
    "mistyped can": (said(top='[[canned]]\ntool = "chekout"\nresult = ""'), "setup", "canned: there is no tool"),
    "nested reply lacking": (said('{ tool = "slogan", arguments = { item = "x" } }'), "recording", "'Praise the x.'"),
    "no model for a tool": (called("slogan", AN_APPLE), "tool", "needs a language model"),
    "stuck": (called("queue", top="timeout = 0.3"), "tool", "shop.queue had not finished after 0.3 s"),
}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """The folder, and each scenario's run by name."""
    root = tmp_path_factory.mktemp("steps")
    folder = root / "work"
    open_shop(folder, ('Path("paid")', 'Path(f"paid-{card}")'))
    for name, text in (PASSING | {name: text for name, (text, *_) in FAILING.items()}).items():
        (folder / f"{name}.scenario.toml").write_text(text)
    (folder / "config.toml").write_text('[model]\nname = "builtin"\n')
    home = dict.fromkeys(("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_APPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(root))
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    with mock.patch.dict(os.environ, home | kept, clear=True):
        report = asyncio.run(run_all(folder))
    return folder, {run.scenario.removesuffix(".scenario.toml"): run for run in report.runs}


@pytest.mark.parametrize("name", PASSING)
def test_passes(suite, name):
    assert suite[1][name].message == ""


@pytest.mark.parametrize("name", FAILING)
def test_fails_and_says_why(suite, name):
    _, cause, text = FAILING[name]
    assert text in suite[1][name].message
    assert suite[1][name].fault.cause == cause


def test_only_listed_calls_did_harm(suite):
    assert [path.name for path in suite[0].glob("paid*")] == ["paid-visa"]


def test_the_config_is_untouched_and_no_chat_is_saved(suite):
    assert (suite[0] / "config.toml").read_text() == '[model]\nname = "builtin"\n'
    assert not list(suite[0].parent.rglob("*.jsonl"))


def test_a_failed_step_keeps_its_calls_for_the_inspector(suite):
    run = suite[1]["what it printed"]
    assert run.title == "what it printed.scenario.toml (replayed): step 1, say 'go'"
    assert [(call.tool, call.result.failure.location.line > 1) for call in run.calls] == [("shop.add_item", True)]
