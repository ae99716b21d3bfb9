"""A tool's parameters as the matcher sees them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from tui_console.models.builtin.kinds import FORMATS, KINDS, LEADS_OF_KIND, LEADS_OF_ROLE, MOMENTS, ROLES
from tui_console.models.builtin.numbers import SECONDS
from tui_console.ranking.thesaurus import PREPOSITIONS, word_set
from tui_console.ranking.tool_index import MAX_CHOICES, MAX_DESCRIPTION, summary
from tui_console.ranking.words import meanings, split, stem, terms
from tui_console.tools import schema
from tui_console.tools.tool import Json, Tool

MAX_SLOTS = 60
MAX_NESTING = 2
SAMPLES = re.compile(
    r"\b(?:e\.g\.?|i\.e\.?|such as|for example|like|one of|(?:options|choices|values)(?: are| include)?|can be)"
    r"[,:]?(.*?)(?:\.\s|[);]|\.?$)",
    re.DOTALL | re.I,
)
OWNERS = word_set("owner org organization organisation")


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
    role: str = ""
    """A key of ROLES, if any fits."""
    labels: dict[str, float] = field(default_factory=dict)
    """The stems that name it, each with how surely."""
    topics: dict[str, float] = field(default_factory=dict)
    """The stems of its name and its whole description, each with its share among the tool's slots."""
    rival_labels: set[str] = field(default_factory=set)
    """The stems that name another slot, and not this one."""
    position: int = 0
    shapes: set[str] = field(default_factory=set)
    """The kinds of token with which its values start in the tool's examples."""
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

    @property
    def unit(self) -> str:
        """The unit of time that it counts in, if it names one."""
        return next((word for word in split(f"{self.name} {self.description}") if word in SECONDS and word != "s"), "")

    @property
    def day_format(self) -> str:
        """Gives the strftime format of a date: ISO's, unless the description shows another, such as DD/MM/YYYY."""
        shown = re.search(r"(?:(?:dd|mm|yyyy)[-/.]){1,2}(?:dd|mm|yyyy)", self.description.lower())
        return (shown[0] if shown else "yyyy-mm-dd").replace("dd", "%d").replace("mm", "%m").replace("yyyy", "%Y")


def without_samples(description: str) -> str:
    return SAMPLES.sub(" ", description[:MAX_DESCRIPTION])


def slots_of(tool: Tool) -> list[Slot]:
    slots = _flatten(tool.schema, tool.schema, (), True)[:MAX_SLOTS]
    in_names = Counter(term for slot in slots for term in set(terms(slot.name)))
    in_descriptions = Counter(term for slot in slots for term in set(terms(without_samples(slot.description))))
    said = terms(f"{tool.name} {summary(tool)}")
    topics = [set(terms(f"{slot.name} {slot.description}")) for slot in slots]
    for position, slot in enumerate(slots):
        slot.position = position
        slot.rival_labels = in_names.keys() - terms(slot.name)
        slot.topics = {term: 1 / sum(term in other for other in topics) for term in topics[position]}
        words = split(slot.name)
        slot.kind = _kind(slot)
        slot.role = next((role for word in words for role, names in ROLES.items() if word in names), "")
        gist = re.split(r"[:;(]|\.\s", without_samples(slot.description))[0]
        own = [term for term in terms(gist)[:8] if in_descriptions[term] == 1]
        slot.labels = {
            term: 0.55 for term in own if term not in in_names and (slot.type != "boolean" or term not in said)
        }
        slot.labels |= {term: 1 / in_names[term] for term in terms(slot.name)}
    _order_stay(slots)
    for slot in slots:
        slot.leads = _leads(slot, tool)
    for slot, following in pairwise(slots):
        if slot.is_text and following.is_text and slot.name.lower() in OWNERS:
            slot.half, following.half = 0, 1
    _mark_objects(slots, tool)
    return slots


def _order_stay(slots: list[Slot]) -> None:
    """A journey runs from departure to arrival, but a stay, which lists arrival first, runs the other way."""
    for slot, following in pairwise(slot for slot in slots if slot.kind in MOMENTS):
        if "arrival" in split(slot.name) and "departure" in split(following.name):
            slot.role, following.role = "from", "to"


def _flatten(node: Json, root: Json, path: tuple[str | int, ...], required: bool) -> list[Slot]:
    needed = schema.resolve(node, root).get("required")
    found = []
    for name, whole in schema.properties(node, root).items():
        is_required = required and isinstance(needed, list) and name in needed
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
    if kind := FORMATS.get(str(slot.schema.get("format"))):
        return kind
    head = [word for word in meanings(split(re.split(r"\b(?:to|that|which)\b|[,.(]", slot.description)[0])) if word]
    words = split(slot.name)
    named, described = _kinds_in(words[::-1]), _kinds_in(head[:4])
    if slot.is_number:
        counts = "of" in split(slot.description)[:3] or words[:1] in (["num"], ["number"])
        described = [kind for kind in described if kind != "id" or "id" in head or "s" in split(slot.description)]
        kind = next((kind for kind in named + described if kind in ("id", "limit", "money")), "")
        return "limit" if (kind == "id" and counts and words[-1:] != ["id"]) or (not kind and counts) else kind
    has_day, has_clock = (re.search(hint, slot.description, re.I) for hint in (r"YYYY|ISO.?8601|RFC.?3339", r"HH:MM"))
    if has_day or has_clock or ({*named[:1], *described[:1]} & {*MOMENTS} and not {*named[:1]} - {*MOMENTS}):
        with_day = has_day or {"date", "datetime"} & {*named, *described}
        with_clock = has_clock or {"time", "datetime"} & {*named, *described}
        return "datetime" if with_day and with_clock else "time" if with_clock else "date"
    if named[:1] in (["name"], ["id"]) and named[1:2] and named[1] in ("path", "language", "currency", "color"):
        return named[1] if words[-1] != "id" else "id"
    if named[:1] == ["name"] and named[1:2] and named[1] in ("place", "person", "group"):
        return named[1]
    if "phone" in named or (named[:1] == ["place"] and "host" in described):
        return "phone" if "phone" in named else "host"
    if "email" in described or (named[:1] in ([], ["place"], ["text"]) and described[:1] in (["path"], ["url"])):
        return "email" if "email" in described and named[:1] in ([], ["person"], ["place"]) else (named + described)[0]
    return next((kind for kind in named + described if kind not in ("limit", "money")), "")


def _kinds_in(words: list[str]) -> list[str]:
    return [kind for word in words for kind, names in KINDS.items() if {word, word.removesuffix("s")} & names]


def _leads(slot: Slot, tool: Tool) -> set[str]:
    """From its role or kind, and from how the descriptions speak of it: "the file to write to", "post to a channel"."""
    leads = set(LEADS_OF_ROLE[slot.role] if slot.role else LEADS_OF_KIND.get(slot.kind, ()))
    leads |= {*split(re.split(r"[,.(]", slot.description)[0])[-1:], *split(slot.name)} & PREPOSITIONS
    words = split(summary(tool))
    for at, word in enumerate(words):
        following = [stem(other) for other in meanings(words[at + 1 : at + 4]) if other][:2]
        if (
            word in PREPOSITIONS
            and PREPOSITIONS.isdisjoint(words[at + 1 : at + 3])
            and 1 in map(slot.labels.get, following)
        ):
            leads.add(word)
    return leads


def _mark_objects(slots: list[Slot], tool: Tool) -> None:
    """The required slots that are not a destination; where none is required, the first that names something."""
    objects = [slot for slot in slots if slot.required and slot.role != "to"]
    if not any(slot.required for slot in slots):
        objects = [slot for slot in slots[:1] if slot.is_text and slot.kind in ("name", "query", "path", "place", "id")]
    for slot in objects:
        slot.is_object = True
    nouns = terms(tool.name)[1:] or terms(summary(tool))[1:3]
    for slot in slots:
        is_alone = objects == [slot] and slot.is_text
        if (slot.kind in ("name", "id", "title", "path") or is_alone) and len(terms(slot.name)) == 1:
            slot.labels = {
                noun: 0.6 for noun in nouns if not any(other.labels.get(noun) == 1 for other in slots)
            } | slot.labels
