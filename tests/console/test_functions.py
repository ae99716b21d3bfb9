"""The console's own functions, by hand and as a model's calls."""

import json
import sys
from pathlib import Path

import pytest

from tests.endpoints import OpenAIEndpoint
from tests.shop import SHOP, ScriptedModel, shop
from tests.support import ScriptedUser, tuiconsole, until, write
from tui_console.base.errors import UserError
from tui_console.chat.events import ExchangeEnded
from tui_console.chat.saved import SavedChats
from tui_console.console.events import QuitAsked

SERVER = (
    'from mcp.server import MCPServer\nserver = MCPServer("crm")\nserver.tool("ping")(lambda: "pong")\nserver.run()'
)


async def said(console, function, **arguments):
    call = await console.toolbox.call(f"console.{function}", arguments)
    return call.error or call.result.text


async def test_help_tells_what_is_loaded_and_what_to_try(open_console):
    console = await open_console(model="builtin", **shop())
    overview = await said(console, "help")
    assert all(part in overview for part in ("The model is builtin", "shop (plugin, 6 tools)", "/shop.", "new_plugin"))
    assert "Tell the price of a fruit." in await said(console, "help", topic="price")
    assert "/console.switch_model(name)" in await said(console, "help", topic="changing models")
    assert "Nothing here is about" in await said(console, "help", topic="zebras")


async def test_the_look_is_shown_and_reset(open_console):
    write("config.toml", '[console]\ntheme = "light"\nassistant_color = "red"\n[model]\nname = "builtin"')
    console = await open_console(only=["console"])
    assert {"model: builtin", "theme: light"} <= set((await said(console, "show_settings")).splitlines())
    await said(console, "reset_look")
    assert (console.config.console.theme, console.config.console.assistant_color) == ("dark", None)


async def test_a_source_or_a_tool_is_switched_off_and_on_and_reloaded(open_console):
    console = await open_console(**shop())
    assert await said(console, "disable", name="Echo") == "Switched shop.echo off."
    assert await said(console, "disable", name="echo") == "shop.echo is off already."
    assert await said(console, "enable", name="echo") == "Switched shop.echo on."
    await said(console, "disable", name="shop")
    assert [tool for tool in console.offered if tool.source == "shop"] == []
    assert await said(console, "enable", name="shop") == "Switched on shop (plugin, 6 tools)"
    write("shop.py", SHOP.replace("return text", "return text.upper()"))
    assert await said(console, "reload") == "Reloaded shop (plugin, 6 tools)"
    assert (await console.toolbox.call("echo", {"text": "a"})).result.text == "A"
    assert "Did you mean 'shop'?" in await said(console, "reload", name="shoq")


async def test_a_server_and_a_plugin_are_added(open_console):
    write("crm.py", SERVER)
    console = await open_console(only=["console", "crm", "notes"])
    assert await said(console, "add_server", target=f"'{sys.executable}' crm.py") == "Added crm (server, 1 tool)"
    assert "notes.py" in await said(console, "new_plugin", name="notes")
    assert {"crm", "notes"} <= {tool.source for tool in console.offered}


async def test_the_role_mine_offers_only_the_users_sources(open_console):
    console = await open_console(model="builtin", **shop())
    assert await said(console, "switch_role", name="mine") == "The role is now mine, with builtin."
    assert {tool.source for tool in console.offered} == {"shop"}


async def test_a_users_own_tool_wins_a_bare_name(open_console):
    write("desk.py", 'def help() -> str:\n    """Mine."""\n    return "mine"')
    console = await open_console(plugins=["desk.py"], only=["desk", "console"])
    assert (await console.toolbox.call("help", {})).result.text == "mine"


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        *(("reload", {}), ("enable", {"name": "shop"}), ("add_server", {"target": "x"}), ("new_chat", {})),
        *(("new_plugin", {"name": "x"}), ("export_chat", {}), ("quit", {}), ("switch_model", {"name": "openai/x"})),
        ("switch_role", {"name": "far"}),
    ],
)
async def test_a_models_call_asks_first(open_console, folder, function, arguments):
    write("config.toml", '[roles.far]\nmodel = "openai/x"')
    user = ScriptedUser("no")
    console = await open_console(user, only=["console"])
    console.stand_in_model = ScriptedModel([(f"console.{function}", arguments)], "No, then.")
    [call] = (await console.chat.say("do it")).calls
    assert len(user.asked) == 1 and "did not allow" in call.error
    assert [path.name for path in folder.iterdir()] == ["config.toml"] and console.role_name == "default"


async def test_a_chat_is_exported_and_a_new_one_begins_after_the_turn(open_console):
    console = await open_console(ScriptedUser("once"), only=["console"])
    saved = SavedChats(console.chat, console.events, console.config.secrets)
    console.stand_in_model = ScriptedModel([("console.export_chat", {}), ("console.new_chat", {})], "Done.", "Hi.")
    await console.chat.say("keep this and start again")
    first = saved.path
    await console.chat.say("hello")
    assert [message.text for message in console.chat.conversation.history] == ["hello", "Hi."]
    assert "keep this" in Path("chat.md").read_text() and "Done." in first.read_text() and saved.path != first
    saved.close()


async def test_quit_needs_the_screen(open_console):
    with pytest.raises(UserError, match="needs the screen"):
        await (await open_console(only=["console"])).perform("quit")
    console = await open_console(only=["console"], watch=True)
    await console.perform("quit")
    await until(lambda: QuitAsked() in console.seen)


def test_a_function_is_a_headless_call():
    done = tuiconsole("call", "show_settings", "--model", "builtin", "--only", "console", "--json")
    assert "role: default" in json.loads(done.stdout)["result"]


async def test_all_functions_together_cost_a_model_at_most_1800_tokens(open_console):
    with OpenAIEndpoint("Hello.") as endpoint:
        console = await open_console(only=["console"], model=endpoint.model, api_base=endpoint.url)
        await console.chat.say("hello")
    [costs] = [event.exchange.sent.tool_tokens for event in console.seen if isinstance(event, ExchangeEnded)]
    assert len(costs) == len(console.own_plugin.tools) and sum(costs.values()) <= 1800


async def test_a_model_that_cannot_be_reached_is_not_switched_to(open_console):
    console = await open_console(model="builtin", only=["console"])
    assert "not switched. No provider is known" in await said(console, "switch_model", name="banana")
    assert (await console.model()).name == "builtin" and not console.config.path.exists()
