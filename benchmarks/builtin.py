"""Measures the built-in model's speed and accuracy."""

import argparse
import asyncio
import statistics
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import psutil

from benchmarks import bfcl
from benchmarks.harness import p99, scratch, show
from benchmarks.sentence_sets import FOLDER, Case, load, parse_cases
from tui_console.checks.functions import all_functions
from tui_console.config.config import Config
from tui_console.config.options import Options
from tui_console.console.console import Console
from tui_console.console.unattended import Unattended
from tui_console.models.builtin.dialogue import QUESTION
from tui_console.models.builtin.model import BuiltinModel
from tui_console.ranking.embeddings import Embedder
from tui_console.ranking.ranker import Ranker
from tui_console.tools.events import Events
from tui_console.tools.messages import Message, Request
from tui_console.tools.tool import Tool

TUNED_ON = (
    "office",
    "developer",
    "home",
    "services",
    "operations",
    "workshop",
    "studio",
    "chatty",
    "errands",
    "family",
    "mixed_1",
    "mixed_2",
    "mixed_3",
    "terse_1",
    "terse_2",
    "wordy_1",
    "wordy_2",
    "wordy_3",
)
HELD_OUT = ("unseen_mixed", "unseen_direct", "unseen_loose")
"""Never tune on these: write new ones instead."""
MANY_TOOLS = (500, 5000)

Cases = list[tuple[list[Tool], Case]]


async def bundled_tools() -> list[Tool]:
    console = Console(Options(read_only=True, model="builtin"), Unattended(), False, functions=all_functions)
    try:
        console.start()
        await console.toolbox.settle()
        return console.toolbox.tools
    finally:
        await console.close()


def read_cases(name: str, tools: list[Tool]) -> list[Case]:
    return parse_cases((FOLDER / f"{name}.txt").read_text(encoding="utf-8"), tools)


async def tuned_on() -> Cases:
    """Gives each sentence that the weights are fitted to, with its tools. The sets share the small talk."""
    chatter, bundled = read_cases("chatter", []), await bundled_tools()
    shares = [(*load(name), chatter[at :: len(TUNED_ON)]) for at, name in enumerate(TUNED_ON)]
    shares.append((bundled, read_cases("bundled", bundled) + read_cases("steering", bundled), chatter))
    return [(tools, case) for tools, cases, small_talk in shares for case in cases + small_talk]


@asynccontextmanager
async def open_ranker(setting: str) -> AsyncIterator[Ranker]:
    config = Config(Options(read_only=True))
    config.save({("model", "embeddings"): setting})
    embedder = Embedder(config, Events(), wait=True, remote=None)
    if setting == "auto":
        await embedder.embed(["Fails here if the model cannot be had."])
    yield Ranker(embedder)
    await embedder.close()


async def reply(model: BuiltinModel, tools: list[Tool], sentence: str) -> Message:
    return (await model.reply(Request("", [Message("user", sentence)], tools), lambda delta: None)).message


async def measure(ranker: Ranker, cases: Cases, misses: bool = False) -> Counter[str]:
    """Each sentence is a chat of its own. A held call counts as made."""
    model, score = BuiltinModel(ranker), Counter()
    for tools, case in cases:
        message = await reply(model, tools, case.sentence)
        made = [(call.tool, call.arguments) for call in message.calls]
        tool, arguments = made[0] if made else (message.extras.get(QUESTION, {}).get("tool"), None)
        is_right = case.is_met_by(tool, arguments) if case.tool else not made
        if case.tool:
            score.update(requests=1, right=is_right, wrong=bool(made) and not is_right)
        else:
            score.update(others=1, stray=not is_right)
        if misses and not is_right:
            print(f"    {case.sentence}  ->  {tool} {arguments}")
    return score


def report(label: str, score: Counter[str]) -> None:
    shares = [("right", "requests"), ("wrong", "requests"), ("stray", "others")]
    cells = [f"{score[a]} of {score[b]} {a} ({score[a] / score[b]:.0%})" if score[b] else "" for a, b in shares]
    print(f"{label:<36}" + "".join(f"{cell:<27}" for cell in cells).rstrip(), flush=True)


def read_sets(pattern: str) -> Cases:
    sets = [load(path.stem) for path in sorted(FOLDER.glob(f"{pattern}.txt"))]
    return [(tools, case) for tools, cases in sets for case in cases]


async def speed(ranker: Ranker, basis: str, count: int) -> None:
    """No two tools have the same text, so that each must be embedded."""
    sets = [load(name) for name in TUNED_ON]
    known = [tool for tools, _ in sets for tool in tools]
    tools = [
        replace(tool, source=f"{tool.source}{at // len(known)}", description=f"Site {at}: {tool.description}")
        for at, tool in zip(range(count), cycle(known))
    ]
    label, before, start = f"built-in model, {count} tools, {basis}:", _megabytes(), time.perf_counter()
    await ranker.warm(tools)
    show(f"{label} preparing", time.perf_counter() - start, "s")
    model, times = BuiltinModel(ranker), []
    for case in [case for _, cases in sets for case in cases[::4]]:
        start = time.perf_counter()
        await reply(model, tools, case.sentence)
        times.append((time.perf_counter() - start) * 1000)
    show(f"{label} median", statistics.median(times), "ms")
    show(f"{label} p99", p99(times), "ms")
    show(f"{label} more memory", _megabytes() - before, "MB")


def _megabytes() -> float:
    """Counts this process and the embedding process."""
    process = psutil.Process()
    return sum(one.memory_info().rss for one in [process, *process.children()]) / 1e6


async def main(public: Path | None, misses: bool) -> None:
    sets = {"tuned on": await tuned_on()} | {name: read_sets(f"{name}*") for name in HELD_OUT}
    sets |= {name: bfcl.load(public, name, held_out=True) for name in bfcl.SETS} if public else {}
    for setting, basis in (("off", "words alone"), ("auto", "with embeddings")):
        for count in MANY_TOOLS:
            async with open_ranker(setting) as ranker:
                await speed(ranker, basis, count)
        async with open_ranker(setting) as ranker:
            for name, cases in sets.items():
                report(f"{name}, {basis}", await measure(ranker, cases, misses))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bfcl", type=lambda text: Path(text).resolve(), help="also measure the public sets there")
    parser.add_argument("--misses", action="store_true", help="print each sentence that goes wrong")
    options = parser.parse_args()
    with scratch():
        asyncio.run(main(options.bfcl, options.misses))
