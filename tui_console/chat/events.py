"""What happens in a chat."""

import time
from dataclasses import dataclass, field

from tui_console.models.protocol import Reasoning, Sent, Text
from tui_console.tools.call import Call, CallState
from tui_console.tools.events import Event
from tui_console.tools.messages import Message, Reply, Request, Usage


@dataclass(eq=False)
class Exchange:
    """One request to a model, and what came of it."""

    model: str
    parent: Call | None = None
    """The call whose tool asked."""
    aside: bool = False
    """A tool or a server asked, so the answer is not part of the chat."""
    state: CallState = "running"
    started: float = field(default_factory=time.time)
    ms: float = 0.0
    sent: Sent | None = None
    notes: list[str] = field(default_factory=list)
    streamed: list[str] = field(default_factory=list)
    """The text so far, until there is a reply."""
    reply: Reply | None = None
    error: str | None = None


@dataclass
class Turn:
    """What came of one message from the user."""

    answer: str = ""
    calls: list[Call] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    error: str | None = None
    """Why there is no answer: the model failed, or ran out of rounds."""
    out_of_rounds: bool = False


@dataclass(frozen=True)
class ExchangeStarted(Event):
    exchange: Exchange
    request: Request


@dataclass(frozen=True)
class ExchangeUpdated(Event):
    """Its `sent` or its notes changed."""

    exchange: Exchange


@dataclass(frozen=True)
class Streamed(Event):
    exchange: Exchange
    delta: Text | Reasoning


@dataclass(frozen=True)
class ExchangeEnded(Event):
    exchange: Exchange


@dataclass(frozen=True)
class TurnStarted(Event):
    pass


@dataclass(frozen=True)
class TurnEnded(Event):
    turn: Turn


@dataclass(frozen=True)
class MessageAdded(Event):
    message: Message


@dataclass(frozen=True)
class HistoryCleared(Event):
    pass


@dataclass(frozen=True)
class ScreenCleared(Event):
    pass


@dataclass(frozen=True)
class Rewound(Event):
    """The last turn was taken back."""


@dataclass(frozen=True)
class Reloaded(Event):
    """A source has started again with other code, so earlier results may no longer hold."""

    source: str
    time: float


@dataclass(frozen=True)
class ChatOpened(Event):
    """A new or a saved chat has replaced the one that was open."""
