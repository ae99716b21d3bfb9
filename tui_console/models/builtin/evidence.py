"""How believable a reading is: a weighted sum of plain observations, above 0 where a call beats doing nothing."""

from collections.abc import Sequence

from tui_console.models.builtin.memory import Past
from tui_console.models.builtin.reading import Reading
from tui_console.models.builtin.sentence import REFERENCES, SUBJECTS
from tui_console.models.builtin.verbs import VAGUE_VERBS, actions_of, is_changing
from tui_console.ranking.tool_index import PARAMETER, ToolIndex
from tui_console.ranking.words import stem

WEIGHTS = {
    "base": (-7.7, -4.3),
    # Embeddings
    "meaning": (12.9, 0.0),  # how near the sentence is to the tool
    "meaning_behind": (-4.0, 0.0),  # how much nearer another tool is
    "meaning_ahead": (1.8, 0.0),  # how much nearer it is than any other
    "frame_gain": (2.6, 0.0),  # how much nearer it gets with the values taken out
    "frame_behind": (-0.9, 0.0),  # how much nearer another tool is then
    "related_words": (1.8, 0.0),  # words that the tool lacks, but that lie near it
    "related_values": (1.5, 0.0),
    # Words
    "word_support": (2.2, 4.3),  # the tool's words that were said, by rarity
    "best_word": (1.2, 1.1),
    "sentence_share": (0.2, 0.1),  # the share of the sentence that is the tool's words
    "example_share": (0.4, 1.1),  # the overlap with the nearest example
    "whole_name": (0.8, 0.8),
    "only_the_name": (1.5, 1.9),  # as in "send an email", where a question is due
    "name_missed": (-0.2, -0.2),
    "noun_heard": (0.0, 0.7),  # a word of the name that is not its verb
    "named_outright": (5.0, 5.1),
    "unknown_words": (-1.0, -1.1),  # neither the tool's words nor values
    "unknown_verb": (-0.6, 0.0),
    "about_us": (-1.6, -1.5),  # "you" and "your"
    # Values
    "typed_values": (1.7, 2.7),  # numbers, dates, paths and the like that found a slot
    "choices": (0.5, 0.5),
    "shaped_values": (1.6, 1.0),
    "names": (0.9, 0.9),  # capitalized words in a slot that takes names
    "cues": (2.0, 1.6),  # values that a preposition or a label announces
    "guesses": (-0.3, -0.6),  # values that nothing announces
    "free_words": (-0.3, -0.5),
    "misfits": (-1.1, -2.2),  # values of the wrong shape
    "unused_literals": (-0.9, -0.8),
    "missing": (-2.5, -1.9),
    "recalled": (1.5, 1.5),  # "it" points at an earlier call
    # Grammar
    "same_action": (0.2, 0.0),
    "other_action": (-1.3, -1.5),
    "same_number": (0.0, 0.6),  # "issues" for list_issues, and "issue" for get_issue
    "question": (1.5, 2.1),
    "question_would_change": (-2.3, -1.9),
    "statement": (-4.0, -3.5),
    "chatter": (-1.5, -1.5),  # auxiliaries and pronouns, which commands seldom have
    "ruled_out": (-20.0, -20.0),
}
"""Each observation's weight with embeddings, and with words alone, fitted to the benchmark's sentences."""


def score(observed: dict[str, float]) -> float:
    column = 0 if "meaning" in observed else 1
    return sum(WEIGHTS[name][column] * value for name, value in observed.items())


def observe(reading: Reading, index: ToolIndex, past: Sequence[Past], related: dict[int, float]) -> dict[str, float]:
    """`related` tells how near some of the tokens are to the tool among the embeddings."""
    return {"base": 1.0} | _words(reading, index, related) | _values(reading) | _grammar(reading, past)


def _words(reading: Reading, index: ToolIndex, related: dict[int, float]) -> dict[str, float]:
    sentence, profile = reading.sentence, reading.profile
    in_values, heard, named = reading.in_values, reading.heard, reading.is_named_outright
    used = {at for one in reading.fills for at in one.tokens}
    frame = [at for at, senses in enumerate(sentence.senses) if senses and at not in in_values]
    strengths = profile.strengths(sentence)
    support: dict[str, float] = {}
    for at in frame:
        strength, term = strengths[at]
        support[term] = max(support.get(term, 0.0), strength * index.rarity(term))
    support |= {str(one.value): PARAMETER * min(one.mention.score / 3, 1) for one in reading.fills if one.slot.choices}
    unknown = [at for at in frame if not strengths[at][0] and at not in used and not named]
    name = [(heard(term), index.rarity(term)) for term in profile.name]
    is_whole = bool(name) and all(sure > 0.8 for sure, _ in name)
    nearness = {at: min(max(4 * similarity - 0.5, 0.0), 1.0) for at, similarity in related.items()}
    examples = [sum(map(heard, one.terms)) / max(len(one.terms), len(frame), 1) for one in profile.examples]
    return {
        "whole_name": is_whole and len(name) > 1,
        "only_the_name": is_whole and not unknown and bool(reading.missing),
        "name_missed": min(sum(rarity for sure, rarity in name if not sure), 2.0),
        "word_support": min(sum(support.values()), 3.0),
        "best_word": max(support.values(), default=0.0),
        "sentence_share": sum(strengths[at][0] for at in frame) / max(len(frame), 1),
        "example_share": min(max(examples, default=0.0), 1.0),
        "named_outright": named,
        "unknown_words": min(sum(1 if at >= sentence.main else 0.3 for at in unknown), 4),
        "related_words": min(sum(nearness.get(at, 0.0) for at in unknown), 4),
        "related_values": max((nearness.get(at, 0.0) for at in in_values), default=0.0),
        "about_us": any(word in ("you", "your") and at not in in_values for at, word in enumerate(sentence.words)),
        "unknown_verb": sentence.has_verb and 0 in unknown,
        "noun_heard": max((heard(term) for term in profile.name if not actions_of(term)), default=0.0),
    }


def _values(reading: Reading) -> dict[str, float]:
    sentence, fills = reading.sentence, reading.fills
    used = {at for one in fills for at in one.tokens}
    literals = [at for at, token in enumerate(sentence.tokens) if token.is_literal or sentence.is_proper(at)]
    unused = [at for at in literals if at not in used and not reading.profile.is_named_by(sentence.tokens[at].text)]
    free = [one.mention for one in fills if one.mention.is_free]
    return {
        "unused_literals": min(sum(1.0 if sentence.tokens[at].is_literal else 0.5 for at in unused), 2.0),
        "typed_values": min(sum(min(one.mention.score / 3, 1.0) for one in fills if not one.mention.is_free), 3.0),
        "choices": min(sum(min(one.mention.score / 3, 1.0) for one in fills if one.slot.choices), 2.0),
        "shaped_values": min(
            sum(sentence.tokens[one.mention.start].is_literal and one.mention.fit >= 0 for one in fills), 2
        ),
        "names": min(sum(mention.fit > 0.5 for mention in free), 2),
        "misfits": min(sum(max(-one.mention.fit, 0) for one in fills), 3.0),
        "cues": min(sum(min(one.cue / 2, 1.0) for one in fills), 3.0),
        "free_words": min(sum(mention.end - mention.start for mention in free), 5),
        "guesses": min(sum(one.mention.is_free and one.cue < 0.5 for one in fills), 2),
        "missing": min(len(reading.missing), 3),
    }


def _grammar(reading: Reading, past: Sequence[Past]) -> dict[str, float]:
    sentence, profile = reading.sentence, reading.profile
    asked, done, changes = sentence.actions - {"other"}, profile.actions - {"other"}, profile.changes
    nouns = [word for word in sentence.meanings if word and stem(word) in profile.name[-1:]]
    refers = bool(past) and past[0].source == profile.tool.source and not REFERENCES.isdisjoint(sentence.words)
    return {
        "same_action": bool(asked & done),
        "other_action": bool(asked and done and not asked & done) or (asked == {"read"} and changes),
        "question_would_change": sentence.is_question and changes,
        "same_number": (1 if nouns[-1].endswith("s") == profile.is_plural else -1) if nouns else 0,
        "recalled": (bool(reading.recalled) + refers) / 2,
        "statement": sentence.is_statement,
        "question": sentence.is_question,
        "chatter": any(word in SUBJECTS and at not in reading.in_values for at, word in enumerate(sentence.words)),
        "ruled_out": _is_ruled_out(reading),
    }


def _is_ruled_out(reading: Reading) -> bool:
    """Tells whether the sentence has another verb than the tool, or says "not" to a tool that may change things."""
    sentence, profile = reading.sentence, reading.profile
    used = {at for one in reading.fills for at in one.tokens}
    for at, word in enumerate(sentence.words):
        is_denial = word in ("not", "never", "except") or (word == "but" and at + 1 in reading.in_values)
        if at >= sentence.main and at not in used and (is_denial or word == "saying") and not profile.only_reads:
            return True
    if profile.changes and profile.slots and not (reading.fills or reading.missing or reading.recalled):
        return not all(map(reading.heard, profile.name))
    if sentence.is_question:
        return profile.changes and any(is_changing(stem(word)) for word in sentence.meanings)
    if sentence.word(sentence.main) in VAGUE_VERBS or "create" in sentence.actions & profile.actions:
        return False
    is_other_verb = sentence.actions and profile.actions and not profile.strengths(sentence)[sentence.main][0]
    return bool(is_other_verb and (profile.changes or "read" not in sentence.actions))
