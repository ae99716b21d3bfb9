"""`--config FILE` with another client's file."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.servers.support import scripted
from tests.support import write
from tui_console.config.config import Config
from tui_console.config.importers import clients
from tui_console.config.options import Options

APPSETTINGS = r"""
    {
      "Logging": { "LogLevel": { "Default": "Warning" } },
      "plugins": [
        { "Name": "Tax", "AssemblyQualifiedName": "Firm.Money.TaxPlugin, Firm.Money" },
        { "AssemblyQualifiedName": "diary.DiaryPlugin, diary", "JsonConfiguration": { "PageSize": 5, "Owner": null } },
      ],
      // the last one is spelt so in the original
      "TestConsoleConfig": {
        "promptcolor": "DarkRed", "UserInputColor": 11, "SystemPrompt": "? ", "SystemMessage": "Be kind.",
        "AssistentMessageColor": "Gray"
      },
      "McpToolsConfig": { "McpServers": [
        { "Name": "Depot", "Url": "https://depot.example/sse", "ApiKey": "made-up-depot-key",
          "ImpersonatingUser": "ada", "ServerSystemMessage": "Count in crates.", "Command": "" },
        { "NAME": "Tools", "command": "npx", "Arguments": "[\"-y\", \"some-server\"]" }, /* fine */
        { "Name": "Bad", "Command": "npx", "Arguments": "-y some-server" },
        { "Command": "nameless" },
      ] }
    }
"""


def read(content, name="mcp.json"):
    write(name, content if isinstance(content, str) else json.dumps(content))
    return Config(Options(config=Path(name)))


def test_all_of_plugin_test_consoles_settings():
    config = read(APPSETTINGS, "appsettings.json")
    colors = config.console.system_prompt_color, config.console.user_prompt_color, config.console.assistant_color
    assert (colors, config.console.prompt_text) == (("darkred", "cyan", "gray"), "? ")
    assert config.model.system_message == "Be kind."
    depot, tools = config.servers["Depot"].settings, config.servers["Tools"].settings
    assert (depot.api_key, depot.api_key_header) == ("made-up-depot-key", "ApiKey")
    assert (depot.headers, depot.system_message) == ({"ImpersonatingUser": "ada"}, "Count in crates.")
    assert (tools.command, tools.args) == ("npx", ["-y", "some-server"])
    diary = config.plugins["diary"].settings
    assert (diary.class_name, diary.config) == ("diary:DiaryPlugin", {"page_size": 5})
    bad, nameless, dotnet = config.skipped
    assert "server Bad cannot be used: its Arguments should be like" in bad
    assert "server 4 cannot be used: it has no Name" in nameless
    assert "plugin Tax cannot be used: Firm.Money.TaxPlugin is a .NET class" in dotnet


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_byte_order_mark_any_line_end_comments_and_trailing_commas(newline):
    text = '\ufeff{ // mine\n"mcpServers": { /* one */ "a": { "url": "http://a.example//x", }, },\n}'
    Path("mcp.json").write_bytes(text.replace("\n", newline).encode())
    assert Config(Options(config=Path("mcp.json"))).servers["a"].settings.url == "http://a.example//x"


@pytest.mark.parametrize(
    "wrap", [lambda s: {"mcpServers": s}, lambda s: {"servers": s}, lambda s: s, lambda s: {"mcp": {"servers": s}}]
)
def test_each_way_to_hold_the_servers(wrap):
    assert read(wrap({"a b": {"command": "x", "args": [1]}})).servers["a b"].settings.args == ["1"]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"type": "http", "url": "http://a"}, {"url": "http://a"}),
        ({"type": "streamableHttp", "url": "http://a"}, {"url": "http://a", "transport": "http"}),
        ({"transport": "streamable-http", "serverUrl": "http://a"}, {"url": "http://a", "transport": "http"}),
        ({"type": "SSE", "url": "http://a"}, {"url": "http://a", "transport": "sse"}),
        ({"url": "http://a", "auth": {"CLIENT_ID": "me"}}, {"url": "http://a", "oauth": {"client_id": "me"}}),
        ({"command": "x", "disabled": True, "autoApprove": []}, {"command": "x", "enabled": False}),
        ({"command": "x", "disabled": "false", "args": None}, {"command": "x"}),
        ({"command": "x", "env": {"A": 1, "B": True, "C": None}}, {"command": "x", "env": {"A": "1", "B": "true"}}),
        ({"command": "x", "timeout": 30000}, {"command": "x", "timeout": 30}),
        ({"command": "npx -y thing"}, {"command": "npx", "args": ["-y", "thing"]}),
        ({"command": "D:\\My Tools\\a.exe"}, {"command": "D:\\My Tools\\a.exe"}),
    ],
)
def test_each_clients_spelling(entry, expected):
    config = read({"mcpServers": {"a": entry}})
    assert (config.servers["a"].settings.model_dump(exclude_defaults=True), config.skipped) == (expected, [])


def test_variables_are_expanded_and_a_missing_one_stops_only_its_entry(folder, monkeypatch):
    monkeypatch.setenv("X", "1")
    monkeypatch.setenv("TEAM_NAME", "sales")
    words = ["${X}", "${env:X}", "${Y:-2}", "${input:team-name}", "${input:path}", "${workspaceFolder}${/}a.py"]
    servers = {"good": {"command": "x", "args": words}, "asks": {"command": "${input:crm-token}"}}
    servers |= {"editor": {"command": "${command:pick}"}, "off": {"command": "${NO_SUCH}", "disabled": True}}
    config = read({"inputs": [{"id": "path", "default": "here"}], "servers": servers}, ".vscode/mcp.json")
    good = config.servers["good"].settings
    assert (good.args, good.cwd) == (["1", "1", "2", "sales", "here", str(folder / "a.py")], str(folder))
    assert "CRM_TOKEN is not set" in config.servers["asks"].problem
    assert not config.servers["off"].enabled
    assert "for ${input:crm-token}, set CRM_TOKEN" in config.skipped[0]
    assert "server editor cannot be used: only its editor knows ${command:pick}" in config.skipped[1]


def test_a_remote_servers_watch_patterns_start_in_the_workspace():
    config = read({"servers": {"a": {"url": "http://127.0.0.1:1/mcp", "dev": {"watch": "*.ts"}}}}, ".vscode/mcp.json")
    assert config.servers["a"].settings.watch == [str(Path.cwd() / "*.ts")]


def test_the_loss_of_vs_codes_sandbox_is_named():
    [note] = read({"servers": {"a": {"command": "x", "sandboxEnabled": True, "sandbox": {"network": {}}}}}).skipped
    assert "server a: there is no sandbox here" in note


def test_mistyped_keys_and_values_get_the_nearest_right_name():
    config = read({"mcpServers": {"a": {"command": "x", "arg": []}, "b": {"type": "htp", "url": "http://b"}, "c": 1}})
    assert list(config.servers) == ["a"]
    assert "mcp.json: server a: the key 'arg' is not used. Did you mean 'args'?" in config.skipped[0]
    assert "Did you mean 'http'?" in config.skipped[1]
    assert "server c cannot be used" in config.skipped[2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a":\n{"command": "D:\\My Tools"}}', "line 2 is not JSON: Invalid escape character in string. Double each"),
        ('{"a": {"command": “x”}}', "curly quotes"),
        ('{"å": {}\n"b": {}}', "line 2 is not JSON: Missing a comma"),
        ('{"a": {"command": "x"}, "a": {"command": "y"}}', "the key 'a' is given twice"),
        ('{"mcpServer": {}}', "Did you mean 'mcpServers'?"),
        ('{"mcpServers": []}', "the servers should be an object"),
        ("[]", "should hold a JSON object"),
        ("", "The document is empty"),
        pytest.param("[" * 100_000, "nested more than 64 levels deep", id="deep"),
        pytest.param("[" + "1," * 3_000_000, "larger than the limit of 4 MB", id="large"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(text, cause):
    [problem] = read(text).problems
    assert "mcp.json" in problem and cause in problem


PARTS = sorted({part for key in clients.KEYS for part in key.split(".")})
KEYS = st.sampled_from([*PARTS, "Name", "Arguments", "ApiKey", "AssemblyQualifiedName"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.sampled_from(["a b", "${x:y}", "http://a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@given(st.dictionaries(KEYS, VALUES), st.booleans())
def test_any_entry_is_either_understood_or_named(entry, dotnet):
    document = {"McpToolsConfig": {"McpServers": [entry]}, "Plugins": [entry]} if dotnet else {"servers": {"a": entry}}
    config = read(document, ".vscode/mcp.json")
    assert not config.problems
    assert config.servers or any("cannot be used" in note for note in config.skipped)


async def test_the_usable_entries_run(open_console):
    off = {"command": "${NO_SUCH}", "disabled": True}
    write("claude.json", json.dumps({"mcpServers": {"my notes": scripted(), "off": off}}))
    console = await open_console(config=Path("claude.json"), only=["my notes", "off"])
    assert (await console.toolbox.call("my notes.echo", {"text": "hi"})).result.text == "hi"
    assert console.toolbox.sources["off"].state == "off"
