"""What the commands show of an MCP server, and what they can make it do."""

import json
import shlex
import sys

import pytest

from tests.support import tuiconsole, write
from tui_console.cli.parser import parse
from tui_console.config.targets import parse_target

SERVER = """
import json, sys
TOOL = {
    "name": "echo", "inputSchema": {"type": "object", "properties": {"n": {"type": "integer"}}},
    "outputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}, "_meta": {"team": "a"},
}
for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params", {})
    about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "bare", "version": "3.1"}}
    block = {"type": "text", "text": "Found 1 row.", "annotations": {"priority": 1}}
    result = {
        "initialize": {"protocolVersion": params.get("protocolVersion"), **about},
        "tools/list": {"tools": [TOOL]},
        "tools/call": {"content": [block], "structuredContent": params.get("arguments")},
    }.get(request["method"], {})
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


@pytest.fixture
def bare():
    return ["--mcp", shlex.join([sys.executable, str(write("bare.py", SERVER))]), "--only", "bare", "--json"]


def test_list_gives_all_that_the_server_said_in_the_revision_that_was_asked_for(bare):
    [source] = json.loads(tuiconsole("list", *bare, "--protocol", "2025-06-18").stdout)["sources"]
    assert (source["revision"], source["version"], source["capabilities"]) == ("2025-06-18", "3.1", {"tools": {}})
    [tool] = source["tools"]
    assert (tool["annotations"], tool["_meta"]) == ({"readOnlyHint": True}, {"team": "a"})
    assert tool["outputSchema"] == {"type": "object"}


def test_an_unchecked_call_is_sent_as_it_is_and_its_frames_and_blocks_are_shown(bare):
    done = tuiconsole("call", "echo", "n=abc", "other=x", "--unchecked", "--wire", *bare)
    call = json.loads(done.stdout)
    assert call["data"] == {"n": "abc", "other": "x"} and call["content"][0]["annotations"] == {"priority": 1}
    sent = [json.loads(line.removeprefix("bare → ")) for line in done.stderr.splitlines() if line.startswith("bare → ")]
    assert sent[-1]["params"]["arguments"] == call["data"] and "bare ← " in done.stderr


def test_a_header_goes_only_to_the_server_before_it():
    args = parse(["list", "--mcp", "http://a/mcp", "--header", 'X-Note: say "hi"', "--mcp", "http://b/mcp"])
    assert list(map(parse_target, args.mcp)) == [
        {"url": "http://a/mcp", "headers": {"X-Note": 'say "hi"'}},
        {"url": "http://b/mcp"},
    ]
