"""Plugins: from a save to the new result, the cost of one call, and time and memory with 5 and with 50."""

import asyncio
import statistics
import time
from pathlib import Path

import psutil

from benchmarks.harness import p99, scratch, show
from tui_console.config.options import Options
from tui_console.console.console import Console
from tui_console.console.unattended import Unattended

PLUGIN = '''
from tui_console import tool

class P{number}Plugin:
    @tool
    def version(self) -> int:
        """Which save this is."""
        return {version}
'''
TOOL = '''
    @tool
    def find{number}(self, name: str, limit: int = 10, tags: list[str] | None = None) -> str:
        """Find something.

        Args:
            name: What to look for.
        """
        return name
'''


def save(number: int, version: int = 0) -> None:
    """A plugin with ten tools."""
    tools = "".join(TOOL.format(number=index) for index in range(9))
    Path("plugins").mkdir(exist_ok=True)
    Path("plugins", f"p{number}.py").write_text(PLUGIN.format(number=number, version=version) + tools)


def since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


def megabytes() -> float:
    """Of all child processes, with shared pages counted once where the system tells."""
    sizes = [child.memory_full_info() for child in psutil.Process().children(recursive=True)]
    return sum(getattr(size, "pss", size.rss) for size in sizes) / 2**20


async def measure(count: int) -> None:
    for number in range(count):
        save(number)
    console = Console(Options(trust=True), Unattended(False), interactive=True)
    start = time.perf_counter()
    console.start()
    await console.toolbox.settle()
    show(f"{count} plugins and the bundled ones: all ready", since(start), "ms")
    assert all(source.state == "ready" for source in console.toolbox.sources.values())
    await asyncio.sleep(0.5)  # the bundled plugins' worker ends once it has listed its tools
    show(f"{count} plugins: memory of their processes", megabytes(), "MB")

    calls = []
    for _ in range(1001):
        start = time.perf_counter()
        assert (await console.toolbox.call("p0.find0", {"name": "x"})).ok
        calls.append(since(start))
    show(f"{count} plugins: one call, median", statistics.median(calls[1:]), "ms")
    show(f"{count} plugins: one call, 99th percentile", p99(calls[1:]), "ms")

    saves = []
    for version in range(1, 21):
        await asyncio.sleep(0.2)
        start = time.perf_counter()
        save(0, version)
        while (await console.toolbox.call("p0.version", {})).to_json()["result"] != str(version):
            await asyncio.sleep(0.002)
        saves.append(since(start))
    show(f"{count} plugins: save to new result, median", statistics.median(saves), "ms")
    show(f"{count} plugins: save to new result, worst of 20", max(saves), "ms")

    start = time.perf_counter()
    for _ in range(20):
        await console.plugins.reset()
    show(f"{count} plugins: new instances of all", since(start) / 20, "ms")
    start = time.perf_counter()
    await console.close()
    show(f"{count} plugins: closing", since(start), "ms")


if __name__ == "__main__":
    for size in (5, 50):
        with scratch():
            asyncio.run(measure(size))
