"""Finds tools that say the same of themselves."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tui_console.ranking.embeddings import Vectors
from tui_console.ranking.tool_index import MAX_DESCRIPTION
from tui_console.ranking.words import has_plural, synonyms, terms
from tui_console.tools.tool import Tool

ALIKE = 0.75
BY_WORDS = 0.95
"""Synonyms are loose, so shared words count a little less than nearness among embeddings."""
VAGUE = frozenset(
    terms("get fetch retrieve find search lookup query show info information data details current new v2")
)
"""These set no name apart."""
NEIGHBOURS = 5
"""How many of its nearest tools each tool is compared with."""


@dataclass(frozen=True)
class Wording:
    name: frozenset[str]
    description: frozenset[str]
    form: tuple[bool, int]
    """Whether its name is a plural, and how many arguments it needs: list_issues is no get_issue."""

    @classmethod
    def of(cls, tool: Tool) -> "Wording":
        needed = tool.schema.get("required")
        form = has_plural(tool.name), len(needed) if isinstance(needed, list) else 0
        description = terms(tool.description[:MAX_DESCRIPTION])
        return cls(frozenset(terms(tool.name)), frozenset(description), form)

    @property
    def words(self) -> frozenset[str]:
        return self.name | self.description

    def share_in(self, other: "Wording") -> float:
        return sum(not synonyms(term).isdisjoint(other.words) for term in self.words) / max(1, len(self.words))

    def is_named_like(self, other: "Wording") -> bool:
        telling = self.name - VAGUE
        return bool(telling) and all(not synonyms(term).isdisjoint(other.name) for term in telling)

    def stands_out_from(self, other: "Wording") -> bool:
        """Whether its name has a word that the other's lacks, and so does the other's description."""
        own = [synonyms(term) for term in self.name - VAGUE if synonyms(term).isdisjoint(other.name)]
        return any(word.isdisjoint(other.description) for word in own)


def confusable(tools: Sequence[Tool], vectors: "Vectors | None", zero: float) -> list[tuple[Tool, Tool, float]]:
    """Pairs each tool with the one that is most like it, if they are alike and nothing sets them apart."""
    wordings = [Wording.of(tool) for tool in tools]
    pairs = {}
    for one, overlap in enumerate(_overlaps(wordings)):
        meaning = np.zeros(len(tools)) if vectors is None else (vectors @ vectors[one] - zero) / (1 - zero)
        nearness = np.maximum(meaning, overlap)
        nearness[one] = -1
        others = [int(other) for other in np.argsort(-nearness, kind="stable")[:NEIGHBOURS] if other != one]
        likeness = {other: _likeness(wordings[one], wordings[other], float(meaning[other])) for other in others}
        other = max(others, key=likeness.__getitem__)
        if likeness[other] >= ALIKE:
            pairs[min(one, other), max(one, other)] = round(min(1.0, likeness[other]), 2)
    return [(tools[one], tools[other], score) for (one, other), score in sorted(pairs.items(), key=lambda p: -p[1])]


def _overlaps(wordings: list[Wording]) -> Iterator[Vectors]:
    """Yields a row for each tool: against every tool, the lesser share of one's words that the other has or means."""
    meant = [{same for term in wording.words for same in synonyms(term)} for wording in wordings]
    having, meaning = _positions([wording.words for wording in wordings]), _positions(meant)
    sizes = np.array([max(1, len(wording.words)) for wording in wordings], dtype=np.float32)
    for wording, own_meant, size in zip(wordings, meant, sizes, strict=True):
        ours, theirs = np.zeros((2, len(wordings)), dtype=np.float32)
        for term in wording.words:
            ours[meaning[term]] += 1
        for term in own_meant & having.keys():
            theirs[having[term]] += 1
        yield np.minimum(ours / size, theirs / sizes)


def _positions(groups: Sequence[Set[str]]) -> dict[str, NDArray[np.intp]]:
    found: dict[str, list[int]] = {}
    for at, group in enumerate(groups):
        for term in group:
            found.setdefault(term, []).append(at)
    return {term: np.array(positions) for term, positions in found.items()}


def _likeness(one: Wording, other: Wording, meaning: float) -> float:
    if one.description and one.description == other.description:
        return 1.0
    if one.stands_out_from(other) or other.stands_out_from(one):
        return 0.0
    if one.form != other.form:
        return 0.0
    shares = one.share_in(other), other.share_in(one)
    are_namesakes = one.is_named_like(other) and other.is_named_like(one)
    return max(meaning, BY_WORDS * ((1 + max(shares)) / 2 if are_namesakes else min(shares)))
