"""Other frameworks' tools: from a save to the new result. It uses the environments that `make frameworks` makes."""

import asyncio
import statistics
import time
from pathlib import Path

from benchmarks.harness import scratch, show
from benchmarks.plugins import megabytes, since
from tui_console.config.options import Options
from tui_console.console.console import Console
from tui_console.console.unattended import Unattended
from tui_console.plugin_host.worker_service import SETTLING

ENVIRONMENTS = Path(__file__).parents[1] / ".venv" / "frameworks"
TOOL = '''
{mark}
def {name}(text: str = "", limit: int = 10) -> int:
    """Say which save this is.

    Args:
        text: Any text.
        limit: Any number.
    """
    return {version}
'''
FRAMEWORKS = {
    "LangChain": ("agents", "from langchain.tools import tool", "@tool"),
    "pydantic-ai": ("agents", "from pydantic_ai import Agent\nagent = Agent('openai:some-model')", "@agent.tool_plain"),
    "OpenAI Agents": ("agents", "from agents import function_tool", "@function_tool"),
    "smolagents": ("agents", "from smolagents import tool", "@tool"),
    "FastMCP": ("agents", "from fastmcp import FastMCP\nmcp = FastMCP()", "@mcp.tool"),
    "Semantic Kernel": ("kernel", "from semantic_kernel.functions import kernel_function", "@kernel_function"),
}
"""Each one's environment, the top of a file, and the decorator for its ten tools."""


async def measure(name: str, environment: str, top: str, mark: str) -> None:
    async def save_and_call(version: int) -> float:
        start = time.perf_counter()
        tools = "".join(TOOL.format(mark=mark, name=f"tool{number}", version=version) for number in range(10))
        Path("tools.py").write_text(f"{top}\n{tools}")
        if not version:
            console.start()
        async with asyncio.timeout(60):
            while (await console.toolbox.call("tools.tool0", {})).to_json()["result"] != str(version):
                await asyncio.sleep(0.002)
        return since(start)

    Path(".venv").symlink_to(ENVIRONMENTS / environment, target_is_directory=True)
    console = Console(Options(trust=True, plugins=["tools.py"], only=["tools"]), Unattended(False), interactive=True)
    first = await save_and_call(0)
    show(f"{name}: start to first result", first, "ms")
    await asyncio.sleep(SETTLING + 1.5 * first / 1000)  # the spare imports as much again
    saves = []
    for version in range(1, 11):
        await asyncio.sleep(0.2)
        saves.append(await save_and_call(version))
    show(f"{name}: save to new result, median", statistics.median(saves), "ms")
    show(f"{name}: save to new result, worst of 10", max(saves), "ms")
    show(f"{name}: memory of the worker and its spare", megabytes(), "MB")
    await console.close()


if __name__ == "__main__":
    for framework, parts in FRAMEWORKS.items():
        with scratch():
            asyncio.run(measure(framework, *parts))
