import asyncio
import itertools
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.plugin_host.support import constant, error, is_gone, own, plugin, reaches, result
from tests.support import until, write
from tui_console.plugin_host import worker_client
from tui_console.tools.call import MAX_LOG_LINES

WILD = """
    import ctypes, re, subprocess

    class WildPlugin:
        @tool
        def pid(self):
            return os.getpid()

        @tool
        def run(self, code: str):
            print("begun")
            exec(code)

        @tool
        async def run_async(self, code: str):
            print("begun")
            exec(code)
            await asyncio.sleep(30)

        @tool
        def crash(self):
            ctypes.string_at(0)

        @tool
        def lookup(self):
            return {}["sku"]
"""
HOLDS_THE_INTERPRETER = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); re.match('(a+)+$', 'a' * 80 + '!')"
)


@pytest.fixture
async def console(open_console):
    plugin("plugins/wild.py", WILD)
    write("plugins/calm.py", constant("Calm", "os.getpid()"))
    return await open_console(only=["wild", "calm"])


async def begin(console, tool, code):
    call = console.toolbox.begin(tool, {"code": code})
    running = asyncio.create_task(console.toolbox.run(call))
    await until(lambda: call.logs)
    return call, running


async def test_exceptions_input_and_exit_fail_only_that_call(console):
    pid = await result(console, "pid")
    failure = (await console.toolbox.call("lookup", {})).result.failure
    assert (failure.message, Path(failure.location.path).name, failure.location.line) == (
        "KeyError: 'sku'",
        "wild.py",
        27,
    )
    assert 'return {}["sku"]' in failure.detail
    assert "worker" not in failure.detail
    assert await error(console, "run", code="raise ToolError('Out of stock.')") == "Out of stock."
    assert "no keyboard" in await error(console, "run", code="input()")
    assert "--debug" in await error(console, "run", code="breakpoint()")
    for tool in ("run", "run_async"):
        assert "called exit(3)" in await error(console, tool, code="sys.exit(3)")
        assert "KeyboardInterrupt" in await error(console, tool, code="raise KeyboardInterrupt")
        assert "CancelledError" in await error(console, tool, code="raise asyncio.CancelledError")
    await result(console, "run", code="sys.stdout.close()")
    assert await result(console, "pid") == pid


async def test_a_crash_fails_the_call_and_the_plugin_comes_back(console):
    calm, pid = await result(console, "calm.get"), await result(console, "pid")
    assert "exited with status 7" in await error(console, "run", code="os._exit(7)")
    if sys.platform != "win32":
        failure = (await console.toolbox.call("wild.crash", {})).result.failure
        assert ("SIGSEGV" in failure.message, failure.location.line) == (True, 23)
    assert await result(console, "wild.pid") != pid
    assert await result(console, "calm.get") == calm


@pytest.mark.skipif(sys.platform == "win32", reason="there a blocked call ends with its process")
async def test_cancelling_breaks_into_a_blocked_call_and_keeps_the_plugins_state(console, monkeypatch):
    monkeypatch.setattr(worker_client, "PATIENCE", 30)
    pid = await result(console, "pid")
    blockers = ("time.sleep(600)", "while True: pass", "while True: print('x' * 100)")
    for tool, code in [*itertools.product(("run", "run_async"), blockers), ("run_async", "pass")]:
        call, running = await begin(console, tool, code)
        await result(console, "calm.get")
        running.cancel()
        await asyncio.wait([running])
        assert call.state == "cancelled"
        assert await result(console, "pid") == pid
    assert len(console.toolbox.sources["wild"].logs) <= MAX_LOG_LINES


async def test_a_call_that_will_not_stop_loses_its_process(console, monkeypatch):
    monkeypatch.setattr(worker_client, "PATIENCE", 0.2)
    pid = int(await result(console, "pid"))
    _, running = await begin(console, "run", HOLDS_THE_INTERPRETER)
    wild = console.toolbox.sources["wild"]
    stuck = wild.worker
    running.cancel()
    await until(lambda: is_gone(pid) and wild.worker is not stuck)
    assert int(await result(console, "wild.pid")) != pid


async def test_closing_runs_exit_handlers_and_ends_what_a_plugin_started(console, monkeypatch):
    monkeypatch.setattr(worker_client, "FAREWELL", 20)
    code = """
import atexit
self.child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"])
self.file = open("kept", "w")
self.file.write(str(self.child.pid))
atexit.register(os.mkdir, "farewell")
"""
    await result(console, "run", code=code)
    await console.close()
    assert Path("farewell").exists()
    await until(lambda: is_gone(int(Path("kept").read_text())))


async def test_a_plugin_that_hangs_exits_or_crashes_on_import_costs_only_itself(open_console):
    write("config.toml", "[plugins.hangs]\ntimeout = 0.2")
    for name, code in {"Hangs": "time.sleep(60)", "Exits": "sys.exit()", "Dies": "os._exit(9)", "Fine": ""}.items():
        write(f"plugins/{name.lower()}.py", constant(name, "1", code))
    sources = (await open_console(only=["hangs", "exits", "dies", "fine"])).toolbox.sources
    assert "did not start within 0.2 s" in sources["hangs"].failure.message
    assert str(sources["exits"].failure).endswith("exits.py:3: SystemExit: the plugin called exit(None)")
    assert "exited with status 9" in sources["dies"].failure.message
    assert sources["fine"].state == "ready"


async def test_a_worker_that_is_killed_comes_back_but_not_for_ever(console):
    calm = console.toolbox.sources["calm"]
    worker = psutil.Process(int(await result(console, "calm.get")))
    write("plugins/calm.py", constant("Calm", "1", "import threading; threading.Timer(0.1, os._exit, [5]).start()"))
    (worker.parent() if sys.platform == "linux" else worker).kill()
    await reaches(console, "calm", "failed")
    assert "exited with status 5" in calm.failure.message

    write("plugins/calm.py", constant("Calm", "1"))
    await calm.restart()
    assert await result(console, "calm.get") == "1"


async def test_no_worker_outlives_a_console_that_is_killed():
    plugin("wild.py", WILD)
    stuck = HOLDS_THE_INTERPRETER if sys.platform == "linux" else "time.sleep(60)"
    code = f"open(f'{{os.getpid()}}.pid', 'w').close(); {stuck}"
    command = [sys.executable, "-m", "tui_console", "call", "wild.run", f"code={code}", "--plugin", "wild.py"]
    with subprocess.Popen(command) as console:
        try:
            await until(lambda: list(Path().glob("*.pid")))
            started = psutil.Process(console.pid).children(recursive=True)
        finally:
            console.kill()
    assert started
    await until(lambda: all(is_gone(process.pid) for process in started))


async def test_calls_may_overlap_while_a_plain_tool_runs_the_loop_itself(open_console):
    body = """
        class OldPlugin:
            @tool
            def get(self):
                return asyncio.get_event_loop().run_until_complete(asyncio.sleep(0.05, "slept"))
    """
    console = await open_console(plugins=[str(plugin("old.py", body))], only=["old"])
    assert await asyncio.gather(*(result(console, "get") for _ in range(3))) == ["slept"] * 3


async def test_a_secret_of_the_config_is_masked_when_init_fails_with_it(open_console):
    body = """
        from pydantic import BaseModel, SecretStr

        class HookPluginConfig(BaseModel):
            hook: SecretStr

        class HookPlugin:
            def __init__(self, config):
                raise OSError(f"cannot reach {config.hook.get_secret_value()}")
    """
    plugin("hook.py", body)
    write("config.toml", '[plugins.hook]\npath = "hook.py"\nconfig = { hook = "made-up-12345" }')
    assert "cannot reach [secret]" in own(await open_console(only=["hook"]))["hook"].failure.message


async def test_a_worker_that_cannot_be_started_fails_its_plugin(open_console):
    write("odd.py", constant("Odd", 1))
    write("config.toml", '[plugins.odd]\npath = "odd.py"\nenv = { "A=B" = "c" }')
    assert "environment variable" in own(await open_console(only=["odd"]))["odd"].failure.message
