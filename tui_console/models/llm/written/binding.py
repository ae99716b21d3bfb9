"""Matches a written call to its tool, and its values to the tool's parameters."""

import re

from tui_console.models.llm.written.reading import Written
from tui_console.models.llm.written.syntax import UnreadableCallError
from tui_console.models.request.offer import Offer
from tui_console.tools.tool import Json, Tool


def find_tool(name: str, offer: Offer) -> Tool | None:
    """Find a tool by a loose name, also behind the namespace that some models were trained to put first."""
    bare = re.sub(r"^(functions|tools|default_api)\.", "", name)
    return offer.names.find_loosely(name) or offer.names.find_loosely(bare)


def bind(written: Written, tool: Tool, offer: Offer) -> Json:
    """Give a call's arguments, under their real names. Raises UnreadableCallError."""
    adapted = offer.adapted(tool)
    fields = list(adapted.schema["properties"])
    by_case = {name.lower(): name for name in fields}
    named = {key if key in fields else by_case.get(key.lower(), key): v for key, v in written.arguments.items()}
    free = [name for name in fields if name not in named]
    if len(written.positional) > len(free):
        raise UnreadableCallError("Too many arguments.")
    return adapted.restore(dict(zip(free, written.positional, strict=False)) | named)
