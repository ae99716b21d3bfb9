"""The one stream of events that the screen, saved chats and `--json` are views of."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:  # the screen's first paint imports this file
    from tui_console.secrets.masking import Secrets
    from tui_console.tools.call import Call, Frame


class Event:
    """Each layer adds the kinds that it needs."""


@dataclass(frozen=True)
class Notice(Event):
    """Something that the console itself tells the user."""

    text: str
    level: Literal["info", "warning", "error"] = "info"


@dataclass(frozen=True)
class Activity(Event):
    """Background work for the status line, such as a download. Empty text ends it."""

    key: str
    text: str


@dataclass(frozen=True)
class CallStarted(Event):
    call: Call


@dataclass(frozen=True)
class CallUpdated(Event):
    """Its state, progress, logs or frames changed."""

    call: Call


@dataclass(frozen=True)
class CallEnded(Event):
    call: Call


@dataclass(frozen=True)
class SourceChanged(Event):
    """A source came, went, or changed its state or tools."""

    name: str
    loaded: bool = False
    """It has just become ready, with new code or a new connection."""
    renewed: bool = False
    """It was loaded on purpose, as after a save, and has not merely come back from a crash."""


@dataclass(frozen=True)
class SourceLogged(Event):
    """A source's log or frames grew."""

    name: str
    frame: Frame | None = None
    """The new frame, where it is one."""


class Events:
    """Listeners run at once, on the event loop's thread. They get notices and activities with secrets masked."""

    def __init__(self, secrets: Secrets | None = None) -> None:
        self._secrets = secrets
        self._listeners: tuple[Callable[[Event], object], ...] = ()

    def subscribe(self, listener: Callable[[Event], object]) -> Callable[[], None]:
        """Returns the function that unsubscribes."""

        def unsubscribe() -> None:
            self._listeners = tuple(other for other in self._listeners if other is not listener)

        self._listeners += (listener,)
        return unsubscribe

    def emit(self, event: Event) -> None:
        if self._secrets and isinstance(event, Notice | Activity):
            event = self._secrets.mask(event)
        for listener in self._listeners:
            listener(event)
