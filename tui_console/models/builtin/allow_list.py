"""Decides whether a reading may run unasked. Whatever is not allowed here is a guess, which the user must confirm."""

from tui_console.models.builtin.filling import Fill
from tui_console.models.builtin.kinds import MOMENTS, OPENERS, PROSE
from tui_console.models.builtin.profile import Example
from tui_console.models.builtin.reading import Reading
from tui_console.models.builtin.sentence import REFERENCES
from tui_console.models.builtin.verbs import ALSO_NOUNS, SAME_VERBS, VAGUE_VERBS, is_inflected
from tui_console.ranking.thesaurus import AUXILIARIES, DETERMINERS, PREPOSITIONS, PRONOUNS, word_set
from tui_console.ranking.words import PARTICLES, split, stem, terms

SMALL_WORDS = word_set("a an the my our your this me to of for in on at with as from by into and called named , : =")
IN_TEXT = DETERMINERS | PREPOSITIONS | PRONOUNS | {"and", *PARTICLES}
"""The stop words that an unquoted text may hold. With "if" or "is", it may have swallowed another clause."""


def is_plain_command(reading: Reading) -> bool:
    """Tells whether a sentence orders this tool outright: by its name, in its own verb, or as an example does."""
    sentence, profile = reading.sentence, reading.profile
    if not sentence.is_direct or sentence.word(1) == "of":
        return False
    if reading.is_named_outright:
        return is_understood(reading, frozenset(sentence.words[:3]))
    follows = any(_follows(reading, example) for example in profile.examples)
    has_its_verb = any(_starts_with(reading, verb) for verb in profile.verbs) and _says_on_what(reading)
    return (follows or has_its_verb) and is_understood(reading, profile.example_words)


def is_understood(reading: Reading, also: frozenset[str] = frozenset()) -> bool:
    """Tells whether every value is evident, and every other word is the tool's own, a small one, or one of `also`."""
    sentence, profile, fills = reading.sentence, reading.profile, reading.fills
    values = {at for one in fills for at in (*range(one.mention.start, one.mention.end), *one.mention.also)}
    allowed = SMALL_WORDS.union(also, split(profile.tool.name), *(one.slot.leads for one in fills))
    if reading.recalled:
        allowed |= REFERENCES
    own = profile.subject if fills else profile.subject | profile.summary
    unfilled = {slot.name for slot in profile.slots if slot.type == "boolean"} - {one.slot.name for one in fills}
    nearness = 0.8 if "remove" in profile.actions or profile.tool.needs_approval else 0.5

    def is_accounted_for(at: int) -> bool:
        senses = sentence.senses[at]
        if at not in values and sentence.word(at) in unfilled:
            return False  # "append", where the flag of that name was missed
        if at in values or sentence.word(at) in allowed or sentence.ends_phrase(at):
            return True
        if at == 0 and any(_starts_with(reading, verb) for verb in (*profile.verbs, *map(stem, also))):
            return True
        is_own = any(senses.get(term, 0) > nearness for term in own - profile.verbs)
        is_label = any(one.slot.label_strength(sentence, at) > 0.5 for one in fills)
        return is_own or is_label or profile.is_named_by(sentence.tokens[at].text)

    unannounced = [one for one in fills if not one.is_announced and (one.mention.is_free or one.slot.is_number)]
    could_swap = any(
        one.slot.is_number == other.slot.is_number and (one.mention.is_free or one.slot.kind != other.slot.kind)
        for at, one in enumerate(unannounced)
        for other in unannounced[:at]
    )
    are_evident = reading.is_recall_sure and not could_swap and all(_is_evident(reading, one) for one in fills)
    return are_evident and all(map(is_accounted_for, range(len(sentence.tokens))))


def _follows(reading: Reading, example: Example) -> bool:
    """Tells whether a sentence starts as an example does, and says as much of the tool."""
    sentence, nouns = reading.sentence, example.terms - {example.verb}
    is_vague = sentence.meanings[0] in VAGUE_VERBS - {"add"} and not _nouns_said(reading)
    values = {sentence.word(one.mention.start) for one in reading.fills if one.mention.is_free}
    if is_vague and values - {"", *split(" ".join(reading.profile.tool.examples))}:
        return False  # "use gpt-4o" allows no "use caution"
    first = 1 if sentence.word(0) in DETERMINERS else 0
    starts_with_value = any(first == one.mention.start and not one.mention.is_free for one in reading.fills)
    starts_alike = _starts_with(reading, example.verb) if example.verb else starts_with_value
    says_as_much = _nouns_said(reading) >= len(nouns) or all(map(reading.heard, nouns))
    return starts_alike and says_as_much and bool(example.words)


def _nouns_said(reading: Reading) -> int:
    """Counts the words after the verb that say what the tool acts on."""
    sentence = reading.sentence
    places = [at for at in range(1, len(sentence.tokens)) if at not in reading.in_values and sentence.word(at) != "new"]
    return sum(not reading.profile.subject.isdisjoint(sentence.senses[at]) for at in places)


def _starts_with(reading: Reading, verb: str) -> bool:
    """Takes the verb as a command has it, so not "deleted", and with no typo but swapped or lost letters."""
    sentence = reading.sentence
    typed, spelled = sentence.word(0), sentence.spellings[0].lower().removeprefix("re-")
    is_slip = sorted(typed) == sorted(spelled) or 5 <= len(typed) < len(spelled)
    word = spelled if is_slip and spelled != typed else sentence.meanings[0] or typed
    return not is_inflected(word) and stem(word) in SAME_VERBS.get(verb, {verb})


def _says_on_what(reading: Reading) -> bool:
    """A verb alone does not choose a tool: "clear" is not yet `clear_history`, nor "log in" `log_out`."""
    sentence, profile = reading.sentence, reading.profile
    if {"all", "in", *PARTICLES}.intersection(split(profile.tool.name)).difference(sentence.words):
        return False
    filled = {term for one in reading.fills for term in terms(one.slot.name)}
    named = set(profile.name) - profile.verbs or set(terms(profile.tool.name)) - profile.verbs
    nouns = [term in filled or reading.heard(term) > 0 for term in named]
    is_surely_verb = profile.actions or profile.verb == profile.opening
    if not (is_surely_verb and (reading.fills or reading.recalled or reading.missing)):
        return all(nouns) or (len(profile.summary) > 1 and all(map(reading.heard, profile.summary)))
    if not nouns or _nouns_said(reading):
        return True
    starts = [one.mention.start for one in reading.fills if one.mention.is_free]
    may_be_noun = sentence.word(0) in ALSO_NOUNS and 1 in starts and sentence.tokens[1].text.isalpha()  # "archive size"
    is_loose = any(sentence.word(0) in VAGUE_VERBS or sentence.word(start - 1) in DETERMINERS for start in starts)
    return not (is_loose or may_be_noun)


def _is_evident(reading: Reading, one: Fill) -> bool:
    sentence, mention, slot = reading.sentence, one.mention, one.slot
    start, end = mention.start, mention.end
    is_id = slot.kind == "id" or (slot.is_number and "remove" in reading.profile.actions)
    if is_id and not any(sentence.meanings[1:start]) and any(sentence.meanings[end : end + 1]):
        return False  # "delete 3 tasks"
    if not mention.is_free:
        return mention.how != "near"
    if sentence.word(start - 1) == "=":
        return end == start + 1
    if slot.kind in ("url", "email", "color", *MOMENTS) or not (one.is_announced or slot.required or slot.is_object):
        return False
    strays = PREPOSITIONS - {"of", "to", "on"} | (DETERMINERS if slot.kind == "text" else frozenset())
    if not one.is_announced and (sentence.word(start - 1) in strays or (slot.kind == "path" and start == 1)):
        return False  # "delete them with care", "write the report to a.txt", "reset button"
    if all(word == "new" or stem(word) in reading.profile.name for word in sentence.words[start:end]):
        return False
    if "create" in reading.profile.actions and any(token.is_literal for token in sentence.tokens[start:end]):
        return all(map(sentence.is_content, range(start, end)))  # a command line
    is_text = slot.kind in PROSE and (slot.kind != "title" or reading.profile.actions.isdisjoint({"change", "remove"}))
    small = IN_TEXT if is_text and not slot.is_list else word_set("of the and ,")
    if is_text and sentence.word(start - 1) in ("saying", "says", "that", "because", ":"):
        small |= AUXILIARIES
    if not all(sentence.is_content(at) or sentence.word(at) in small for at in range(start, end)):
        return False
    is_name = sentence.is_proper(start) and sentence.is_proper(end - 1)
    is_bounded = end == start + 1 or max(one.tokens) == end or sentence.word(start - 1) in OPENERS
    return is_text or is_name or is_bounded or (slot.is_list and len(mention.value) > 1)
