"""`tuiconsole serve`, as the official SDK's client sees it."""

import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types

from tests.servers.support import configure, scripted
from tests.support import until, write

PLUGIN = '''
    import asyncio
    from pathlib import Path

    from tui_console import Context, tool

    class NotesPlugin:
        @tool(read_only=True, open_world=True)
        def count(self, name: str, ctx: Context) -> dict[str, int]:
            """Count a note's letters."""
            print("counting")
            ctx.progress(1, 2, "halfway")
            ctx.progress(1, 3, "halfway")
            ctx.progress(0, 2, "once more")
            ctx.progress(2, 2)
            return {"letters": len(name)}

        @tool(destructive=True)
        async def delete(self, name: str, ctx: Context) -> str:
            return "deleted" if await ctx.confirm(f"Delete {name}?") and await ctx.confirm("Really?") else "kept"

        @tool
        def fail(self) -> None:
            raise KeyError("sku")

        @tool
        async def wait(self) -> None:
            Path("waiting").touch()
            try:
                await asyncio.Future()
            finally:
                Path("cancelled").touch()

    class TasksPlugin:
        @tool
        def fail(self) -> None: ...
'''
SERVE = ["-m", "tui_console", "serve"]


@asynccontextmanager
async def served(*options, **settings):
    write("plugins/notes.py", PLUGIN)
    parameters = StdioServerParameters(command=sys.executable, args=[*SERVE, *options], env=dict(os.environ))
    with Path("stderr").open("w") as errors:
        async with Client(stdio_client(parameters, errors), **settings) as client:
            yield client


async def test_the_users_plugins_are_listed_and_called():
    configure(other=scripted(build="echo started > started"))
    progress = []

    async def on_progress(*report):
        progress.append(report)

    async with served("--trust", "--capture", "traffic.jsonl") as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools.keys() == {"count", "delete", "wait", "notes_fail", "tasks_fail"}
        hints = {
            name: tool.annotations and tool.annotations.model_dump(exclude_none=True) for name, tool in tools.items()
        }
        assert hints["delete"] == {"destructive_hint": True}
        assert (hints["count"], hints["wait"]) == ({"read_only_hint": True, "open_world_hint": True}, None)
        counted = await client.call_tool("count", {"name": "milk"}, progress_callback=on_progress)
        assert (counted.structured_content, json.loads(counted.content[0].text)) == ({"letters": 4}, {"letters": 4})
        await until(lambda: progress == [(1, 2, "halfway"), (1.001, 2, "once more"), (2, 2, None)])
        assert (await client.call_tool("delete", {"name": "milk"})).content[0].text == "kept"
        assert "only stands for a secret" in (await client.call_tool("count", {"name": "[secret]"})).content[0].text
        failed = await client.call_tool("notes_fail")
        assert failed.is_error and "KeyError" in failed.content[0].text
        assert "'name' is a required property" in (await client.call_tool("count")).content[0].text
        with pytest.raises(MCPError, match="Did you mean 'count'"):
            await client.call_tool("cuont")
        waiting = asyncio.create_task(client.call_tool("wait"))
        await until(Path("waiting").exists)
        waiting.cancel()
        await until(Path("cancelled").exists)
    assert "counting" in Path("stderr").read_text()
    traffic = Path("traffic.jsonl").read_text()
    assert all(part in traffic for part in ("tools/call", "letters", "counting"))
    assert not Path("started").exists()


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_confirm_becomes_elicitation(mode):
    asked = []

    async def on_question(context, params):
        asked.append(params.message)
        return types.ElicitResult(action="decline" if "bread" in params.message else "accept")

    options = ("--trust", "--only", "notes", "--only", "processes")
    async with served(*options, mode=mode, elicitation_callback=on_question) as client:
        assert "count_processes" in [tool.name for tool in (await client.list_tools()).tools]
        answers = [(await client.call_tool("delete", {"name": name})).content[0].text for name in ("milk", "bread")]
    assert (answers, asked) == (["deleted", "kept"], ["Delete milk?", "Really?", "Delete bread?"])


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_client_stays_connected_through_a_new_tool_and_a_broken_save(mode):
    heard = []

    async def on_message(message):
        heard.append(message)

    async def added(client):
        return (await client.call_tool("added")).content[0].text

    grown = PLUGIN + "\n        @tool\n        def added(self) -> str: return 'new'\n"
    async with served("--trust", mode=mode, message_handler=on_message) as client, AsyncExitStack() as stack:
        assert client.server_capabilities.tools.list_changed
        if mode == "auto":
            await stack.enter_async_context(client.listen(tools_list_changed=True))
        await client.list_tools()
        write("plugins/notes.py", grown)
        await until(lambda: any(isinstance(message, types.ToolListChangedNotification) for message in heard))
        assert await added(client) == "new"

        write("plugins/notes.py", "def broken(:")
        await until(lambda: "SyntaxError" in Path("stderr").read_text())
        assert re.search(r"notes\.py:1: SyntaxError", await added(client))

        write("plugins/notes.py", grown.replace("'new'", "'mended'"))
        async with asyncio.timeout(30):
            while await added(client) != "mended":
                await asyncio.sleep(0.02)


@pytest.mark.skipif(sys.platform == "win32", reason="uses SIGTERM")
def test_it_says_when_there_is_nothing_to_serve_and_ends_on_a_signal():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, *SERVE, "--only", "console"], text=True, **pipes) as server:
        assert "No plugins to serve" in server.stderr.readline()
        server.terminate()
        assert (server.wait(60), server.stdout.read()) == (130, "")


async def test_a_server_object_among_the_plugins_is_served_too():
    write(
        "plugins/crm.py", "from mcp.server import MCPServer\nmcp = MCPServer('crm')\nmcp.tool('ping')(lambda: 'pong')"
    )
    async with served("--trust", "--only", "crm") as client:
        assert (await client.call_tool("ping", {})).content[0].text == "pong"
