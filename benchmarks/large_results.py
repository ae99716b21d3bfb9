"""A server's large results and floods: how they hold up the event loop and the keys, and their memory.

python -m benchmarks.large_results [PART OF A CASE'S NAME]
"""

import asyncio
import json
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from subprocess import DEVNULL, PIPE

from benchmarks.harness import scratch, show

MB = 1_000_000
ROWS = {"type": "object", "properties": {"rows": {"type": "array", "items": {"required": ["id", "name"]}}}}
CASES = [
    *((way, shape, 20) for way in ("stdio", "json", "sse") for shape in ("text", "rows")),
    ("stdio", "text", 60),
    ("sse", "text", 60),
    ("stdio", "logs", 20),
]
"""How each result travels, what it holds, and its size in MB. The 20 MB of logs are 200,000 messages."""


def responses(request: dict, shape: str, size: int) -> list[bytes]:
    """What the server sends for a request."""
    before = []
    if request["method"] == "initialize":
        result = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {}}
    elif request["method"] == "tools/list":
        checked = {"outputSchema": ROWS} if shape == "rows" else {}
        result = {"tools": [{"name": "big", "inputSchema": {"type": "object"}, **checked}]}
    elif shape == "rows":
        rows = {"rows": [{"id": number, "name": "y" * 70} for number in range(size * 5000)]}
        result = {"content": [{"type": "text", "text": json.dumps(rows)}], "structuredContent": rows}
    elif shape == "text":
        result = {
            "content": [
                {"type": "text", "text": "a line of a long, long log, numbered 0123456789\n" * (size * MB // 49)}
            ]
        }
    else:
        log = {"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "info", "data": "row read"}}
        before, result = [json.dumps(log).encode()] * (size * 10_000), {"content": []}
    return [*before, json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}).encode()]


def serve(way: str, shape: str, size: int) -> None:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            body = responses(request, shape, size)[-1] if "id" in request else b""
            self.send_response(200 if body else 202)
            self.send_header("content-type", "text/event-stream" if way == "sse" else "application/json")
            self.end_headers()
            self.wfile.write(b"data: " + body + b"\n\n" if body and way == "sse" else body)

    if way == "stdio":
        for request in (request for request in map(json.loads, sys.stdin) if "id" in request):
            sys.stdout.buffer.write(b"\n".join([*responses(request, shape, size), b""]))
            sys.stdout.flush()
    else:
        server = HTTPServer(("127.0.0.1", 0), Handler)
        print(server.server_port, flush=True)
        server.serve_forever()


@contextmanager
def configured(way: str, shape: str, size: int) -> Iterator[None]:
    """Work in a scratch folder whose config.toml has this server."""
    from tests.servers.support import configure

    command = [sys.executable, __file__, "--serve", way, shape, str(size)]
    with scratch():
        if way == "stdio":
            configure(s={"command": command[0], "args": command[1:], "watch": []})
            yield
            return
        with subprocess.Popen(command, stdout=PIPE, stderr=DEVNULL) as remote:
            try:
                configure(s={"url": f"http://127.0.0.1:{int(remote.stdout.readline())}"})
                yield
            finally:
                remote.kill()


def time_keys(size: int, seconds: float) -> None:
    """Type for longer than the call takes, on the real screen. Its memory is read from /proc, so this needs Linux."""
    from benchmarks.screen import key_times
    from benchmarks.terminal import Terminal

    def peak() -> int:
        return 1024 * int(Path(f"/proc/{terminal.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0])

    with Terminal("--trust", "--only", "s", "--model", "builtin") as terminal:
        terminal.wait_for("1 tool")
        terminal.send("/s.big")
        terminal.drain(2)
        memory = peak()
        terminal.send("\r")
        times = key_times(terminal, 20 + int(seconds * 30))
        show("  slowest key on the screen meanwhile", max(times), "ms")
        show("  most memory added to the screen, in sizes of the result", (peak() - memory) / (size * MB), "x")


async def measure(way: str, shape: str, size: int) -> float:
    """Return the call's seconds. Stalls are in CPU time, which other programs' load does not add to."""
    from tui_console.base import collector
    from tui_console.config.options import Options
    from tui_console.console.console import Console
    from tui_console.console.unattended import Unattended

    console = Console(Options(trust=True, only=["s"]), Unattended())
    console.start()
    await console.toolbox.settle()
    await asyncio.sleep(0.5)
    collector.resume(collector.FOR_THE_SCREEN)
    stalls, memory = [], peak_memory()
    start, running = time.perf_counter(), asyncio.create_task(console.toolbox.call("big", {}))
    while not running.done():
        before = time.process_time()
        await asyncio.sleep(0.001)
        stalls.append(time.process_time() - before)
    assert running.result().ok, running.result().error
    seconds = time.perf_counter() - start
    show(f"{size} MB of {shape} over {way}", seconds * 1000, "ms")
    show("  longest stall of the event loop", max(stalls) * 1000, "ms")
    show("  most memory added, in sizes of the result", (peak_memory() - memory) / (size * MB), "x")
    await console.close()
    return seconds


def peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--serve", way, shape, size]:
            serve(way, shape, int(size))
        case ["--measure", way, shape, size]:
            with configured(way, shape, int(size)):
                time_keys(int(size), asyncio.run(measure(way, shape, int(size))))
        case parts:
            for case in CASES:
                if all(part in map(str, case) for part in parts):
                    subprocess.run([sys.executable, "-m", "benchmarks.large_results", "--measure", *map(str, case)])
