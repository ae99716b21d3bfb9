"""What all controllers share."""

from tui_console.tools.events import Event
from tui_console.ui.keys import Handlers


class Controller:
    """Keeps some widgets in step with the console, or carries out some actions, or both."""

    def handlers(self) -> Handlers:
        """The actions of `keys.ACTIONS` that it carries out."""
        return {}

    def on_event(self, event: Event) -> None:
        """Hear of something that has happened, in the console or on the screen."""

    async def close(self) -> None:
        """Save or release what it holds, as the console quits."""
