"""The rows of the inspector's list: calls and model requests, under the turn that they belong to."""

from collections.abc import Callable

from rich.cells import cell_len
from rich.text import Text
from textual.strip import Strip

from tui_console.base.text import brief, duration, one_line
from tui_console.chat.events import Exchange
from tui_console.console.reruns import Pin
from tui_console.tools.call import Call, Progress
from tui_console.ui.lines.blocks import Block, spread
from tui_console.ui.look import Look

Pages = dict[str, Callable[[], list[Block]]]
"""For each tab's label, what makes its content."""

MARKS = {
    "waiting": ("◌", "muted"),
    "asking": ("?", "warning"),
    "running": ("◐", "warning"),
    "ok": ("✓", "success"),
    "failed": ("✗", "error"),
    "invalid": ("!", "error"),
    "denied": ("⊘", "warning"),
    "held": ("⊘", "warning"),
    "cancelled": ("■", "muted"),
}
ARGUMENTS = 24
"""The columns that a call's arguments may claim before its name and its duration."""


def mark(item: Call | Exchange) -> tuple[str, str]:
    sign, style = MARKS[item.state]
    return f"{sign} ", style


def outcome(item: Call | Exchange) -> Text:
    """Its progress while it runs, then its duration or how it ended."""
    if item.state in ("ok", "failed"):
        return Text(duration(item.ms), "muted")
    if item.state == "running" and isinstance(item, Call) and item.progress and item.progress.done:
        return _progress(item.progress)
    return Text(item.state, MARKS[item.state][1])


def standing(call: Call, has_changed: bool) -> tuple[tuple[str, str], Text]:
    """Give a call's mark and its outcome, or those of a pin's run whose result differs from the accepted one."""
    if has_changed and call.result:
        return ("≠ ", "warning") if call.ok else mark(call), Text("changed", "warning")
    return mark(call), outcome(call)


def _progress(progress: Progress) -> Text:
    if not progress.total or not 0 <= progress.done <= progress.total < float("inf"):
        return Text(f"{progress.done:g}", "warning")
    filled = round(5 * progress.done / progress.total)
    return Text(f"{'▰' * filled}{'▱' * (5 - filled)} {progress.done:g} of {progress.total:g}", "warning")


def call_line(start: Text, call: Call, end: Text, width: int, look: Look, style: str = "") -> Strip:
    """A call on one line. For the arguments' sake, the source's name goes, then its duration, then its name's end."""
    name, arguments = one_line(call.tool), f"  {brief(call.arguments)}".rstrip()
    room = width - start.cell_len - min(cell_len(arguments), ARGUMENTS)
    if cell_len(name) + end.cell_len >= room:
        name = name.partition(".")[2] or name
    if cell_len(name) + end.cell_len >= room and end.plain == duration(call.ms):
        end = Text()
    if end.cell_len == 0:
        name = one_line(name, max(room, width // 2 - 2, 2))
    return spread(Text.assemble(start, (name, style), (arguments, "muted")), end, width, look)


class Row(Block):
    """A row of one line."""

    selectable = True

    def estimate(self, width: int) -> int:
        return 1


class ItemRow(Row):
    """A call, or a request to a model. A `nested` request was made by the tool in the row above."""

    changes: list[str] | None = None
    """For a rerun, the diff against the last result."""

    def __init__(self, item: Call | Exchange, nested: bool = False) -> None:
        self.item = item
        self.nested = nested

    @property
    def text(self) -> str:  # type: ignore[override]
        item = self.item
        name = f"{item.tool} {brief(item.arguments)}" if isinstance(item, Call) else f"model {item.model}"
        return f"{name} {item.state} {item.error or ''}"

    def draw(self, width: int, look: Look) -> list[Strip]:
        item = self.item
        start = Text.assemble(("    ↳ " if self.nested else "  ", "muted"), mark(item))
        if isinstance(item, Call):
            return [call_line(start, item, outcome(item), width, look)]
        return [spread(start.append(f"model {one_line(item.model)}", "muted"), outcome(item), width, look)]


class PinRow(Row):
    def __init__(self, pin: Pin) -> None:
        self.pin = pin

    @property
    def text(self) -> str:  # type: ignore[override]
        return f"{ItemRow(self.pin.call).text} pinned"

    def draw(self, width: int, look: Look) -> list[Strip]:
        call = self.pin.call
        sign, right = standing(call, bool(self.pin.changes))
        if self.pin.is_restored:
            sign, right = ("· ", "muted"), Text("not run yet", "muted")
        return [call_line(Text.assemble("  ", sign), call, right, width, look)]


class Group(Row):
    """A heading, such as "by hand", and the rows under it."""

    def __init__(self, title: str, pages: Pages | None = None) -> None:
        """The cursor stops on it only if it has `pages`."""
        self.text = title
        self.selectable = pages is not None
        self.pages = pages or {}
        self.rows: list[Row] = []

    @property
    def shown(self) -> list[Row]:
        return self.rows

    def draw(self, width: int, look: Look) -> list[Strip]:
        return [spread(Text(one_line(self.text), "faint"), Text(), width, look)]


class TurnGroup(Group):
    """What the user said. The requests to the model show only once it is unfolded, or where one has failed."""

    def __init__(self, said: str, is_running: bool = False) -> None:
        super().__init__(said)
        self.selectable = True
        self.is_running = is_running
        self.is_unfolded = False

    @property
    def items(self) -> list[Call | Exchange]:
        return [row.item for row in self.rows if isinstance(row, ItemRow) and not row.nested]

    @property
    def requests(self) -> list[Exchange]:
        return [item for item in self.items if isinstance(item, Exchange)]

    @property
    def shown(self) -> list[Row]:
        def is_folded(row: Row) -> bool:
            return isinstance(row, ItemRow) and isinstance(row.item, Exchange) and not (row.nested or row.item.error)

        return self.rows if self.is_unfolded else [row for row in self.rows if not is_folded(row)]

    @property
    def ms(self) -> float:
        """The time in which a model or a tool was at work, which leaves out waiting for the user."""
        total = covered_until = 0.0
        for item in sorted(self.items, key=lambda item: item.started):
            start = item.started * 1000
            total += max(0.0, start + item.ms - max(start, covered_until))
            covered_until = max(covered_until, start + item.ms)
        return total

    def draw(self, width: int, look: Look) -> list[Strip]:
        arrow = "" if not self.requests else "▾ " if self.is_unfolded else "▸ "
        time = duration(self.ms) if self.requests and width > ARGUMENTS + 8 else ""
        right = Text("working", "warning") if self.is_running else Text(time, "muted")
        return [spread(Text.assemble((arrow, "muted"), (one_line(self.text), "strong")), right, width, look)]
