"""Holds the accuracy on some of the benchmark's sentences, so that a change cannot quietly lower it."""

import pytest

from benchmarks.builtin import measure, read_cases, read_sets
from tests.ranking.minilm import minilm  # noqa: F401
from tests.ranking.rankers import open_ranker


@pytest.mark.parametrize(("embeddings", "floor"), [("off", 0.85), ("auto", 0.9)])
async def test_most_sentences_make_the_right_call(request, open_console, embeddings, floor):
    if embeddings == "auto":
        request.getfixturevalue("minilm")
    bundled = (await open_console()).toolbox.tools
    cases = read_cases("bundled", bundled)

    async with open_ranker(embeddings) as ranker:
        score = await measure(ranker, [(bundled, case) for case in cases] + read_sets("developer"))

    assert score["right"] >= floor * score["requests"]
    assert score["stray"] <= (1 - floor) * score["others"]
