"""Fits the built-in model's weights, and writes them to its weights.json: `python -m benchmarks.fit BFCL_FOLDER`.

It learns from the project's tuned-on sentences and from two thirds of the public sets (see bfcl.py). Each table is
log-linear: which values fill the right tool's parameters, whether they are all right, and which tool, if any, to call.
"""

import argparse
import asyncio
import json
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks import bfcl
from benchmarks.builtin import Cases, open_ranker, tuned_on
from benchmarks.harness import scratch
from benchmarks.sentence_sets import Case
from tui_console.models.builtin import filling
from tui_console.models.builtin.features import WEIGHTS, WEIGHTS_FILE, Features, weigh, word_classes
from tui_console.models.builtin.filling import Fill
from tui_console.models.builtin.matcher import Matcher, observe_values
from tui_console.models.builtin.mentions import Mentions
from tui_console.models.builtin.profile import Profile
from tui_console.models.builtin.reading import Reading, with_values
from tui_console.models.builtin.slots import Slot
from tui_console.ranking.ranker import Ranker
from tui_console.tools.tool import Json

ROUNDS = 4
"""How often the search is run again with the weights so far, to find the mistakes that they make."""
SHRINKAGE = {"values": 2.0, "asking": 0.3, "words": 0.3, "embeddings": 0.3}
BOLDNESS = {"asking": 0.6, "words": 0.4, "embeddings": 0.0}
"""Added to a table's scores. A question or a miss costs the user a turn, while a stray call only reads or is held."""
SMALLEST = 0.03
"""Smaller weights are dropped."""

Contest = list[tuple[Features, bool]]
"""The answers that compete for one sentence, each with whether it is right."""


def fit(contests: list[Contest], shrinkage: float, steps: int = 150) -> Features:
    """Finds the weights that make the right answers likeliest, by Adam on a softmax over each contest."""
    contests = [contest for contest in contests if any(is_right for _, is_right in contest)]
    answers = [answer for contest in contests for answer in contest]
    names: dict[str, int] = {}
    cells = [
        (row, names.setdefault(name, len(names)), value)
        for row, (features, _) in enumerate(answers)
        for name, value in features.items()
        if value
    ]
    rows, columns, values = (np.array(part) for part in zip(*cells, strict=True))
    owners = np.repeat(np.arange(len(contests)), [len(contest) for contest in contests])
    right = np.array([is_right for _, is_right in answers])
    found, speed, spread = np.zeros((3, len(names)))
    for step in range(1, steps + 1):
        odds = np.exp(np.clip(np.bincount(rows, found[columns] * values, len(answers)), -300, 300))
        error = odds / np.bincount(owners, odds)[owners] - odds * right / np.bincount(owners, odds * right)[owners]
        slope = np.bincount(columns, error[rows] * values, len(names)) + shrinkage * found
        speed, spread = 0.9 * speed + 0.1 * slope, 0.99 * spread + 0.01 * slope**2
        found -= 0.4 * (1 - step / steps) * speed / (np.sqrt(spread / (1 - 0.99**step)) + 1e-3)
    return {name: round(float(found[at]), 2) for name, at in sorted(names.items()) if abs(found[at]) >= SMALLEST}


@dataclass
class Lesson:
    """One sentence with the right tool's options, and the fillings that the search has found for it so far."""

    case: Case
    options: dict[Slot, list[Fill]]
    seen: dict[object, tuple[Features, Json]]

    def search(self) -> None:
        """Adds the likeliest fillings, and the likeliest of those that use only right values."""
        scored = {
            slot: [replace(one, score=sum(map(weigh, one.features))) for one in options]
            for slot, options in self.options.items()
        }
        allowed = {
            slot: [replace(one, score=one.score + 50) for one in options if self.case.allows(with_values({}, [one]))]
            for slot, options in scored.items()
        }
        for found in [*filling.search(scored), *filling.search(allowed)[:8]]:
            key = tuple(id(one.features) for one in found.fills)
            if key not in self.seen:
                total: Counter[str] = Counter()
                pairs = [filling.together(one, other) for one, other in pairwise(found.fills)]
                for part in [*pairs, *(part for one in found.fills for part in one.features)]:
                    total.update(part)
                self.seen[key] = total, with_values({}, found.fills)

    def contest(self) -> Contest:
        """Marks the right fillings. Where a value is out of reach, the fullest with no wrong value is right."""
        case, answers = self.case, list(self.seen.values())
        marks = [
            (case.is_met_by(case.tool, arguments), case.allows(arguments), len(arguments)) for _, arguments in answers
        ]
        best = max(marks)
        return [
            (features, mark[0] or (mark == best and mark[1]))
            for (features, _), mark in zip(answers, marks, strict=True)
        ]


async def _with_right_tool(ranker: Ranker, cases: Cases) -> list[tuple[Case, Profile, Mentions]]:
    found, matcher = [], None
    for tools, case in cases:
        index = await ranker.index(tools)
        matcher = matcher if matcher and matcher.index is index else Matcher(ranker, index)
        if profile := matcher.profile(case.tool):
            found.append((case, profile, matcher.mentions(case.sentence)))
    return found


async def lessons_for(ranker: Ranker, cases: Cases) -> list[Lesson]:
    lessons = []
    for case, profile, mentions in await _with_right_tool(ranker, cases):
        classes = word_classes(mentions, profile.familiarity(mentions.sentence))
        options = {slot: list(filling.options(mentions, slot, classes)) for slot in profile.slots}
        lessons.append(Lesson(case, options, {}))
    return lessons


def fit_values(lessons: list[Lesson]) -> None:
    WEIGHTS["values"] = {}
    for _ in range(ROUNDS):
        for lesson in lessons:
            lesson.search()
        WEIGHTS["values"] = fit([lesson.contest() for lesson in lessons], SHRINKAGE["values"])


async def fit_asking(ranker: Ranker, cases: Cases) -> None:
    contests = []
    for case, profile, mentions in await _with_right_tool(ranker, cases):
        reading = Reading.of(mentions, profile, [])
        if profile.slots and not reading.missing:
            is_right = case.is_met_by(case.tool, reading.arguments)
            contests.append([({}, not is_right), (observe_values(reading), is_right)])
    _fit_table("asking", contests)


def _fit_table(table: str, contests: list[Contest]) -> None:
    found = fit(contests, SHRINKAGE[table], steps=1000)
    WEIGHTS[table] = found | {"base": round(found["base"] + BOLDNESS[table], 2)}


async def fit_tools(ranker: Ranker, cases: Cases, table: str) -> None:
    """Lets each sentence's likeliest tools compete with doing nothing."""
    contests, matcher = [], None
    for tools, case in cases:
        index = await ranker.index(tools)
        matcher = matcher if matcher and matcher.index is index else Matcher(ranker, index)
        mentions = matcher.mentions(case.sentence)
        matches = [] if mentions.sentence.negated else await matcher.matches(mentions, [])
        contests.append([({}, case.tool is None), *((one.observed, one.tool.id == case.tool) for one in matches)])
    _fit_table(table, contests)


def with_few_tools(cases: Cases) -> Cases:
    """Offers every other sentence again with three tools. One time in four, the right one is not among them."""
    found = []
    for at, (tools, case) in enumerate(cases[::2]):
        groups = [tools[start :: len(tools) // 3] for start in range(len(tools) // 3)]
        own = next((place for place, group in enumerate(groups) if any(tool.id == case.tool for tool in group)), at)
        is_absent = at % 4 == 0
        found.append((groups[(own + is_absent) % len(groups)], Case(case.sentence, None, {}) if is_absent else case))
    return sorted(found, key=lambda pair: [tool.id for tool in pair[0]])


async def main(folder: Path) -> None:
    own = await tuned_on()
    public = [case for name in bfcl.SETS for case in bfcl.load(folder, name, held_out=False)]
    cases = own + list({case.sentence: (tools, case) for tools, case in public}.values())
    async with open_ranker("off") as ranker:
        fit_values(await lessons_for(ranker, cases))
        await fit_asking(ranker, cases)
        await fit_tools(ranker, cases + with_few_tools(own), "words")
    async with open_ranker("auto") as ranker:
        await fit_tools(ranker, cases + with_few_tools(own), "embeddings")
    WEIGHTS_FILE.write_text(json.dumps(WEIGHTS, indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    data = parser.parse_args().folder.resolve()
    with scratch():
        asyncio.run(main(data))
