"""The built-in model's accuracy and speed. `--misses` also prints each sentence that it gets wrong."""

import asyncio
import statistics
import sys
import time
from collections import Counter
from dataclasses import replace

from benchmarks.harness import p99, scratch, show
from benchmarks.sentence_sets import FOLDER, Case, load, parse_cases
from tui_console.config.config import Config
from tui_console.config.options import Options
from tui_console.models.builtin.dialogue import QUESTION
from tui_console.models.builtin.model import BuiltinModel
from tui_console.models.protocol import Message, Request
from tui_console.ranking.embeddings import Embedder
from tui_console.ranking.ranker import Ranker
from tui_console.tools.events import Events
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
)
HELD_OUT = ("unseen_mixed", "unseen_direct", "unseen_loose")
"""Never tune on these: write new ones instead."""
MANY_TOOLS = 500


async def reply(model: BuiltinModel, tools: list[Tool], sentence: str) -> Message:
    return (await model.reply(Request("", [Message("user", sentence)], tools), lambda delta: None)).message


async def measure(ranker: Ranker, tools: list[Tool], cases: list[Case], misses: bool = False) -> Counter[str]:
    """Each sentence is a chat of its own."""
    model, score = BuiltinModel(ranker), Counter()
    for case in cases:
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
    right = f"{score['right']} of {score['requests']} right ({score['right'] / score['requests']:.0%})"
    print(f"{label:<36}{right:<28}{score['wrong']:>3} wrong calls{score['stray']:>5} of {score['others']} stray")


async def accuracy(ranker: Ranker, basis: str) -> None:
    misses, tuned = "--misses" in sys.argv, Counter()
    chatter = parse_cases((FOLDER / "chatter.txt").read_text(encoding="utf-8"), [])
    for number, name in enumerate(TUNED_ON):
        tools, cases = load(name)
        tuned += await measure(ranker, tools, cases + chatter[number :: len(TUNED_ON)], misses)
    report(f"tuned on, {basis}", tuned)
    for name in HELD_OUT:
        scores = [await measure(ranker, *load(path.stem), misses) for path in sorted(FOLDER.glob(f"{name}*.txt"))]
        report(f"{name}, {basis}", sum(scores, Counter()))


async def speed(ranker: Ranker) -> None:
    sets = [load(name) for name in TUNED_ON]
    known = [tool for tools, _ in sets for tool in tools]
    copies = [replace(tool, source=f"{tool.source}_{copy}") for copy in ("eu", "us", "test") for tool in known]
    tools = [*known, *copies][:MANY_TOOLS]
    start = time.perf_counter()
    await ranker.warm(tools)
    show(f"built-in model: preparing {len(tools)} tools, once", time.perf_counter() - start, "s")
    model, times = BuiltinModel(ranker), []
    for case in [case for _, cases in sets for case in cases[::2]]:
        start = time.perf_counter()
        await reply(model, tools, case.sentence)
        times.append((time.perf_counter() - start) * 1000)
    show(f"built-in model: a sentence with {len(tools)} tools, median", statistics.median(times), "ms")
    show(f"built-in model: a sentence with {len(tools)} tools, p99", p99(times), "ms")


async def main() -> None:
    for setting, basis in (("off", "words alone"), ("auto", "with embeddings")):
        config = Config(Options(read_only=True))
        config.save({("model", "embeddings"): setting})
        embedder = Embedder(config, Events(), wait=True, remote=None)
        if setting == "auto":
            await embedder.embed(["Fails here if the model cannot be had."])
            await speed(Ranker(embedder))
        await accuracy(Ranker(embedder), basis)
        await embedder.close()


if __name__ == "__main__":
    with scratch():
        asyncio.run(main())
