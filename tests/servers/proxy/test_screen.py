"""A real client's calls on the screen."""

import asyncio
import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters, types

from tests.servers.proxy.support import HELLO, PROXY, SERVER, STALL, save, save_server
from tests.servers.support import configure
from tests.support import tuiconsole, until
from tests.ui.conftest import seated
from tui_console.config.config import Config
from tui_console.config.options import Options
from tui_console.servers.proxy.entries import CLIENTS, entry_text, matching_server


async def test_a_client_stays_through_edits_and_crashes_and_its_call_becomes_a_test():
    changes = asyncio.Queue()

    async def hear(message):
        if isinstance(message, types.ToolListChangedNotification):
            changes.put_nowait(message)

    async def call(name):
        return (await client.call_tool(name, {})).content[0].text

    save_server()
    server = StdioServerParameters(command=PROXY[0], args=[*PROXY[1:], "--", *SERVER])
    about = types.Implementation(name="Cursed", version="1")
    async with (
        asyncio.timeout(120),
        Client(server, mode="legacy", client_info=about, message_handler=hear, cache=None) as client,
    ):
        assert await call("version") == "one"
        async with seated(only=["stall"]) as seat:
            await seat.sees("Cursed → stall", "✓ stall.version")
            save_server("two")
            await changes.get()
            assert await call("version") == "two"
            save("def broken(:")
            while "stall.py:1" not in await call("version"):
                await asyncio.sleep(0.02)
            await seat.sees("✗ stall.version", "SyntaxError")
            save(STALL.replace('"echo"]', '"echo", "bad name"]'))
            await changes.get()
            assert "out of cheese" in await call("die")
            assert "bad name" in [tool.name for tool in (await client.list_tools()).tools]
            await client.call_tool("echo", {"city": "Oslo"})
            await seat.sees("✗ stall.die", "✓ stall.echo  city=Oslo", "→ stall △")

            await seat.go("f3", seat.bench.inspector)
            await seat.press("t")
            await seat.dialog("Add an MCP server")
            await seat.press("ctrl+s")
            await seat.fill("Save stall.echo as a test", "echoes")
            await until(lambda: list(Path().rglob("echoes.scenario.toml")))
            await seat.wait(lambda: seat.app.screen is seat.bench and seat.app.focused is seat.bench.inspector.main)
            await seat.press("r")
            await seat.sees("The result is the same.")
    done = tuiconsole("test", "--trust")
    assert (done.returncode, "1 passed" in done.stdout) == (0, True), done.stdout


@pytest.mark.parametrize("options", [{"trust": True}, {"mcp": [f"'{sys.executable}' stall.py"]}])
async def test_each_clients_entry_runs_from_any_folder(open_console, tmp_path, options):
    save_server()
    configure(stall={"command": SERVER[0], "args": SERVER[1:]})
    console = await open_console(only=["stall"], **{"trust": False} | options)
    texts = [entry_text(name, console.toolbox.sources["stall"], console.config) for name in CLIENTS]
    tables = [tomllib.loads(text) if text.startswith("[") else json.loads(text) for text in texts]
    assert [next(iter(table)) for table in tables] == ["mcpServers"] * 3 + ["servers", "mcp_servers"]
    entry = tables[-1]["mcp_servers"]["stall"]
    hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO})
    done = subprocess.run([entry["command"], *entry["args"]], input=hello, cwd=tmp_path, capture_output=True, text=True)
    assert json.loads(done.stdout)["result"]["serverInfo"]["name"] == "stall"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["/usr/bin/python3", "../work/stall.py"], "script"),
        (["/opt/bin/npx", "-y", "crm"], "package"),
        (["npx", "-y", "other"], None),
        (["bunx", "-y", "crm"], None),
    ],
)
def test_a_proxy_is_matched_to_the_entry_that_runs_the_same_code(folder, command, name):
    save_server()
    configure(script={"command": "python", "args": ["stall.py"]}, package={"command": "npx", "args": ["-y", "crm"]})
    header = {"command": command, "cwd": str(folder.with_name("home"))}
    assert matching_server(header, Config(Options(trust=True))) == name
