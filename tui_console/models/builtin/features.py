"""Describes a possible value by its own words and those around it, as features that the weights score."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from tui_console.models.builtin.cues import cue_before, label_strength
from tui_console.models.builtin.kinds import LINKS, PROSE
from tui_console.models.builtin.mentions import Mention
from tui_console.models.builtin.sentence import Sentence
from tui_console.models.builtin.slots import Slot
from tui_console.models.builtin.tokens import shape
from tui_console.models.builtin.verbs import actions_of
from tui_console.models.builtin.weights import Features
from tui_console.ranking.thesaurus import WORD_CLASSES
from tui_console.ranking.words import stem, terms

REACH = 5
"""How many tokens away a word may still speak of a value."""
NAMES, WORDS = {"proper", "capitals"}, {"word", "action", "ing"}


def word_classes(sentence: Sentence, familiar: Sequence[float]) -> list[str]:
    """Names the sort of each token. One more, at the end, stands for both edges of the sentence."""
    found = []
    for at, (token, word) in enumerate(zip(sentence.tokens, sentence.words, strict=True)):
        own = "own" if familiar[at] > 0.9 else "known" if familiar[at] > 0.25 else ""
        if token.kind != "word":
            found.append(word if token.kind == "mark" else own if own == "own" else token.kind)
        elif sentence.is_proper(at):
            found.append("capitals" if token.text.isupper() else "proper")
        elif not sentence.meanings[at]:
            found.append(next((name for name, words in WORD_CLASSES.items() if word in words), "filler"))
        elif at == 0:
            found.append("own" if familiar[0] == 1 else "verb" if own or len(sentence.senses[0]) > 1 else "first")
        else:
            ending = next((ending for ending in ("ing", "ed", "ly") if word.endswith(ending)), "")
            found.append(own or ending or ("action" if actions_of(stem(word)) else "word"))
    return [*found, "edge"]


class SlotFeatures:
    """Describes one slot's possible values in one sentence."""

    def __init__(self, sentence: Sentence, slot: Slot, classes: list[str]) -> None:
        self._sentence = sentence
        self._slot = slot
        self._classes = classes
        text = "prose" if slot.kind in PROSE and not slot.is_list else "text"
        self._group = text if slot.is_text else "choice" if slot.choices else "number" if slot.is_number else "flag"
        self._sample_shapes = {_shape(sample) for sample in slot.samples}
        self._labels = [label_strength(sentence, at, slot) for at in range(len(sentence.tokens))]
        self._rivals = [stem(word) in slot.rival_labels for word in sentence.meanings]
        self._topics = []
        for token, senses in zip(sentence.tokens, sentence.senses, strict=True):
            said = senses or dict.fromkeys(terms(token.text[:40]), 1.0)
            self._topics.append(max((slot.topics.get(term, 0) * sure for term, sure in said.items()), default=0))
        self.cues = [cue_before(sentence, at, slot) for at in range(len(sentence.tokens))]

    def of_cue(self, start: int) -> Features:
        """Describes the words that announce a value. Only one value can have them."""
        cue = self.cues[start]
        return self._twice({f"cue {cue.kind}": cue.strength, "cue": cue.strength}) | {"cue led": cue.is_led}

    def of_label_after(self, end: int) -> Features:
        strength = self._labels[end] if end < len(self._labels) and self._group != "flag" else 0.0
        return self._twice({"label after": strength, "cue": strength}) if strength else {}

    def of_start(self, start: int) -> Features:
        before, first = self._classes[start - 1], self._classes[start]
        lead = before if not start or self._sentence.is_content(start - 1) else self._sentence.word(start - 1)
        is_first = {"verb", "own", "determiner", "pronoun"}.issuperset(self._classes[:start])
        found: Features = {f"after {before}": 1, f"first {first}": 1, f"lead {lead}": 1}
        earlier = start - 2 - (self._sentence.word(start - 2) == ",")
        is_later = lead in (",", "and") and earlier >= 0 and self._classes[earlier] == first
        found["later in a row"] = 2 * is_later
        label = start - 1 - (lead in LINKS)
        found["rival before"] = label >= 0 and self._rivals[label]
        found |= {"opposed": self.cues[start].kind == "opposed", "direct object": self._slot.is_object and is_first}
        return self._twice(found | self._cut(start) | self._context("left", range(start - 1, -1, -1)))

    def of_end(self, end: int) -> Features:
        found: Features = {f"before {self._classes[end]}": 1, f"last {self._classes[end - 1]}": 1}
        found["rival after"] = any(self._rivals[end : end + 1])
        return self._twice(found | self._cut(end) | self._context("right", range(end, len(self._labels))))

    def of_value(self, mention: Mention) -> Features:
        slot, how, start, end = self._slot, mention.how, mention.start, mention.end
        need = "required" if slot.required else "object" if slot.is_object else "optional"
        found: Features = {f"has {sort}": count for sort, count in Counter(self._classes[start:end]).items()}
        found |= {need: 1, how: 1, f"{how} label": max(self._labels[start:end])}
        found["has rival"] = any(self._rivals[start:end])
        found[f"{how} topic"] = sum(self._topics[start:end]) / (end - start)
        if slot.is_list and isinstance(mention.value, list):
            found["items"] = min(len(mention.value), 4) - 1
            found["more items"] = not {",", "and"}.isdisjoint(map(self._sentence.word, (start - 1, end)))
        found = self._twice(found) | dict.fromkeys([f"{how} {need}", *mention.traits], 1.0)
        return found | self._of_text(mention) if how in ("phrase", "shaped", "quoted") else found

    def _of_text(self, mention: Mention) -> Features:
        slot, classes = self._slot, self._classes[mention.start : mention.end]
        text = str(mention.value[0] if slot.is_list else mention.value)
        is_whole = len(classes) == 1 or slot.is_list or NAMES.issuperset([classes[0], classes[-1]])
        form = _shape(text) if is_whole else "words" if NAMES.isdisjoint(classes) else "mixed"
        found: Features = {f"{self._group} shape {form}": 1, f"{slot.kind} kind shape {form}": 1}
        found[f"{self._group} opened to {self._classes[mention.end] == 'edge'}"] = self.cues[mention.start].opens
        found[f"like a sample {_shape(text) in self._sample_shapes}"] = bool(slot.samples)
        found[f"like an example {self._sentence.tokens[mention.start].kind in slot.shapes}"] = bool(slot.shapes)
        if re.fullmatch(r"(19|20)\d\d", text):
            found[f"year {'year' in slot.topics}"] = 2
        if slot.kind == "place" and (" and " in slot.description or any("," in sample for sample in slot.samples)):
            found[f"place in two parts {',' in text}"] = 1
        with suppress(re.error):  # a tool's pattern may take very long on a long value
            if isinstance(slot.schema.get("pattern"), str) and len(text) <= 24:
                found["shaped" if re.search(slot.schema["pattern"], text) else "opposed"] = 2
        return found

    def _cut(self, at: int) -> Features:
        """Tells whether an edge of a value parts two words that belong together."""
        before, after = self._classes[at - 1], self._classes[at]
        joined = [self._classes[place] for place in (at - 2, at - 1, at, at + 1) if 0 <= place < len(self._classes)]
        is_linked = sum(sort in NAMES for sort in joined) > 1
        return {
            "cuts a name": before in NAMES and after in NAMES,
            "cuts a compound": before in WORDS and after in WORDS,
            f"cuts at of {is_linked}": "of" in (self._sentence.word(at - 1), self._sentence.word(at)),
        }

    def _context(self, side: str, places: range) -> Features:
        """Tells how much the words on one side, up to the next value or clause, are those of the slot."""
        labels, topics = [0.0], [0.0]
        for distance, at in enumerate(places[:REACH]):
            if self._classes[at] in ("number", "quoted", ",", ".", "conjunction"):
                break
            labels.append(self._labels[at] * 0.8**distance)
            topics.append(self._topics[at] * 0.8**distance)
        return {f"{side} label": max(labels), f"{side} topic": min(sum(topics), 1.5)}

    def _twice(self, features: Features) -> Features:
        """Gives each feature for all slots, and once more for this group of them."""
        return features | {f"{self._group} {name}": value for name, value in features.items()}


def _shape(text: str) -> str:
    form = "words" if " " in text else shape(text)
    if form not in ("word", "words") or text.islower():
        return form
    return "capitals" if text.isupper() else "proper"
