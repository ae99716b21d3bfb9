import asyncio
import inspect
import sys
from pathlib import Path

import pytest
from textual.app import App
from textual.color import Color

from tests.shop import SHOP
from tests.support import write
from tui_console.base import paths
from tui_console.config.colors import CONSOLE_COLORS
from tui_console.ui.keys import ACTIONS, Keymap
from tui_console.ui.look import READABLE, contrast, read_theme, readable

SERVER = """
from mcp.server import MCPServer
server = MCPServer("notes")

@server.tool()
def count() -> int:
    "Count the notes."
    return 2

@server.resource("notes://today")
def today() -> str:
    return "buy milk"

@server.prompt()
def greet(name: str) -> str:
    return f"Say hello to {name}."

server.run()
"""
THEMES = sorted(paths.bundled("themes").glob("*.toml"))


@pytest.mark.parametrize("path", THEMES, ids=lambda path: path.stem)
def test_every_shipped_theme_is_readable_and_so_is_any_chosen_colour(path):
    colors, _ = read_theme(path)
    grounds = [Color.parse(colors.pop(key)) for key in ("background", "surface")]
    del colors["border"]
    assert min(contrast(Color.parse(ink), ground) for ink in colors.values() for ground in grounds) >= READABLE
    chosen = [readable(color, grounds[0].hex) for color in CONSOLE_COLORS.values()]
    assert min(contrast(Color.parse(ink), grounds[0]) for ink in chosen) >= READABLE


async def test_a_users_theme_reloads_on_save_and_a_bad_one_is_named(sit):
    write("config.toml", '[console]\ntheme = "mine"')
    write("themes/mine.toml", 'primary = "#ff00aa"')
    async with sit() as seat:
        write("themes/mine.toml", 'primary = "#00ffaa"')
        await seat.wait(lambda: seat.app.look.colors["primary"] == "#00FFAA")
        write("themes/mine.toml", 'primry = "red"')
        await seat.sees("'primary'?")


async def test_every_action_exists_and_keys_can_be_remapped(sit):
    write("config.toml", '[keys]\nhelp = "ctrl+n"\npalete = "f2"')
    async with sit() as seat:
        assert seat.app.session.handlers.keys() == {action.name for action in ACTIONS if action.scope != "dialog"}
        await seat.sees("^n help", "'palette'?")
        await seat.go("f4", seat.bench.plugins)
        await seat.press("ctrl+n")
        await seat.dialog("Help: Plugins", "Reload the plugin")


@pytest.mark.parametrize(
    ("key", "cause"), [("x", "needed for typing"), ("ctlr+x", "not a key"), ("ctrl+foo", "not a key")]
)
def test_a_key_that_cannot_work_is_refused(key, cause):
    keymap = Keymap({"help": key})
    assert cause in keymap.problems[0] and keymap.label("help") == "f1"


def test_the_docs_list_every_action():
    page = (Path(__file__).parents[2] / "docs" / "screen.md").read_text(encoding="utf-8")
    assert [action.name for action in ACTIONS if f"`{action.name}`" not in page] == []


async def test_side_panes_become_tabs_when_narrow_and_can_be_hidden_and_maximised(sit):
    async with sit(size=(80, 24)) as seat:
        bench = seat.bench

        def shown():
            return {pane.title for pane in (bench.chat, bench.inspector, bench.plugins, bench.servers) if pane.region}

        assert shown() == {"Chat", "Inspector"}
        await seat.pilot.click(offset=seat.place_of("Plugins"))
        await seat.wait(lambda: shown() == {"Chat", "Plugins"})
        await seat.press("f6")
        await seat.wait(lambda: bench.plugins.region.width == 80)
        await seat.pilot.resize_terminal(120, 35)
        await seat.press("f7")
        await seat.wait(lambda: shown() == {"Chat", "Inspector", "MCP Servers"})


async def test_the_plugins_pane_follows_saves_and_switches_a_tool_off(sit):
    async with sit() as seat:
        pane = seat.bench.plugins
        write("shop.py", SHOP.replace("class Item(BaseModel):", "class Item(BaseModel)"))
        await seat.sees("✗ shop", "shop.py:6", within=pane)
        write("shop.py", SHOP.replace("def echo", "def say"))
        await seat.sees("added", "removed", within=pane)
        await seat.go("f4", pane)
        await seat.press("home")
        await seat.sees("Sells fruit.", "slogan")
        await seat.press("down", "space")
        await seat.sees("off", within=pane)
        assert seat.console.config.plugins["shop"].settings.disabled_tools == ["price"]


async def test_a_server_is_added_browsed_used_and_removed(sit):
    write("notes.py", SERVER)
    async with sit("Hello, Ada.", only=["notes"]) as seat:
        pane = seat.bench.servers
        await seat.go("f5", pane)
        await seat.press("a")
        await seat.fill("Add an MCP server", f'"{sys.executable}" notes.py', "notes")
        await seat.sees("● notes", within=pane)
        await seat.press("home", "enter")
        await seat.sees("stdio 202", "count", "today", "greet", within=pane)
        await seat.press("right", "right")
        await seat.sees("tools/list", within=seat.bench.inspector.details)
        await seat.press("down", "down", "enter")
        await seat.dialog("buy milk")
        await seat.press("escape")
        await seat.wait(lambda: seat.app.screen is seat.bench)
        await seat.press("f2")
        await seat.say("/notes.greet name=Ada")
        await seat.sees("Say hello to Ada.", "Hello, Ada.")
        await seat.go("f5", pane)
        await seat.press("d")
        await seat.dialog("Remove notes")
        await seat.press("y")
        await seat.sees("None yet", within=pane)


async def test_a_folder_is_asked_about_once(sit):
    write("config.toml", '[console]\nprompt_text = "mine$"')
    async with sit(wait=False, trust=False) as seat:
        await seat.dialog("Trust this folder?")
        await seat.press("y")
        await seat.sees("mine$")
    async with sit(trust=False) as seat:
        await seat.sees("mine$")


def test_textual_still_has_the_private_parts_that_the_crash_report_replaces():
    assert "self._fatal_error()" in inspect.getsource(App._handle_exception)
    assert "self._exception = error" in inspect.getsource(App._handle_exception)


async def test_a_crash_prints_no_locals_and_no_keys(sit, monkeypatch, capsys):
    monkeypatch.setenv("ACME_TOKEN", "made-up-token-1")

    def crash():
        local = "only" + "-a-local"
        raise RuntimeError("made-up-" + f"token-1 {len(local)}")

    with pytest.raises(RuntimeError):
        async with sit() as seat:
            seat.app.call_later(crash)
            await seat.wait(lambda: seat.app.return_code)
    report = capsys.readouterr().err
    assert "RuntimeError: [secret]" in report and "only-a-local" not in report and "made-up-token-1" not in report


@pytest.mark.parametrize("keys", [["down"] * 60, ["pagedown"] * 9, ["end"]])
async def test_the_help_scrolls_by_keyboard(sit, keys):
    async with sit(size=(80, 24)) as seat:
        await seat.press("f1")
        await seat.dialog("Help")
        await seat.press(*keys)
        await seat.sees("Edit the arguments before answering")


async def test_keys_that_come_in_one_burst_reach_what_they_were_typed_for(sit):
    async with sit() as seat:
        await seat.press("ctrl+p", *"shop.echo", "enter", *"hello", "enter")
        await seat.sees("✓ shop.echo", "hello")
        await seat.idle()
        await seat.press("ctrl+f", *"hel", "enter")
        await seat.wait(lambda: seat.bench.chat_log.sought == "hel")
        assert not seat.console.chat.conversation.history


@pytest.mark.skipif(sys.version_info < (3, 12), reason="has no eager tasks")
async def test_tasks_start_in_their_turn_though_textual_would_have_them_eager(sit):
    loop = asyncio.get_running_loop()
    loop.set_task_factory(asyncio.eager_task_factory)
    async with sit():
        assert loop.get_task_factory() is None


async def test_a_pane_that_was_clicked_stays_in_view_when_the_terminal_narrows(sit):
    async with sit() as seat:
        await seat.pilot.click(offset=(5, 36))  # the servers' pane, however the two share the height
        await seat.wait(lambda: seat.bench.pane is seat.bench.servers)
        await seat.pilot.resize_terminal(80, 24)
        await seat.wait(lambda: "Each call shows" not in seat.text())
        await seat.sees("None yet")
