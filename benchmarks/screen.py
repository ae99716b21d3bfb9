"""How quickly the real screen answers: in a very long chat, under a stream, with a huge result, and after a save."""

import json
import statistics
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.harness import p99, scratch, show
from benchmarks.terminal import Terminal
from tui_console.base import paths
from tui_console.chat import records
from tui_console.chat.chat import result_message
from tui_console.chat.events import MessageAdded
from tui_console.models.protocol import Message, ToolRequest
from tui_console.tools.call import Call
from tui_console.tools.events import CallEnded, CallStarted
from tui_console.tools.tool import Result

SECTION = (
    "## Part\n\n"
    + "Some **bold** words, some `code`, and more. " * 8
    + "\n\n- one\n- two\n\n```python\nx = f(1)\n```\n\n"
)
CHUNKS_A_SECOND = 150
PLUGIN = '''
from tui_console import tool

class BigPlugin:
    @tool
    def text(self) -> str:
        """20 MB of lines."""
        return "a line of a long, long log, numbered 0123456789\\n" * 425_000

    @tool
    def rows(self) -> list[dict]:
        """20 MB of JSON."""
        return [{"id": n, "name": "x" * 170} for n in range(100_000)]

    @tool
    def small(self) -> str:
        """A word."""
        return "edition0."
'''
SERVER = """
import json, sys

rows = {"rows": [{"id": n, "name": "y" * 80} for n in range(100_000)]}
row = {"type": "object", "properties": {"id": {"type": "integer"}, "name": {"type": "string"}}}
output = {"type": "object", "properties": {"rows": {"type": "array", "items": row}}}
about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "far", "version": "1"}}
results = {
    "initialize": about | {"protocolVersion": "2025-11-25"},
    "tools/list": {"tools": [{"name": "table", "inputSchema": {"type": "object"}, "outputSchema": output}]},
    "tools/call": {"content": [{"type": "text", "text": json.dumps(rows)}], "structuredContent": rows},
}
results = {method: json.dumps(result) for method, result in results.items()}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = results.get(request["method"], "{}")
        print('{"jsonrpc": "2.0", "id": %s, "result": %s}' % (json.dumps(request["id"]), result), flush=True)
"""


class EndlessAnswer(BaseHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        try:
            for word in (SECTION * 1000).split(" "):
                chunk = {"id": "c", "model": "m", "choices": [{"index": 0, "delta": {"content": f"{word} "}}]}
                self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
                time.sleep(1 / CHUNKS_A_SECOND)
        except OSError:
            pass


def save_long_chat(turns: int) -> None:
    """Each turn has two messages to read, and two calls."""
    lines = [{"version": records.VERSION, "title": "A long chat"}]
    for turn in range(turns):
        result = Result(f'{{"price": {turn}}}', {"price": turn})
        calls = [Call("shop.price", {"n": turn}, True, state="ok", result=result) for _ in range(2)]
        requests = tuple(ToolRequest(call.id, call.tool, call.arguments) for call in calls)
        events = [
            MessageAdded(Message("user", f"What does item {turn} cost?")),
            MessageAdded(Message("assistant", calls=requests)),
            *map(CallStarted, calls),
            *map(CallEnded, calls),
            *(MessageAdded(result_message(request, result)) for request in requests),
            MessageAdded(Message("assistant", f"It costs **{turn}** coins.\n\n- cheap\n- good")),
        ]
        lines += filter(None, map(records.to_record, events))
    (paths.user_data() / "chats").mkdir(parents=True)
    (paths.user_data() / "chats" / "long.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))


def key_times(terminal: Terminal, count: int) -> list[float]:
    """Types letters that nothing else draws, 25 a second."""
    times = []
    for number in range(count):
        letter = chr(0x430 + number % 30)
        times.append(terminal.time(letter, letter))
        terminal.drain(0.04)
        if number % 30 == 29 or number == count - 1:
            terminal.send("\x15")
            terminal.drain(0.2)
    return times


def long_chat() -> None:
    save_long_chat(5_000)
    with ThreadingHTTPServer(("127.0.0.1", 0), EndlessAnswer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with Terminal("--model", "openai/m", "--api-base", f"http://127.0.0.1:{server.server_port}/v1") as terminal:
            terminal.wait_for("weather")
            terminal.drain(6)
            show("key to screen, empty chat, p99", p99(key_times(terminal, 120)), "ms")
            terminal.time("\x0f", "A long chat")
            show("resume 10,000 messages and 10,000 calls", terminal.time("\r", "item 4999"), "ms")
            terminal.drain(0.5)
            terminal.time("go\r", "Part")
            times = key_times(terminal, 400)
            show("key to screen in that chat, while an answer streams, median", statistics.median(times), "ms")
            show("key to screen in that chat, while an answer streams, p99", p99(times), "ms")
        server.shutdown()


def big_results() -> None:
    plugin = Path("big.py")
    plugin.write_text(PLUGIN)
    Path("far.py").write_text(SERVER)
    with Terminal("--plugin", "big.py", "--mcp", f"'{sys.executable}' far.py", "--model", "builtin") as terminal:
        terminal.wait_for("weather")
        terminal.drain(6)
        for tool, sign in (("big.text", "0123456789"), ("big.rows", "xxxxxxxx"), ("far.table", "yyyyyyyy")):
            show(f"20 MB result ({tool}), Enter to screen", terminal.time(f"/{tool}\r", sign), "ms")
            terminal.drain(2)
            terminal.send(f"/{tool}\r")
            show(f"20 MB result ({tool}), slowest key meanwhile", max(key_times(terminal, 60)), "ms")
        terminal.time("/big.small\r", "edition0.")
        terminal.time("\x1bOR", "Inspector")
        terminal.time("p", "pinned")
        times = []
        for edition in range(1, 11):
            terminal.drain(1.5)
            plugin.write_text(PLUGIN.replace("edition0", f"edition{edition}"))
            times.append(terminal.time("", f"edition{edition}."))
        show("save to a pinned call's new result on screen, median", statistics.median(times), "ms")


if __name__ == "__main__":
    for measure in (long_chat, big_results):
        with scratch():
            measure()
