"""What the checks tell the screen."""

from dataclasses import dataclass

from tui_console.tools.events import Event


@dataclass(frozen=True)
class SuiteChanged(Event):
    """A scenario has come, gone or changed its state."""
