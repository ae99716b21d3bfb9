"""What passes through the proxy arrives as it was sent."""

import json
import os
import signal
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.servers.proxy.support import HELLO, PROXY
from tests.servers.support import has_ended
from tests.support import tuiconsole, until
from tui_console.secrets.masking import Secrets
from tui_console.servers.proxy.frames import LARGE, outline
from tui_console.servers.proxy.records import Records
from tui_console.servers.proxy.relay import Backend, Relay
from tui_console.servers.proxy.traffic import Traffic

COPY = "import shutil, sys; shutil.copyfileobj(sys.stdin.buffer, sys.stdout.buffer)"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(
                [
                    "uri",
                    "taskId",
                    "_meta",
                    "id",
                    "requestId",
                    "name",
                    "arguments",
                    "tools",
                    "content",
                    "result",
                    "status",
                ]
            ),
            inner,
        )
    ),
    max_leaves=4,
)
methods = st.sampled_from(
    [
        "initialize",
        "tools/call",
        "notifications/cancelled",
        "resources/subscribe",
        "tasks/get",
        "subscriptions/listen",
        "x/y",
    ]
)
frames = st.fixed_dictionaries(
    {"jsonrpc": st.just("2.0")},
    optional={"id": st.integers(0, 3) | values, "method": methods | values}
    | dict.fromkeys(("params", "result", "error"), values),
)
lines = st.one_of(
    st.builds(
        lambda data, ascii: json.dumps(data, ensure_ascii=ascii).encode(),
        frames | st.lists(frames, max_size=2),
        st.booleans(),
    ),
    st.builds(lambda data, cut: json.dumps(data).encode()[:cut], frames, st.integers(0, 40)),
    st.binary(max_size=20),
)


def through(code, sent=b""):
    return subprocess.run([*PROXY, "--", sys.executable, "-S", "-c", code], input=sent, capture_output=True, timeout=60)


def test_any_frames_pass_unchanged_in_both_directions():
    sent = [b'{"id": 1, "result": "' + b"x" * size + b'"}\r' for size in (LARGE - 25, LARGE - 24, 3 * LARGE)]

    @settings(max_examples=300)
    @given(lines)
    def collect(line):
        sent.append(line)

    collect()
    data = b"\n".join([*sent, b"no newline at the end"])
    done = through(COPY, data)
    assert (done.stdout == data, done.stderr, done.returncode) == (True, b"", 0)


@given(st.integers() | st.text(max_size=20), st.permutations(["jsonrpc", "id", "result"]), st.sampled_from([None, 1]))
def test_the_id_of_a_large_frame_is_found_at_either_end(identifier, order, indent):
    parts = {
        "jsonrpc": "2.0",
        "id": identifier,
        "result": {"id": "inner", "rows": ["x" * 40_000, {"a": [], "id": 7}], "id2": 1},
    }
    line = json.dumps({name: parts[name] for name in order}, indent=indent).encode()
    assert outline(line, line) == {"jsonrpc": "2.0", "id": identifier}


async def test_the_one_change_is_that_lists_are_changeable(proxy):
    client = await proxy(
        env={name: value for name, value in os.environ.items() if name != "LANG"} | {"A_TOKEN": "made-up"}
    )
    assert client.hello["result"]["capabilities"] == {"tools": {"listChanged": True}}
    state = json.loads(await client.call("state"))
    assert (state["client"], state["env"]["A_TOKEN"]) == (HELLO, "made-up")


@posix_only
def test_the_server_gets_the_environment_as_it_is():
    given = {name: os.environ[name] for name in ("HOME", "PATH")}
    done = subprocess.run([*PROXY, "--", "env"], env=given, input="", capture_output=True, text=True)
    assert dict(line.split("=", 1) for line in done.stdout.splitlines()) == given


def test_stderr_and_the_exit_status_pass():
    done = through(r"import sys; sys.stderr.buffer.write(b'\xff no licence'); sys.exit(7)")
    assert (done.stderr, done.returncode) == (b"\xff no licence", 7)


def test_a_missing_command_or_server_is_named():
    done = tuiconsole("proxy", "--", "no-such-program", "--json")
    assert (done.returncode, done.stdout) == (127, "")
    assert "no-such-program was not found" in done.stderr
    done = tuiconsole("proxy", "shop")
    assert done.returncode == 2 and "There is no server 'shop'" in done.stderr


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
async def test_a_signal_ends_the_server_and_the_proxy_alike(proxy, name):
    client = await proxy()
    pid = json.loads(await client.call("state"))["pid"]
    client.process.send_signal(number := getattr(signal, name))
    await until(lambda: client.process.returncode == -number and has_ended(pid))


async def test_a_server_that_ends_on_purpose_takes_the_proxy_along(proxy):
    client = await proxy()
    client.send(method="exit")
    await until(lambda: client.process.returncode == 0)


def test_with_a_command_it_imports_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *PROXY[1:], "--", sys.executable, "-V"], capture_output=True, input=b""
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "asyncio" in imported and imported.isdisjoint({"pydantic", "mcp", "textual", "litellm"})


@given(st.lists(st.tuples(st.sampled_from(["client", "server"]), lines), max_size=12))
def test_no_traffic_upsets_the_relay_the_capture_or_its_reader(steps):
    to_server, own = [], []
    relay, backend, records = Relay(own.append), Backend(to_server.append), Records("1", {}, Secrets())
    traffic = Traffic(json.loads(records.header()))
    relay.switch_to(backend)
    for side, line in steps:
        if side == "client":
            relay.from_client(line)
        else:
            assert relay.from_server(backend, line) == line
        for record in records.of_line(0, side, line, 0).splitlines():
            traffic.add(json.loads(record))
    assert (to_server, own) == ([line for side, line in steps if side == "client"], [])
