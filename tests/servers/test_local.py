"""A server that runs as a child process: how it starts, fails and ends."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.servers.support import SCRIPT, about, command_line, configure, has_ended, running_scripts, scripted
from tests.support import tuiconsole, until, write
from tui_console.console import console as console_module
from tui_console.process import program
from tui_console.servers.tracebacks import locate, with_cause
from tui_console.servers.transports import process
from tui_console.sources import supervisor
from tui_console.tools.tool import Failure, Location

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals or scripts")


async def test_a_missing_command_is_shown_with_its_arguments(connect):
    _, server = await connect({"command": "no-such-program", "args": ["two words"]}, watch=True)
    assert server.state == "failed"
    assert server.failure.message == "Cannot run no-such-program 'two words': no-such-program was not found."


async def test_a_whole_command_line_as_the_command_points_to_args(connect):
    _, server = await connect({"command": "python server.py"})
    assert "Put a command's arguments in `args`" in server.failure.message


async def test_a_missing_folder_is_not_blamed_on_the_command(connect):
    _, server = await connect(scripted(cwd="nowhere"))
    assert "nowhere, is not a folder" in server.failure.message


@posix_only
async def test_a_command_is_found_on_the_path_and_its_arguments_stay_a_list(connect, folder):
    write("My Tools/stock", f'#!/bin/sh\nexec {command_line()} "$@"').chmod(0o755)
    arguments = ["two words", "$HOME; ls", ""]
    console, _ = await connect({"command": "stock", "args": arguments, "env": {"PATH": str(folder / "My Tools")}})
    assert (await about(console))["args"] == arguments


async def test_relative_paths_start_at_the_config_file(open_console, folder):
    write("project/config.toml", f"[servers.s]\ncommand = '{sys.executable}'\nargs = ['my server.py']")
    shutil.copy(SCRIPT, "project/my server.py")
    console = await open_console(config=Path("project/config.toml"), only=["s"])
    assert (await about(console))["cwd"] == str(folder / "project")


async def test_a_server_gets_only_the_keys_that_its_entry_passes(connect, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-provider-key")
    monkeypatch.setenv("STOCK_TOKEN", "made-up-stock-token")
    write("stock.env", "REGION=eu")
    console, _ = await connect(scripted(env={"TOKEN": "${STOCK_TOKEN}", "PORT": 9000}, env_file="stock.env"))
    env = (await about(console))["env"]
    assert not env.keys() & {"OPENAI_API_KEY", "STOCK_TOKEN"}
    assert (env["TOKEN"], env["PORT"], env["REGION"]) == ("[secret]", "9000", "eu")


async def test_a_key_among_the_arguments_is_masked_everywhere(connect):
    console, server = await connect(scripted("--api-key", "made-up-argument-key"))
    assert (await about(console))["args"] == ["--api-key", "[secret]"]
    assert "made-up" not in repr([server.facts, server.frames, server.logs])


async def test_a_greeting_and_chatter_go_to_the_log_and_not_to_the_terminal(connect, capfd):
    console, server = await connect(scripted("greet"))
    await until(lambda: "warming up" in server.logs)
    call = await console.toolbox.call("chatter", {})
    assert call.result.text == "done"
    assert "stdout, not JSON-RPC: Welcome to my server!" in server.logs
    await until(lambda: len(call.logs) == 3)
    assert set(call.logs) == {"a line on stderr", 'warning: db: {"slow": true}', "stdout, not JSON-RPC: no newline"}
    assert capfd.readouterr() == ("", "")


async def test_text_is_utf8_in_any_locale(connect):
    console, _ = await connect(scripted(env={"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}))
    assert (await console.toolbox.call("echo", {"text": "blåbær 世界\u2028"})).result.text == "blåbær 世界\u2028"


async def test_a_server_that_exits_at_start_shows_its_status_and_its_traceback(connect):
    script = write("server.py", "print('starting')\nimport no_such_module")
    _, server = await connect(scripted(script=script))
    assert server.state == "failed"
    cause = "ModuleNotFoundError: No module named 'no_such_module'"
    assert server.failure.message.partition(". Site init")[0] == f"The server exited with status 1. It said: {cause}"
    assert "Traceback" in server.failure.detail
    assert (Path(server.failure.location.path).name, server.failure.location.line) == ("server.py", 2)


@pytest.mark.parametrize("watch", [True, False])
async def test_a_server_that_dies_in_a_call_fails_it_and_answers_the_next(connect, watch):
    console, _ = await connect(scripted(), watch=watch)
    first = (await about(console))["pid"]
    call = await console.toolbox.call("die", {})
    assert call.error == "The server exited with status 3. It said: RuntimeError: out of cheese. The call may have run."
    assert call.result.failure.kind == "crash"
    assert (await about(console))["pid"] != first


async def test_a_restart_is_not_lost_while_a_dead_server_is_cleared_away(connect):
    console, server = await connect(scripted(), watch=True)
    for turns in range(12):
        dying = asyncio.create_task(console.toolbox.call("die", {}))
        await console.toolbox.until(lambda: server.state != "ready")
        for _ in range(turns):
            await asyncio.sleep(0)
        async with asyncio.timeout(30):
            await server.restart()
            await dying
        assert server.state == "ready"


async def test_without_a_screen_a_server_that_keeps_dying_is_given_up(connect, monkeypatch):
    monkeypatch.setattr(supervisor, "LONGEST_UNATTENDED_DELAY", 0.5)
    console, server = await connect(scripted(script=shutil.copy(SCRIPT, "server.py")))
    pid = (await about(console))["pid"]
    write("server.py", "raise SystemExit(1)")
    psutil.Process(pid).kill()
    await until(lambda: server.state == "failed")
    assert "s is not available: The server" in (await console.toolbox.call("s.echo", {})).error


async def test_the_waits_between_attempts_grow(connect):
    _, server = await connect(scripted(script=write("server.py", "raise SystemExit(1)")), watch=True)
    await until(lambda: server.status == "next try in 0.5 s")
    await until(lambda: server.status == "next try in 1 s")


async def test_a_slow_start_holds_up_only_the_calls_that_need_it(open_console):
    configure(slow=scripted("gated"), quick=scripted())
    console = await open_console(only=["slow", "quick"], settle=False)
    waiting = asyncio.create_task(console.toolbox.call("slow.echo", {"text": "at last"}))
    assert (await console.toolbox.call("quick.echo", {"text": "hi"})).ok
    assert console.toolbox.starting == ["slow"]
    write("go", "")
    assert (await waiting).result.text == "at last"


async def test_a_server_that_never_answers_times_out_and_is_ended(connect):
    console, server = await connect(scripted("gated", start_timeout=0.2))
    assert server.failure.message == "Timed out: the server gave no answer for 0.2 s."
    await console.close()
    assert running_scripts() == []


async def test_of_twenty_servers_one_hangs_one_is_missing_and_the_rest_come_up(open_console):
    servers = {f"s{number}": scripted() for number in range(18)}
    servers |= {"hangs": scripted("gated"), "missing": {"command": "no-such-program"}}
    configure(**servers)
    console = await open_console(only=list(servers), settle=False, watch=True)
    assert len(console.toolbox.starting) == 20
    await until(lambda: console.toolbox.starting == ["hangs"])
    assert len(console.servers.ready) == 18
    assert console.toolbox.sources["missing"].state == "failed"


async def test_a_message_past_the_limit_is_refused(connect, monkeypatch):
    monkeypatch.setattr(process, "MAX_FRAME", 1 << 20)
    console, _ = await connect(scripted())
    assert (await console.toolbox.call("echo", {"text": "x" * 500_000})).ok
    assert "over the limit of 1 MB" in (await console.toolbox.call("echo", {"text": "x" * (1 << 20)})).error


async def test_quitting_ends_the_whole_tree(connect):
    console, _ = await connect(scripted("stubborn"))
    tree = json.loads((await console.toolbox.call("spawn", {})).result.text)
    await console.close()
    await until(lambda: all(map(has_ended, tree)))


@posix_only
@pytest.mark.parametrize(
    ("name", "key"), [("SIGTERM", "args"), ("SIGHUP", "args"), ("SIGKILL", "args"), ("SIGKILL", "build")]
)
async def test_a_signal_to_the_console_ends_a_server_or_a_build_that_ignores_its_input(name, key):
    wrapper = write("wrapper.sh", "sleep 120 &\necho $$ $! > pids.new; mv pids.new pids\nwait")
    configure(s={"command": "sh", key: [str(wrapper)] if key == "args" else f"sh {wrapper}"})
    command = [sys.executable, "-m", "tui_console", "list", "--trust", "--only", "s"]
    with subprocess.Popen(command) as console:
        await until(Path("pids").exists)
        await until(lambda: len(psutil.Process(console.pid).children()) >= 2)
        os.kill(console.pid, getattr(signal, name))
    await until(lambda: all(has_ended(int(pid)) for pid in Path("pids").read_text().split()))


def test_a_failed_call_is_exit_status_one_with_the_traceback():
    done = tuiconsole("call", "scripted.fail", "--mcp", command_line())
    assert done.returncode == 1
    assert "KeyError: 'sku'" in done.stderr


@posix_only
async def test_a_server_gets_time_to_save_after_a_call_that_may_have_changed_something(connect):
    write("start.sh", f"{command_line()}\nsleep 0.3\necho done > saved")
    console, _ = await connect({"command": "sh", "args": ["start.sh"]})
    await console.toolbox.call("counted", {"count": 1})
    await console.close()
    assert Path("saved").exists()


@posix_only
async def test_a_server_behind_a_wrapper_gets_time_to_handle_sigterm(connect, monkeypatch):
    monkeypatch.setattr(program, "TERMINATE_GRACE", 60)
    code = """
        import pathlib, signal, time
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        pathlib.Path("up").touch()
        signal.sigwait([signal.SIGTERM])
        time.sleep(0.2)
        pathlib.Path("saved").touch()
    """
    write("start.sh", f"'{sys.executable}' {write('inner.py', code)}\ntrue")
    console, _ = await connect({"command": "sh", "args": ["start.sh"]}, settle=False)
    await until(Path("up").exists)
    await console.close()
    assert Path("saved").exists()


def test_a_node_module_is_located_by_its_path():
    failure = locate(Failure("broke", "Error: no\n    at run (file:///home/my%20project/a.mjs:3:9)"))
    assert failure.location == Location("/home/my project/a.mjs", 3)


@pytest.mark.parametrize("cause", ["out of cheese\n(Use `node --trace-uncaught ...` to show)", "out of cheese"])
def test_nodes_version_is_not_taken_for_the_cause_of_a_crash(cause):
    assert with_cause(Failure("It exited.", f"{cause}\n\nNode.js v22.1.0")).message.endswith("said: out of cheese")


def test_a_syntax_error_in_node_is_located_at_its_own_line_and_not_at_the_import():
    log = "/app/books.js:3\nconst = 3\n\nSyntaxError: Unexpected token\n    at Object.<anonymous> (/app/main.js:1:1)"
    assert locate(Failure("broke", log)).location == Location("/app/books.js", 3)


@posix_only
@pytest.mark.parametrize("words", [["-e", "FORGE_TOKEN"], ["--env=FORGE_TOKEN"], ["-ie", "FORGE_TOKEN", "-e", "A=1"]])
async def test_naming_a_variable_to_docker_passes_it(connect, monkeypatch, words):
    monkeypatch.setenv("FORGE_TOKEN", "made-up-forge-token")
    monkeypatch.setenv("OTHER_TOKEN", "made-up-other-token")
    write("docker", f"#!/bin/sh\nexec {command_line()}").chmod(0o755)
    console, _ = await connect({"command": "./docker", "args": ["run", *words, "forge", "OTHER_TOKEN"]})
    assert (await about(console))["env"].keys() & {"FORGE_TOKEN", "OTHER_TOKEN"} == {"FORGE_TOKEN"}


async def test_a_server_that_fails_for_a_withheld_variable_is_told_how_to_get_it(connect, monkeypatch):
    monkeypatch.setenv("FORGE_TOKEN", "made-up-forge-token")
    _, server = await connect(scripted(script=write("server.py", "import os\nos.environ['FORGE_TOKEN']")))
    assert "withheld" in server.failure.message and "${FORGE_TOKEN}" in server.failure.message


async def test_closing_ends_in_time_however_long_its_parts_would_wait(connect, monkeypatch):
    monkeypatch.setattr(console_module, "CLOSE_LIMIT", 0.1)
    monkeypatch.setattr(program, "TERMINATE_GRACE", 600)
    console, _ = await connect(scripted("stubborn"))
    pid = (await about(console))["pid"]
    async with asyncio.timeout(30):
        await console.close()
    await until(lambda: has_ended(pid))


async def test_logs_and_frames_are_capped_in_bytes(connect):
    console, server = await connect(scripted())
    for _ in range(120):
        await console.toolbox.call("echo", {"text": "x" * 26_000})
    assert 1_000_000 < sum(len(str(frame.body)) for frame in server.frames) < 4_200_000
