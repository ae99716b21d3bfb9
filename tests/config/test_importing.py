"""`tuiconsole import FILE`."""

import json
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.base.test_files import posix_only, with_a_full_disk
from tests.config.importers.test_formats import APPSETTINGS
from tests.support import tuiconsole, write
from tui_console.base.errors import UserError
from tui_console.config.config import Config
from tui_console.config.importing import import_file
from tui_console.config.literal_keys import extract_secrets
from tui_console.config.options import Options
from tui_console.config.variables import expand
from tui_console.secrets.names import is_secret_name

MINE = '# my settings\n[console]\nprompt_text = "$ "  # short\n\n[servers.old]\ncommand = "old"\n'


@pytest.fixture(autouse=True)
def config_file(folder):
    return write("config.toml", MINE)


def load():
    return Config(Options(trust=True))


def merge(servers, name="claude.json"):
    return import_file(write(name, json.dumps({"mcpServers": servers})).absolute(), load())


def test_a_file_is_merged_and_its_key_goes_to_the_env_file(config_file):
    write("appsettings.json", APPSETTINGS)
    done = tuiconsole("import", "appsettings.json", "--trust")
    assert done.returncode == 0
    assert "servers.Depot, servers.Tools, plugins.diary" in done.stdout
    assert "is a .NET class" in done.stderr and "console.prompt_text is already in" in done.stderr
    text = config_file.read_text()
    assert all(line in text for line in MINE.splitlines())
    assert "made-up" not in text + done.stdout + done.stderr
    assert load().servers["Depot"].settings.api_key == "made-up-depot-key"
    assert ".env" in Path(".gitignore").read_text().splitlines()
    assert sys.platform == "win32" or Path(".env").stat().st_mode & 0o777 == 0o600


def test_importing_twice_changes_nothing(config_file):
    servers = {"crm": {"url": "https://crm.example", "headers": {"Authorization": "Bearer made-up-token"}}}
    assert merge(servers).variables == ["MCP_CRM_AUTHORIZATION"]
    before = config_file.read_text(), Path(".env").read_text()
    again = merge(servers)
    assert (again.added, again.unchanged, again.notes) == ([], ["servers.crm"], [])
    assert (config_file.read_text(), Path(".env").read_text()) == before


def test_an_entry_of_the_same_name_is_kept_and_a_bad_one_is_named():
    outcome = merge(
        {"old": {"command": "new", "env": {"TOKEN": "made-up"}}, "bad": {"url": "crm"}, "ok": {"url": "http://a"}}
    )
    assert outcome.added == ["servers.ok"]
    assert "servers.old is already in" in outcome.notes[0] and "servers.bad.url: should start" in outcome.notes[1]
    assert (load().servers["old"].settings.command, Path(".env").exists()) == ("old", False)


def test_variables_are_written_unexpanded(config_file, monkeypatch):
    monkeypatch.setenv("STOCK_TOKEN", "made-up-stock-token")
    outcome = merge({"a": {"command": "x", "env": {"TOKEN": "${STOCK_TOKEN}"}}, "b": {"url": "${CRM_URL}"}})
    assert outcome.added == ["servers.a", "servers.b"]
    assert "CRM_URL is not set" in outcome.notes[0]
    assert tomllib.loads(config_file.read_text())["servers"]["a"]["env"] == {"TOKEN": "${STOCK_TOKEN}"}


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "x", "env": {"OPENAI_API_KEY": "made-up 'odd' \\ \\n $key #1"}},
        {"command": "x", "env": {"DATABASE": "postgres://ada:made-up@db/shop"}},
        {"command": "x", "env": {"GITHUB": "ghp_made-up0123456789abcdef"}},
        {"command": "x", "args": ["--api-key", "made-up", "--token=made-up-2", "-e", "DB_PASSWORD=made-up-3"]},
        {"command": "x", "args": ["--header", "Authorization: Bearer made-up", "https://a.example?key=made-up-2&b=1"]},
        {"command": "x", "args": ["--config", '{"apiKey": "made-up", "other": "sk-made-up0123456789abcdef"}']},
        {"command": "sh", "args": ["-c", "API_KEY=made-up exec x && export TOKEN='made-up-2'"]},
        {"command": "sh", "args": ["-c", "PASSWORD='a made-up one' x --api-key made-up -H 'X-Api-Key: made-up-2'"]},
        {"command": "x", "env": {"DB": "Server=db;Pwd=a&made-up;", "MORE": '{"api_key": "a made-up"}'}},
        {"url": "https://a.example/mcp?apiKey=made-up", "headers": {"X-Api-Key": "made-up-2"}},
    ],
)
def test_a_key_is_found_wherever_it_is_written_and_comes_back_whole(config_file, entry):
    outcome = merge({"openai": entry})
    assert "made-up" not in config_file.read_text()
    assert load().servers["openai"].settings.model_dump(exclude_defaults=True) == entry
    assert all(name.startswith("MCP_") and is_secret_name(name) for name in outcome.variables)


def test_a_variable_that_is_in_use_is_not_overwritten():
    write(".env", "MCP_A_TOKEN=made-up-first")
    merge({"a": {"command": "x", "env": {"TOKEN": "made-up-second"}}})
    assert (load().env["MCP_A_TOKEN"], load().servers["a"].settings.env["TOKEN"]) == ("made-up-first", "made-up-second")


def test_a_token_inside_a_longer_value_is_moved(config_file):
    env = {"HEADERS": '{"Authorization": "Bearer made_up_12345", "Version": "1"}', "NOTE": "Use Bearer authentication"}
    merge({"a": {"command": "x", "env": env}})
    assert "made_up_12345" not in config_file.read_text()
    assert (load().env["MCP_A_TOKEN"], load().servers["a"].settings.env) == ("made_up_12345", env)
    assert "Use Bearer authentication" in config_file.read_text()


WORDS = st.lists(st.sampled_from(["--token", "key", "=", ": ", "Bearer ", "a://", "u:p@", "?", "&", "x", " "])).map(
    "".join
)


@given(st.fixed_dictionaries({"args": st.lists(WORDS), "env": st.dictionaries(WORDS, WORDS)}))
def test_moving_keys_never_changes_what_an_entry_means(table):
    moved, variables = extract_secrets(table, "mcp_a", {})
    assert expand(moved, variables, "") == table


def test_relative_paths_go_on_starting_at_the_imported_file(folder):
    write("project/server.py", "")
    write("project/diary.py", "")
    merge({"near": {"command": "python", "args": ["server.py"]}, "far": {"command": "npx"}}, "project/.mcp.json")
    import_file(write(folder / "project/appsettings.json", APPSETTINGS), load())
    config = load()
    assert (config.servers["near"].settings.cwd, config.servers["far"].settings.cwd) == (str(folder / "project"), None)
    assert config.plugins["diary"].settings.path == str(folder / "project/diary.py")


def test_an_env_file_that_cannot_be_read_stops_the_import(config_file):
    Path(".env").write_bytes("A=é".encode("latin-1"))
    with pytest.raises(UserError, match="not UTF-8"):
        merge({"old": {"command": "new"}})
    assert config_file.read_text() == MINE


def test_a_broken_config_is_never_overwritten(config_file):
    write(config_file, "[servers.old\n")
    with pytest.raises(UserError, match="line 1"):
        merge({"a": {"command": "x", "env": {"TOKEN": "made-up"}}})
    assert (config_file.read_text(), Path(".env").exists()) == ("[servers.old\n", False)


def test_a_system_message_keeps_its_dollar_braces():
    settings = {"TestConsoleConfig": {"SystemMessage": "Write ${amount} or $${sum}."}}
    import_file(write("appsettings.json", json.dumps(settings)).absolute(), load())
    assert load().model.system_message == "Write ${amount} or $${sum}."


def test_a_list_of_plugins_hides_no_server_and_an_empty_file_is_named():
    path = write("mcp.json", '{"mcpServers": {"a": {"command": "x"}}, "plugins": []}')
    assert import_file(path.absolute(), load()).added == ["servers.a"]
    assert "lists no server" in merge({}).notes[0]


@posix_only
@pytest.mark.parametrize("env", [{}, {"TOKEN": "made-up-12345"}])
def test_a_full_disk_is_one_line_and_changes_nothing(config_file, env):
    write("mcp.json", json.dumps({"mcpServers": {"a": {"command": "x", "env": env}}}))
    done = with_a_full_disk(
        "import sys, tui_console.cli as cli; sys.argv[1:] = ['import', 'mcp.json', '--trust']; cli.main()"
    )
    [line] = done.stderr.splitlines()
    assert (done.returncode, config_file.read_text()) == (2, MINE) and "cannot be saved" in line
