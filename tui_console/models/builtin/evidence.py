"""Observes what speaks for and against a reading, as features that the weights score."""

import math

from tui_console.models.builtin.allow_list import is_plain_command, is_understood
from tui_console.models.builtin.filling import sureness
from tui_console.models.builtin.reading import Reading
from tui_console.models.builtin.sentence import SUBJECTS
from tui_console.models.builtin.verbs import VAGUE_VERBS, is_changing
from tui_console.models.builtin.weights import Features
from tui_console.ranking.tool_index import PARAMETER, ToolIndex
from tui_console.ranking.words import stem


def observe(reading: Reading, index: ToolIndex) -> Features:
    sentence, profile, fills, heard = reading.sentence, reading.profile, reading.fills, reading.heard
    frame = [at for at, senses in enumerate(sentence.senses) if senses and at not in reading.in_values]
    strengths = profile.strengths(sentence)
    support = {str(one.value): PARAMETER for one in fills if one.slot.choices}
    for strength, term in (strengths[at] for at in frame):
        support[term] = max(support.get(term, 0.0), strength * index.rarity(term))
    unknown = [at for at in frame if not (strengths[at][0] or at in reading.used or reading.is_named_outright)]
    examples = [sum(map(heard, one.terms)) / max(len(one.terms), len(frame), 1) for one in profile.examples]
    values = {at for one in fills for at in range(one.mention.start, one.mention.end)}
    own_words = {word for at, word in enumerate(sentence.words) if word and at not in values}
    return {
        "base": 1.0,
        "tools": math.log(min(len(index.tools), 20)) / 3,  # the more there are, the likelier that one fits
        "word_support": min(sum(support.values()), 3.0),
        "best_word": max(support.values(), default=0.0),
        "example_share": min(max(examples, default=0.0), 1.0),
        "is_an_example": 2.0 * any(one.words == own_words for one in profile.examples),
        "named_outright": 3.0 * reading.is_named_outright,
        "whole_name": bool(profile.name) and all(heard(term) > 0.8 for term in profile.name),
        "name_missed": min(sum(index.rarity(term) for term in profile.name if not heard(term)), 2.0),
        "unknown_words": min(sum(1 if at >= sentence.main else 0.3 for at in unknown), 4),
        "only_the_name": not unknown and bool(reading.missing) and heard(profile.verb) > 0,
        "guesses": min(sum(one.mention.is_free and not one.is_announced for one in fills), 2),
        "about_us": any(word in ("you", "your") for word in sentence.words),
        "typed_values": min(sum(not one.mention.is_free for one in fills), 3),
        "value_scores": min(sum(min(one.score, 8) for one in fills) / 8, 3),
        "missing": min(len(reading.missing), 3),
        "understood": is_understood(reading),
        "plain_command": is_plain_command(reading),
        "same_action": bool(sentence.actions & profile.actions - {"other"}),
        "question": sentence.is_question,
        "question_would_change": sentence.is_question and profile.changes,
        "question_in_general": sentence.is_question and sentence.is_general,
        "statement": sentence.is_statement,
        "subject": any(word in SUBJECTS and at not in reading.in_values for at, word in enumerate(sentence.words)),
    }


def observe_values(reading: Reading) -> Features:
    """Observes what speaks for all of a reading's values being right."""
    sentence, chance = reading.sentence, sureness(reading.fillings)
    unused = [at for at in range(len(sentence.tokens)) if at not in reading.used]
    return {
        "base": 1.0,
        "odds": math.log(chance / (1.02 - chance)),
        "length": math.log(len(sentence.tokens)),
        "unused_numbers": min(sum(sentence.tokens[at].kind == "number" for at in unused), 2),
        "unused_names": min(sum(map(sentence.is_proper, unused)), 3),
    }


def is_ruled_out(reading: Reading) -> bool:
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
