"""The set of servers follows the settings."""

import asyncio
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.servers.support import about, command_line, configure, has_ended, running_scripts, scripted
from tests.support import ScriptedUser, until, write
from tui_console.base.errors import UserError
from tui_console.config.options import Options
from tui_console.config.targets import name_for, parse_target
from tui_console.console.console import Console


@pytest.mark.parametrize(
    ("target", "name"),
    [
        ("npx -y @modelcontextprotocol/server-everything@latest", "everything"),
        ("node /opt/node_modules/@modelcontextprotocol/server-everything/dist/index.js stdio", "everything"),
        ("uvx mcp-server-git --repository .", "git"),
        ("uv run --with rich shop_server.py", "shop"),
        ("/usr/bin/python3.12 -m stock.server", "stock"),
        ("python server.py", "server"),
        ("DEBUG=1 './My Tools/stock db.exe'", "stock_db"),
        ("docker run -i --rm ghcr.io/acme/crm-mcp-server:1.2", "crm"),
        ("https://mcp.crm.example/mcp", "crm"),
        ("localhost:8000/mcp", "port_8000"),
        ("http://127.0.0.1:8001/mcp", "port_8001"),
        ("http://[::1]:8002/mcp", "port_8002"),
        ("http://[::1", "server"),
    ],
)
def test_a_server_on_the_command_line_gets_a_short_name(target, name):
    assert name_for(parse_target(target)) == name


@given(st.text())
def test_any_target_gives_a_usable_name_or_a_clear_error(target):
    try:
        name = name_for(parse_target(target))
    except UserError as error:
        assert "command line" in str(error)
    else:
        assert name and not set(name) & set(". ")


async def test_servers_of_one_name_are_numbered(open_console):
    console = await open_console(mcp=[command_line(), command_line()], only=["scripted", "scripted_2"])
    assert [server.name for server in console.servers.ready] == ["scripted", "scripted_2"]


async def test_a_bad_entry_fails_alone_and_says_why(open_console):
    bad = {"typo": {"comand": "x"}, "empty": {}, "ftp": {"url": "ftp://x"}, "unset": scripted(env={"A": "${NO_SUCH}"})}
    configure(good=scripted(), **bad)
    sources = (await open_console(only=["good", "server", *bad], mcp=["python 'unclosed"])).toolbox.sources
    assert sources["good"].state == "ready"
    assert "config.toml: servers.typo: unknown key 'comand'. Did you mean 'command'?" in sources["typo"].failure.message
    assert "needs a command or a url" in sources["empty"].failure.message
    assert "should start with http://" in sources["ftp"].failure.message
    assert "NO_SUCH is not set" in sources["unset"].failure.message
    assert "no closing quotation" in sources["server"].failure.message


@pytest.mark.parametrize("line", [r'command = "D:\tools\new"', 'command = "x"\n' r'args = ["D:\tools\new"]'])
async def test_a_windows_path_in_double_quotes_gets_the_advice_to_use_single_ones(open_console, line):
    write("config.toml", f"[servers.s]\n{line}")
    assert "single quotes" in (await open_console(only=["s"])).toolbox.sources["s"].failure.message


async def test_only_what_changed_is_restarted(open_console):
    configure(a=scripted(), b=scripted(), c=scripted())
    console = await open_console(only=list("abcd"))
    before = {name: (await about(console, name))["pid"] for name in "abc"}
    configure(a=scripted(disabled_tools=["echo"]), b=scripted("greet"), d=scripted())
    console.config.reload()
    console.sources.sync()
    assert (await about(console, "a"))["pid"] == before["a"]
    assert (await about(console, "b"))["args"] == ["greet"]
    assert (await console.toolbox.call("d.echo", {})).ok
    assert "c" not in console.toolbox.sources
    await until(lambda: has_ended(before["b"]) and has_ended(before["c"]))


async def test_switching_off_ends_the_server_and_its_call(connect):
    console, server = await connect(scripted())
    pid, call = (await about(console))["pid"], console.toolbox.begin("hang", {})
    running = asyncio.create_task(console.toolbox.run(call))
    await until(lambda: "hanging" in call.logs)
    console.toggle(server)
    assert (await running).error == "The server was stopped. The call may have run."
    await until(lambda: has_ended(pid))
    assert (server.state, console.toolbox.tools) == ("off", [])
    console.toggle(server)
    assert (await console.toolbox.call("s.echo", {})).ok


async def test_restarts_in_quick_succession_leave_one_server(connect):
    console, server = await connect(scripted(), watch=True)
    restarts, pids = [], [(await about(console))["pid"]]
    for pause in (0, 0, 0.001, 0.01, 0.03, 0.06):
        restarts.append(asyncio.create_task(server.restart()))
        await asyncio.sleep(pause)
    await asyncio.gather(*restarts)
    assert running_scripts() == [(await about(console))["pid"]] != pids


@pytest.mark.parametrize(("wanted", "started"), [("a.echo", "a"), ("echo", "ab"), ("x.echo", "ab"), ("console.x", "")])
async def test_one_call_starts_only_the_servers_that_may_have_its_tool(wanted, started):
    configure(a=scripted(), b=scripted())
    console = Console(Options(trust=True), ScriptedUser())
    console.start(wanted)
    assert "".join(name for name, source in console.toolbox.sources.items() if source.kind == "server") == started
    await console.close()


def test_without_a_server_the_library_is_not_imported():
    code = "import sys, tui_console.servers.servers, tui_console.cli.mcp; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


async def test_adding_and_editing_keep_comments_and_move_keys_to_the_env_file(open_console, closed_port):
    write("config.toml", "# mine\n[console]\n")
    console = await open_console(only=["s"])
    console.servers.save("s", f"http://127.0.0.1:{closed_port}/mcp", api_key="made-up-crm-key", timeout=50)
    assert "made-up-crm-key" in Path(".env").read_text()
    assert tomllib.loads(Path("config.toml").read_text())["servers"]["s"]["api_key"] == "${MCP_S_API_KEY}"
    console.servers.save("s", command_line("--token", "made-up-token"), api_key="")
    assert (await about(console))["args"] == ["--token", "[secret]"]
    text = Path("config.toml").read_text()
    assert text.startswith("# mine\n") and "made-up" not in text
    assert tomllib.loads(text)["servers"]["s"].keys() == {"command", "args", "timeout"}
    console.servers.save("s", console.servers.target_of("s"))
    assert Path("config.toml").read_text() == text


async def test_a_bad_edit_is_refused_and_changes_nothing(connect):
    console, _ = await connect(scripted())
    before = Path("config.toml").read_text()
    with pytest.raises(UserError, match="should start with http"):
        console.servers.save("s", "ws://crm.example", api_key="made-up-crm-key")
    assert (Path("config.toml").read_text(), Path(".env").exists()) == (before, False)


async def test_variables_in_front_of_a_command_outlast_a_blank_env_field(open_console):
    console = await open_console(only=["console"])
    console.servers.save("s", f"REGION=eu {command_line()}", env="")
    assert console.config.servers["s"].settings.env == {"REGION": "eu"}
