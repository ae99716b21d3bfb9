"""How quickly the real screen answers: in a very long chat, with a plugin's huge result, and in a large project.

python -m benchmarks.screen [chat] [results] [project]
"""

import json
import statistics
import subprocess
import sys
import threading
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.harness import p99, scratch, show
from benchmarks.terminal import Terminal
from tui_console.base import paths
from tui_console.chat import records
from tui_console.chat.chat import result_message
from tui_console.chat.events import MessageAdded
from tui_console.tools.call import Call
from tui_console.tools.events import CallEnded, CallStarted
from tui_console.tools.messages import Message, ToolRequest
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
'''
TOOL = '''
@tool(read_only=True)
def find_{n}(key: int) -> str:
    """Find a record in table {n}."""
    return "edition0 of table {n}."
'''
SCENARIO = 'plugins = ["many.py"]\nonly = ["many"]\n[[step]]\ncall = "many.find_{n}"\narguments = {{ key = 1 }}\n'
ECHO_SERVER = """
import json, sys

about = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "far", "version": "1"}}
for request in map(json.loads, sys.stdin):
    result = {"content": [{"type": "text", "text": "done"}]} if request["id"] else about
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
F2, F3, F9, F10, CTRL_P = "\x1bOQ", "\x1bOR", "\x1b[20~", "\x1b[21~", "\x10"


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
    Path("big.py").write_text(PLUGIN)
    with Terminal("--plugin", "big.py", "--model", "builtin") as terminal:
        terminal.wait_for("rows")
        terminal.drain(6)
        for tool, sign in (("big.text", "0123456789"), ("big.rows", "xxxxxxxx")):
            show(f"20 MB result ({tool}), Enter to screen", terminal.time(f"/{tool}\r", sign), "ms")
            terminal.send(f"/{tool}")
            terminal.drain(2)
            terminal.send("\r")
            show(f"20 MB result ({tool}), slowest key meanwhile", max(key_times(terminal, 60)), "ms")


def write_plugin(tools: int) -> Path:
    Path("many.py").write_text("from tui_console import tool\n" + "".join(TOOL.format(n=n) for n in range(tools)))
    return Path("many.py")


def one_pin() -> None:
    plugin = write_plugin(1)
    with Terminal("--plugin", "many.py", "--model", "builtin") as terminal:
        terminal.wait_for("find_0")
        terminal.drain(4)
        pins(terminal, plugin, 1)


def project(scale: int) -> None:
    """At scale 1 it has 50 tools, 20 tests, 5 pins, and a client that makes 300 calls."""
    tools, tests = 50 * scale, 20 * scale
    plugin = write_plugin(tools)
    for n in range(tests):
        Path(f"t{n}.scenario.toml").write_text(SCENARIO.format(n=n))
    with Terminal("--plugin", "many.py", "--model", "builtin") as terminal:
        terminal.wait_for("find_1")
        terminal.drain(4)
        show(f"palette with {tools} tools, key to screen", terminal.time(CTRL_P, "Type to search"), "ms")
        show("  slowest key in it", max(key_times(terminal, 20)), "ms")
        terminal.send("\x1b")
        terminal.drain(0.5)
        pins(terminal, plugin, 5 * scale)
        proxied_calls(terminal, 300 * scale)
        show(f"Tests view with {tests} tests, first opening", terminal.time(F10, f"{tests} not run"), "ms")
        show("  running them", terminal.time(F9, f"{tests} passed"), "ms")
        terminal.drain(0.5)
        terminal.send(F9 + F2)
        show("  slowest key during a run", max(key_times(terminal, 30)), "ms")


def pins(terminal: Terminal, plugin: Path, count: int) -> None:
    for n in range(count):
        terminal.time(f"/many.find_{n} 1\r", f"of table {n}.")
        terminal.send(f"{F3}p{F2}")
        terminal.drain(0.05)
    times = []
    for edition in range(1, 6):
        terminal.drain(1.5)
        plugin.write_text(plugin.read_text().replace(f"edition{edition - 1}", f"edition{edition}"))
        times.append(terminal.time("", f"edition{edition} of table {count - 1}."))
    show(f"save until every pin shows its new result ({count} pinned), median", statistics.median(times), "ms")


def proxied_calls(terminal: Terminal, count: int) -> None:
    """A client makes its calls as fast as it can."""

    def call_all(numbers: range) -> None:
        for n in numbers:
            params = {"name": "echo", "arguments": {"text": f"call{n}."}} if n else {"protocolVersion": "2025-11-25"}
            request = {"jsonrpc": "2.0", "id": n, "method": "tools/call" if n else "initialize", "params": params}
            print(json.dumps(request), file=proxy.stdin, flush=True)
            proxy.stdout.readline()

    Path("far.py").write_text(ECHO_SERVER)
    command = [sys.executable, "-m", "tui_console", "proxy", "--", sys.executable, "far.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as proxy:
        terminal.time("/many.find_0 key=77\r", "key=77")  # so that the inspector follows new calls again
        call_all(range(count + 1))
        show(f"{count:,} proxied calls at once, until the last shows", terminal.time("", f"call{count}."), "ms")
        call_all(range(count + 1, 2 * count))
        show("  slowest key meanwhile", max(key_times(terminal, 30)), "ms")


if __name__ == "__main__":
    parts = {
        "chat": [long_chat],
        "results": [big_results],
        "project": [one_pin, partial(project, 1), partial(project, 10)],
    }
    for measure in (measure for name in sys.argv[1:] or parts for measure in parts[name]):
        with scratch():
            measure()
