"""Reads a sentence as a call of each likely tool, and orders the readings."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from tui_console.models.builtin import evidence
from tui_console.models.builtin.memory import Past
from tui_console.models.builtin.mentions import Mentions
from tui_console.models.builtin.profile import Profile
from tui_console.models.builtin.reading import Reading
from tui_console.models.builtin.sentence import Sentence
from tui_console.ranking.ranker import MEANING_WEIGHT, Ranker
from tui_console.ranking.tool_index import ToolIndex
from tui_console.ranking.words import squash
from tui_console.tools.tool import Tool

CANDIDATES = 10
"""How many of the best-ranked tools have their arguments filled."""
MAX_WORDS = 8
"""How many of a sentence's words are also embedded one by one."""
FINALISTS, FINALISTS_SPREAD = 4, 6.0
"""How many readings, how near the best, are ranked once more with their values taken out of the sentence."""


@dataclass(frozen=True)
class Match:
    number: int
    """The tool's position in the index."""
    reading: Reading
    observed: dict[str, float]

    @property
    def score(self) -> float:
        return evidence.score(self.observed)

    @property
    def tool(self) -> Tool:
        return self.reading.profile.tool


class Matcher:
    """For one set of tools."""

    def __init__(self, ranker: Ranker, index: ToolIndex) -> None:
        self._ranker, self.index = ranker, index
        self._profiles: dict[str, Profile] = {}
        self._by_name: dict[str, list[int]] = {}
        for number, tool in enumerate(index.tools):
            for name in (tool.name, tool.id):
                self._by_name.setdefault(squash(name), []).append(number)

    def profile(self, tool_id: str) -> Profile | None:
        return next((self._profile(tool) for tool in self.index.tools if tool.id == tool_id), None)

    def mentions(self, text: str) -> Mentions:
        """Raises TooLongError."""
        return Mentions(Sentence.parse(text, self.index.lexicon), datetime.now())

    async def matches(self, mentions: Mentions, past: Sequence[Past]) -> list[Match]:
        """The best first."""
        if not mentions.sentence.tokens:
            return []
        words = dict([(at, word) for at, word in enumerate(mentions.sentence.meanings) if word][:MAX_WORDS])
        whole = await self._ranker.similarity([mentions.sentence.gist({}), *words.values()], self.index)
        by_word = dict(zip(words, whole[1:], strict=True)) if whole else {}
        matches = await asyncio.to_thread(self._read, mentions, past, whole[0] if whole else None, by_word)
        leaders = [match for match in matches[:FINALISTS] if match.score > matches[0].score - FINALISTS_SPREAD]
        framed = whole and leaders and await self._ranker.similarity([m.reading.frame for m in leaders], self.index)
        for match, similarity in zip(leaders, framed or (), strict=False):
            match.observed["frame_gain"] = similarity[match.number] - match.observed["meaning"]
            match.observed["frame_behind"] = max(similarity) - similarity[match.number]
        return sorted(leaders, key=lambda match: -match.score)

    def _profile(self, tool: Tool) -> Profile:
        if tool.id not in self._profiles:
            self._profiles[tool.id] = Profile(tool, self.index.lexicon)
        return self._profiles[tool.id]

    def _read(
        self, mentions: Mentions, past: Sequence[Past], similarity: list[float] | None, by_word: dict[int, list[float]]
    ) -> list[Match]:
        sentence = mentions.sentence
        by_token = [self.index.matches(senses) for senses in sentence.senses]
        rank = [MEANING_WEIGHT * value for value in similarity] if similarity else [0.0] * len(self.index.tools)
        for token, strengths in zip(sentence.tokens, by_token, strict=True):
            named = self._by_name.get(squash(token.text), []) if token.kind != "word" else []
            for number, strength in [*strengths.items(), *((number, 3.0) for number in named)]:
                rank[number] += strength
        found = []
        for number in sorted(range(len(rank)), key=lambda number: -rank[number])[:CANDIDATES]:
            if rank[number] > 0:
                reading = Reading.of(mentions, self._profile(self.index.tools[number]), past)
                observed = evidence.observe(reading, self.index, past, {at: row[number] for at, row in by_word.items()})
                if similarity:
                    own, rival = similarity[number], max([0.1, *similarity[:number], *similarity[number + 1 :]])
                    observed |= {
                        "meaning": own,
                        "meaning_behind": max(rival - own, 0),
                        "meaning_ahead": min(max(own - rival, 0), 0.25),
                    }
                found.append(Match(number, reading, observed))
        return sorted(found, key=lambda match: -match.score)
