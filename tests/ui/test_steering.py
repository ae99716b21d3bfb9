"""Short names, the palette, hints and the panes, as ways to the console's functions."""

from pathlib import Path

from tests.shop import SHOP
from tests.support import write
from tui_console.ui.dialogs.picker import Option, narrow

NEEDY = """
from pydantic import BaseModel, SecretStr
from tui_console import tool

class BankPluginConfig(BaseModel):
    city: str
    door: SecretStr

class BankPlugin:
    def __init__(self, config: BankPluginConfig):
        self.config = config

    @tool
    def check(self) -> int:
        return len(self.config.door.get_secret_value())
"""


async def test_short_names_complete_and_a_users_own_tool_wins_one(sit):
    async with sit(code=SHOP.replace("def echo", "def role"), only=["shop"]) as seat:
        await seat.press(*"/the", "tab", *"li", "tab")
        await seat.wait(lambda: seat.bench.composer.text == "/theme light ")
        await seat.press("enter")
        await seat.wait(lambda: not seat.app.look.dark)
        await seat.say("/role mine")
        await seat.sees("✓ shop.role")
        await seat.say("/help keys")
        await seat.sees("Switch model")
        await seat.press("pagedown")
        await seat.sees("Side panes: Open the source")
        await seat.say("/clear")
        await seat.wait(lambda: "Side panes" not in seat.text(seat.bench.chat))
        await seat.say("/model")
        await seat.dialog("Switch model", "in use")
        await seat.press("escape")
        await seat.say("/quit")
        await seat.wait(lambda: seat.app.return_code == 0)


async def test_a_theme_shows_as_the_cursor_moves_and_is_gone_after_escape(sit):
    async with sit() as seat:
        await seat.say("/theme")
        await seat.dialog("Switch theme")
        await seat.type("light")
        await seat.wait(lambda: not seat.app.look.dark)
        await seat.press("escape")
        await seat.wait(lambda: seat.app.look.dark)
        assert "theme" not in Path("config.toml").read_text()


async def test_the_palette_hides_what_does_not_apply_and_puts_the_last_choice_first(sit):
    async with sit() as seat:
        await seat.press("ctrl+p", *"rerun the call")
        await seat.dialog("Nothing matches.")
        await seat.press("escape")
        await seat.palette("shop.echo")
        await seat.fill("shop.echo", "hi")
        await seat.sees("✓ shop.echo")
        await seat.press("ctrl+p")
        await seat.dialog("Palette")
        assert seat.app.screen.query_one("RowView").current.title == "shop.echo"
        await seat.type("rerun the call")
        await seat.sees("Rerun the call")


def test_options_rank_by_how_well_they_fit():
    titles = ["Highlight", "Set theme: light", "List the goods here tonight", "Lights out", "Light"]
    found = narrow([Option(title, title) for title in titles], "light")
    assert [option.title for option in found] == ["Light", "Set theme: light", "Lights out", "Highlight"]


async def test_hints_and_the_status_line_can_be_clicked_and_a_role_shows_in_the_panes(sit):
    async with sit() as seat:
        await seat.say("/echo hi")
        await seat.sees("✓ shop.echo", "role default")
        assert "r rerun" not in seat.text()
        await seat.press("f3")
        await seat.sees("r rerun")
        await seat.pilot.click(offset=seat.place_of("r rerun"))
        await seat.sees("The result is the same.")
        await seat.pilot.click(offset=seat.place_of("role default"))
        await seat.dialog("Switch role")
        await seat.press(*"mine", "enter")
        await seat.sees("role mine · 6 tools")
        await seat.sees("0 of ", within=seat.bench.plugins)


async def test_the_welcome_suggests_the_users_own_tools(sit):
    async with sit(
        code=SHOP.replace("@tool\n    def echo", '@tool(examples=["say hello back"])\n    def echo')
    ) as seat:
        await seat.sees("› say hello back", "▸ bundled")
        await seat.pilot.click(offset=seat.place_of("say hello back"))
        await seat.wait(lambda: seat.bench.composer.text == "say hello back")


async def test_a_plugin_that_lacks_settings_offers_their_form_and_keeps_the_secret_in_dot_env(sit):
    async with sit(plugins=[str(write("bank.py", NEEDY))], only=["bank"]) as seat:
        await seat.sees("settings form")
        await seat.press("f4", "enter")
        await seat.fill("Settings of bank", "Oslo", "open sesame")
        await seat.sees("● bank")
        assert (await seat.console.toolbox.call("check", {})).result.text == "11"
    assert "Oslo" in Path("config.toml").read_text() and "sesame" not in Path("config.toml").read_text()


async def test_a_tool_that_cannot_be_offered_is_named_in_the_pane(sit):
    async with sit() as seat:
        source = seat.console.toolbox.sources["shop"]
        source.set_ready([])
        source.facts["skipped"] = ["lookup: it needs a context. Set context in [plugins.shop]."]
        await seat.sees("! lookup", within=seat.bench.plugins)
        await seat.press("f4", "down")
        await seat.sees("it needs a context", within=seat.bench.inspector)
