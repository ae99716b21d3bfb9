"""The main screen: four panes and a status line, and which of them show."""

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Static

from tui_console.ui.events import Copied, Emit, Focused, Rearranged
from tui_console.ui.keys import Handler
from tui_console.ui.lines.rows import RowView
from tui_console.ui.lines.view import LineView
from tui_console.ui.panes.composer import Composer
from tui_console.ui.panes.inspector import InspectorPane
from tui_console.ui.panes.pane import Pane, TabLine

WIDE = 120
"""From this many columns all four panes show; below it the side panes are tabs."""

ABOUT_CHAT = "Type a sentence for the model, or /tool key=value to call a tool yourself. Drag to select and copy."
ABOUT_PLUGINS = (
    "Enter unfolds a plugin, or runs a tool from a form. A plugin reloads when you save it. △ marks a lint finding."
)
ABOUT_SERVERS = (
    "Enter unfolds a server, runs a tool, reads a resource or uses a prompt. "
    "A local server restarts when you save its source."
)


class Workbench(Screen[None]):
    AUTO_FOCUS = "Composer"

    def __init__(self, emit: Emit) -> None:
        super().__init__()
        self.chat_log = LineView(emit=emit, tail=True, id="log")
        self.chat_log.can_focus = False
        self.composer = Composer(self.chat_log, emit)
        self.marker = Static("> ", id="marker", markup=False)
        self.choices = Static(id="choices")
        entry = Horizontal(self.marker, self.composer, id="entry")
        self.chat = Pane("chat", "Chat", ABOUT_CHAT, self.composer, self.chat_log, self.choices, entry)
        self.inspector = InspectorPane(emit)
        self.plugin_rows = RowView(emit=emit)
        self.plugins = Pane("plugins", "Plugins", ABOUT_PLUGINS, self.plugin_rows)
        self.server_rows = RowView(emit=emit)
        self.servers = Pane("servers", "MCP Servers", ABOUT_SERVERS, self.server_rows)
        self.status = Static("starting…", id="status")
        self.key_hints = Static(id="key-hints")

        self._left = [self.plugins, self.servers]
        self.sides = [self.inspector, *self._left]
        self.pane = self.chat
        """The pane that last had the focus."""
        self.handlers = {
            "quit": Handler(lambda: self.app.exit()),
            "go_to_chat": Handler(lambda: self.go_to(self.chat)),
            "go_to_inspector": Handler(lambda: self.go_to_list(self.inspector.calls)),
            "go_to_tests": Handler(lambda: self.go_to_list(self.inspector.tests)),
            "go_to_plugins": Handler(lambda: self.go_to(self.plugins)),
            "go_to_servers": Handler(lambda: self.go_to(self.servers)),
            "go_to_details": Handler(self._go_to_details, lambda: self.inspector.details.blocks),
            "maximize_pane": Handler(self._maximize_pane),
            "hide_pane": Handler(self._hide_pane),
        }
        """The actions that work before the console has loaded."""
        self._emit = emit
        self._left_column = Vertical(*self._left, id="sources")
        self._side_tabs = TabLine("side-tabs", lambda number: self.go_to(self.sides[number]))
        self._tab: Pane = self.inspector
        self._alone = False
        self._hidden: set[Pane] = set()

    def compose(self) -> ComposeResult:
        self._arrange(self.app.size.width)
        yield self._side_tabs
        yield Horizontal(self._left_column, self.chat, self.inspector, id="panes")
        yield Horizontal(self.status, self.key_hints, id="status-line")

    def on_resize(self, event: events.Resize) -> None:
        self._arrange(event.size.width)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self.pane = next((node for node in event.widget.ancestors if isinstance(node, Pane)), self.pane)
        if event.widget is self.pane.main and event.widget.has_focus:
            self._emit(Focused(event.widget))
        else:
            self._emit(Rearranged())

    def on_text_selected(self) -> None:
        if text := self.get_selected_text():
            self._emit(Copied(text, "the selection"))

    def go_to(self, pane: Pane) -> None:
        self._hidden.discard(pane)
        self.pane = pane
        self._arrange(self.size.width)
        self.set_focus(pane.main, scroll_visible=False)

    def go_to_list(self, view: RowView) -> None:
        """Go to the inspector's calls, or to its tests."""
        self.inspector.turn_to(view)
        self.go_to(self.inspector)

    def shows_details_of(self, view: RowView) -> bool:
        """Whether the details belong to this list of the inspector's, rather than to the other or to a source."""
        return self.inspector.main is view and self.pane not in self._left

    def share_height(self) -> None:
        """Give each pane on the left the height that its rows need, and share out the rest, or the lack of it."""
        needs = {pane: pane.main.height_needed + 2 for pane in self._left if isinstance(pane.main, LineView)}
        room = self._left_column.size.height or self.size.height
        spare = max(room - sum(needs.values()), 0) // len(self._left)
        for number, pane in enumerate(sorted(needs, key=needs.__getitem__)):
            is_last = number == len(needs) - 1
            share = room if is_last else min(needs[pane] + spare, room // (len(needs) - number))
            pane.styles.height = f"{max(share, 1)}fr"
            room -= share

    def _go_to_details(self) -> None:
        self.go_to(self.inspector)
        self.set_focus(self.inspector.details)

    def _maximize_pane(self) -> None:
        self._alone = not self._alone
        self._arrange(self.size.width)

    def _hide_pane(self) -> None:
        """Going to a pane shows it again. The chat cannot hide, so there the key hides or shows all the others."""
        if self.pane is self.chat:
            self._hidden = set() if self._hidden else set(self.sides)
        self._hidden |= {self.pane} - {self.chat}
        self._alone = False
        self.go_to(self.chat)

    def _arrange(self, width: int) -> None:
        narrow = width < WIDE
        if self.pane is not self.chat:
            self._tab = self.pane
        shown = {self.pane} if self._alone else {self.chat, *([self._tab] if narrow else self.sides)} - self._hidden
        for pane in (self.chat, *self.sides):
            pane.display = pane in shown
        self._left_column.display = not shown.isdisjoint(self._left)
        self._side_tabs.display = narrow and not self._alone
        self._side_tabs.show([pane.title for pane in self.sides], self.sides.index(self._tab))
        self.update_classes({"narrow": narrow and not self._alone, "alone": self._alone})
        self.call_after_refresh(self.share_height)
        self.call_after_refresh(self._emit, Rearranged())
