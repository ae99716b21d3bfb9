import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.shop import SHOP, shop
from tests.support import ScriptedUser, until, write
from tui_console.base.errors import UserError
from tui_console.console.diff import diff
from tui_console.console.events import Reran
from tui_console.models.protocol import ModelError
from tui_console.tools.events import Notice
from tui_console.tools.tool import Result


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("describe_tool", {"name": "ListPlugins"}, "console.list_plugins(details?)"),
        ("list_plugins", {}, "console (plugin, 25 tools)"),
        ("list_plugins", {"details": True}, "console.set_theme(name)"),
        ("set_assistant_color", {"color": "Dark Red"}, "now darkred"),
        ("set_assistant_color", {"color": "cyna"}, "Did you mean 'cyan'?"),
        ("set_theme", {"name": "High Contrast"}, "now high-contrast"),
        ("set_theme", {"name": "ligth"}, "Did you mean 'light'?"),
        ("set_prompt_text", {"text": "\x1b[2J"}, "printable"),
        ("set_prompt_text", {"text": "${HOME}"}, "cannot hold"),
    ],
)
async def test_the_consoles_own_tools(open_console, tool, arguments, said):
    console = await open_console(only=["console"])
    call = await console.toolbox.call(tool, arguments)
    assert said in (call.error or call.result.text)


async def test_an_edit_to_the_config_applies_at_once_and_a_broken_one_changes_nothing(open_console):
    write("config.toml", '[console]\nprompt_text = "a"')
    console = await open_console(only=["console"], watch=True)
    write("config.toml", '[console]\nprompt_text = "b"')
    await until(lambda: console.config.console.prompt_text == "b")
    write("config.toml", "[console]\nprompt_text = c")
    await until(lambda: any(isinstance(event, Notice) and "line 2" in event.text for event in console.seen))
    assert console.config.console.prompt_text == "b"


async def test_a_tool_that_is_switched_off_is_not_offered_nor_called(open_console):
    console = await open_console(**shop())
    console.toggle(console.toolbox.sources["shop"], console.toolbox.find("echo"))
    assert "shop.echo" not in [tool.id for tool in console.offered]
    assert (await console.toolbox.call("echo", {"text": "x"})).error == "echo is switched off."


async def test_a_pinned_call_that_needs_approval_asks_once_and_reruns_on_each_save(open_console):
    user = ScriptedUser("once")
    console = await open_console(user, watch=True, **shop())
    call = await console.toolbox.call("wipe", {"shelf": "top"})
    user.asked.clear()
    await console.reruns.toggle_pin(call)
    for old, new in (("wiped", "emptied"), ("emptied", "cleared")):
        console.seen.clear()
        write("shop.py", SHOP.replace("wiped", new))
        [rerun] = await until(lambda: [event for event in console.seen if isinstance(event, Reran)])
        assert rerun.changes == [f"-{old} top", f"+{new} top"]
    assert len(user.asked) == 1


async def test_a_pinned_call_that_crashes_its_plugin_waits_for_the_next_save(open_console):
    console = await open_console(watch=True, **shop())
    await console.reruns.toggle_pin(await console.toolbox.call("echo", {"text": "x"}))
    write("shop.py", SHOP.replace("return text", "__import__('os')._exit(9)"))
    await until(lambda: [event for event in console.seen if isinstance(event, Reran)])
    assert (await console.toolbox.call("wipe", {"shelf": "top"})).state != "invalid"  # waits until it is back

    write("shop.py", SHOP)
    await until(lambda: any(isinstance(event, Reran) and event.call.ok for event in console.seen))
    assert [event.call.ok for event in console.seen if isinstance(event, Reran)] == [False, True]


async def test_the_mask_is_sent_if_typed_and_refused_from_a_model(open_console):
    toolbox = (await open_console(**shop())).toolbox
    by_hand = await toolbox.call("echo", {"text": "[secret]"})
    by_model = await toolbox.run(toolbox.begin("order", {"items": [{"sku": "app:[secret]@db"}]}, by_model=True))
    assert by_hand.result.text == "[secret]" and by_model.state == "invalid" and "left out" in by_model.error


async def test_a_pin_comes_off_when_its_tool_becomes_destructive(open_console):
    console = await open_console(watch=True, **shop())
    await console.reruns.toggle_pin(await console.toolbox.call("echo", {"text": "x"}))
    write("shop.py", SHOP.replace("@tool\n    def echo", "@tool(destructive=True)\n    def echo"))
    await until(lambda: not console.reruns.pinned)
    assert len(console.chat.conversation.transcript) == 1


async def test_no_provider_is_asked_while_its_address_is_wrong(open_console):
    write("config.toml", '[model]\nname = "openai/m"\napi_key = "made-up-key"\napi_base = "${GATEWAY}"')
    console = await open_console(only=["console"])
    with pytest.raises(ModelError, match="GATEWAY is not set"):
        await console.model()


@given(st.lists(st.sampled_from("abc")), st.lists(st.sampled_from("abc")))
def test_a_diff_accounts_for_every_line_that_came_or_went(old, new):
    lines = diff(Result("\n".join(old)), Result("\n".join(new)))
    assert bool(lines) == (old != new)
    assert all(lines.count(f"+{x}") - lines.count(f"-{x}") == new.count(x) - old.count(x) for x in "abc")


def test_a_diff_of_json_that_came_as_text_shows_the_field():
    lines = diff(Result('{"id": 1, "total": 19.0}'), Result('{"id": 1, "total": 19.8}'))
    assert [line for line in lines if line[0] in "+-"] == ['-  "total": 19.0', '+  "total": 19.8']


async def test_a_mistyped_name_among_the_disabled_tools_is_named(open_console):
    options = shop()
    write("config.toml", '[plugins.shop]\npath = "shop.py"\ndisabled_tools = ["wiep", "echo"]')
    [problem] = (await open_console(only=options["only"])).unknown_disabled_tools()
    assert problem == "plugins.shop.disabled_tools: there is no tool 'wiep'. Did you mean 'wipe'?"


async def test_a_model_of_the_configured_server_is_saved_and_another_providers_is_not(open_console, closed_port):
    write("config.toml", f'[model]\napi_base = "http://127.0.0.1:{closed_port}/v1"')
    console = await open_console(only=["console"])
    assert [await console.switch_model(name) for name in ("openai/beta", "ollama/gamma")] == [True, False]
    assert console.config.model.name == "openai/beta"
    with pytest.raises(UserError, match="lists no models"):
        await console.models.try_out("openai-compatible", "", api_base=console.config.model.api_base)


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        (Result("In stock", {"n": 1}), Result("Sold out", {"n": 1}), "+Sold out"),
        (Result.failed("It broke", "KeyError: 1"), Result.failed("It broke", "NameError: x"), "+NameError: x"),
    ],
)
def test_a_diff_misses_neither_the_text_beside_the_data_nor_another_crash(before, after, line):
    assert line in diff(before, after)


async def test_switching_a_tool_keeps_the_names_of_those_that_are_not_listed_now(open_console):
    write("config.toml", '[plugins.system]\ndisabled_tools = ["reboot"]')
    console = await open_console(only=["system"])
    console.toggle(console.toolbox.sources["system"], console.toolbox.find("get_time"))
    assert console.config.plugins["system"].settings.disabled_tools == ["get_time", "reboot"]
