"""Replays 200 recorded scenarios on one core and with `-n 2`, and accepts a changed result in each."""

import asyncio
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from benchmarks.harness import scratch, show
from tui_console.chat.conversation import Conversation
from tui_console.checks.functions import CheckFunctions, all_functions
from tui_console.config.options import Options
from tui_console.console.console import Console
from tui_console.console.unattended import Unattended

SCENARIOS = 200
CART = '''
from tui_console import tool


class CartPlugin:
    def __init__(self):
        self.items = []

    @tool(examples=["put 'tea' in the cart"])
    def add_item(self, item: str) -> dict:
        """Put an item in the cart."""
        self.items.append(item)
        return {"items": self.items}

    @tool
    def count_items(self) -> int:
        """Count what the cart holds."""
        return len(self.items)
'''


async def record() -> None:
    """Each scenario has a turn with a call, then a direct call that sees what the turn did."""
    console = Console(Options(model="builtin", trust=True), Unattended(), functions=all_functions)
    recorder = CheckFunctions.of(console).recorder
    console.start()
    try:
        for number in range(SCENARIOS):
            await console.plugins.reset()
            await console.chat.open(Conversation())
            turn = await console.chat.say(f"put 'thing {number}' in the cart")
            assert [(call.tool, call.ok) for call in turn.calls] == [("cart.add_item", True)], turn
            await console.toolbox.call("cart.count_items", {})
            recorder.save_chat(f"cart-{number}")
    finally:
        await console.close()


def replay(*words: str, passes: int = SCENARIOS) -> float:
    """The seconds that the whole command takes."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "tui_console", "test", "--strict", *words]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and f"\n{passes} passed" in done.stdout, done.stdout + done.stderr
    return time.perf_counter() - start


@contextmanager
def one_core() -> Iterator[None]:
    """Child processes inherit it. macOS has no such setting."""
    affinity = getattr(psutil.Process(), "cpu_affinity", lambda cores=None: [0])
    cores = affinity()
    affinity(cores[:1])
    try:
        yield
    finally:
        affinity(cores)


def main() -> None:
    with scratch() as folder:
        (folder / "plugins").mkdir()
        (folder / "plugins" / "cart.py").write_text(CART)
        asyncio.run(record())
        show("replay 1 scenario, whole command", replay("cart-0.scenario.toml", passes=1), "s")
        with one_core():
            show(f"replay {SCENARIOS} scenarios on one core, start-up included", SCENARIOS / replay(), "per s")
        show(f"replay {SCENARIOS} scenarios with -n 2, start-up included", SCENARIOS / replay("-n", "2"), "per s")
        (folder / "plugins" / "cart.py").write_text(CART.replace("return len(self.items)", "return -len(self.items)"))
        show(f"accept a change in each of {SCENARIOS} scenarios, whole command", replay("--accept"), "s")


if __name__ == "__main__":
    main()
