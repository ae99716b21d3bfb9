"""Short stand-ins for what a model was shown, by which a recording is known to be stale."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from tui_console.chat.roles import DATE_PREFIX
from tui_console.models.protocol import Request
from tui_console.tools.tool import Json, Tool

SYSTEM = "system message"


def digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:8]


def of_call(tool: str, arguments: Json) -> str:
    return f"{tool} {digest(arguments)}"


def of_prompt(request: Request) -> str:
    return digest([request.system, *(message.text for message in request.messages)])


def of_offer(system: str, tools: Sequence[Tool], bundled: Collection[str]) -> dict[str, str]:
    """One for each of the user's tools, one for each bundled plugin, and one for the system message less its date."""
    groups: dict[str, list[Any]] = defaultdict(list)
    for tool in sorted(tools, key=lambda tool: tool.id):
        groups[tool.source if tool.source in bundled else tool.id] += [tool.name, tool.description, stable(tool.schema)]
    undated = system.rpartition(DATE_PREFIX)[0] or system
    return {SYSTEM: digest(undated), **{name: digest(group) for name, group in groups.items()}}


def stable(schema: Any) -> Any:
    """A schema with each `required` in order, since servers often make them from sets."""
    if isinstance(schema, list):
        return [stable(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    ordered = {key: stable(value) for key, value in schema.items() if isinstance(value, (dict, list))}
    if isinstance(ordered.get("required"), list):
        ordered["required"].sort(key=str)
    return schema | ordered


def changes(before: dict[str, str], now: dict[str, str]) -> list[str]:
    """For example ["notes.add has changed", "notes.find is new"]."""
    return [
        f"{'the ' * (name == SYSTEM)}{name} {verb}"
        for name in before | now
        if before.get(name) != now.get(name)
        for verb in ["is new" if name not in before else "is gone" if name not in now else "has changed"]
    ]
