"""Finds tools by the words of their names, descriptions, examples and schemas."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from tui_console.ranking.words import Lexicon, meanings, split, stem, without_quotations
from tui_console.tools import schema
from tui_console.tools.tool import Tool

NAME, SUMMARY, EXAMPLE, SOURCE, PARAMETER, DETAIL = 1.0, 0.7, 0.7, 0.6, 0.5, 0.35
"""How much a word says about a tool, by where it stands."""

MEANING = 3.0
"""How much nearness in meaning counts, against words, of which each counts 1 at most."""

MAX_DESCRIPTION = 1000
MAX_EXAMPLES = 20
MAX_CHOICES = 200


def summary(tool: Tool) -> str:
    """Gives the first sentence of the description."""
    return re.split(r"(?<=[a-z)]{2}[.!?])\s|\n\s*\n", tool.description[:MAX_DESCRIPTION].strip(), maxsplit=1)[0]


def passages(tool: Tool) -> list[str]:
    """Gives the texts that stand for a tool among embeddings. The first is what a model reads of it."""
    name = " ".join(split(tool.name))
    fields = schema.properties(tool.schema, tool.schema)
    inputs = [*fields, *(choice for field in fields.values() for choice in schema.choices(field, tool.schema)[:6])]
    with_inputs = " ".join([*split(tool.source), name, *split(" ".join(map(str, inputs[:20])))])
    return [f"{name}: {summary(tool)}" if tool.description else name, with_inputs, *tool.examples[:MAX_EXAMPLES]]


def vocabulary(tool: Tool) -> dict[str, float]:
    """Gives a tool's words, each with its weight."""
    texts = [(NAME, tool.name), (SUMMARY, summary(tool)), (SOURCE, tool.source)]
    texts += [(EXAMPLE, without_quotations(text)) for text in tool.examples[:MAX_EXAMPLES]]
    texts.append((DETAIL, tool.description[:MAX_DESCRIPTION]))
    for name, field in schema.properties(tool.schema, tool.schema).items():
        texts += [(PARAMETER, name), (DETAIL, str(field.get("description", ""))[:MAX_DESCRIPTION])]
        texts += [(PARAMETER, str(choice)) for choice in schema.choices(field, tool.schema)[:MAX_CHOICES]]
    return {word: weight for weight, text in sorted(texts) for word in meanings(split(text)) if word}


class ToolIndex:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self.tools = list(tools)
        vocabularies = [vocabulary(tool) for tool in tools]
        self.lexicon = Lexicon(word for words in vocabularies for word in words)
        self._users: dict[str, dict[int, float]] = defaultdict(dict)
        for number, words in enumerate(vocabularies):
            for word, weight in words.items():
                users = self._users[stem(word)]
                users[number] = max(weight, users.get(number, 0.0))

    def rarity(self, term: str) -> float:
        """Gives 1 for a stem that one tool uses, or none, and less the more tools share it."""
        sharers = max(1.0, sum(self._users.get(term, {}).values()))
        return 1 - 0.8 * math.log(sharers) / math.log(len(self.tools) + 10)

    def matches(self, senses: dict[str, float]) -> dict[int, float]:
        """Tells how much a word, given as its relatives, speaks for each tool that uses it, by the tool's position."""
        found: dict[int, float] = {}
        for term, sureness in senses.items():
            strength = sureness * self.rarity(term)
            for number, weight in self._users.get(term, {}).items():
                found[number] = max(found.get(number, 0.0), strength * weight)
        return found

    def scores(self, words: Iterable[dict[str, float]], similarity: list[float] | None) -> list[float]:
        """Scores each tool for a sentence, by its words' relatives and by any similarity in meaning."""
        found = [MEANING * value for value in similarity] if similarity else [0.0] * len(self.tools)
        for senses in words:
            for number, strength in self.matches(senses).items():
                found[number] += strength
        return found
