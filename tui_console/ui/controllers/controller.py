"""What all controllers share."""

from collections.abc import Callable
from typing import TypeVar

from tui_console.base.errors import UserError
from tui_console.tools.events import Event
from tui_console.ui.keys import Handler, Handlers

T = TypeVar("T")


def needing(find: Callable[[], T | None], act: Callable[[T], object], refusal: str) -> Handler:
    """Make the handler of an action that needs something to act on, and refuses where `find` finds nothing."""

    def run() -> object:
        if not (found := find()):
            raise UserError(refusal)
        return act(found)

    return Handler(run, find)


class Controller:
    """Keeps some widgets in step with the console, or carries out some actions, or both."""

    def handlers(self) -> Handlers:
        """The actions of `keys.ACTIONS` that it carries out."""
        return {}

    def on_event(self, event: Event) -> None:
        """Hear of something that has happened, in the console or on the screen."""

    async def close(self) -> None:
        """Save or release what it holds, as the console quits."""
