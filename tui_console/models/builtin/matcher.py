"""Reads a sentence as a call of each likely tool, and orders the readings."""

import asyncio
import heapq
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from tui_console.base.text import letters
from tui_console.models.builtin.allow_list import is_plain_command, is_understood
from tui_console.models.builtin.features import Features, weigh
from tui_console.models.builtin.filling import sureness
from tui_console.models.builtin.mentions import Mentions
from tui_console.models.builtin.profile import Profile
from tui_console.models.builtin.reading import Past, Reading
from tui_console.models.builtin.sentence import REFERENCES, SUBJECTS, Sentence
from tui_console.models.builtin.verbs import VAGUE_VERBS, is_changing
from tui_console.ranking.ranker import Ranker
from tui_console.ranking.tool_index import PARAMETER, ToolIndex, summary
from tui_console.ranking.words import split, stem
from tui_console.tools.tool import Tool

CANDIDATES = 8
"""How many of the best-ranked tools have their arguments filled."""
GOING_ON = 1.0
"""What it is worth to go on with the last call's source, or its values. Single sentences cannot teach this."""
GENERAL = re.compile(r"why\b|how (?:do|does|did)\b|what (?:is )?an?\b")
"""How a question starts that is about things in general, as "what is a pod?" is."""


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
        rank = self.index.scores(sentence.senses, similarity)
        for name in (sentence.text, *(token.text for token in sentence.tokens if token.kind != "word")):
            for number in self._by_name.get(letters(name), ()):
                rank[number] += 3.0
        return [number for number in heapq.nlargest(CANDIDATES, range(len(rank)), rank.__getitem__) if rank[number] > 0]

    def _read(self, mentions: Mentions, past: Sequence[Past], similarity: list[float] | None) -> list[Match]:
        found, has_pronoun = [], not REFERENCES.isdisjoint(mentions.sentence.words)
        for number in self._candidates(mentions.sentence, similarity):
            tool = self.index.tools[number]
            reading = Reading.of(mentions, self._profile(tool), past)
            if _is_ruled_out(reading):
                continue
            observed = _observe(reading, self.index)
            if similarity:
                own, rival = similarity[number], max([0.1, *similarity[:number], *similarity[number + 1 :]])
                observed |= {"meaning": 3 * own, "meaning_behind": 3 * max(rival - own, 0)}
            refers = any(one.shares_source(tool.id) for one in past[:1]) and has_pronoun
            score = weigh(observed, "embeddings" if similarity else "words")
            found.append(Match(reading, observed, score + GOING_ON * (refers + bool(reading.recalled))))
        return sorted(found, key=lambda match: -match.score)


def _observe(reading: Reading, index: ToolIndex) -> Features:
    """Observes what speaks for and against a reading's tool."""
    sentence, profile, fills, heard = reading.sentence, reading.profile, reading.fills, reading.heard
    frame = [at for at, senses in enumerate(sentence.senses) if senses and at not in reading.in_values]
    strengths = profile.strengths(sentence)
    support = {str(one.value): PARAMETER for one in fills if one.slot.choices}
    for strength, term in (strengths[at] for at in frame):
        support[term] = max(support.get(term, 0.0), strength * index.rarity(term))
    unknown = [at for at in frame if not (strengths[at][0] or at in reading.used or reading.is_named_outright)]
    unused = [token for at, token in enumerate(sentence.tokens) if at not in reading.used]
    values = {at for one in fills for at in range(one.mention.start, one.mention.end)}
    own_words = {word for at, word in enumerate(sentence.words) if word and at not in values}
    wordings = [set(split(summary(profile.tool))), *(one.words for one in profile.examples)]
    return {
        "base": 1.0,
        "tools": math.log(min(len(index.tools), 20)) / 3,  # the more there are, the likelier that one fits
        "word_support": min(sum(support.values()), 3.0),
        "best_word": max(support.values(), default=0.0),
        "is_an_example": 2.0 * (bool(own_words) and own_words in wordings),
        "named_outright": 3.0 * reading.is_named_outright,
        "name_missed": min(sum(index.rarity(term) for term in profile.name if not heard(term)), 2.0),
        "unused_literals": 0 if reading.is_named_outright else min(sum(token.is_literal for token in unused), 2),
        "examples": len(profile.examples) / 10,  # the more it has, the likelier that one is near by chance
        "unknown_words": min(sum(1 if at >= sentence.main else 0.3 for at in unknown), 4),
        "unknown_share": 2 * len(unknown) / max(len(frame), 1),
        "only_the_name": not unknown and bool(reading.missing) and heard(profile.verb) > 0,
        "guesses": min(sum(one.mention.is_free and not one.is_announced for one in fills), 2),
        "about_us": bool(re.search(r"(?<!can )(?<!ould )\byour?\b", " ".join(sentence.words))),
        "value_scores": min(sum(min(one.score, 8) for one in fills) / 8, 3),
        "missing": min(len(reading.missing), 3),
        "plain_command": is_plain_command(reading),
        "same_action": bool(sentence.actions & profile.actions - {"other"}),
        "question": sentence.is_question,
        "question_would_change": sentence.is_question and profile.changes,
        "question_in_general": bool(GENERAL.match(" ".join(sentence.words[sentence.main :]))),
        "statement": sentence.is_statement,
        "subject": any(word in SUBJECTS and at not in reading.in_values for at, word in enumerate(sentence.words)),
    }


def _is_ruled_out(reading: Reading) -> bool:
    """Tells whether a reading is not worth proposing: the sentence denies it, or has another verb than the tool."""
    sentence, profile = reading.sentence, reading.profile
    if is_plain_command(reading):
        return False
    for at, word in enumerate(sentence.words):
        is_denial = word in ("not", "never", "except", "saying") or (word == "but" and at + 1 in reading.in_values)
        if is_denial and at >= sentence.main and at not in reading.used and not profile.only_reads:
            return True
    if profile.changes and profile.slots and not (reading.fills or reading.missing or reading.recalled):
        return not all(map(reading.heard, profile.name))
    if sentence.is_question:
        return profile.changes and any(is_changing(stem(word)) for word in sentence.meanings)
    verb = sentence.word(sentence.main)
    own = {*profile.verbs, *profile.name, *(example.verb for example in profile.examples)}
    if not own.isdisjoint(sentence.senses[sentence.main]) or stem(verb) in profile.words:
        return False
    if verb in VAGUE_VERBS or "create" in sentence.actions & profile.actions or reading.is_named_outright:
        return False
    if profile.changes and ("remove" in profile.actions or verb.startswith("un")):
        return sentence.has_verb and 0 not in reading.used  # an unknown verb may mean the opposite, as "keep" does
    return bool(sentence.actions) and (profile.changes or "read" not in sentence.actions)


def observe_values(reading: Reading) -> Features:
    """Observes what speaks for all of a reading's values being right."""
    sentence, fills, chance = reading.sentence, reading.fills, sureness(reading.fillings)
    unused = [token.kind for at, token in enumerate(sentence.tokens) if at not in reading.used]
    return {
        "base": 1.0,
        "odds": math.log(chance / (1.02 - chance)),
        "length": math.log(len(sentence.tokens)),
        "unused_numbers": min(unused.count("number"), 2),
        "part_missing": any(one.slot.has_parts and "," not in str(one.value) for one in fills),
        "optional_guess": sum(not (one.slot.required or one.is_announced) and one.mention.is_free for one in fills),
        "understood": is_understood(reading),
    }
