"""Each client's own way to list its servers."""

import json
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.config.importers.test_formats import read
from tests.servers.support import scripted
from tests.support import write
from tui_console.config.config import Config
from tui_console.config.importing import import_file
from tui_console.config.options import Options


def tables(content, name="mcp.json"):
    config = read(content, name)
    assert (config.problems, [entry.problem for entry in config.servers.values() if entry.problem]) == ([], [])
    return {name: entry.settings.model_dump(exclude_defaults=True) for name, entry in config.servers.items()}


def imported(content, name="mcp.json"):
    config = Config(Options(config=Path("ours.toml")))
    outcome = import_file(write(name, json.dumps(content)).absolute(), config)
    return tomllib.loads(config.path.read_text())["servers"], outcome


@pytest.mark.parametrize(
    ("written", "saved"),
    [
        ("$MY_TOKEN", "${MY_TOKEN}"),
        ("Bearer $TOKEN", "Bearer ${TOKEN}"),
        ("%MY_TOKEN%", "${MY_TOKEN}"),
        ("{env:my_token}", "${my_token}"),
        ("${{ secrets.MY_TOKEN }}", "${MY_TOKEN}"),
        ("$(echo $MY_TOKEN)", "${MY_TOKEN}"),
        ("${localEnv:MY_TOKEN}", "${MY_TOKEN}"),
        ("Bearer ${file:~/token.txt}", "Bearer ${file:~/token.txt}"),
    ],
)
def test_a_reference_to_a_key_is_saved_as_a_reference(written, saved):
    servers, outcome = imported({"mcpServers": {"a": {"command": "x", "env": {"API_KEY": written}}}})
    assert (servers["a"]["env"], outcome.variables) == ({"API_KEY": saved}, [])


@pytest.mark.parametrize("password", ["pa$SWORD", "$2b$10$madeup", "$ECRET123x", "$made-up", "a%BCD%e"])
def test_a_password_with_a_dollar_stays_what_it_is(password):
    assert tables({"mcpServers": {"a": {"command": "x", "env": {"PASSWORD": password}}}})["a"]["env"] == {
        "PASSWORD": password
    }


def test_variables_that_a_shell_or_the_server_expands_are_left_to_it():
    script = {"command": "sh", "args": ["-c", "for F in *; do cat $F $ALL_FILES; done"]}
    bridge = {"command": "mcp-remote", "args": ["--header", "Authorization:${AUTH}"], "env": {"AUTH": "Bearer x"}}
    assert tables({"mcpServers": {"script": script, "bridge": bridge}}) == {"script": script, "bridge": bridge}


def test_a_value_from_a_file_is_read_when_it_is_used_and_a_missing_file_stops_only_its_entry():
    write("project/token.txt", "made-up-from-a-file\n")
    entry = {"serverUrl": "http://a", "headers": {"Authorization": "Bearer ${file:token.txt}"}}
    imported({"mcpServers": {"a": entry, "b": {"command": "${file:gone}"}}}, "project/mcp_config.json")
    servers = Config(Options(config=Path("ours.toml"))).servers
    assert servers["a"].settings.headers == {"Authorization": "Bearer made-up-from-a-file"}
    assert "gone: No such file" in servers["b"].problem and "made-up" not in Path("ours.toml").read_text()


async def test_geminis_included_tools_are_the_only_ones_on(open_console):
    write("settings.json", json.dumps({"mcpServers": {"notes": scripted() | {"includeTools": ["echo"]}}}))
    console = await open_console(config=Path("settings.json"), only=["notes"])
    source = console.toolbox.sources["notes"]
    assert [tool.id for tool in console.toolbox.tools_of(source)] == ["notes.echo"]
    other = next(tool for tool in source.tools if tool.name != "echo")
    console.toggle(source, other)
    assert {tool.name for tool in console.toolbox.tools_of(source)} == {"echo", other.name}


def test_gemini_cli(folder):
    remote = {"httpUrl": "http://a", "timeout": 3000, "oauth": {"enabled": True, "audiences": ["api"]}}
    document = {"mcp": {"excluded": ["b"]}, "mcpServers": {"a": remote, "b": {"command": "x", "includeTools": []}}}
    assert tables(document, ".gemini/settings.json") == {
        "a": {"url": "http://a", "timeout": 3, "oauth": {"audience": "api"}},
        "b": {"command": "x", "cwd": str(folder), "enabled_tools": [], "enabled": False},
    }


def test_claude_codes_sign_in():
    entry = {"type": "http", "url": "http://a", "oauth": {"clientId": "me", "callbackPort": 8123, "scopes": "r w"}}
    assert tables({"mcpServers": {"a": entry}})["a"]["oauth"] == {
        "client_id": "me",
        "scopes": ["r", "w"],
        "redirect_uri": "http://localhost:8123/callback",
    }


def test_claude_codes_projects_are_all_read_and_inside_one_the_others_are_off(folder, tmp_path):
    other = write(tmp_path / "other/x", "").parent
    projects = {str(other): {"mcpServers": {"db": {"command": "theirs"}}, "history": ["x" * 5_000_000]}}
    assert tables({"projects": projects}, ".claude.json") == {"db": {"command": "theirs", "cwd": str(other)}}

    projects[str(folder)] = {"mcpServers": {"db": {"command": "ours"}}, "disabledMcpServers": ["web"]}
    document = {"mcpServers": {"db": {"command": "any"}, "web": {"url": "http://a"}}, "projects": projects}
    assert tables(document, ".claude.json") == {
        "db": {"command": "ours"},
        "web": {"url": "http://a", "enabled": False},
        "db_other": {"command": "theirs", "cwd": str(other), "enabled": False},
    }


def test_codex_is_read_and_its_file_is_never_written(monkeypatch):
    monkeypatch.setenv("CRM", "made-up-crm")
    text = """
        model = "o3"
        [plugins."a@b"]
        enabled = true
        [mcp_servers.a]
        command = "x"
        env = { LEVEL = "debug" }
        env_vars = ["CRM", { name = "UNSET" }]
        startup_timeout_ms = 2500
        tool_timeout_sec = 7200
        enabled_tools = ["get"]
        [mcp_servers.a.tools.get]
        approval_mode = "approve"
        [mcp_servers.b]
        url = "http://b"
        bearer_token_env_var = "CRM"
        http_headers = { Region = "eu" }
        env_http_headers = { Tenant = "CRM" }
    """
    local = {"command": "x", "env": {"CRM": "made-up-crm", "UNSET": "", "LEVEL": "debug"}, "enabled_tools": ["get"]}
    assert tables(text, "codex/config.toml") == {
        "a": local | {"start_timeout": 2.5, "timeout": 7200},
        "b": {"url": "http://b", "api_key": "made-up-crm", "headers": {"Region": "eu", "Tenant": "made-up-crm"}},
    }
    config, before = read(text, "codex/config.toml"), Path("codex/config.toml").read_text()
    config.save({("console", "theme"): "light"})
    assert (Path("codex/config.toml").read_text(), config.skipped) == (before, [])


def test_zed_in_both_its_forms_and_a_server_of_an_extension_is_named():
    old = {"command": {"path": "x", "args": ["1"], "env": None}, "settings": {}}
    new = {"source": "custom", "enabled": True, "command": "x", "args": ["1"]}
    document = {"theme": "One", "context_servers": {"old": old, "new": new, "pg": {"settings": {"url": "db"}}}}
    assert tables(document) == {key: {"command": "x", "args": ["1"]} for key in ("old", "new")}
    [note] = read(document).skipped
    assert "server pg cannot be used" in note and "extension" in note


def test_opencode():
    local = {"type": "local", "command": ["x", "-y"], "environment": {"A": "1"}, "timeout": 900}
    remote = {"type": "remote", "url": "http://b", "oauth": {"scope": "r"}}
    assert tables({"mcp": {"a": local, "b": remote}, "tools": {"a_wipe": False, "b*": False}}, "opencode.json") == {
        "a": {"command": "x", "args": ["-y"], "env": {"A": "1"}, "start_timeout": 0.9, "disabled_tools": ["wipe"]},
        "b": {"url": "http://b", "oauth": {"scopes": ["r"]}, "enabled": False},
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("settings.json", '{"amp.mcpServers": {"a": {"command": "x", "args": ["1"]}}}'),
        ("a.code-workspace", '{"settings": {"mcp": {"servers": {"a": {"command": "x", "args": ["1"]}}}}}'),
        ("copilot.json", '{"mcpServers": {"a": {"type": "local", "command": "x", "args": ["1"], "tools": ["*"]}}}'),
        ("one.json", '{"name": "a", "type": "stdio", "command": "x", "args": ["1"]}'),
        ("fastagent.config.yaml", "default_model: haiku\nmcp:\n  servers:\n    a: {command: x, args: [1]}"),
        ("continue.yml", "name: Mine\nmcpServers:\n  - name: a\n    command: x\n    args: ['1']"),
        ("goose.YAML", "extensions:\n  a: {type: stdio, cmd: x, args: [1], envs: {}, enabled: true, bundled: null}"),
    ],
)
def test_other_clients(name, text):
    assert (tables(text, name), read(text, name).skipped) == ({"a": {"command": "x", "args": ["1"]}}, [])


def test_a_bundles_manifest(folder):
    launch = {"command": "none", "args": ["${__dirname}/index.js", "${user_config.depth}", "${user_config.extra}"]}
    launch["platform_overrides"] = {sys.platform: {"command": "node"}}
    manifest = {"name": "shop", "author": {"url": "http://me"}, "server": {"mcp_config": launch}}
    manifest["user_config"] = {"depth": {"default": 3}, "extra": {"required": False}}
    assert tables(manifest, "manifest.json") == {"shop": {"command": "node", "args": [f"{folder}/index.js", "3", ""]}}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("server.json", '{"name": "a/b", "repository": {"url": "http://a"}, "packages": []}', "registry's server.json"),
        ("package.json", '{"name": "a", "repository": {"url": "http://a"}}', "holds no MCP servers"),
        ("shop.mcpb", "PK", "Unzip it"),
        ("a.yaml", "a: &a [1]\nb: *a", "line 2 has an alias"),
        ("a.yaml", "a: 1\n b: [", "line 2 is not YAML"),
    ],
)
def test_a_file_of_another_kind_is_refused_by_name(name, text, cause):
    config = read(text, name)
    assert cause in config.problems[0] and not config.servers


@given(st.sampled_from([None, "oauth", "auth", "dev", "requestOptions"]), st.text("xyzq", min_size=1))
def test_no_key_at_any_depth_is_dropped_unsaid(group, key):
    entry = {"url": "http://a"} | ({group: {key: "made-up"}} if group else {key: "made-up"})
    [note] = read({"mcpServers": {"a": entry}}).skipped
    assert f"{key}' is not used" in note and "made-up" not in note


def test_only_import_names_the_keys_that_change_nothing():
    document = {"mcpServers": {"a": {"command": "x", "description": "Mine", "autoApprove": ["get"], "trust": False}}}
    assert (
        imported(document)[1]
        .notes[0]
        .endswith("server a: keys that are not used here: description, autoApprove, trust")
    )
    assert read(document).skipped == []


def test_a_file_is_known_by_its_keys_and_lists_that_are_not_read_are_named():
    document = {"mcpServers": {"console": {"httpUrl": "http://a", "timeout": 3000, "excludeTools": ["del*"]}}}
    servers, outcome = imported(document | {"profiles": {"work": {"mcp_servers": {"b": {"command": "x"}}}}})
    assert servers == {"console_server": {"url": "http://a", "timeout": 3, "disabled_tools": ["del*"]}}
    assert [note.partition(": ")[2] for note in outcome.notes] == ["the key 'profiles.work.mcp_servers' is not used"]
    settings = Config(Options(config=Path("ours.toml"))).servers["console_server"].settings
    assert (settings.is_on("delete"), settings.is_on("model")) == (False, True)
