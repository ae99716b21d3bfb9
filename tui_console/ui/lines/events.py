"""What the user does in a view of blocks."""

from dataclasses import dataclass

from textual.widget import Widget

from tui_console.tools.events import Event
from tui_console.ui.lines.blocks import Block


@dataclass(frozen=True)
class Chosen(Event):
    """A block was clicked, or Enter was pressed on it."""

    view: Widget
    block: Block


@dataclass(frozen=True)
class Moved(Event):
    """The user has put a view's cursor on a block."""

    view: Widget
    block: Block
