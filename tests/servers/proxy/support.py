"""A client with no library, which talks to the real `proxy` command."""

import asyncio
import itertools
import json
import sys
from pathlib import Path

from tests.support import until, write
from tui_console.servers.proxy.capture import captures_folder

STALL = Path(__file__).with_name("stall.py").read_text(encoding="utf-8")
PROXY = [sys.executable, "-m", "tui_console", "proxy"]
SERVER = [sys.executable, "-S", "stall.py"]
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {"odd": {}}, "clientInfo": {"name": "Cursed", "version": "1"}}


def save(text, name="stall.py"):
    """In one step, so that a watcher never sees half a file."""
    write(".draft", text).replace(name)


def save_server(version="one", more=""):
    save(STALL.replace('"one"', f'"{version}"').replace("state = {", f"{more}\nstate = {{", 1))


def captured(path=None):
    files = [path] if path else captures_folder().glob("*.jsonl")
    return [json.loads(line) for file in files for line in file.read_text().splitlines() if line]


class Client:
    async def start(self, *words, **options):
        pipe = asyncio.subprocess.PIPE
        self.process = await asyncio.create_subprocess_exec(
            *PROXY, *words, stdin=pipe, stdout=pipe, stderr=pipe, limit=1 << 26, **options
        )
        self.heard, self.stderr, self._ids = [], [], itertools.count()
        self._reading = asyncio.gather(
            self._read(self.process.stdout, self.heard, json.loads),
            self._read(self.process.stderr, self.stderr, bytes.decode),
        )

    async def shake_hands(self):
        self.hello = await self.request("initialize", **HELLO)
        self.send(method="notifications/initialized")

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def begin(self, method, **params):
        self.send(id=(number := next(self._ids)), method=method, params=params)
        return number

    async def answer(self, number):
        return (await until(lambda: [one for one in self.heard if "method" not in one and one["id"] == number]))[0]

    async def request(self, method, **params):
        return await self.answer(self.begin(method, **params))

    async def call(self, name, **arguments):
        return text_of(await self.request("tools/call", name=name, arguments=arguments))

    def told(self, method):
        return [message for message in self.heard if message.get("method") == method]

    async def reloaded(self, times=1):
        await until(lambda: len(self.told("notifications/tools/list_changed")) >= times)

    async def said(self, words):
        await until(lambda: words in "".join(self.stderr))

    async def close(self):
        self.process.stdin.close()
        async with asyncio.timeout(30):
            await self._reading
            return await self.process.wait()

    async def _read(self, pipe, lines, parse):
        async for line in pipe:
            lines.append(parse(line))


def text_of(response):
    return response["result"]["content"][0]["text"]
