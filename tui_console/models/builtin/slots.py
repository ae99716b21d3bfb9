"""A tool's parameters as the matcher sees them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

from tui_console.models.builtin.kinds import FORMATS, KINDS, LEADS_OF_KIND, LEADS_OF_NAME, MOMENTS
from tui_console.models.builtin.quantities import SECONDS
from tui_console.models.builtin.sentence import Sentence
from tui_console.ranking.thesaurus import PREPOSITIONS
from tui_console.ranking.tool_index import MAX_CHOICES, MAX_DESCRIPTION, summary
from tui_console.ranking.words import meanings, split, squash, terms
from tui_console.tools import schema
from tui_console.tools.tool import Json, Tool

MAX_SLOTS = 60
MAX_NESTING = 2
SAMPLES = re.compile(
    r"\b(?:e\.g\.?|i\.e\.?|such as|for example|like|one of|(?:options|choices|values)(?: are| include)?|can be)"
    r"[,:]?(.*?)(?:\.\s|[);]|\.?$)",
    re.DOTALL | re.I,
)
KIND_OF_WORD = {word: kind for kind, words in KINDS.items() for word in words.split()}


@dataclass(eq=False)
class Slot:
    """One value that a sentence can give. The fields of a nested object are slots of their own."""

    path: tuple[str | int, ...]
    schema: Json
    """That of one item, if it is a list."""
    type: str
    is_list: bool
    required: bool
    description: str
    choices: list[Any]
    """The only values allowed, if the schema names them."""
    samples: list[str]
    """Some of the values allowed."""
    kind: str = ""
    """A key of KINDS, if any fits."""
    labels: dict[str, float] = field(default_factory=dict)
    """The stems that name it, each with how surely."""
    rivals: set[str] = field(default_factory=set)
    """The stems that name another slot, and the words that lead up to one, but not to this one."""
    position: int = 0
    leads: set[str] = field(default_factory=set)
    """The words, mostly prepositions, that lead up to its value."""
    is_object: bool = False
    """It is what the tool acts on, so its value may follow the verb with nothing to announce it."""
    half: int | None = None
    """Which half of `owner/name` it takes."""

    @property
    def name(self) -> str:
        return str(self.path[-1])

    @property
    def is_number(self) -> bool:
        return self.type in ("integer", "number")

    @property
    def is_text(self) -> bool:
        return self.type == "string" and not self.choices

    @cached_property
    def unit(self) -> str:
        """Gives the unit of time that it counts in, if it names one."""
        return next((word for word in split(f"{self.name} {self.description}") if word in SECONDS and word != "s"), "")

    @cached_property
    def has_parts(self) -> bool:
        """Tells whether it wants a place in two parts, as "Reno, NV" is."""
        return self.kind == "place" and bool(re.search(r" and |[A-Z]\w+, [A-Z]", self.description))

    def label_strength(self, sentence: Sentence, at: int) -> float:
        """Tells how surely a token names this slot."""
        token, senses = sentence.tokens[at], sentence.senses[at]
        if token.kind in ("word", "name", "code", "quoted") and squash(token.text) == squash(self.name):
            is_plain_word = not sentence.meanings[at] and token.kind == "word"  # a parameter named "a" or "to"
            return float(not is_plain_word or sentence.word(at + 1) in ("=", ":"))
        return max((sure * self.labels.get(term, 0.0) for term, sure in senses.items()), default=0.0)


def without_samples(description: str) -> str:
    return SAMPLES.sub(" ", description[:MAX_DESCRIPTION])


def slots_of(tool: Tool) -> list[Slot]:
    slots = _flatten(tool.schema, tool.schema, (), True)[:MAX_SLOTS]
    in_names = Counter(term for slot in slots for term in set(terms(slot.name)))
    in_descriptions = Counter(term for slot in slots for term in set(terms(without_samples(slot.description))))
    said = terms(f"{tool.name} {summary(tool)}")
    for position, slot in enumerate(slots):
        slot.position = position
        slot.kind = _kind(slot)
        slot.leads = _leads(slot)
        gist = re.split(r"[:;(]|\.\s", without_samples(slot.description))[0]
        own = [term for term in terms(gist)[:8] if in_descriptions[term] == 1 and term not in in_names]
        slot.labels = {term: 0.55 for term in own if slot.type != "boolean" or term not in said}
        slot.labels |= {term: 1 / in_names[term] for term in terms(slot.name)}
    leads = {lead for slot in slots for lead in slot.leads}
    for slot in slots:
        slot.rivals = (in_names.keys() - terms(slot.name)) | (leads - slot.leads)
        names_first = slot is slots[0] and slot.is_text and slot.kind in ("name", "query", "path", "place", "id")
        is_needed = any(other.required for other in slots)
        slot.is_object = slot.required and "onto" not in slot.leads if is_needed else names_first
    for slot, following in pairwise(slots):
        if slot.is_text and following.is_text and slot.name.lower() in ("owner", "org", "organization"):
            slot.half, following.half = 0, 1
    return slots


def _flatten(node: Json, root: Json, path: tuple[str | int, ...], required: bool) -> list[Slot]:
    found = []
    for name, whole in schema.properties(node, root).items():
        is_required = required and name in schema.required(node, root)
        outer = _main_branch(whole, root)
        is_list = outer.get("type") == "array"
        item = schema.resolve(outer.get("items"), root) if is_list else whole
        inner = _main_branch(item, root)
        if inner.get("properties") and sum(isinstance(step, str) for step in path) < MAX_NESTING:
            found += _flatten(inner, root, (*path, name, 0) if is_list else (*path, name), is_required)
            continue
        description = str(whole.get("description") or inner.get("description") or "")[:MAX_DESCRIPTION]
        choices = [choice for choice in schema.choices(item, root)[:MAX_CHOICES] if choice is not None]
        kind = str(inner.get("type") or "string")
        samples = _samples(inner, description)
        found.append(Slot((*path, name), inner, kind, is_list, is_required, description, choices, samples))
    return found


def _main_branch(node: Json, root: Json) -> Json:
    return next((branch for branch in schema.alternatives(node, root) if branch.get("type") != "null"), {})


def _samples(node: Json, description: str) -> list[str]:
    listed = node["examples"][:MAX_CHOICES] if isinstance(node.get("examples"), list) else []
    named = [part for found in SAMPLES.findall(description) for part in re.split(r",|\bor\b|\band\b", found)]
    if listing := re.search(r"(?:^|[:(] ?)((?:['\"]?[\w-]+['\"]?(?:, |,? or | ?\| ?))+['\"]?[\w-]+)", description):
        named += re.split(r",|\||\bor\b", listing[1])
    named += re.findall(r"(?<!\w)['\"]([^'\"]+)['\"](?!\w)", description)
    found = [*listed, *(part.strip(" '\"`") for part in named), node.get("default")]
    return [sample for sample in found if sample and isinstance(sample, str)]


def _kind(slot: Slot) -> str:
    declared = str(slot.schema.get("format"))
    if (kind := FORMATS.get(declared, declared)) in KINDS:
        return kind
    head = [word for word in meanings(split(re.split(r"\b(?:to|that|which)\b|[,.(]", slot.description)[0])) if word]
    words = split(slot.name)
    named, described = _kinds_in(words[::-1]), _kinds_in(head[:4])
    if slot.is_number:
        return "id" if "id" in _kinds_in(words[-1:]) else "money" if "money" in named + described else ""
    has_day, has_clock = (re.search(hint, slot.description, re.I) for hint in (r"YYYY|ISO.?8601|RFC.?3339", r"HH:MM"))
    if has_day or has_clock or ({*named[:1], *described[:1]} & {*MOMENTS} and not {*named[:1]} - {*MOMENTS}):
        with_day = has_day or {"date", "datetime"} & {*named, *described}
        with_clock = has_clock or {"time", "datetime"} & {*named, *described}
        return "datetime" if with_day and with_clock else "time" if with_clock else "date"
    if words[-1:] in (["name"], ["code"], ["address"]) and named[1:]:  # "file_name" is a path
        return named[1]
    if "email" in described and named[:1] in ([], ["person"], ["place"]):
        return "email"
    return next((kind for kind in named + described if kind != "money"), "")


def _kinds_in(words: list[str]) -> list[str]:
    return [kind for word in words if (kind := KIND_OF_WORD.get(word) or KIND_OF_WORD.get(word.removesuffix("s")))]


def _leads(slot: Slot) -> set[str]:
    """Finds them by the slot's name or kind, and by how its description ends: "the file to write to"."""
    words = split(slot.name)
    if slot.kind in MOMENTS and {"arrival", "departure"}.intersection(words):
        return {"from", "to", "on", "at"}  # a journey starts with its departure, and a stay with its arrival
    by_name = next((leads for word in words for names, leads in LEADS_OF_NAME.items() if word in names.split()), "")
    ending = split(re.split(r"[,.(]", slot.description)[0])[-1:]
    return {*(by_name or LEADS_OF_KIND.get(slot.kind, "")).split(), *PREPOSITIONS.intersection(words + ending)}
