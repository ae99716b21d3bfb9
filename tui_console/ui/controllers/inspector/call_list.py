"""The inspector's list: each turn with its calls, the calls made in other ways, and the pins."""

from collections import deque

from tui_console.chat.events import ChatOpened, Exchange, ExchangeEnded, ExchangeStarted, MessageAdded, TurnEnded
from tui_console.console.console import Console
from tui_console.console.events import Reran
from tui_console.console.reruns import PinsChanged
from tui_console.tools.call import Call
from tui_console.tools.events import CallEnded, CallStarted, CallUpdated, Event
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.inspector.details import Details
from tui_console.ui.controllers.inspector.rows import Group, ItemRow, PinRow, Row, TurnGroup
from tui_console.ui.controllers.inspector.subjects import call_of, subject_of
from tui_console.ui.events import Focused
from tui_console.ui.keys import Handler, Handlers
from tui_console.ui.lines.blocks import note
from tui_console.ui.lines.rows import Moved
from tui_console.ui.lines.view import Chosen
from tui_console.ui.panes.finder import Finder
from tui_console.ui.panes.workbench import Workbench

KEPT_REQUESTS = 50
"""Each request holds the whole history, so only the latest keep what was sent."""
KEPT_IN_A_GROUP = 300
BY_HAND = "by hand"


class CallList(Controller):
    def __init__(self, console: Console, workbench: Workbench, details: Details) -> None:
        self._console = console
        self._workbench = workbench
        self._view = workbench.inspector.calls
        self._details = details
        self._groups: list[Group] = []
        self._pins = Group("pinned")
        self._places: dict[Call | Exchange, tuple[Group, ItemRow]] = {}
        self._turn = TurnGroup("")
        self._requests: deque[Exchange] = deque()
        self._query = ""
        self._is_browsing = False
        """The user has moved the cursor, so it does not follow new calls."""
        self._list()

    def handlers(self) -> Handlers:
        return {"filter": Handler(self._filter, lambda: self._groups)}

    @property
    def call(self) -> Call | None:
        """The call under the cursor."""
        return call_of(self._view.current)

    def _add_under(self, call: Call, heading: str) -> None:
        """List a call that no turn has made, under a heading that says what has."""
        if not self._groups or self._groups[-1].text != heading or isinstance(self._groups[-1], TurnGroup):
            self._groups.append(Group(heading))
        self._add(self._groups[-1], ItemRow(call))

    def add_group(self, group: Group) -> None:
        """List a heading for calls that are no part of the chat, such as another client's, or draw it again."""
        if group not in self._groups:
            self._groups.append(group)
        self._list_group(group)
        if self._view.current is group:
            self._details.refresh()

    def add_call(self, group: Group, call: Call) -> None:
        """List a call under such a heading, once that is listed. It keeps only its latest calls."""
        if len(group.rows) >= KEPT_IN_A_GROUP and isinstance(oldest := group.rows.pop(0), ItemRow):
            self._places.pop(oldest.item, None)
        self._add(group, ItemRow(call))

    def reveal(self, call: Call, heading: str = BY_HAND) -> None:
        """Go to a call. One that comes from elsewhere, as from a test, is added under the heading."""
        if call not in self._places:
            self._add_under(call, heading)
        self.reveal_row(self._places[call][1])

    def reveal_row(self, row: Row) -> None:
        """Go to a row that is listed, such as a group's heading."""
        self._is_browsing = True
        self._workbench.go_to_list(self._view)
        self._select(row)

    def on_event(self, event: Event) -> None:
        match event:
            case MessageAdded(message) if message.role == "user":
                self._start_turn(message.text)
            case TurnEnded():
                self._turn.is_running = False
                self._view.redraw(self._turn)
            case CallStarted(call) if call.by_model:
                self._add(self._turn, ItemRow(call))
            case CallStarted(call) if call not in self._places:
                if not self._console.reruns.running:
                    self._stop_browsing()
                self._add_under(call, BY_HAND)
            case ExchangeStarted(exchange):
                self._add_request(exchange)
            case CallUpdated(item) | CallEnded(item) | ExchangeEnded(item):
                self._update(item, has_ended=not isinstance(event, CallUpdated))
            case Reran(call, changes) if call in self._places:
                self._places[call][1].changes = changes
                self._details.refresh()
            case PinsChanged():
                self._show_pins()
            case ChatOpened():
                self._rebuild()
            case Moved(self._view):
                self._is_browsing = True
                self._show_details()
            case Focused(self._view) | Focused(self._workbench.composer):
                self._show_details()
            case Chosen(self._view, TurnGroup() as turn):
                turn.is_unfolded = not turn.is_unfolded
                self._list_group(turn)

    async def _filter(self) -> None:
        self._workbench.go_to_list(self._view)
        hint = "Filter by name, argument, state or error"
        await Finder.open(self._workbench.inspector, self._view, hint, self._narrow, lambda _: self._view.focus())

    def _narrow(self, query: str) -> None:
        self._query = query.lower()
        self._list()

    def _start_turn(self, text: str) -> None:
        self._turn.is_running = False
        self._view.redraw(self._turn)
        self._turn = TurnGroup(text, is_running=True)
        self._groups.append(self._turn)
        self._stop_browsing()
        self._list_group(self._turn)
        self._follow(self._turn)

    def _stop_browsing(self) -> None:
        """The user has begun something new, and will want to watch it."""
        self._is_browsing = False
        if self._workbench.pane is self._workbench.chat and self._workbench.inspector.main is not self._view:
            self._workbench.inspector.turn_to(self._view)

    def _add_request(self, exchange: Exchange) -> None:
        if exchange.parent and exchange.parent in self._places:
            group, parent = self._places[exchange.parent]
            self._add(group, ItemRow(exchange, nested=True), after=parent)
        elif exchange.aside:
            self._groups.append(Group("asked by a source"))
            self._add(self._groups[-1], ItemRow(exchange))
        else:
            self._add(self._turn, ItemRow(exchange))
        self._requests.append(exchange)
        if len(self._requests) > KEPT_REQUESTS:
            self._requests.popleft().sent = None

    def _add(self, group: Group, row: ItemRow, after: ItemRow | None = None) -> None:
        at = group.rows.index(after) + 1 if after else len(group.rows)
        while at < len(group.rows) and isinstance(below := group.rows[at], ItemRow) and below.nested:
            at += 1
        group.rows.insert(at, row)
        self._places[row.item] = group, row
        self._list_group(group)
        if isinstance(row.item, Call):
            self._follow(row)

    def _update(self, item: Call | Exchange, has_ended: bool) -> None:
        self._view.redraw(*self._pins.rows)
        if item in self._places:
            group, row = self._places[item]
            self._view.redraw(row)
            if has_ended and item.state == "failed":
                self._list_group(group)
                self._follow(row)
            elif has_ended and self._view.current is group:
                self._details.refresh()

    def _show_pins(self) -> None:
        """A pin has one row for all its reruns. One that has changed opens by itself."""
        known = {row.pin: row for row in self._pins.rows if isinstance(row, PinRow)}
        rows = [known.get(pin) or PinRow(pin) for pin in self._console.reruns.pinned]
        chosen = self.call
        self._pins.rows = list(rows)
        self._list_group(self._pins)
        for row in rows:
            call = row.pin.call
            if row.pin in known and not call.result and call in self._places:
                group, rerun = self._places.pop(call)
                group.rows.remove(rerun)
                self._list_group(group)
                if not group.rows:
                    self._groups.remove(group)
            if call is chosen and (row.pin not in known or self._view.current is None):
                self._select(row)
        changed = [row for row in rows if row.pin.changes]
        if changed and self._view.current not in changed:
            self._follow(changed[0])
        self._view.redraw(*rows)
        self._show_details()

    def _rebuild(self) -> None:
        self._groups = []
        self._places = {}
        self._turn = TurnGroup("")
        for item in self._console.chat.conversation.transcript:
            if isinstance(item, Call):
                if not item.by_model and (not self._groups or self._groups[-1] is self._turn):
                    self._groups.append(Group(BY_HAND))
                group, row = self._turn if item.by_model else self._groups[-1], ItemRow(item)
                group.rows.append(row)
                self._places[item] = group, row
            elif item.role == "user":
                self._turn = TurnGroup(item.text)
                self._groups.append(self._turn)
        self._list()

    def _rows_of(self, group: Group) -> list[Row]:
        if not self._query:
            return [group, *group.shown] if group.rows or group.selectable else []
        fitting = [row for row in group.rows if all(word in row.text.lower() for word in self._query.split())]
        return [group, *fitting] if fitting else []

    def _list(self) -> None:
        chosen = self._view.current
        rows = [row for group in (*self._groups, self._pins) for row in self._rows_of(group)]
        empty = "Nothing matches." if self._query else "Each call shows here as it happens."
        self._view.show(rows or note(empty))
        self._select(chosen if isinstance(chosen, Row) and chosen in rows else rows[-1] if rows else None)

    def _list_group(self, group: Group) -> None:
        """Bring one group's rows up to date. One that is not listed yet is the newest, and goes above the pins."""
        blocks, chosen = self._view.blocks, self._view.current
        if self._query or not blocks or not isinstance(blocks[0], Row):
            return self._list()
        if (start := self._view.index(group)) is not None:
            end = next((at for at in range(start + 1, len(blocks)) if isinstance(blocks[at], Group)), len(blocks))
        elif group is not self._pins and self._pins.rows:
            start = end = self._view.index(self._pins) or 0
        else:
            start = end = len(blocks)
        self._view.splice(start, end, self._rows_of(group))
        self._view.redraw(group)
        if chosen and self._view.at is None:
            self._view.at = self._view.index(chosen)
        return None

    def _follow(self, row: Row) -> None:
        """The newest call, and any that fails, opens by itself, unless the user is looking at another."""
        if not self._is_browsing and (at := self._view.index(row)) is not None:
            self._select(row)
            if len(self._view.blocks) - at <= self._view.size.height:  # the pins below it fit in too
                self._view.follow()

    def _select(self, row: Row | None) -> None:
        self._view.put_cursor(self._view.index(row) if row else None)
        self._show_details()

    def _show_details(self) -> None:
        if self._workbench.shows_details_of(self._view):
            self._details.show(subject_of(self._view.current, self._console.toolbox))
