import sqlite3
from contextlib import closing

from benchmarks.sentence_sets import parse_tools
from tests.ranking.minilm import minilm  # noqa: F401
from tests.ranking.rankers import open_ranker
from tui_console.base import paths
from tui_console.ranking import vector_cache
from tui_console.ranking.ranker import UNRELATED
from tui_console.ranking.tool_index import passages


def encoded(path, model, texts):
    """The texts that were not in the cache."""
    made = []
    vectors = vector_cache.through_cache(path, model, texts, lambda text: made.append(text) or text.encode())
    assert vectors == [text.encode() for text in texts]
    return made


def test_a_text_is_encoded_once_for_each_model_until_newer_ones_push_it_out(folder, monkeypatch):
    monkeypatch.setattr(vector_cache, "MAX_VECTORS", 4)
    path = folder / "new" / "vectors"
    assert encoded(path, "one", ["a", "b"]) == ["a", "b"]
    assert encoded(path, "one", ["c", "b", "a"]) == ["c"]
    assert encoded(path, "two", ["a", "b"]) == ["a", "b"]
    assert encoded(path, "one", ["a", "b", "c"]) == ["a"]


def test_a_damaged_cache_changes_no_vector(folder):
    (folder / "vectors").write_text("no database " * 100)
    assert encoded(folder / "vectors", "one", ["a", "b"]) == ["a", "b"]


async def test_tools_are_kept_and_the_users_sentences_are_not(minilm):  # noqa: F811
    [tool] = parse_tools("@ weather\nget_weather(city) The weather in a city.")
    async with open_ranker("auto") as ranker:
        await ranker.similarity(["is it raining?"], await ranker.index([tool]))
    with closing(sqlite3.connect(paths.user_cache() / "vectors-1.sqlite")) as store:
        assert len(store.execute("SELECT key FROM vectors").fetchall()) == len([*UNRELATED, *passages(tool)])
