"""The details that belong to each row of the inspector's list."""

from contextlib import suppress

from tui_console.chat.events import Exchange
from tui_console.tools.call import Call
from tui_console.tools.tool import Location, Tool
from tui_console.tools.toolbox import Toolbox, UnknownToolError
from tui_console.ui.controllers.inspector import pages
from tui_console.ui.controllers.inspector.details import Subject
from tui_console.ui.controllers.inspector.results import diff_blocks
from tui_console.ui.controllers.inspector.rows import Group, ItemRow, Pages, PinRow, TurnGroup
from tui_console.ui.lines.blocks import Block, note, section


def call_of(row: Block | None) -> Call | None:
    if isinstance(row, PinRow):
        return row.pin.call
    return row.item if isinstance(row, ItemRow) and isinstance(row.item, Call) else None


def tool_of(call: Call, toolbox: Toolbox) -> Tool | None:
    with suppress(UnknownToolError):
        return toolbox.find(call.tool)
    return None


def subject_of(row: Block | None, toolbox: Toolbox) -> Subject:
    if call := call_of(row):

        def call_pages() -> Pages:
            return pages.call_pages(call, _changes(row), tool_of(call, toolbox))

        return Subject(row, call_pages, lambda: _location(call, toolbox), about=call)
    match row:
        case TurnGroup():
            return Subject(row, lambda: pages.turn_pages(row))
        case Group():
            return Subject(row, row.pages)
        case ItemRow(item=Exchange() as exchange):
            return Subject(row, lambda: pages.exchange_pages(exchange), about=exchange)
    return Subject()


def _changes(row: Block | None) -> list[Block]:
    if isinstance(row, ItemRow) and row.changes is not None:
        return section("Since the last run", diff_blocks(row.changes) or note("The result is the same."))
    return section("Changed", diff_blocks(row.pin.changes)) if isinstance(row, PinRow) else []


def _location(call: Call, toolbox: Toolbox) -> Location | None:
    failure, tool = call.result and call.result.failure, tool_of(call, toolbox)
    source = toolbox.sources.get(call.tool.partition(".")[0])
    return (failure and failure.location) or (tool and tool.location) or (source.location if source else None)
