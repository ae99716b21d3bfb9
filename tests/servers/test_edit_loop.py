"""Save the server's source, and the new code runs."""

import asyncio
import os
import shutil
import socket
import sys
from pathlib import Path

import pytest

from tests.servers.support import SCRIPT, about, command_line, has_ended, scripted
from tests.support import until, write
from tui_console.config.tables.server import ServerSettings
from tui_console.servers.environment import files_of
from tui_console.servers.errors import ServerError
from tui_console.servers.tracebacks import from_log, locate
from tui_console.tools.tool import Failure, Location

SOURCE = SCRIPT.read_text(encoding="utf-8")
EDITED = SOURCE.replace("def grow(", "def shrink(").replace('{"readOnlyHint": True}', "{}")
BUILD = """
    import pathlib
    source = pathlib.Path("src/server.txt").read_text()
    compile(source, "server.txt", "exec")
    pathlib.Path("src/built.py").write_text(source)
    with open("builds", "a") as log:
        log.write("x")
"""


async def test_saving_the_script_restarts_the_server_and_names_what_changed(connect):
    shutil.copy(SCRIPT, "server.py")
    console, server = await connect(scripted(script="server.py"), watch=True)
    old = (await about(console))["pid"]
    write("server.py", EDITED)
    await until(lambda: server.change == "added shrink; removed grow; changed echo" and server.state == "ready")
    assert has_ended(old)


async def test_a_broken_save_shows_its_line_and_the_next_one_recovers(connect):
    shutil.copy(SCRIPT, "server.py")
    _, server = await connect(scripted(script="server.py"), watch=True)
    write("server.py", "import json\ndef broken(:\n")
    await until(lambda: server.failure and "SyntaxError" in server.failure.message)
    assert server.failure.location.line == 2
    write("server.py", SOURCE)
    await until(lambda: server.state == "ready")
    assert server.failure is None


async def test_a_failed_build_shows_its_errors_and_the_old_server_stays(connect):
    write("build.py", BUILD)
    write("src/server.txt", SOURCE)
    entry = scripted(script="src/built.py", watch=["src/*.txt"], build=f'"{sys.executable}" -S build.py')
    console, server = await connect(entry, watch=True)
    old = (await about(console))["pid"]
    write("src/server.txt", "def broken(:")
    await until(lambda: server.failure)
    assert server.failure.message == "The build exited with status 1. It said: SyntaxError: invalid syntax"
    assert (server.state, (await about(console))["pid"]) == ("ready", old)
    write("src/server.txt", EDITED)
    await until(lambda: "added shrink" in server.change and server.state == "ready")
    assert server.failure is None


async def test_a_first_build_that_fails_is_a_failed_server(connect):
    _, server = await connect(scripted(build="echo no compiler && exit 2"))
    assert (server.state, server.failure.message) == ("failed", "The build exited with status 2. It said: no compiler")


async def test_a_build_that_never_ends_is_given_up(connect):
    _, server = await connect(scripted(build=command_line("gated"), start_timeout=0.2))
    assert server.failure.message == "The build was silent for 0.2 s."


async def test_changing_the_entry_ends_a_build_that_is_under_way(connect):
    console, server = await connect(scripted(build=command_line("gated")), settle=False)
    await until(lambda: server.status == "building")
    console.save({("servers", "s", "build"): None})
    assert (await console.toolbox.call("s.echo", {})).ok


def test_a_build_that_writes_into_the_watched_folder_does_not_run_for_ever(folder):
    sources = files_of(ServerSettings(command="node", watch=["."], build="make"), folder)
    source, output = write(folder / "a.ts", "1"), folder / "a.js"
    assert sources.need_restart({source})
    for is_news in (True, False, False):
        with sources.building():
            write(output, "built")
        assert sources.need_restart({output}) is is_news
    with sources.building():
        write(source, "saved during a build")
    assert sources.need_restart({source})


@pytest.mark.parametrize(
    ("entry", "restarts", "does_not"),
    [
        ({"args": ["server.py", "data.db"]}, "server.py", "data.db"),
        ({"command": "./stock"}, "stock", "other"),
        ({"args": ["--directory", "app", "run", "main.py"]}, "app/main.py", "main.py"),
        ({"args": ["-m", "shop.server"]}, "shop/deep/cart.py", "shop/state.json"),
        ({"args": ["server.py"], "watch": ["lib"]}, "server.py", "notes.txt"),
        ({"args": ["run", "server.py:mcp"]}, "server.py", "mcp.py"),
        ({"command": "uvicorn", "args": ["web:app"]}, "web.py", "app.py"),
        ({"args": ["-m", "crm"]}, "src/crm/leads.py", "src/other.py"),
        ({"command": "uv", "args": ["run", "crm-server"]}, "src/crm/leads.py", "web.py"),
        ({"watch": ["src/**/*.ts"]}, "src/a.ts", "src/a.log"),
    ],
)
def test_what_is_watched(folder, entry, restarts, does_not):
    write(folder / "pyproject.toml", "[project.scripts]\ncrm-server = 'crm.main:run'")
    write(folder / "src/crm/main.py", "")
    write(folder / "web.py", "")
    sources = files_of(ServerSettings(**{"command": "run"} | entry), folder)
    assert any((folder / restarts).is_relative_to(path) for path in sources.paths)
    assert sources.need_restart({folder / restarts})
    assert not sources.need_restart({folder / does_not})


def test_an_empty_watch_list_watches_nothing():
    assert files_of(ServerSettings(command="python", args=["server.py"], watch=[]), Path()).paths == []


async def test_an_exception_in_a_server_on_the_python_sdk_shows_its_cause_and_its_line(open_console):
    lines = [
        "from mcp.server import MCPServer",
        "app = MCPServer('a')",
        "@app.tool()",
        "def slip():",
        "    oops",
        "app.run()",
    ]
    script = write("slips.py", "\n".join(lines))
    console = await open_console(mcp=[f'"{sys.executable}" {script}'], only=["slips"])
    failure = (await console.toolbox.call("slip", {})).result.failure
    assert failure.detail.startswith("NameError: name 'oops'") and failure.location.line == 5


async def test_saving_a_module_that_the_script_imports_restarts_the_server(connect):
    write("server.py", f"from shelf import prices\n{SOURCE}")
    write("shelf/prices.py", "from . import tax")
    write("shelf/tax.py", "RATE = 1")
    _, server = await connect(scripted(script="server.py"), watch=True)
    write("shelf/tax.py", "RATE = (2")
    await until(lambda: server.failure and "SyntaxError" in server.failure.message)


async def test_a_resource_that_fails_comes_with_the_servers_traceback(connect):
    code = """
        from mcp.server.mcpserver import MCPServer
        server = MCPServer("notes")

        @server.resource("notes://{name}")
        def note(name: str) -> str:
            return {}[name]

        server.run()
    """
    _, server = await connect({"command": sys.executable, "args": [str(write("notes.py", code))]})
    with pytest.raises(ServerError) as raised:
        await server.read("notes://shopping")
    assert "KeyError: 'shopping'" in raised.value.failure.detail


async def test_a_call_under_way_ends_on_the_old_code(connect):
    waits = 'def echo(request, text=""):\n    print("begun", file=sys.stderr)\n    wait_for(Path("go").exists)'
    write("server.py", SOURCE.replace('def echo(request, text=""):', waits))
    console, server = await connect(scripted(script="server.py"), watch=True)
    old, call = (await about(console))["pid"], console.toolbox.begin("echo", {"text": "finished"})
    running = asyncio.create_task(console.toolbox.run(call))
    await until(lambda: call.logs)
    write("server.py", EDITED)
    await until(lambda: "added shrink" in server.change and server.state == "ready")
    write("go", "")
    assert (await running).result.text == "finished"
    await until(lambda: has_ended(old))


async def test_a_helper_saved_twice_in_a_second_at_equal_size_runs_as_it_is_now(connect):
    write("server.py", f"import os, prices\nos.environ['PRICE'] = prices.APPLE\n{SOURCE}")
    helper = write("prices.py", "APPLE = '1'")
    console, server = await connect(scripted(script="server.py"))
    saved = helper.stat()
    assert list(Path("__pycache__").iterdir())
    helper.write_text("APPLE = '2'")
    os.utime(helper, ns=(saved.st_atime_ns, saved.st_mtime_ns))
    await server.restart()
    assert (await about(console))["env"]["PRICE"] == "2"


async def test_a_server_with_a_command_and_a_url_is_started_watched_and_restarted(connect):
    code = """
        import http.server, json, sys

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                result = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
                result |= {"serverInfo": {"name": "s", "version": "1"}}
                result |= {"tools": [{"name": "first", "inputSchema": {"type": "object"}}]}
                self.send_response(200 if "id" in asked else 202)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": asked.get("id"), "result": result}).encode())

        print("about to listen")
        http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
    """
    write("server.py", code)
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        entry = scripted(str(port), script="server.py", url=f"http://127.0.0.1:{port}/mcp")
        _, server = await connect(entry, watch=True)
        assert "Another program listens at" in server.failure.message
    await server.restart()
    assert ([tool.name for tool in server.tools], server.facts["transport"]) == (["first"], "http")
    assert "about to listen" in server.logs
    write("server.py", "def broken(:")
    await until(lambda: server.failure and "SyntaxError" in server.failure.message)
    write("server.py", code.replace("first", "second"))
    await until(lambda: server.state == "ready" and server.tools[0].name == "second")


def test_a_traceback_in_richs_box_shows_the_authors_line_first():
    log = """\
[16:09:06] Error calling tool 'slip'
           ╭────── Traceback (most recent call last) ──────╮
           │ /venv/lib/python3.13/site-packages/fastmcp/se │
           │ rver/server.py:1886 in call_tool              │
           │                                               │
           │ /home/ann/projects/a-rather-long-name/shop/he │
           │ lper.py:3 in look                             │
           │                                               │
           │   2 │   table = {}                            │
           │ ❱ 3 │   return table[n]                       │
           ╰───────────────────────────────────────────────╯
           KeyError: 1"""
    failure, file = locate(from_log(Failure("no"), log)), "/home/ann/projects/a-rather-long-name/shop/helper.py"
    assert failure.location == Location(file, 3)
    assert failure.detail.startswith(f"KeyError: 1 ({file}:3)")
    assert "return table[n]" in failure.detail and "│" not in failure.detail


async def test_a_local_http_server_that_dies_in_a_call_is_reported_with_its_exit(connect):
    code = """
        import asyncio, os, sys
        from mcp.server.mcpserver import Context, MCPServer

        server = MCPServer("s")

        @server.tool()
        async def die(ctx: Context) -> str:
            await ctx.report_progress(1)
            await asyncio.sleep(0.1)
            os._exit(3)

        server.run("streamable-http", port=int(sys.argv[1]))
    """
    write("server.py", code)
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
    entry = {"command": sys.executable, "args": ["server.py", str(port)], "url": f"http://127.0.0.1:{port}/mcp"}
    console, _ = await connect(entry)
    failure = (await console.toolbox.call("die", {})).result.failure
    assert "exited with status 3" in failure.message, failure


def test_a_chained_traceback_is_headed_by_one_error_and_its_own_line():
    chain = [("KeyError: 'a'", 9), ("ValueError: x", 10)]
    log = "\n".join(f'Traceback:\n  File "/shop/f.py", line {line}, in f\n{error}\n' for error, line in chain)
    assert from_log(Failure("no"), log).detail.startswith("KeyError: 'a' (/shop/f.py:9)")
