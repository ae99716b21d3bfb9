"""Defines what every model does, and what it may emit while it replies."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from tui_console.tools.messages import Reply, Request
from tui_console.tools.tool import Json


@dataclass(frozen=True)
class Text:
    text: str
    replaces: bool = False
    """It takes the place of all the text that has streamed, some of which has turned out to be something else."""


@dataclass(frozen=True)
class Reasoning:
    text: str
    replaces: bool = False


@dataclass(frozen=True)
class Sent:
    """Exactly what the model was sent, less credentials."""

    body: Json
    tool_tokens: dict[str, int] = field(default_factory=dict)
    """What each offered tool's definition costs, by id."""


@dataclass(frozen=True)
class Note:
    """Something that was done to the request, such as a schema adapted or tools left out, for the inspector."""

    text: str
    tell: bool = False
    """Also say it in the chat, as when history is trimmed."""


Delta = Text | Reasoning | Sent | Note


class ModelError(Exception):
    """The model could not answer. The message is the provider's own, where it gave one."""


class Model(Protocol):
    @property
    def name(self) -> str: ...

    async def reply(self, request: Request, emit: Callable[[Delta], None]) -> Reply:
        """Write one assistant message. The Text that was emitted adds up to its text. Raises ModelError."""
