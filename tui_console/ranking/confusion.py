"""Finds tools that say the same of themselves."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

from tui_console.ranking.embeddings import Vectors
from tui_console.ranking.tool_index import MAX_DESCRIPTION
from tui_console.ranking.words import split, synonyms, terms
from tui_console.tools import schema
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
FEW = 60
"""Without vectors, up to so many tools are all compared with each other, which spares the memory of numpy."""


@dataclass(frozen=True)
class Wording:
    name: frozenset[str]
    description: frozenset[str]
    form: tuple[bool, int]
    """Whether its name is a plural, and how many arguments it needs: list_issues is no get_issue."""

    @classmethod
    def of(cls, tool: Tool) -> "Wording":
        is_plural = any(word.endswith("s") and not word.endswith(("ss", "us")) for word in split(tool.name))
        form = is_plural, len(schema.required(tool.schema))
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
        """Tells whether its name has a word that the other's lacks, and so does the other's description."""
        own = [synonyms(term) for term in self.name - VAGUE if synonyms(term).isdisjoint(other.name)]
        return any(word.isdisjoint(other.description) for word in own)


def confusable(tools: Sequence[Tool], vectors: "Vectors | None", zero: float) -> list[tuple[Tool, Tool, float]]:
    """Pairs each tool with the one that is most like it, if they are alike and nothing sets them apart."""
    wordings = [Wording.of(tool) for tool in tools]
    if vectors is None and len(tools) <= FEW:
        rows: Iterable[dict[int, float]] = [dict.fromkeys(range(len(tools)), 0.0)] * len(tools)
    else:
        rows = _neighbours(wordings, vectors, zero)
    pairs = {}
    for one, row in enumerate(rows):
        likeness = {other: _likeness(wordings[one], wordings[other], row[other]) for other in row if other != one}
        other = max(likeness, key=likeness.__getitem__)
        if likeness[other] >= ALIKE:
            pairs[min(one, other), max(one, other)] = round(min(1.0, likeness[other]), 2)
    return [(tools[one], tools[other], score) for (one, other), score in sorted(pairs.items(), key=lambda p: -p[1])]


def _neighbours(wordings: list[Wording], vectors: "Vectors | None", zero: float) -> Iterator[dict[int, float]]:
    """Yields for each tool the positions of its nearest, by meaning or by words, with their nearness in meaning."""
    import numpy as np

    meant = [{same for term in wording.words for same in synonyms(term)} for wording in wordings]
    having = {term: np.array(places) for term, places in _positions([wording.words for wording in wordings]).items()}
    meaning = {term: np.array(places) for term, places in _positions(meant).items()}
    sizes = np.array([max(1, len(wording.words)) for wording in wordings], dtype=np.float32)
    for one, wording in enumerate(wordings):
        ours, theirs = np.zeros((2, len(wordings)), dtype=np.float32)
        for term in wording.words:
            ours[meaning[term]] += 1
        for term in meant[one] & having.keys():
            theirs[having[term]] += 1
        similarity = np.zeros(len(wordings)) if vectors is None else (vectors @ vectors[one] - zero) / (1 - zero)
        nearness = np.maximum(similarity, np.minimum(ours / sizes[one], theirs / sizes))
        nearness[one] = -1
        yield {int(other): float(similarity[other]) for other in np.argsort(-nearness, kind="stable")[:NEIGHBOURS]}


def _positions(groups: Sequence[Set[str]]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for at, group in enumerate(groups):
        for term in group:
            found.setdefault(term, []).append(at)
    return found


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
