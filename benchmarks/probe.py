"""`probe` on a server of the Python SDK with 20 tools, 100 inputs each. Give another number of tools as an argument."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.harness import scratch, show

HEAD = """
from typing import Annotated, Literal
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field

server = MCPServer("shop")

class Row(BaseModel):
    name: str
    count: int = 1
"""
SIGNATURES = (
    "query: str, limit: Annotated[int, Field(ge=1, le=50)] = 10",
    "number: int, state: Literal['open', 'paid'] = 'open'",
    "rows: list[Row], note: str | None = None",
    "amount: float, currency: Annotated[str, Field(pattern='^[A-Z]{3}$')], exact: bool = False",
)
TOOL = """
@server.tool(annotations={{"readOnlyHint": True}})
async def tool_{number}({signature}) -> Row:
    "Look something up."
    if not {first}:
        raise ToolError("Give a value.")
    return Row(name=str({first})[:20])
"""


def main(tools: int) -> None:
    signatures = (SIGNATURES[number % len(SIGNATURES)] for number in range(tools))
    code = [TOOL.format(number=n, signature=text, first=text.partition(":")[0]) for n, text in enumerate(signatures)]
    Path("shop.py").write_text("".join([HEAD, *code, "server.run()"]), encoding="utf-8")
    command = [sys.executable, "-m", "tui_console", "probe", "--json", "--mcp", shlex.join([sys.executable, "shop.py"])]
    subprocess.run([*command, "--inputs", "1", "shop.tool_0"], check=True, capture_output=True)  # fills the caches
    start, cpu_before = time.perf_counter(), cpu_of_children()
    report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    seconds = time.perf_counter() - start
    calls, revisions = sum(tool["calls"] for tool in report["tools"]), len(report["servers"][0]["revisions"])
    show(f"{tools} tools, {calls:,} calls, and the protocol in {revisions} revisions", seconds, "s")
    show("  CPU time, the server's processes included", cpu_of_children() - cpu_before, "s")


def cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


if __name__ == "__main__":
    with scratch():
        main(int(sys.argv[1]) if sys.argv[1:] else 20)
