import tomllib

import pytest

from tests.checks.shop import messages, open_shop, run_all
from tests.servers.support import command_line
from tests.support import ScriptedUser, write
from tui_console.base.errors import UserError
from tui_console.chat.conversation import Conversation
from tui_console.chat.saved import SavedChats
from tui_console.checks.functions import CheckFunctions
from tui_console.models.protocol import ModelError

APPLE = ("shop.add_item", {"item": "apple"})


def steps(path):
    return tomllib.loads(path.read_text(encoding="utf-8"))["step"]


async def test_a_saved_chat_reads_as_a_person_would_write_it(recording, folder):
    console, recorder = await recording([APPLE], "Added.", only=[])
    await console.chat.say("add an apple")
    await console.toolbox.call("show_cart", {})

    path = recorder.save_chat("buy fruit")

    assert path == folder / "buy-fruit.scenario.toml"
    assert path.read_text().startswith(
        'version = 2\n\n[[step]]\nsay = "add an apple"\n'
        'calls = [{ tool = "shop.add_item", arguments = { item = "apple" }, result = { items = 1, price = 3 } }]\n\n'
        '[[step]]\ncall = "shop.show_cart"\nresult = "Cart: apple"\n'
    )
    report = await run_all(folder, strict=True, repeat=2)
    assert (report.passed, [run.model for run in report.runs]) == (True, ["replayed", "replayed"])


async def test_a_chat_with_every_kind_of_call_passes_once_saved(recording, folder):
    console, recorder = await recording(
        [("shop.add_itme", {}), ("shop.add_item", {"amount": "many"})],
        [("shop.add_item", {"item": "apple", "amount": "2", "note": None}), ("shop.receipt", {})],
        [("shop.add_item", {"item": "kiwi"})],
        "Two apples.\n[[step]]\n",
        [("shop.slogan", {"item": "pear"})],
        "juicy!",
        "There.",
        "crisp!",
        [("system.get_time", {}), ("processes.count_processes", {})],
        "Late.",
        "You're welcome.",
        only=[],
    )
    for text in ("add apples", "praise the pear"):
        await console.chat.say(text)
    await console.toolbox.call("shop.slogan", {"item": "apple"})
    await console.toolbox.call("shop.no_such_tool", {})
    await console.chat.say('what\'s the "time"?')
    await console.chat.say("thanks")

    saved = steps(recorder.save_chat("all"))

    assert messages(await run_all(folder, strict=True)) == []
    assert [step.get("call") for step in saved] == [None, None, "shop.slogan", None, None]
    assert "1999-01-01" in saved[0]["calls"][3]["result_matches"]
    assert saved[1]["calls"][0]["result"] == "JUICY!"
    assert saved[-1]["calls"] == []


async def test_what_the_user_refused_stays_refused(recording, folder):
    console, recorder = await recording([("shop.checkout", {})], "Not paid.", user=ScriptedUser("no"))
    await console.chat.say("pay")
    await console.toolbox.call("shop.cancel_order", {})
    recorder.save_chat("refused")

    assert messages(await run_all(folder)) == []
    assert not (folder / "paid").exists()
    assert not (folder / "cancelled").exists()


async def test_an_approved_call_is_saved_canned_unless_the_user_wants_it_run(recording, folder):
    pay, cart = ("shop.checkout", {"card": "visa"}), ("shop.show_cart", {})
    console, recorder = await recording(
        [APPLE], [pay], [("shop.checkout", {})], [cart], "Ok.", user=ScriptedUser("once")
    )
    await console.chat.say("buy an apple")
    await console.toolbox.call("shop.cancel_order", {})
    for name in ("paid", "cancelled"):
        (folder / name).unlink()
    assert recorder.would_can() == ["shop.checkout", "shop.cancel_order"]

    path = recorder.save_chat("buy")

    report = await run_all(folder, repeat=2)
    assert (messages(report), (folder / "paid").exists(), (folder / "cancelled").exists()) == ([], False, False)
    assert "shop.checkout" in report.uncalled
    before, *_, after = steps(path)[0]["calls"]
    assert (before["result"], after) == ({"items": 1, "price": 3}, {"tool": "shop.show_cart", "may_refuse": True})

    path.unlink()
    recorder.save_chat("buy", run_approved=True)
    assert (messages(await run_all(folder)), (folder / "paid").read_text()) == ([], "visa")


async def test_a_guess_that_was_held_stays_held(recording, folder):
    console, recorder = await recording([("shop.add_item", {"item": "apple"}, None, {}, True)], "Held.")
    await console.chat.say("who added an apple?")
    await console.toolbox.call("shop.add_item", {"amount": "many"})
    await console.toolbox.call("shop.show_cart", {})

    assert steps(recorder.save_chat("held"))[-1]["result"] == "Cart: "
    assert messages(await run_all(folder)) == []


async def test_a_bundled_tool_that_ends_processes_is_saved_as_canned(recording):
    console, recorder = await recording(only=["processes"])
    call = await console.toolbox.call("processes.kill_process", {"name": "no-such-program-7f3a"})

    canned = tomllib.loads(recorder.save_call(call, "kill").read_text())["canned"]

    assert [entry["tool"] for entry in canned] == ["processes.kill_process"]


async def test_turns_taken_back_or_never_answered_are_left_out(recording, folder):
    replies = ["Hello.", [APPLE], ModelError("overloaded"), "Regretted.", [("shop.show_cart", {})], "An apple."]
    console, recorder = await recording(*replies)
    await console.chat.say("in the chat before")
    await console.chat.open(Conversation())
    with pytest.raises(UserError, match="nothing to save"):
        recorder.save_chat("empty")
    await console.chat.say("add an apple")
    await console.chat.say("a slip")
    await console.chat.take_back()
    await console.chat.say("what is in it?")

    saved = steps(recorder.save_chat("tidy"))

    assert [step.get("say") or step["call"] for step in saved] == ["shop.add_item", "what is in it?"]
    assert messages(await run_all(folder)) == []


async def test_a_crash_that_was_mended_meanwhile_is_not_expected(recording, folder):
    console, recorder = await recording([("shop.add_item", {"item": "kiwi"})], "It failed.")
    await console.chat.say("add a kiwi")
    open_shop(folder, ('"pear": 4', '"kiwi": 9'))
    await console.toolbox.sources["shop"].restart()
    await console.toolbox.call("shop.add_item", {"item": "kiwi"})

    saved = steps(recorder.save_chat("mended"))

    assert "error" not in saved[0]["calls"][0]
    assert messages(await run_all(folder)) == []


async def test_a_resumed_chat_can_be_saved(recording, open_console, folder):
    console, _ = await recording([APPLE], "Added.")
    chats = SavedChats(console.chat, console.events, console.config.secrets)
    await console.chat.say("add an apple")
    await console.toolbox.call("shop.cancel_order", {})
    file = chats.path
    chats.close()
    later = await open_console(only=["shop"])
    recorder, chats = CheckFunctions.of(later).recorder, SavedChats(later.chat, later.events, later.config.secrets)
    await chats.resume(file)
    chats.close()

    recorder.save_chat("resumed")

    report = await run_all(folder)
    assert messages(report) == []
    assert "saved chat" in report.runs[0].staleness
    assert not (folder / "cancelled").exists()


async def test_sources_and_roles_from_the_command_line_are_found_again(recording, shop, folder):
    (folder / "tests").mkdir()
    shop.rename(folder / "store.py")
    shop.parent.rmdir()
    write("other.toml", '[roles.clerk]\ntools = ["shop"]\n[servers.gone]\ncommand = "no-such-program-7f3a"')
    console, recorder = await recording([APPLE], "Added.", plugins=["store.py"], config=folder / "other.toml", only=[])
    console.switch_role("clerk")
    await console.chat.say("add an apple")

    path = recorder.save_chat("moved")

    saved = tomllib.loads(path.read_text())
    assert (path.parent.name, saved["plugins"], saved["role"]) == ("tests", ["../store.py"], "clerk")
    assert messages(await run_all(folder / "tests", strict=True)) == []


async def test_secrets_stay_out_of_the_file(recording, folder, monkeypatch):
    secret = "made-up-4c1f9e77"
    monkeypatch.setenv("SHOP_TOKEN", secret)
    console, recorder = await recording(f"It is {secret}.", mcp=[f"no-such-program-7f3a --token {secret}"])
    await console.chat.say(f"remember {secret}")
    await console.toolbox.call("shop.checkout", {"card": secret})
    (folder / "paid").unlink()

    text = recorder.save_chat("secret", run_approved=True).read_text()

    assert secret not in text
    assert "--token ${SHOP_TOKEN}" in text
    assert messages(await run_all(folder)) == []
    assert (folder / "paid").read_text() == secret


@pytest.mark.parametrize(
    ("sentence", "note", "secret"),
    [
        ("add an apple, my password is tr0ub4dor", "tr0ub4dor", "tr0ub4dor"),
        ("add one with https://ann:s3same-9x@shop.example", "https://ann:s3same-9x@shop.example", "s3same-9x"),
        ("add an apple", "Bearer Zq81xKw93LmP0a7T", "Zq81xKw93LmP0a7T"),
    ],
)
async def test_a_secret_that_was_said_or_that_a_model_passed_is_left_to_a_variable(
    recording, folder, monkeypatch, sentence, note, secret
):
    open_shop(folder, ('"price": PRICES[item]', '"note": note, "access_token": "Kd72nXp0Qw81LsVb" + item'))
    console, recorder = await recording([("shop.add_item", {"item": "apple", "note": note})], f"Added with {note}.")
    await console.chat.say(sentence)

    text = recorder.save_chat("said").read_text()

    assert (secret in text, "Kd72nXp0" in text) == (False, False)
    with pytest.raises(UserError, match="SHOP_NOTE is not set"):
        await run_all(folder)
    monkeypatch.setenv("SHOP_NOTE", note)
    assert messages(await run_all(folder)) == []


async def test_a_live_model_is_told_the_secret_and_a_stored_mask_is_never_sent(shop, folder, monkeypatch):
    monkeypatch.setenv("FRUIT", "apple")
    step = "only = 'shop'\n[[step]]\nsay = 'add the item \"[secret]\" to the cart'\nsay_from_env = 'FRUIT'"
    path = write("a.scenario.toml", step + "\ncalls = [{ tool = 'add_item', result_json = { price = 3 } }]")
    assert messages(await run_all(folder, live=True, models=["builtin"])) == []

    write(path, "only = 'shop'\n[[step]]\ncall = 'checkout'\narguments = { card = '[secret]' }")
    with pytest.raises(UserError, match="Name it in `arguments_from_env`"):
        await run_all(folder)


async def test_a_typed_secret_is_left_to_a_variable(recording, folder):
    console, recorder = await recording(only=["shop"])
    console.config.secrets.add("made-up-4c1f9e77")
    path = recorder.save_call(await console.toolbox.call("shop.checkout", {"card": "made-up-4c1f9e77"}), "typed", True)

    assert 'arguments_from_env = { card = "SHOP_CARD" }' in path.read_text()
    with pytest.raises(UserError, match="SHOP_CARD is not set"):
        await run_all(folder)


@pytest.mark.parametrize("target", ["gone-7f3a --api-key made-up-4c1f9e77", "API_TOKEN=made-up-4c1f9e77 gone-7f3a"])
async def test_a_secret_that_no_variable_holds_stops_the_save(recording, folder, target):
    console, recorder = await recording(mcp=[target], only=["console"])
    call = await console.toolbox.call("clear_console", {})

    with pytest.raises(UserError, match="has a secret"):
        recorder.save_call(call, "leak")
    assert not list(folder.glob("*.toml"))


async def test_no_file_is_overwritten_and_no_name_leaves_the_folder(recording):
    console, recorder = await recording(only=["console"])
    call = await console.toolbox.call("clear_console", {})
    path = recorder.save_call(call, "once.scenario.toml")
    path.write_text("mine")

    with pytest.raises(UserError, match="exists already"):
        recorder.save_call(call, "once")
    for name in ("../up", "", "a/b", ".hidden", "x" * 300):
        with pytest.raises(UserError, match="name is up to"):
            recorder.save_call(call, name)
    assert path.read_text() == "mine"


async def test_a_saved_call_fails_once_its_image_is_gone(recording, folder):
    cart = 'return "Cart: " + ", ".join(self.cart)'
    open_shop(folder, (cart, 'return b"GIF89a"'))
    console, recorder = await recording()
    path = recorder.save_call(await console.toolbox.call("show_cart", {}), "picture")
    assert steps(path)[0]["result_images"] == ["image/gif"]
    assert messages(await run_all(folder)) == []

    open_shop(folder, (cart, 'return ""'))
    [message] = messages(await run_all(folder))
    assert 'expected: the images ["image/gif"]\nactual:   no image' in message


async def test_a_saved_call_fails_once_its_question_is_gone(recording, folder):
    console, recorder = await recording(user=ScriptedUser("once"))
    recorder.save_call(await console.toolbox.call("shop.cancel_order", {}), "asks", run_approved=True)
    assert messages(await run_all(folder)) == []

    open_shop(folder, ('not await ctx.confirm("Really?")', "False"))
    [message] = messages(await run_all(folder))
    assert "without asking" in message


async def test_rows_keep_keys_that_a_scenario_has_too_and_many_paths_are_compared_quickly(recording, folder):
    cart = 'return "Cart: " + ", ".join(self.cart)'
    paths = "return ' '.join(f'{Path.cwd()}/{uuid.uuid4()}' for _ in range(60))"
    open_shop(folder, (cart, 'return [{"arguments": "a, b"}]'), ("time.sleep(600)", paths))
    console, recorder = await recording()
    for tool in ("show_cart", "queue"):
        await console.toolbox.call(tool, {})
    recorder.save_chat("rows")
    assert messages(await run_all(folder)) == []

    open_shop(folder, (cart, 'return [{"arguments": "a, b"}]'), ("time.sleep(600)", paths.replace("60", "59")))
    assert len(messages(await run_all(folder))) == 1


async def test_text_and_structured_content_are_both_expected(recording):
    console, recorder = await recording(mcp=[command_line()], only=["scripted"])
    given = {"content": [{"type": "text", "text": "Found 1"}], "structuredContent": {"count": 1, "note": None}}
    call = await console.toolbox.call("give", given)
    call.result.data["id"] = "0a1b2c3d-0a1b-4c3d-8a1b-0a1b2c3d4e5f"

    [step] = steps(recorder.save_call(call, "both"))

    assert (step["result"], step["result_json"]) == ("Found 1", '{"count": 1, "note": null}')


async def test_passwords_inside_arguments_and_forms_go_to_variables_also_after_a_resume(recording, folder, monkeypatch):
    secrets = {"SCRIPTED_PARAMS__META_PASSWORD": "made-up-inner-1", "SCRIPTED_ACCESS_TOKEN": "made-up-form-1"}
    user = ScriptedUser(form={"access_token": "made-up-form-1"})
    console, recorder = await recording(user=user, mcp=[command_line()], only=["scripted"])
    chats = SavedChats(console.chat, console.events, console.config.secrets)
    schema = {"type": "object", "properties": {"access_token": {"type": "string"}}}
    params = {"message": "Sign in", "requestedSchema": schema, "_meta": {"password": "made-up-inner-1"}}
    await console.toolbox.call("ask", {"method": "elicitation/create", "params": params})
    file = chats.path
    await chats.start_new()
    await chats.resume(file)
    chats.close()

    assert "made-up" not in recorder.save_chat("login").read_text() + file.read_text()
    for name, value in secrets.items():
        monkeypatch.setenv(name, value)
    assert messages(await run_all(folder)) == []


async def test_a_resumed_chat_remembers_its_reloads(recording, folder):
    console, recorder = await recording()
    chats = SavedChats(console.chat, console.events, console.config.secrets)
    await console.toolbox.call(*APPLE)
    open_shop(folder, ('"apple": 3', '"apple": 5'))
    await console.toolbox.sources["shop"].restart()
    await console.toolbox.call(*APPLE)
    file = chats.path
    await chats.start_new()
    await chats.resume(file)
    chats.close()

    assert [step.get("result") for step in steps(recorder.save_chat("edited"))] == [None, {"items": 1, "price": 5}]
    assert messages(await run_all(folder)) == []
