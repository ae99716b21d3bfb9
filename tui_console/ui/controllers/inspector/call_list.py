"""The inspector's list of calls and model requests."""

from collections import deque

from tui_console.chat.events import (
    ChatOpened,
    Exchange,
    ExchangeEnded,
    ExchangeStarted,
    TurnEnded,
    TurnStarted,
)
from tui_console.console.events import Reran
from tui_console.tools.call import Call
from tui_console.tools.events import CallEnded, CallStarted, CallUpdated, Event
from tui_console.ui.controllers.part import Part
from tui_console.ui.controllers.rows import InspectorRow, Span
from tui_console.ui.lines.blocks import Block, Paragraph
from tui_console.ui.panes.finder import Finder

KEPT_REQUESTS = 50
"""Each request holds the whole history, so only the latest keep what was sent."""


class Inspector(Part):
    def set_up(self) -> None:
        self._view = self.bench.rows
        self._view.when_moved = self._moved
        self._rows: dict[Call | Exchange, InspectorRow] = {}
        self._requests: deque[Exchange] = deque()
        self._span: Span | None = None
        self._query, self._browsing = "", False
        self._list()

    @property
    def row(self) -> InspectorRow | None:
        """The row under the cursor."""
        return self._view.current if isinstance(self._view.current, InspectorRow) else None

    def on_event(self, event: Event) -> None:
        match event:
            case TurnStarted():
                self._span, self._browsing = Span(), False
            case TurnEnded() if self._span:
                self._span.end, self._span = Span().start, None
                self._view.redraw_all()
            case CallStarted(call):
                self._browsing &= call.by_model
                self._add(InspectorRow(call, self._span if call.by_model else None))
            case ExchangeStarted(exchange):
                self._add_request(exchange)
            case CallUpdated(item) | CallEnded(item) | ExchangeEnded(item) if item in self._rows:
                row = self._rows[item]
                row.pinned = item in self.console.reruns.pinned
                self._view.redraw(row)
                if item.state == "failed" and not isinstance(event, CallUpdated):
                    self._follow(row)
            case Reran(call, changes) if call in self._rows:
                self._rows[call].changes = changes
                self._show_pins()
                self.desk.details.refresh()
            case ChatOpened():
                calls = (item for item in self.console.chat.conversation.transcript if isinstance(item, Call))
                self._rows = {call: InspectorRow(call, None) for call in (*calls, *self.console.reruns.pinned)}
                self._show_pins()
                self._list()

    def reveal(self, call: Call) -> None:
        """Go to a call, adding it if it comes from elsewhere, as from a test."""
        if call not in self._rows:
            self._add(InspectorRow(call, None))
        self._select(self._rows[call])
        self._browsing = True
        self.bench.go_to_inspector()

    async def filter(self) -> None:
        self.bench.go_to_inspector()
        hint = "Filter by name, argument, state or error"
        await Finder.open(self.bench.inspector, self._view, hint, self._narrow, lambda _: self._view.focus())

    def show_current(self) -> None:
        self.desk.details.show(self.row)

    def _narrow(self, query: str) -> None:
        self._query = query.lower()
        self._list()

    def _fits(self, row: InspectorRow) -> bool:
        return not self._query or all(word in row.text.lower() for word in self._query.split())

    def _list(self) -> None:
        chosen, rows = self.row, list(filter(self._fits, self._rows.values()))
        empty = "Nothing matches." if self._query else "Each call shows here as it happens. Say something in the chat."
        self._view.show(rows or [Paragraph(empty, "muted")])
        self._select(chosen if chosen in rows else rows[-1] if rows else None)

    def _add_request(self, exchange: Exchange) -> None:
        parent = self._rows.get(exchange.parent) if exchange.parent else None
        self._add(InspectorRow(exchange, parent.span if parent else self._span, nested=bool(parent)), parent)
        self._requests.append(exchange)
        if len(self._requests) > KEPT_REQUESTS:
            self._requests.popleft().sent = None

    def _add(self, row: InspectorRow, parent: InspectorRow | None = None) -> None:
        self._rows[row.item] = row
        blocks = self._view.blocks
        if not self._fits(row):
            return
        if not isinstance(blocks[0], InspectorRow):
            self._view.show([])
        above = self._view.index(parent) if parent else None
        at = len(blocks) if above is None else above + 1
        while at < len(blocks) and getattr(blocks[at], "nested", False):
            at += 1
        self._view.splice(at, at, [row])
        shown = self.row
        hides_a_call = isinstance(row.item, Exchange) and shown and shown.span is row.span
        if not parent and not (hides_a_call and shown and isinstance(shown.item, Call)):
            self._follow(row)

    def _follow(self, row: InspectorRow) -> None:
        """The newest call, and any that fails, opens by itself, unless the user is looking at another."""
        if not self._browsing and self._fits(row):
            self._select(row)
            self._view.follow()

    def _select(self, row: InspectorRow | None) -> None:
        self._view.put_cursor(self._view.index(row) if row else None)
        self.desk.details.show(row)

    def _moved(self, block: Block) -> None:
        self._browsing = True
        self.show_current()

    def _show_pins(self) -> None:
        for item, row in self._rows.items():
            if row.pinned != (item in self.console.reruns.pinned):
                row.pinned = not row.pinned
                self._view.redraw(row)
