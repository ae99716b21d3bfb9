"""Evals on the screen."""

from pathlib import Path

from tests.support import write
from tests.ui.conftest import seated
from tui_console.checks.evals.format import load

PLUGIN = '''
    from tui_console import tool

    @tool(read_only=True)
    def fetch():
        """{}"""
'''


async def test_a_sentence_becomes_a_case_and_one_key_shows_what_a_new_description_flips():
    write("depot.py", PLUGIN.format("Does it."))
    async with seated(plugins=["depot.py"], only=["depot"]) as user:
        await user.say("list the parcels")
        await user.wait(lambda: len(user.console.chat.conversation.history) > 1)
        await user.press("ctrl+s")
        await user.dialog("The right tool for: list the parcels")
        await user.type("depot")
        await user.wait(lambda: user.app.focused.value == "depot")
        await user.press("enter")
        await user.sees("Added the case to depot.eval.toml")
        write("depot.py", PLUGIN.format("List the parcels."))
        await user.sees("A description has changed")
        await user.press("f12")
        await user.dialog("Evals", "0% → 100%", "better  'list the parcels'")
        await user.press("escape")
        await user.wait(lambda: user.app.screen is user.bench)
        await user.press("f10")
        await user.sees("✓ depot", "1/1")
    assert [(case.say, case.tool) for case in load(Path("depot.eval.toml")).cases] == [
        (["list the parcels"], "depot.fetch")
    ]
