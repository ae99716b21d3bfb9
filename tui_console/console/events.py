"""What the console as a whole reports."""

from dataclasses import dataclass

from tui_console.tools.call import Call
from tui_console.tools.events import Event
from tui_console.tools.host import Elicited


@dataclass(frozen=True)
class SettingsChanged(Event):
    """The config, the model or the role is no longer what it was."""


@dataclass(frozen=True)
class FormAnswered(Event):
    """The user has answered a server's form."""

    source: str
    answer: Elicited


@dataclass(frozen=True)
class Reran(Event):
    """A call has been run again."""

    call: Call
    changes: list[str]
    """The diff against the last result."""


@dataclass(frozen=True)
class QuitAsked(Event):
    """The `quit` function was called, and its turn has ended."""
