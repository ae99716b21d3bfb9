"""What a model is asked, by the chat or by a tool, and what it replies. Nothing here is in any provider's format."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tui_console.tools.tool import Image, Json, Tool


@dataclass(frozen=True)
class ToolRequest:
    """A call that a model asks for."""

    id: str
    tool: str
    """The tool's id, or the name as the model gave it if no tool has that."""
    arguments: Json
    problem: str | None = None
    """Why it must not run, such as arguments that were cut off."""
    extras: Json = field(default_factory=dict)
    """What the provider wants back with it, unchanged."""
    is_guess: bool = False
    """The built-in model is not sure that the user meant this, so it runs only once the user confirms it."""


@dataclass(frozen=True)
class Message:
    """Each of an assistant message's calls is followed by exactly one "tool" message, in order."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: tuple[ToolRequest, ...] = ()
    call_id: str = ""
    """For a result, the id of its ToolRequest."""
    failed: bool = False
    images: tuple[Image, ...] = ()
    reasoning: str = ""
    extras: Json = field(default_factory=dict)
    """What the provider wants back, unchanged, such as thinking blocks. Saved with the chat."""
    model: str = ""
    """The model that wrote it."""


@dataclass(frozen=True)
class Request:
    system: str
    messages: Sequence[Message]
    """The whole history; the model trims its own copy."""
    tools: Sequence[Tool] = ()
    """All that the role allows; the model shortlists its own copy."""
    max_tokens: int | None = None


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    """In US dollars; 0 where the price is not known."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens, self.cost + other.cost
        )


@dataclass(frozen=True)
class Reply:
    message: Message
    usage: Usage = Usage()
    cut_off: bool = False
    """The provider ended the text early, at a limit of tokens or by a filter."""
