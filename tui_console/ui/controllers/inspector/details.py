"""The lower half of the inspector: the pages of whatever is chosen in any pane."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from tui_console.chat.events import ExchangeEnded, ExchangeUpdated
from tui_console.tools.events import CallEnded, CallUpdated, Event, SourceChanged, SourceLogged
from tui_console.tools.tool import Location
from tui_console.ui.controllers.controller import Controller, needing
from tui_console.ui.controllers.inspector.pages import FrameRow
from tui_console.ui.controllers.inspector.rows import Pages
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.editor import open_in_editor
from tui_console.ui.events import TabChosen
from tui_console.ui.keys import Handler, Handlers
from tui_console.ui.lines import tree
from tui_console.ui.panes.inspector import InspectorPane

GROWING = ("Logs", "Wire")
NO_CODE = "There is no source code to open here. Choose a plugin, a local server or a call."


@dataclass(frozen=True)
class Subject:
    """Something that has details."""

    key: object = None
    """While this stays the same, so does the place in the page."""
    pages: Pages = field(default_factory=dict)
    location: Callable[[], Location | None] = lambda: None
    """Its source code."""
    about: object = None
    """The call, the request or the name of the source whose events change its pages."""


class Details(Controller):
    def __init__(self, tasks: Tasks, pane: InspectorPane) -> None:
        self.subject = Subject()
        self._tasks = tasks
        self._tabs = pane.tabs
        self._view = pane.details
        self._tab = ""
        self._is_new = True

    def handlers(self) -> Handlers:
        return {
            "next_tab": Handler(lambda: self._turn_to(self._tabs.chosen + 1), lambda: self._tabs.labels[1:]),
            "previous_tab": Handler(lambda: self._turn_to(self._tabs.chosen - 1), lambda: self._tabs.labels[1:]),
            "open_editor": needing(lambda: self.subject.location(), partial(open_in_editor, self._view.app), NO_CODE),
        }

    def on_event(self, event: Event) -> None:
        about = self.subject.about
        match event:
            case CallEnded(item) | ExchangeEnded(item) | ExchangeUpdated(item) if item is about:
                self.refresh()
            case CallUpdated(call) if call is about:
                self._tasks.soon(self.refresh, 0.1)
            case SourceChanged(name) if name == about:
                self.refresh()
            case SourceLogged(name) if name == about and self._tab in GROWING:
                self._tasks.soon(self.refresh, 0.2)
            case TabChosen(number):
                self._turn_to(number)

    def show(self, subject: Subject) -> None:
        self._is_new |= subject.key != self.subject.key
        self.subject = subject
        self.refresh()

    def refresh(self) -> None:
        self._tasks.soon(self._draw, 0.01)

    def _turn_to(self, number: int) -> None:
        if labels := self._tabs.labels:
            self._tab = labels[number % len(labels)]
            self._is_new = True
            self._draw()

    def _draw(self) -> None:
        pages = self.subject.pages
        labels = list(pages)
        if self._tab not in pages:
            self._tab = next(iter(pages), "")
        self._tabs.show(labels, labels.index(self._tab) if pages else 0)
        self._view.tail = self._tab in GROWING
        unfolded = {node.key for node in self._view.blocks if isinstance(node, FrameRow) and node.children}
        blocks = pages[self._tab]() if pages else []
        for node in blocks if unfolded else ():
            if isinstance(node, FrameRow) and node.key in unfolded:
                node.unfold()
        self._view.show(tree.flatten(blocks) if unfolded else blocks, keep_place=not self._is_new)
        self._is_new = False
