"""Short digests of what a model was shown, by which a recording is known to be stale.

They cover only what the user wrote or chose, so that an upgrade of ours makes no recording stale.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tui_console.console.console import Console
from tui_console.tools.messages import Request
from tui_console.tools.source import compare
from tui_console.tools.tool import Json, Tool

SYSTEM = "system message"
_FOR_OUR_DEFAULT = "You are a helpful assistant. Use the tools when they help, and answer in Markdown."
_FOR_OUR_ROLES = {"translator": "You translate texts and files with the tools, and save a translation when asked to."}
"""What is digested in place of our own system messages, however they read now. Stored digests rest on these words."""


@dataclass(frozen=True)
class UsersPart:
    """What a request holds of the user's own, beside the history."""

    role: str
    system: str
    tools: Sequence[Tool]

    @classmethod
    def of(cls, console: Console, offered: Sequence[Tool]) -> "UsersPart":
        config, sources, name = console.config, console.toolbox.sources, console.role_name
        tools = [tool for tool in offered if not sources[tool.source].bundled]
        of_role = config.roles[name].system_message if name in config.roles else _FOR_OUR_ROLES.get(name)
        parts = [of_role or config.model.system_message or _FOR_OUR_DEFAULT]
        parts += [sources[source].instructions for source in dict.fromkeys(tool.source for tool in tools)]
        return cls(name, config.secrets.mask("".join(f"{part}\n\n" for part in parts if part)), tools)

    def digests(self) -> dict[str, str]:
        """Gives one digest for the system message, and one for each tool by its id."""
        tools = sorted(self.tools, key=lambda tool: tool.id)
        of_tools = {tool.id: digest([tool.name, tool.description, stable(tool.schema)]) for tool in tools}
        return {SYSTEM: digest(self.system), **of_tools}


def digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:8]


def of_call(tool: str, arguments: Json) -> str:
    return f"{tool} {digest(arguments)}"


def of_prompt(request: Request) -> str:
    return digest([request.system, *(message.text for message in request.messages)])


def stable(schema: Any) -> Any:
    """Puts each `required` of a schema in order, since servers often make them from sets."""
    if isinstance(schema, list):
        return [stable(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    ordered = {key: stable(value) for key, value in schema.items() if isinstance(value, (dict, list))}
    if isinstance(ordered.get("required"), list):
        ordered["required"].sort(key=str)
    return schema | ordered


def changes(recorded: dict[str, str], now: dict[str, str]) -> list[str]:
    """Says what differs, as in ["notes.add has changed", "notes.find is new"]."""
    # Version 1 also has a digest for each bundled plugin, under its bare name.
    found = compare({name: value for name, value in recorded.items() if name == SYSTEM or "." in name}, now)
    return [
        *(f"the {name} has changed" if name == SYSTEM else f"{name} has changed" for name in found.changed),
        *(f"{name} is gone" for name in found.removed),
        *(f"{name} is new" for name in found.added),
    ]
