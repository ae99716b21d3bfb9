"""What the matcher knows of one tool, all of it read from the tool's own definition."""

from dataclasses import replace
from datetime import datetime

from tui_console.models.builtin.filling import fill
from tui_console.models.builtin.mentions import Mentions
from tui_console.models.builtin.sentence import Sentence, TooLongError, actions_of
from tui_console.models.builtin.slots import slots_of, without_samples
from tui_console.ranking.thesaurus import EFFECTS, PREPOSITIONS
from tui_console.ranking.tool_index import EXAMPLE, MAX_DESCRIPTION, MAX_EXAMPLES, NAME, PARAMETER, summary, vocabulary
from tui_console.ranking.words import Lexicon, has_plural, squash, stem, terms
from tui_console.tools.tool import Tool


class Profile:
    def __init__(self, tool: Tool, lexicon: Lexicon) -> None:
        self.tool = tool
        self.slots = slots_of(tool)
        named = terms(tool.name)
        self.name = [term for term in named if term not in terms(tool.source)] or named
        """The stems of its name, less a prefix that repeats its source."""
        self.words: dict[str, float] = {}
        """Each stem that speaks of the tool, with its weight. Sample values are not among them."""
        for word, weight in vocabulary(replace(tool, examples=())).items():
            self.words[stem(word)] = max(weight, self.words.get(stem(word), 0.0))
        prose = {term for slot in self.slots for term in terms(f"{slot.name} {without_samples(slot.description)}")}
        prose |= {*named, *terms(f"{tool.source} {tool.description[:MAX_DESCRIPTION]}")}
        self.words = {term: weight for term, weight in self.words.items() if term in prose}
        verbs = [term for term in named if actions_of(term)][:1] or terms(summary(tool))[:1]
        self.actions = {action for verb in verbs for action in actions_of(verb)}
        self.changes = "read" not in self.actions and bool(self.actions or {*named[:1]} & {*terms(EFFECTS)})
        self.is_plural = has_plural(tool.name)
        self.frames: list[set[str]] = []
        """The stems of each example, less its values."""
        for example in tool.examples[:MAX_EXAMPLES]:
            self._learn(example, lexicon)
        for term in {term for frame in self.frames for term in frame}:
            self.words[term] = max(EXAMPLE, self.words.get(term, 0.0))

    def strengths(self, sentence: Sentence) -> list[tuple[float, str]]:
        """For each token, how much it speaks of this tool, and through which stem."""
        return [
            max(
                ((sure * self.words[term], term) for term, sure in senses.items() if term in self.words),
                default=(0, ""),
            )
            for senses in sentence.senses
        ]

    def familiarity(self, sentence: Sentence) -> list[float]:
        """For each token, how far it is the tool's own word rather than a value: 1 only for its name or its verb."""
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

    def _learn(self, example: str, lexicon: Lexicon) -> None:
        """Tell an example's values from its other words, and note what leads up to each value."""
        try:
            sentence = Sentence.parse(example, lexicon)
        except TooLongError:
            return
        familiar = [1.0 if at == 0 and sentence.has_verb else own for at, own in enumerate(self.familiarity(sentence))]
        fills = fill(Mentions(sentence, datetime.now()), self.slots, familiar)
        values: set[int] = set()
        for one in fills:
            start, end = one.mention.start, one.mention.end
            if one.slot.type != "boolean":
                values.update(range(start, end))
                one.slot.leads |= {sentence.word(start - 1)} & PREPOSITIONS
        self.frames.append({stem(word) for at, word in enumerate(sentence.meanings) if word and at not in values})
