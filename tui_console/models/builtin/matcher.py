"""Reads a sentence as a call of each likely tool, and orders the readings."""

import asyncio
import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from tui_console.base.text import letters
from tui_console.models.builtin import evidence
from tui_console.models.builtin.memory import Past
from tui_console.models.builtin.mentions import Mentions
from tui_console.models.builtin.profile import Profile
from tui_console.models.builtin.reading import Reading
from tui_console.models.builtin.sentence import REFERENCES, Sentence
from tui_console.models.builtin.weights import Features, weigh
from tui_console.ranking.ranker import MEANING_WEIGHT, Ranker
from tui_console.ranking.tool_index import ToolIndex
from tui_console.tools.tool import Tool

CANDIDATES = 8
"""How many of the best-ranked tools have their arguments filled."""
GOING_ON = 1.0
"""What it is worth to go on with the last call's source, or its values. Single sentences cannot teach this."""


@dataclass(frozen=True)
class Match:
    reading: Reading
    observed: Features
    score: float
    """Above 0, this call beats doing nothing."""

    @property
    def tool(self) -> Tool:
        return self.reading.profile.tool


class Matcher:
    """Matches sentences against one set of tools."""

    def __init__(self, ranker: Ranker, index: ToolIndex) -> None:
        self.index = index
        self._ranker = ranker
        self._profiles: dict[str, Profile] = {}
        self._by_name: dict[str, list[int]] = {}
        for number, tool in enumerate(index.tools):
            for name in (tool.name, tool.id, *tool.examples):  # "what can you do?" has no word to be found by
                self._by_name.setdefault(letters(name), []).append(number)

    def profile(self, tool_id: str) -> Profile | None:
        return next((self._profile(tool) for tool in self.index.tools if tool.id == tool_id), None)

    def mentions(self, text: str) -> Mentions:
        """Parses a sentence. Raises TooLongError."""
        return Mentions(Sentence.parse(text, self.index.lexicon), datetime.now())

    async def matches(self, mentions: Mentions, past: Sequence[Past]) -> list[Match]:
        """Gives the readings that are worth proposing, the best first."""
        if not mentions.sentence.tokens:
            return []
        similarity = await self._ranker.similarity([mentions.sentence.gist], self.index)
        return await asyncio.to_thread(self._read, mentions, past, similarity[0] if similarity else None)

    def _profile(self, tool: Tool) -> Profile:
        if tool.id not in self._profiles:
            self._profiles[tool.id] = Profile(tool, self.index.lexicon)
        return self._profiles[tool.id]

    def _candidates(self, sentence: Sentence, similarity: list[float] | None) -> list[int]:
        rank = [MEANING_WEIGHT * value for value in similarity] if similarity else [0.0] * len(self.index.tools)
        for token, senses in zip(sentence.tokens, sentence.senses, strict=True):
            named = self._by_name.get(letters(token.text), []) if token.kind != "word" else []
            for number, strength in [*self.index.matches(senses).items(), *((number, 3.0) for number in named)]:
                rank[number] += strength
        for number in self._by_name.get(letters(sentence.text), ()):
            rank[number] += 3.0
        return [number for number in heapq.nlargest(CANDIDATES, range(len(rank)), rank.__getitem__) if rank[number] > 0]

    def _read(self, mentions: Mentions, past: Sequence[Past], similarity: list[float] | None) -> list[Match]:
        found = []
        for number in self._candidates(mentions.sentence, similarity):
            tool = self.index.tools[number]
            reading = Reading.of(mentions, self._profile(tool), past)
            if evidence.is_ruled_out(reading):
                continue
            observed = evidence.observe(reading, self.index)
            if similarity:
                own, rival = similarity[number], max([0.1, *similarity[:number], *similarity[number + 1 :]])
                observed |= {"meaning": 3 * own, "meaning_behind": 3 * max(rival - own, 0)}
            refers = bool(past) and past[0].source == tool.source and not REFERENCES.isdisjoint(mentions.sentence.words)
            score = weigh(observed, "embeddings" if similarity else "words")
            found.append(Match(reading, observed, score + GOING_ON * (refers + bool(reading.recalled))))
        return sorted(found, key=lambda match: -match.score)
