import asyncio
import enum
import os
import signal
import sys

import pytest

from tests.plugin_host.support import is_gone
from tests.support import until
from tui_console.process.channel import Channel, ChannelClosedError, RemoteError
from tui_console.process.child import Child, batch_line, describe_exit, find_program


def connect(handler):
    (a, b), (c, d) = os.pipe(), os.pipe()
    return Channel(os.fdopen(a, "rb"), os.fdopen(d, "wb")), Channel(os.fdopen(c, "rb"), os.fdopen(b, "wb"), handler)


async def test_a_channel_carries_answers_events_errors_and_cancellation():
    seen = []

    async def handler(method, params, emit):
        emit(method)
        if method == "fail":
            raise ValueError("no")
        try:
            return params if method == "echo" else await asyncio.Event().wait()
        except asyncio.CancelledError:
            seen.append("cancelled")
            raise

    ours, theirs = connect(handler)
    assert await ours.request("echo", "é\n" * 100_000, seen.append) == "é\n" * 100_000
    with pytest.raises(RemoteError, match="no"):
        await ours.request("fail")

    waiting = asyncio.create_task(ours.request("wait", None, seen.append))
    await until(lambda: seen == ["echo", "wait"])
    waiting.cancel()
    await until(lambda: "cancelled" in seen)

    theirs.close()
    with pytest.raises(ChannelClosedError):
        await ours.request("wait")
    await theirs.closed


async def test_killing_a_child_ends_even_what_left_its_session():
    sleeper = "subprocess.Popen([sys.executable, '-S', '-c', 'import time; time.sleep(60)'], start_new_session=True)"
    code = f"import subprocess, sys; print({sleeper}.pid, file=sys.stderr, flush=True); input()"
    child, lines = Child([sys.executable, "-S", "-c", code], os.environ), []
    child.follow_stderr(lines.append)
    await until(lambda: lines)
    child.kill()
    assert describe_exit(await child.wait()) == "was killed by SIGKILL" or sys.platform == "win32"
    await until(lambda: is_gone(int(lines[0])))
    child.stdin.close()
    child.stdout.close()


def test_a_clean_exit_is_not_taken_for_windows_ctrl_c(monkeypatch):
    monkeypatch.setattr(signal, "Signals", enum.IntEnum("Signals", {"CTRL_C_EVENT": 0}))
    assert describe_exit(0) == "exited with status 0"


def test_on_windows_a_path_to_an_npm_script_finds_its_cmd_file(tmp_path, monkeypatch):
    for name in ("tsx", "tsx.CMD"):
        (tmp_path / name).touch(0o755)
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.setenv("PATHEXT", ".CMD")
        found = find_program(str(tmp_path / "tsx"), "")
    assert found == str(tmp_path / "tsx.CMD")


def test_a_batch_file_is_given_its_arguments_as_text():
    line = batch_line([r"C:\My Tools\npx.cmd", "-y", "a&b", "%PATH%", 'say "hi"'])
    assert line == r'"C:\My Tools\npx.cmd" -y "a&b" "%%cd:~,%PATH%%cd:~,%" "say ""hi"""'
    with pytest.raises(ValueError, match="line break"):
        batch_line(["npx.cmd", "two\nlines"])
