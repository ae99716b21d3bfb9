"""Shows the keys that work just now: in the border of the pane that has the focus, and in the status line."""

from tui_console.chat.events import Streamed
from tui_console.tools.events import CallUpdated, Event, SourceLogged
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.events import Edited
from tui_console.ui.keys import ACTIONS, Handlers, Keymap
from tui_console.ui.lines.view import LineView
from tui_console.ui.panes.workbench import Workbench

BORDER = 6
"""The columns of a border that its corners and padding take."""


class Hints(Controller):
    def __init__(self, tasks: Tasks, keymap: Keymap, workbench: Workbench, handlers: Handlers) -> None:
        self._tasks = tasks
        self._keymap = keymap
        self._workbench = workbench
        self._handlers = handlers

    def on_event(self, event: Event) -> None:
        if not isinstance(event, Edited | Streamed | CallUpdated | SourceLogged):  # those come in floods
            self._tasks.soon(self._draw)

    def _draw(self) -> None:
        for pane in self._workbench.sides:
            takes_keys = pane is self._workbench.pane and isinstance(self._workbench.focused, LineView)
            words = self._words(pane.scope) if takes_keys else {}
            pane.hint(self._keymap.hints(words, pane.outer_size.width - BORDER))
        anywhere = self._keymap.hints(self._words("anywhere"))
        if anywhere != self._workbench.key_hints.content:  # an update lays out the whole screen
            self._workbench.key_hints.update(anywhere)

    def _words(self, scope: str) -> dict[str, str]:
        hinted = [action for action in ACTIONS if action.hint and scope in action.scope.split()]
        return {action.name: action.hint for action in hinted if self._handlers[action.name].applies()}
