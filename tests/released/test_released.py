"""What the first release stored still opens whole.

That release wrote every file under stored/, but for the plugin, the server and the first lines of config.toml. Never
write them anew. {FOLDER} and {SITE} stand for the paths and the address that they held, and the tokens' database is
kept as its SQL.
"""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from mcp.client import oauth

from tests.checks.shop import messages, run_all
from tests.servers import shop
from tests.servers.web import Provider, Site
from tests.support import ScriptedUser, tuiconsole
from tui_console.base import paths
from tui_console.chat import roles
from tui_console.chat.saved import SavedChats
from tui_console.config.options import Options
from tui_console.tools.call import Call
from tui_console.tools.events import Notice

STORED = Path(__file__).parent / "stored"


@pytest.fixture(autouse=True)
def stored(folder, monkeypatch):
    shutil.copytree(STORED / "project", folder, dirs_exist_ok=True)
    shutil.copytree(STORED / "data", paths.user_data(), dirs_exist_ok=True)
    for path in paths.user_data().rglob("*.json*"):
        text = path.read_text(encoding="utf-8").replace("{FOLDER}", json.dumps(str(folder.resolve()))[1:-1])
        path.write_text(text, encoding="utf-8")
    monkeypatch.setenv("DESK_PYTHON", sys.executable)


async def test_the_trusted_config_the_installed_plugin_and_the_approval_hold(open_console):
    user = ScriptedUser("no")
    console = await open_console(user, watch=True, trust=False, only=["library", "desk", "stamp"])
    config, toolbox = console.config, console.toolbox

    assert (config.problems, config.skipped) == ([], [])
    assert (config.console.theme, config.console.prompt_text, config.model.name) == ("ember", "$ ", "builtin")
    assert (config.keys, config.roles["clerk"].tools) == ({"run_tests": "f9"}, ["library", "system"])
    assert [tool.name for tool in toolbox.tools] == ["hours", "find_book", "lend_book", "blurb", "stamp"]
    assert (await toolbox.call("stamp", {"text": "due"})).result.text == "[due]"
    loan = toolbox.begin("lend_book", {"title": "Emma", "reader": {"name": "Bo"}}, by_model=True)
    assert ((await toolbox.run(loan)).result.text, user.asked) == ("Bo has Emma.", [])


async def test_the_chat_opens_with_every_message_and_call(open_console):
    console = await open_console(only=["console"])
    chats = SavedChats(console.chat, console.events, console.config.secrets)
    [saved] = chats.all()
    await chats.resume(saved.path)
    chats.close()

    conversation = console.chat.conversation
    calls = [item for item in conversation.transcript if isinstance(item, Call)]
    assert (saved.title, len(conversation.history), conversation.history[-1].text) == ("Lending Emma", 9, "Done.")
    assert [call.error or call.result.text for call in calls] == [
        '{"title": "Emma", "days": 14}',
        "9 to 5",
        "Åsa has Emma.",
        "No book is called Dune.",
    ]
    assert (list(calls[0].logs), calls[3].result.failure.location.line) == (["looking for Emma"], 31)
    assert not [event for event in console.seen if isinstance(event, Notice)]


async def test_the_scenarios_pass_and_none_is_stale_however_our_own_words_change(folder, monkeypatch):
    reworded = roles.SHIPPED_ROLES["translator"].model_copy(update={"system_message": "You interpret."})
    monkeypatch.setitem(roles.SHIPPED_ROLES, "translator", reworded)
    monkeypatch.setattr(roles, "DEFAULT_MESSAGE", "You are terse.")
    translator = folder / "scenarios/translator.scenario.toml"  # as if the bundled tool's prompt were another
    translator.write_text(translator.read_text().replace("4b512f08", "0").replace("45b17ab0", "0"))

    report = await run_all(folder, strict=True)

    assert (messages(report), len(report.runs)) == ([], 9)


async def test_the_users_own_changes_still_make_a_recording_stale(folder):
    for path in set(folder.glob("scenarios/*")) - {folder / "scenarios/builtin.scenario.toml"}:
        path.unlink()
    for name, old, new in (("desk.py", "Sundays", "Mondays"), ("plugins/library.py", "Find a book", "Seek a book")):
        (folder / name).write_text((folder / name).read_text().replace(old, new))

    [run] = (await run_all(folder)).runs

    assert run.stale == ["the system message has changed", "library.find_book has changed"]


def test_the_snapshot_still_matches():
    done = tuiconsole("list", "--check", "tools.json")

    assert (done.returncode, done.stdout) == (0, "5 tools, as in tools.json.\n"), done.stderr


async def test_the_token_spares_the_user_a_sign_in(open_console):
    site, user = Site(), ScriptedUser()
    site.gate = Provider(site.url)
    site.gate.valid = {"made-up-access-1"}
    await site.start(shop.build().streamable_http_app())
    key = oauth.StoreKey(kind="tokens", context=oauth.AuthContext(server_url=f"{site.url}/mcp", user_id="local"))
    tokens = paths.user_data() / "tokens"
    tokens.chmod(0o700)
    (tokens / "oauth.sqlite3").touch(0o600)
    with closing(sqlite3.connect(tokens / "oauth.sqlite3")) as database:
        database.executescript(
            (tokens / "oauth.sql").read_text().replace("{SITE}", site.url).replace("{KEY}", str(key))
        )
    try:
        console = await open_console(user, mcp=[f"{site.url}/mcp"], only=[f"port_{site.port}"])
        call = await console.toolbox.call("add", {"a": 1, "b": 2})
        await console.close()
    finally:
        await site.close()

    assert (call.error, call.result.text, user.urls, site.gate.grants) == (None, "3", [], [])


async def test_past_input_comes_back_with_the_up_key():
    from tests.ui.conftest import Seat
    from tui_console.ui.app import ConsoleApp

    app = ConsoleApp(Options(only=["library"]))
    async with app.run_test(size=(120, 30)) as pilot:
        seat = Seat(app, pilot)
        await seat.wait(lambda: len(seat.bench.composer.stored) == 2)
        for text in ("/stamp text=due", "find the book Emma"):
            await seat.press("up")
            await seat.wait(lambda text=text: seat.bench.composer.text == text)
