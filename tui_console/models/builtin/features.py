"""Describes a possible value by its words and those around it, and scores such features by the fitted weights."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from tui_console.models.builtin.kinds import LINKS, OPENERS, PROSE
from tui_console.models.builtin.mentions import Mention, Mentions
from tui_console.models.builtin.sentence import Sentence
from tui_console.models.builtin.slots import Slot
from tui_console.models.builtin.tokens import shape
from tui_console.models.builtin.verbs import actions_of
from tui_console.ranking.thesaurus import DETERMINERS, PREPOSITIONS, WORD_CLASSES
from tui_console.ranking.words import stem

Features = dict[str, float]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, Features] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
"""The tables that `benchmarks.fit` writes: "values" fills parameters, "words" and "embeddings" choose a tool, and
below 0 "asking" asks before a call."""
REACH = 5
"""How many tokens away a word may still speak of a value."""
STRONG = 2.0
"""The value of a feature that holds in any domain. A larger value lets the fit trust it on fewer sentences."""
NAMES = {"proper", "capitals", "proper own"}


def weigh(features: Features, table: str = "values") -> float:
    weights = WEIGHTS[table]
    return sum(weights.get(name, 0.0) * value for name, value in features.items())


def word_classes(mentions: Mentions, familiar: Sequence[float]) -> list[str]:
    """Names the sort of each token. One more, at the end, stands for both edges of the sentence."""
    sentence, found = mentions.sentence, []
    for at, (token, word) in enumerate(zip(sentence.tokens, sentence.words, strict=True)):
        own = "own" if familiar[at] > 0.9 else "known" if familiar[at] > 0.25 else ""
        if any(moment.day and moment.start <= at < moment.end for moment in mentions.moments):
            found.append("moment")
        elif token.kind != "word":
            found.append(word if token.kind == "mark" else own if own == "own" else token.kind)
        elif sentence.is_proper(at):
            found.append("proper own" if own else "capitals" if token.text.isupper() else "proper")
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
        self._need = "required" if slot.required else "object" if slot.is_object else "optional"
        self._labels = [*(slot.label_strength(sentence, at) for at in range(len(sentence.tokens))), 0.0, 0.0]
        self._rivals = [*(stem(word) in slot.rivals for word in sentence.meanings), False]

    def cues(self, start: int, end: int) -> list[tuple[Features, range]]:
        """Lists the ways in which words may announce a value, with the tokens that each takes. The first takes none."""
        found: list[tuple[Features, range]] = [({}, range(start, end))]
        if self._group != "flag" and (before := self._cue_before(start)):
            found.append((before[0], range(before[1], end)))
        if self._group != "flag" and self._labels[end]:
            after = self._cue("label after", self._labels[end])
            found += [(cue | after | {"cues both": bool(cue)}, range(tokens.start, end + 1)) for cue, tokens in found]
        return found

    def of_start(self, start: int) -> Features:
        word = self._sentence.word(start - 1)
        before = word if word and not self._sentence.is_content(start - 1) else self._classes[start - 1]
        found: Features = {f"after {self._classes[start - 1]}": 1, f"after {before}": 1}
        found[f"first {self._classes[start]}"] = 1
        found["rival before"] = self._rivals[start - 1 - (word in LINKS)]
        lead = self._sentence.word(self._before_determiners(start))
        found["rival lead"] = STRONG * (lead in self._slot.rivals & PREPOSITIONS)
        found["left labels"] = self._context(range(start - 1, -1, -1))
        return self._twice(found | self._cut(start))

    def of_end(self, end: int) -> Features:
        found: Features = {f"before {self._classes[end]}": 1, f"last {self._classes[end - 1]}": 1}
        found["right labels"] = self._context(range(end, len(self._sentence.tokens)))
        return self._twice(found | self._cut(end))

    def of_value(self, mention: Mention) -> Features:
        slot, start, end = self._slot, mention.start, mention.end
        found: Features = {f"has {sort}": count for sort, count in Counter(self._classes[start:end]).items()}
        found |= {mention.how: 1, "has rival": any(self._rivals[start:end])}
        if slot.is_list and isinstance(mention.value, list):
            found["items"] = min(len(mention.value), 4) - 1
            found["more items"] = not {",", "and"}.isdisjoint(map(self._sentence.word, (start - 1, end)))
        found = self._twice(found) | dict.fromkeys(
            [self._need, f"{self._need} {mention.is_free}", *mention.traits], STRONG
        )
        if mention.how in ("phrase", "shaped", "quoted"):
            text = str(mention.value[0] if slot.is_list else mention.value)
            found[f"{slot.kind} kind shape {_shape(text)}"] = 1
            found[f"opened to {self._classes[end] == 'edge'}"] = STRONG * (self._sentence.word(start - 1) in OPENERS)
            found[f"in parts {',' in text}"] = STRONG * slot.has_parts
        return found

    def _cue_before(self, start: int) -> tuple[Features, int] | None:
        """Reads back from a value, through `[lead] [the] [label] [link] [the]`, and tells where that starts."""
        sentence, labels, leads = self._sentence, self._labels, self._slot.leads
        at = self._before_determiners(start)
        is_linked = sentence.word(at) in LINKS | OPENERS and labels[at - 1] > 0
        if not is_linked and (not labels[at] or at < start - 1 or (at == 0 and sentence.has_verb)):
            at -= sentence.word(at) == "than"
            return (self._cue("lead", 1), at) if sentence.word(at) in leads | OPENERS else None
        label = at - is_linked
        first = label - (label > 1 and labels[label - 1] > 0)
        found = self._cue("link" if is_linked else "label", max(labels[first], labels[label]))
        lead = self._before_determiners(first)
        return (found | {"led": 1}, lead) if sentence.word(lead) in leads else (found, first)

    def _cue(self, kind: str, strength: float) -> Features:
        return self._twice({kind: STRONG * strength}) | {f"{self._need} cue": STRONG * strength}

    def _before_determiners(self, start: int) -> int:
        return next(at for at in range(start - 1, -2, -1) if self._sentence.word(at) not in DETERMINERS - {"that"})

    def _cut(self, at: int) -> Features:
        """Tells whether an edge of a value parts two words that belong together."""
        is_at_of = "of" in (self._sentence.word(at - 1), self._sentence.word(at))
        return {"cuts a name": {self._classes[at - 1], self._classes[at]} <= NAMES, "cuts at of": is_at_of}

    def _context(self, places: range) -> float:
        """Tells how much the words on one side, up to the next value or clause, name the slot."""
        near = takewhile(lambda at: self._classes[at] not in ("number", "quoted", ",", ".", "conjunction"), places)
        return min(sum(self._labels[at] * 0.8**distance for distance, at in zip(range(REACH), near, strict=False)), 1.5)

    def _twice(self, features: Features) -> Features:
        """Gives each feature for all slots, and once more for this group of them."""
        return features | {f"{self._group} {name}": value for name, value in features.items()}


def _shape(text: str) -> str:
    form = "words" if " " in text else shape(text)
    if form not in ("word", "words") or text.islower():
        return form
    return "capitals" if text.isupper() else "proper" if (text[0] + text.rpartition(" ")[2][:1]).isupper() else "mixed"
