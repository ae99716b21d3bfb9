"""What happens on the screen. These events join the console's, so that a controller hears of both in one place."""

from collections.abc import Callable
from dataclasses import dataclass

from textual.widget import Widget

from tui_console.tools.events import Event

Emit = Callable[[Event], object]


@dataclass(frozen=True)
class Invoked(Event):
    """The user has asked for an action, by its key, a click or the palette."""

    action: str


@dataclass(frozen=True)
class TabChosen(Event):
    """A tab was clicked."""

    number: int


@dataclass(frozen=True)
class Focused(Event):
    """A pane's list, or the chat's input, has taken the focus."""

    view: Widget


@dataclass(frozen=True)
class Rearranged(Event):
    """The panes have changed their sizes, or the focus has moved within one."""


@dataclass(frozen=True)
class Edited(Event):
    """The text in the chat's input has changed."""


@dataclass(frozen=True)
class CompletionAsked(Event):
    """The user wants the text in the chat's input completed."""


@dataclass(frozen=True)
class Submitted(Event):
    """The user has sent what was in the chat's input."""

    text: str
    is_stored: bool = False
    """It was recalled from an earlier run, and so has a mask in place of any secret."""


@dataclass(frozen=True)
class Copied(Event):
    """Text is to go to the clipboard."""

    text: str
    what: str
    """For the status line, such as "the result"."""


@dataclass(frozen=True)
class Flash(Event):
    """A few words for the status line to show for a moment."""

    text: str
