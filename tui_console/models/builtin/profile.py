"""What the matcher knows of one tool, all of it read from the tool's own definition."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from tui_console.models.builtin.filling import fillings
from tui_console.models.builtin.mentions import Mentions
from tui_console.models.builtin.sentence import Sentence, TooLongError
from tui_console.models.builtin.slots import slots_of, without_samples
from tui_console.models.builtin.verbs import ALSO_NOUNS, actions_of, is_changing, only_reads, verb_of
from tui_console.ranking.thesaurus import PREPOSITIONS
from tui_console.ranking.tool_index import EXAMPLE, MAX_DESCRIPTION, MAX_EXAMPLES, NAME, PARAMETER, summary, vocabulary
from tui_console.ranking.words import Lexicon, squash, stem, terms
from tui_console.tools.tool import Tool


@dataclass(frozen=True)
class Example:
    """One of a tool's examples, less its values."""

    verb: str
    """The stem of its first word; empty if it starts with a value."""
    words: frozenset[str]
    terms: frozenset[str]
    """The stems that carry its meaning."""


class Profile:
    def __init__(self, tool: Tool, lexicon: Lexicon) -> None:
        self.tool = tool
        self.slots = slots_of(tool)
        named = terms(tool.name)
        self.name = [term for term in named if term not in terms(tool.source)] or named
        """The stems of its name, less a prefix that repeats its source."""
        prose = {term for slot in self.slots for term in terms(f"{slot.name} {without_samples(slot.description)}")}
        prose |= {*named, *terms(f"{tool.source} {tool.description[:MAX_DESCRIPTION]}")}
        weighted = sorted(vocabulary(replace(tool, examples=())).items(), key=lambda pair: pair[1])
        self.words = {stem(word): weight for word, weight in weighted if stem(word) in prose}
        """Each stem that speaks of the tool, with its weight. Sample values are not among them."""
        self.verb = verb_of(tool)
        self.opening = "".join(terms(summary(tool))[:1])
        """The stem with which its description starts."""
        self.verbs = {self.verb, self.opening} if is_changing(self.opening) else {self.verb}
        """The stems with which a command to it starts."""
        described, own = actions_of(self.opening), actions_of(self.verb)
        self.actions = described if not own or ("read" in described and self.verb in map(stem, ALSO_NOUNS)) else own
        if named == ["add"] and all(slot.is_number for slot in self.slots):
            self.actions = frozenset()  # a sum
        self.only_reads = only_reads(tool)
        self.changes = tool.needs_approval or (not self.only_reads and bool(self.actions - {"read"}))
        """Its verb is known to change things. A tool that neither changes nor only reads may do either."""
        learned = (self._learn(example, lexicon) for example in tool.examples[:MAX_EXAMPLES])
        self.examples = [example for example in learned if example]
        self.example_words = frozenset(word for example in self.examples for word in example.words)
        in_examples = {term for example in self.examples for term in example.terms}
        self.words |= {term: max(EXAMPLE, self.words.get(term, 0.0)) for term in in_examples}
        self.summary = set(terms(summary(tool)))
        self.subject = {*terms(tool.id), *terms(re.split(r",| and ", summary(tool))[0]), *in_examples}
        self.subject -= {*self.verbs, *(example.verb for example in self.examples if example.verb not in self.name)}
        """The stems that say what it acts on: no "comments" for "Delete a task and its comments"."""

    def strengths(self, sentence: Sentence) -> list[tuple[float, str]]:
        """Tells for each token how much it speaks of this tool, and through which stem."""
        known = [[term for term in senses if term in self.words] for senses in sentence.senses]
        pairs = zip(sentence.senses, known, strict=True)
        return [
            max(((senses[term] * self.words[term], term) for term in own), default=(0, "")) for senses, own in pairs
        ]

    def familiarity(self, sentence: Sentence) -> list[float]:
        """Tells for each token how far it is the tool's own word, not a value: 1 only for its name or its verb."""
        strengths, found = self.strengths(sentence), []
        for at, (strength, term) in enumerate(strengths):
            sureness = sentence.senses[at].get(term, 0.0)
            is_own = strength == NAME or (at == 0 and term in self.name[:1] and bool(actions_of(term)))
            familiar = 1.0 if is_own else sureness * (0.95 if self.words.get(term, 0) >= PARAMETER else 0.6)
            if sentence.is_proper(at) or any(other >= strength and same == term for other, same in strengths[:at]):
                familiar *= 0.35
            found.append(1.0 if at < 4 and self.is_named_by(sentence.tokens[at].text) else familiar)
        return found

    def is_named_by(self, text: str) -> bool:
        return squash(text) in (squash(self.tool.name), squash(self.tool.id))

    def _learn(self, example: str, lexicon: Lexicon) -> Example | None:
        """Tells an example's values from its other words, and notes what leads up to each value."""
        try:
            sentence = Sentence.parse(example, lexicon)
        except TooLongError:
            return None
        familiar = [1.0 if at == 0 and sentence.has_verb else own for at, own in enumerate(self.familiarity(sentence))]
        found = fillings(Mentions(sentence, datetime.now()), self.slots, familiar)
        fills = max((filling.fills for filling in found[:8]), key=lambda fills: sum(one.slot.required for one in fills))
        values: set[int] = set()
        for one in fills:
            if one.slot.type != "boolean":
                values.update(range(one.mention.start, one.mention.end))
                one.slot.leads |= {sentence.word(one.mention.start - 1)} & PREPOSITIONS
        frame = [at for at in range(len(sentence.tokens)) if at not in values]
        meant = {stem(sentence.meanings[at]) for at in frame if sentence.meanings[at] not in ("", "called", "named")}
        verb = stem(sentence.meanings[0] or sentence.words[0]) if 0 in frame else ""
        return Example(verb, frozenset(sentence.words[at] for at in frame) - {""}, frozenset(meant))
