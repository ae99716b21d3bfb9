"""2,000 turns at the real screen, with saves, cancels and killed child processes. Exits 1 on a leak or a loss.

Meanwhile a pinned call and a test rerun on each save, and another client calls a server through the proxy.
"""

import json
import random
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import scratch, show
from benchmarks.terminal import Terminal
from tests.endpoints import Answer, OpenAIEndpoint
from tui_console.base import paths
from tui_console.chat import records

TURNS = int(sys.argv[1]) if sys.argv[1:] else 2_000
TURNS_A_CHAT = 50
ESCAPE, NEW_CHAT, F2, F3, F9 = "\x1b[27u", "\x0e", "\x1bOQ", "\x1bOR", "\x1b[20~"
PLUGIN = """
import asyncio
from tui_console import tool

class SoakPlugin:
    @tool(read_only=True)
    async def work(self) -> str:
        "Works for a moment."
        print("working")
        await asyncio.sleep(0.01)
        return "edition"
"""
SERVER = """
from mcp.server import MCPServer
server = MCPServer("soak")

@server.tool()
def ping() -> str:
    return "edition"

server.run()
"""
SCENARIO = 'version = 1\nonly = ["soak"]\n\n[[step]]\ncall = "soak.work"\n'


def answer(body: dict) -> Answer | str:
    offered = [tool["function"]["name"] for tool in body.get("tools", [])]
    wanted = [(name, {}) for name in offered if name.endswith(("work", "ping"))]
    if wanted and body["messages"][-1]["role"] == "user":
        return Answer(calls=wanted)
    said = [message["content"] for message in body["messages"] if message["role"] == "user"]
    return f"answered-{said[-1].split()[-1]}."


class OtherClient:
    """Calls the server through `tuiconsole proxy`."""

    def __init__(self) -> None:
        command = [sys.executable, "-m", "tui_console", "proxy", "--", sys.executable, "srv.py"]
        self.proxy = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
        about = {"name": "soak", "version": "1"}
        self.ask(0, "initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about})
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=self.proxy.stdin)

    def ask(self, number: int, method: str, params: dict) -> None:
        print(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}), file=self.proxy.stdin)
        answer = next(frame for frame in map(json.loads, self.proxy.stdout) if frame.get("id") == number)
        assert "result" in answer, answer


def take_turn(terminal: Terminal, chance: random.Random, number: int) -> None:
    """Say something, and now and then disturb the turn. One that gets no answer then is cancelled."""
    terminal.send(f"turn {number}\r")
    terminal.drain(chance.uniform(0.03, 0.08))
    roll = chance.random()
    if roll < 0.10:
        terminal.send(ESCAPE)
        return terminal.drain(0.3)
    if roll < 0.13:
        Path("soak.py").write_text(PLUGIN.replace("edition", str(number)))
    elif roll < 0.135:
        Path("srv.py").write_text(SERVER.replace("edition", str(number)))
    elif roll < 0.155:
        with suppress(psutil.Error, IndexError):
            chance.choice(terminal.family()[1:]).kill()
    with suppress(TimeoutError):
        terminal.wait_for(f"answered-{number}.", 20)
    terminal.send(ESCAPE)
    return terminal.drain(0.1)


def footprint(terminal: Terminal, number: int) -> tuple[int, int, int, float]:
    """Bring everything up again, prove that a whole turn works, and measure."""
    terminal.time("/reload\r", "Reloaded")
    terminal.time(f"check c{number}\r", f"answered-c{number}.")
    terminal.drain(3)
    console = terminal.process
    return len(terminal.family()) - 1, console.num_fds(), console.num_threads(), console.memory_info().rss / 2**20


def soak(endpoint: OpenAIEndpoint) -> bool:
    sources = ["--yes", "--plugin", "soak.py", "--mcp", f'"{sys.executable}" srv.py']
    chance, marks, other = random.Random(1), [], OtherClient()
    with other.proxy, Terminal("--model", endpoint.model, "--api-base", endpoint.url, *sources) as terminal:
        terminal.wait_for("Try one")
        terminal.time("/soak.work\r", "edition")
        terminal.time(f"{F3}p", "pinned")
        terminal.time(F9, "1 passed")
        terminal.time(f"{F2}check first\r", "answered-first.")
        for number in range(1, TURNS + 1):
            other.ask(number, "tools/call", {"name": "ping", "arguments": {}})
            take_turn(terminal, chance, number)
            endpoint.requests.clear()
            endpoint.headers.clear()
            if number % TURNS_A_CHAT == 0:
                terminal.time(NEW_CHAT, "Try one")
            if number in (TURNS // 2, TURNS):
                marks.append(footprint(terminal, number))
        family = terminal.family()
    left = len(psutil.wait_procs(family[1:], timeout=3)[1])
    chats = [records.replay(path.read_bytes().splitlines()) for path in paths.user_data().glob("chats/*.jsonl")]
    said = {message.text for conversation, _ in chats for message in conversation.history}
    lost = sum(f"turn {number}" not in said for number in range(1, TURNS + 1)) + sum(damaged for _, damaged in chats)
    errors = sum(path.read_text().count("An action failed") for path in Path.home().rglob("tuiconsole.log"))
    for label, halfway, end in zip(("child processes", "descriptors", "threads", "memory, MB"), *marks, strict=True):
        show(f"{label}, halfway", halfway, "")
        show(f"{label}, at the end", end, "")
    show("messages lost", lost, "")
    show("internal errors", errors, "")
    show("processes left after closing", left, "")
    return not (lost or errors or left) and marks[1][0] <= marks[0][0] and marks[1][1] <= marks[0][1] + 4


if __name__ == "__main__":
    with scratch(), OpenAIEndpoint(default=answer) as server:
        Path("soak.py").write_text(PLUGIN)
        Path("srv.py").write_text(SERVER)
        Path("work.scenario.toml").write_text(SCENARIO)
        healthy = soak(server)
    sys.exit(not healthy)
