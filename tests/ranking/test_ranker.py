import subprocess
import sys

import psutil
import pytest

from benchmarks.sentence_sets import load, parse_tools
from tests.ranking.minilm import minilm  # noqa: F401
from tests.ranking.rankers import open_ranker

TOOLS = load("developer")[0]


@pytest.fixture(params=["off", "auto"])
async def ranker(request):
    if request.param == "auto":
        request.getfixturevalue("minilm")
    async with open_ranker(request.param) as ranker:
        yield ranker


async def test_a_shortlist_keeps_what_each_step_needs_with_the_best_first(ranker):
    text = "restart the nginx container, then fork acme/rocket and list the database's tables"
    chosen = await ranker.shortlist(text, TOOLS, 5)

    assert {"restartContainer", "fork_repository", "list-tables"} <= {tool.name for tool in chosen}
    assert len(chosen) == 5
    assert (await ranker.shortlist("fork a repository", TOOLS, 5))[0].name == "fork_repository"
    assert await ranker.shortlist(text, TOOLS[:3], 5) == TOOLS[:3]


async def test_no_tool_is_hidden_where_the_ranking_has_nothing_to_go_on(ranker):
    for text in ("请把这个文件翻译成英文并保存", "请读取 file 然后把它翻译成英文", "Wie spät ist es jetzt?", ""):
        assert await ranker.shortlist(text, TOOLS, 5) is None, text


@pytest.mark.parametrize("few", [0, 100])
async def test_near_duplicates_are_confusable_and_siblings_are_not(ranker, monkeypatch, few):
    monkeypatch.setattr("tui_console.ranking.confusion.FEW", few)
    twins = parse_tools("""
        @ a
        search_docs(query) Search the documentation for a query.
        get_user(id) Get a user by id.
        frobnicate() Sends the weekly report.
        get_weather(city) Get the current weather for a city.
        @ b
        weather_lookup(city) Look up the current weather in a city.
        find_docs(query) Find documentation that matches a query.
        fetch_user(id) Retrieve a user by their id.
        mail_out() Sends the weekly report.
    """)
    pairs = await ranker.confusable([*TOOLS, *load("studio")[0], *twins])

    assert {(one.name, other.name) for one, other, _ in pairs} == {
        ("search_docs", "find_docs"),
        ("get_user", "fetch_user"),
        ("frobnicate", "mail_out"),
        ("get_weather", "weather_lookup"),
    }


async def test_the_bundled_tools_are_not_confusable(ranker, open_console):
    console = await open_console()
    assert await ranker.confusable(console.toolbox.tools) == []


async def test_embeddings_find_a_tool_that_shares_no_word_with_the_sentence(minilm):  # noqa: F811
    async with open_ranker("auto") as ranker:
        [tool] = await ranker.shortlist("is the smog bad in Delhi?", load("chatty")[0], 1)
    assert tool.name == "air_quality"


async def test_only_new_tools_are_embedded_after_a_reload():
    sent = []

    async def remote(model, texts):
        sent.extend(texts)
        return [[len(text), 9] for text in texts]

    async with open_ranker("openai/embedder", remote) as ranker:
        await ranker.warm(TOOLS)
        sent.clear()
        await ranker.warm([*TOOLS, *parse_tools("@ new\nwhistle() Whistle a tune.")])

    assert "whistle: Whistle a tune." in sent and not any("container" in text for text in sent)


async def test_lint_on_the_screen_does_not_start_the_embedding_process(minilm):  # noqa: F811
    tools = parse_tools("@ a\nget_user(id) Get a user.\nfetch_user(id) Get a user.")
    before = set(psutil.Process().children())
    async with open_ranker("auto", wait=False) as ranker:
        assert len(await ranker.confusable(tools)) == 1
        assert set(psutil.Process().children()) <= before


def test_a_few_tools_are_compared_without_numpy():
    script = """
import sys
from tui_console.ranking.confusion import confusable
from tui_console.tools.tool import Tool
assert confusable([Tool("a", name, "Get a user.", {}) for name in ("get_user", "fetch_user")], None, 0.0)
assert "numpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
