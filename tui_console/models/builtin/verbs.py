"""Tells what a tool does to things, from the verbs of its name and description."""

from functools import lru_cache

from tui_console.ranking.thesaurus import word_set
from tui_console.ranking.tool_index import summary
from tui_console.ranking.words import meanings, split, stem, terms
from tui_console.tools.tool import Tool

ACTIONS = {
    "read": "get show list display view see read fetch retrieve print give tell provide check look inspect describe "
    "find search query lookup locate browse count return enumerate grep report obtain grab",
    "create": "create add make new insert register append post compose book schedule reserve submit generate put "
    "log record save write store jot place order",
    "change": "set update change edit modify rename alter adjust switch configure replace move reschedule mark",
    "remove": "delete remove erase drop discard destroy trash clear wipe purge forget cancel kill terminate scrap "
    "revoke uninstall unsubscribe",
    "other": "send forward reply invite assign start stop restart launch deploy turn play pause resume skip lock "
    "unlock close enable disable install upload publish push merge commit approve reject pay refund transfer archive "
    "restore copy undo reset reload quit export import",
}
"""The known verbs, by what they do to things."""
VAGUE_VERBS = word_set("get give make put set turn switch change mark add use go")
"""These say little without the words that follow them."""
READING = word_set("get list find status show search read describe count lookup view info")
ALSO_NOUNS = word_set("order book schedule log record post store reply commit refund transfer archive new")
SAME_VERBS = {
    stem(verb): frozenset(terms(f"{verbs} {others}"))
    for verbs, others in {
        "create add": "make new",
        "set change update": "make switch use turn",
        "switch": "change use set",
        "delete remove erase": "",
        "clear wipe": "delete erase clean empty reset",
        "kill terminate": "",
        "write save store": "",
        "move rename": "",
        "restart reboot": "",
        "show print display": "",
        "start launch run": "",
        "book reserve": "",
        "quit exit": "",
    }.items()
    for verb in verbs.split()
}
"""For a tool's verb, those that give the same command. They are much closer than the thesaurus's synonyms."""


@lru_cache(maxsize=10_000)
def actions_of(term: str) -> frozenset[str]:
    """Gives the keys of ACTIONS under which a stem is listed."""
    return frozenset(action for action, verbs in ACTIONS.items() if term in map(stem, verbs.split()))


def is_changing(term: str) -> bool:
    return bool(actions_of(term) - {"read"})


def is_inflected(word: str) -> bool:
    return word != stem(word) and word.endswith(("ed", "ing", "s"))


def verb_of(tool: Tool) -> str:
    """Picks the stem in a tool's name that is most likely its verb: "cancel" for `order_cancel`."""
    words = [word for word in meanings(split(tool.name)) if word]
    opening = terms(summary(tool))[:1]

    def likelihood(word: str) -> tuple[bool, ...]:
        is_known = bool(actions_of(stem(word))) and not (is_inflected(word) or word in ALSO_NOUNS)
        return is_known and word == words[0], stem(word) in opening, is_known, word not in split(tool.source)

    return stem(max(words, key=likelihood, default=""))


def only_reads(tool: Tool) -> bool:
    """Tells whether a tool says that it changes nothing or, if it says nothing, has a name that only reads."""
    if tool.is_read_only or tool.needs_approval or tool.annotations.get("readOnlyHint") is False:
        return tool.is_read_only
    words, described = split(tool.name) or [""], split(summary(tool))
    if not {"and", "or", "then"}.isdisjoint([*words, *described[1:2]]):
        return False
    others = words[-1:] if words[0] in ("get", "find", "show", "read", "describe") else words
    if any(is_changing(stem(word)) and not (is_inflected(word) or word in ALSO_NOUNS) for word in others):
        return False
    opening = stem(described[0]) if described else None
    if opening and (is_changing(opening) or (opening == stem(words[0]) and words[0] not in READING)):
        return False  # "Post a status", and "Shuffle a list" for `shuffle_list`
    first = next((word for word in words if word not in split(tool.source)), words[0])
    return first in READING or words[-1] in READING
