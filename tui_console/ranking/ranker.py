"""Ranks tools for a sentence, by its words and, where there are embeddings, by its meaning."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tui_console.ranking.embeddings import Embedder, Vectors
from tui_console.tools.tool import Tool

if TYPE_CHECKING:
    from tui_console.ranking.tool_index import ToolIndex

UNRELATED = ("The river was cold that spring.", "Please pass the salt.", "Seven is a prime number.", "Who painted it?")
"""How alike these seem to an embedding model is its zero: for some models that is 0.7."""

MAX_TEXT = 4000
MAX_STEPS = 12
CLEAR_MEANING, CLEAR_SHARE = 0.3, 0.3
"""The similarity, or the share of a sentence's words that tools use, from which a ranking means something."""


@dataclass(frozen=True)
class Space:
    """Where some tools lie among the embeddings."""

    index: "ToolIndex"
    setting: str
    rows: dict[str, Vectors]
    vectors: Vectors
    starts: list[int]
    """The row at which each tool's passages start."""
    zero: float

    def similarity(self, vector: Vectors) -> list[float]:
        """Gives for each tool the similarity of its nearest passage."""
        import numpy as np

        nearest = np.maximum.reduceat(np.einsum("ij,j->i", self.vectors, vector), self.starts)
        return list(((nearest - self.zero) / (1 - self.zero)).tolist())


class Ranker:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._index: ToolIndex | None = None
        self._space: Space | None = None
        self._indexing, self._placing = asyncio.Lock(), asyncio.Lock()

    async def warm(self, tools: Sequence[Tool]) -> None:
        """Does ahead of the first sentence what can be done, the download included."""
        index = await self.index(tools)
        await self._embedder.for_ranking(UNRELATED[:1], patient=True)
        await self._place(index)

    async def index(self, tools: Sequence[Tool]) -> "ToolIndex":
        def build() -> "ToolIndex":
            from tui_console.ranking.tool_index import ToolIndex

            return ToolIndex(tools)

        async with self._indexing:
            if self._index is None or _with_marks(self._index.tools) != _with_marks(tools):
                self._index = await asyncio.to_thread(build)
            return self._index

    async def similarity(self, texts: Sequence[str], index: "ToolIndex") -> list[list[float]] | None:
        """Tells for each text how near each tool is in meaning, from about 0 to 1, or None without embeddings."""
        if self._embedder.setting == "auto" and not _in_latin_letters(texts[0]):
            return None
        space = await self._place(index)
        vectors = await self._embedder.for_ranking(texts) if space else None
        if space is None or vectors is None or space.setting != self._embedder.setting:
            return None
        return [space.similarity(vector) for vector in vectors]

    async def shortlist(self, text: str, tools: Sequence[Tool], limit: int) -> list[Tool] | None:
        """Gives the best `limit` tools, the best first, or None where the ranking has nothing to go on.

        Tools that all fit within the limit keep their own order.
        """
        if len(tools) <= limit:
            return list(tools)
        index = await self.index(tools)
        parts = _with_steps(text[:MAX_TEXT])
        similarity = await self.similarity(parts, index)
        chosen = await asyncio.to_thread(_choose, parts, index, similarity, limit)
        return None if chosen is None else [tools[number] for number in chosen]

    async def confusable(self, tools: Sequence[Tool]) -> list[tuple[Tool, Tool, float]]:
        """Finds pairs that a model could not tell apart, with their likeness up to 1, the most alike first.

        It starts no download and asks no provider. On the screen it uses embeddings only if ranking already does.
        """

        def compare() -> list[tuple[Tool, Tool, float]]:
            from tui_console.ranking.confusion import confusable

            return confusable(tools, space.vectors[space.starts] if space else None, space.zero if space else 0.0)

        if len(tools) < 2:
            return []
        by_meaning = self._embedder.is_on_disk and (self._embedder.waits or self._space is not None)
        space = await self._place(await self.index(tools)) if by_meaning else None
        return await asyncio.to_thread(compare)

    async def _place(self, index: "ToolIndex") -> Space | None:
        """Embeds only the passages that are new since the last time."""
        from tui_console.ranking.tool_index import passages

        async with self._placing:
            setting = self._embedder.setting
            old = self._space if self._space and self._space.setting == setting else None
            if not index.tools or self._embedder.is_off:
                return None
            if old and old.index is index:
                return old
            by_tool = [passages(tool) for tool in index.tools]
            texts = [text for group in by_tool for text in group]
            rows = dict(old.rows) if old else {}
            if new := [text for text in dict.fromkeys([*UNRELATED, *texts]) if text not in rows]:
                vectors = await self._embedder.for_ranking(new, keep=True)
                if vectors is None:
                    return None
                rows |= zip(new, vectors, strict=True)
            import numpy as np

            likeness = np.mean([rows[UNRELATED[0]] @ rows[other] for other in UNRELATED[1:]])
            starts = np.cumsum([0, *map(len, by_tool[:-1])]).tolist()
            kept = {text: rows[text] for text in (*UNRELATED, *texts)}
            zero = float(np.clip(likeness - 0.1, 0, 0.9))
            self._space = Space(index, setting, kept, np.stack([rows[text] for text in texts]), starts, zero)
            return self._space


def _with_marks(tools: Sequence[Tool]) -> list[object]:
    """Tools compare equal without their marks, by which the built-in model tells what may change something."""
    return [(tool, tool.is_read_only, tool.annotations) for tool in tools]


def _in_latin_letters(text: str) -> bool:
    letters = [letter for letter in text if letter.isalpha()]
    return 2 * sum(letter < "\u0250" for letter in letters) >= len(letters)


def _with_steps(text: str) -> list[str]:
    """Gives the text, followed by its clauses if it has several."""
    from tui_console.ranking.words import without_quotations

    unquoted = without_quotations(text)
    steps = [step for step in re.split(r"[,;\n]|[.?!]\s|\b(?:and|then)\b", unquoted) if step.strip()]
    return [text, *steps[:MAX_STEPS]] if len(steps) > 1 else [text]


def _choose(parts: list[str], index: "ToolIndex", similarity: list[list[float]] | None, limit: int) -> list[int] | None:
    """The whole text and each of its steps take turns to pick their best tool."""
    from tui_console.ranking.words import meanings, split

    words = [[word for word in meanings(split(part)) if word] for part in parts]
    senses = {word: index.lexicon.relatives(word) for group in words for word in set(group)}
    known = sum(len(word) for word in words[0] if index.matches(senses[word]))
    by_words = known > CLEAR_SHARE * sum(len(word) * (1 if _in_latin_letters(word) else 4) for word in words[0])
    if not by_words and not (similarity and max(map(max, similarity)) >= CLEAR_MEANING):
        return None
    picks = []
    for at, group in enumerate(words):
        scores = index.scores([senses[word] for word in set(group)], similarity[at] if similarity else None)
        order = sorted(range(len(scores)), key=lambda number: -scores[number])[:limit]
        picks += [(scores[number] <= 0, place, -scores[number], number) for place, number in enumerate(order)]
    return list(dict.fromkeys(pick[-1] for pick in sorted(picks)))[:limit]
