"""Names that every provider takes, for tools, properties and calls whose own names it might refuse."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from tui_console.base.text import letters
from tui_console.models.providers.rules import MAX_NAME, SAFE_NAME
from tui_console.tools.tool import Tool


def digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]


def legal(name: str) -> str:
    """Find the nearest name that is safe everywhere. A digest stands in for what is too long or cannot be spelled."""
    plain = re.sub(r"[^A-Za-z0-9_]+", "_", name).strip("_")
    plain = plain if plain[:1].isalpha() else f"x_{plain}"
    return plain if len(plain) <= MAX_NAME and name.isascii() else _marked(plain, name)


def _marked(plain: str, original: str) -> str:
    return f"{plain if len(plain) <= MAX_NAME - 9 else plain[:16] + plain[25 - MAX_NAME :]}_{digest(original, 8)}"


def aliases(wishes: Mapping[str, str], safe: re.Pattern[str] = SAFE_NAME) -> dict[str, str]:
    """Choose a distinct legal name for each key, whatever their order: the one wished for, if it is safe and free."""
    nearest = {key: wish if safe.fullmatch(wish) else legal(wish) for key, wish in wishes.items()}
    rivals, equals = Counter(nearest.values()), Counter(wishes.values())
    return {
        key: name if rivals[name] == 1 or (name == wishes[key] and equals[name] == 1) else _marked(name, key)
        for key, name in nearest.items()
    }


class ToolNames:
    """The table between tools and the names that a model sees."""

    def __init__(self, tools: Sequence[Tool], short: bool = False) -> None:
        """`short` leaves out the source where the rest is unique, which weak models copy more reliably."""
        bare = Counter(tool.name for tool in tools)
        unique = {tool.name: tool for tool in tools if bare[tool.name] == 1}
        self._aliases = aliases(
            {t.id: t.name if short and t.name in unique and t.name != "finish" else _joined(t.id) for t in tools}
        )
        self._tools = unique | {tool.id: tool for tool in tools} | {self._aliases[tool.id]: tool for tool in tools}
        self._loose: dict[str, Tool | None] = {}
        for name, tool in self._tools.items():
            self._loose[letters(name)] = tool if self._loose.get(letters(name), tool) is tool else None

    def alias(self, tool_id: str) -> str:
        """Give the name that a model sees, also for a tool that has gone or that the model made up."""
        return self._aliases.get(tool_id) or legal(_joined(tool_id))

    def find(self, name: str) -> Tool | None:
        return self._tools.get(name)

    def find_loosely(self, name: str) -> Tool | None:
        """Find a tool whatever the case and the separators, as long as only one fits."""
        return self.find(name) or self._loose.get(letters(name))


def _joined(tool_id: str) -> str:
    return tool_id.replace(".", "__", 1)


def call_ids(ids: Iterable[tuple[str, bool]], pattern: str) -> list[str]:
    """Give distinct ids for a history's calls.

    One stays if this model gave it and takes it; the others fit any provider.
    """
    given: dict[str, None] = {}
    for original, own in ids:
        keep = own and original not in given and re.fullmatch(pattern, original)
        given[original if keep else digest(f"{original} {len(given)}", 9)] = None
    return list(given)
