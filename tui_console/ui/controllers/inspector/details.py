"""The lower half of the inspector: the pages of whatever is chosen in any pane."""

from tui_console.base.errors import UserError
from tui_console.chat.events import Exchange, ExchangeEnded, ExchangeUpdated
from tui_console.tools.call import Call
from tui_console.tools.events import CallEnded, CallUpdated, Event, SourceChanged, SourceLogged
from tui_console.tools.tool import Location
from tui_console.ui.controllers import pages, source_pages
from tui_console.ui.controllers.part import Part
from tui_console.ui.controllers.rows import InspectorRow
from tui_console.ui.controllers.source_rows import SourceRow
from tui_console.ui.editor import open_in_editor
from tui_console.ui.lines import tree

GROWING = ("Logs", "Wire")
CALL_HINTS = {"rerun": "rerun", "edit_arguments": "edit", "pin": "pin", "save_call_as_test": "test"}


class Details(Part):
    def set_up(self) -> None:
        self._view = self.bench.details
        self.bench.tabs.when_chosen = self._turn_to
        self.subject: InspectorRow | SourceRow | None = None
        self._tab, self._fresh = "", True
        self._labels: list[str] = []

    def show(self, subject: InspectorRow | SourceRow | None) -> None:
        self._fresh |= _identity(subject) != _identity(self.subject)
        self.subject = subject
        self.refresh()

    def refresh(self) -> None:
        self.desk.soon(self._draw, 0.01)

    def on_event(self, event: Event) -> None:
        match event, self.subject:
            case ((CallEnded(item) | ExchangeEnded(item) | ExchangeUpdated(item)), InspectorRow() as row):
                if row.item is item:
                    self.refresh()
            case CallUpdated(item), InspectorRow() as row if row.item is item:
                self.desk.soon(self.refresh, 0.1)
            case SourceChanged(name), SourceRow() as row if row.source.name == name:
                self.refresh()
            case SourceLogged(name), SourceRow() as row if row.source.name == name and self._tab in GROWING:
                self.desk.soon(self.refresh, 0.2)

    def next_tab(self) -> None:
        self._turn_to(self.bench.tabs.chosen + 1)

    def previous_tab(self) -> None:
        self._turn_to(self.bench.tabs.chosen - 1)

    async def open_editor(self) -> None:
        location = self._location()
        if not location:
            raise UserError("There is no source code to open here. Choose a plugin, a local server or a call.")
        await open_in_editor(self.app, location)

    def _location(self) -> Location | None:
        if isinstance(self.subject, SourceRow):
            return self.subject.location
        if not self.subject or not isinstance(call := self.subject.item, Call):
            return None
        failure, tool = call.result and call.result.failure, self.desk.calls.tool_of(call)
        source = self.console.toolbox.sources.get(call.tool.partition(".")[0])
        return (failure and failure.location) or (tool and tool.location) or (source.location if source else None)

    def _turn_to(self, number: int) -> None:
        if self._labels:
            self._tab, self._fresh = self._labels[number % len(self._labels)], True
            self._draw()

    def _pages(self) -> pages.Pages:
        key = self.app.keymap.label("open_editor")
        if isinstance(self.subject, SourceRow):
            return source_pages.pages_for(self.subject, self.desk.checks.findings, key)
        if self.subject is None:
            return {}
        if isinstance(item := self.subject.item, Exchange):
            return pages.exchange_pages(item)
        return pages.call_pages(self.subject, item, self.desk.calls.tool_of(item), key)

    def _draw(self) -> None:
        content = self._pages()
        self._labels = list(content)
        if self._tab not in content:
            self._tab = next(iter(content), "")
        self.bench.tabs.show(self._labels, self._labels.index(self._tab) if content else 0)
        self._view.tail = self._tab in GROWING
        unfolded = {node.key for node in self._view.blocks if isinstance(node, pages.FrameRow) and node.children}
        blocks = content[self._tab]() if content else []
        for node in blocks if unfolded else ():
            if isinstance(node, pages.FrameRow) and node.key in unfolded:
                node.unfold()
        self._view.show(tree.flatten(blocks) if unfolded else blocks, keep_place=not self._fresh)
        self._fresh = False
        is_call = isinstance(self.subject, InspectorRow) and isinstance(self.subject.item, Call)
        self.bench.inspector.hint(self.app.keymap.hints(CALL_HINTS) if is_call else "")


def _identity(subject: InspectorRow | SourceRow | None) -> object:
    return subject.key if isinstance(subject, SourceRow) else subject
