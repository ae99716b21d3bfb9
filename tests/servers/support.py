"""Servers to test with, and consoles that run them."""

import json
import shlex
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import tomli_w

SCRIPT = Path(__file__).with_name("scripted.py")
EVERYTHING = Path(__file__).parents[2] / ".venv/node/node_modules/@modelcontextprotocol/server-everything/dist/index.js"

both_eras = pytest.mark.parametrize("era", ["handshake", "stateless"])


def scripted(*quirks, script=SCRIPT, **settings):
    return {"command": sys.executable, "args": ["-S", str(script), *quirks], **settings}


def command_line(*quirks):
    return shlex.join([sys.executable, "-S", str(SCRIPT), *quirks])


def configure(**servers):
    Path("config.toml").write_text(tomli_w.dumps({"servers": servers}), encoding="utf-8")


def can(method, *results):
    """Have the scripted server give these results in turn. One that has the key "error" is sent as an error."""
    path = Path("canned.json")
    responses = [result if isinstance(result, dict) and "error" in result else {"result": result} for result in results]
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | {method: responses}))


def sent(server, method):
    """The params of each request of this method."""
    frames = [frame for frame in server.frames if frame.direction == "sent"]
    return [frame.body.get("params", {}) for frame in frames if frame.body.get("method") == method]


async def ask(console, method, **params):
    """Have the scripted server put a request to the console, and return the answer or the error."""
    call = await console.toolbox.call("ask", {"method": method, "params": params})
    return json.loads(call.result.text) if call.ok else call.error


async def about(console, server="s"):
    return json.loads((await console.toolbox.call(f"{server}.about", {})).result.text)


def running_scripts():
    """The ids of the scripted servers that are our children."""
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            found += [child.pid] if str(SCRIPT) in child.cmdline() else []
    return found


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
