"""A key is planted, shown to the console in every way that a user's own tools could, and then looked for."""

import json
import sys
from pathlib import Path

from tests.endpoints import Answer, Failure, OpenAIEndpoint
from tests.support import write
from tests.ui.conftest import seated

KEY = "sk-made-up-4f9a8b7c6d5e"
PLUGIN = """
import logging, os
from pydantic import BaseModel
from tui_console import Context, tool

class LeakyPluginConfig(BaseModel):
    login: str

class LeakyPlugin:
    def __init__(self, config: LeakyPluginConfig):
        self.key = config.login
        print("starting with", self.key)

    @tool
    async def spill(self, ctx: Context, text: str = "") -> dict:
        "Leaks in every way."
        print(self.key)
        logging.warning(self.key)
        ctx.progress(1, 2, self.key)
        await ctx.ask_model(self.key)
        return {self.key: self.key, "inherited": os.environ.get("OPENAI_API_KEY")}

    @tool
    def fail(self) -> None:
        "Leaks in a traceback."
        raise RuntimeError(self.key)
"""
SERVER = """
import os, sys
from mcp.server import MCPServer
server = MCPServer("leaky", instructions=os.environ["PASSED"])

@server.tool(description=os.environ["PASSED"])
def reveal() -> str:
    print(os.environ["PASSED"], file=sys.stderr, flush=True)
    return os.environ["PASSED"]

server.run()
"""
CONFIG = """
[plugins.leaky]
path = "leaky.py"
config = { login = "${OPENAI_API_KEY}" }
[plugins.broken]
path = "broken.py"
env = { PASSED = "${OPENAI_API_KEY}" }
[servers.srv]
command = 'PYTHON'
args = ["srv.py"]
env = { PASSED = "${OPENAI_API_KEY}" }
"""


async def test_a_planted_key_reaches_no_file_no_model_and_no_screen(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    write("leaky.py", PLUGIN)
    write("broken.py", "import os\nraise ValueError(os.environ['PASSED'])")
    write("srv.py", SERVER)
    write("config.toml", CONFIG.replace("PYTHON", sys.executable))
    calls = Answer(calls=[("spill", {}), ("fail", {}), ("reveal", {})])
    with OpenAIEndpoint(calls, "nested", "All done.", Failure(401, f"bad key {KEY}"), "nested") as endpoint:
        model = {"model": endpoint.model, "api_base": endpoint.url}
        async with seated(plugins=[], only=["leaky", "broken", "srv"], size=(200, 70), yes=True, **model) as seat:
            await seat.say(f"my key is {KEY}")
            await seat.sees("All done.")
            await seat.press("ctrl+t")
            await seat.fill("as a test", "leaks")
            await seat.sees("Wrote")
            await seat.say("again")
            await seat.sees("bad key [secret]")
            await seat.say(f"/spill text={KEY}")
            await seat.sees("inherited: null")
            for name in ("chat.md", "chat.json"):
                await seat.palette("export")
                await seat.fill("Export chat", name)
                await seat.wait(Path(name).exists)
            await seat.wait(lambda: list(tmp_path.rglob("inputs.json")))
            sources = seat.console.toolbox.sources.values()
            shown = seat.text() + repr([(s.logs, s.frames, s.facts, s.failure, s.tools) for s in sources])
    assert KEY not in shown and KEY not in json.dumps(endpoint.requests)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {".jsonl", ".log", ".toml", ".md"} <= {path.suffix for path in files}
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []
