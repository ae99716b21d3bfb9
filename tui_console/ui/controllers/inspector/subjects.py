"""The details that belong to each row of the inspector's list."""

from tui_console.chat.events import Exchange
from tui_console.tools.call import Call
from tui_console.tools.tool import Location
from tui_console.tools.toolbox import Toolbox
from tui_console.ui.controllers.inspector.details import Subject
from tui_console.ui.controllers.inspector.pages import call_pages, request_pages, tool_of
from tui_console.ui.controllers.inspector.results import diff_blocks
from tui_console.ui.controllers.inspector.rows import Group, ItemRow, PinRow, TurnGroup
from tui_console.ui.lines.blocks import Block, note, section


def call_of(row: Block | None) -> Call | None:
    if isinstance(row, PinRow):
        return row.pin.call
    return row.item if isinstance(row, ItemRow) and isinstance(row.item, Call) else None


def subject_of(row: Block | None, toolbox: Toolbox) -> Subject:
    if call := call_of(row):
        return Subject(row, call_pages(call, lambda: _changes(row), toolbox), lambda: _location(call, toolbox), call)
    match row:
        case TurnGroup():
            return Subject(row, request_pages("Turn", lambda: row.requests))
        case Group():
            return Subject(row, row.pages)
        case ItemRow(item=Exchange() as exchange):
            return Subject(row, request_pages("Request", lambda: [exchange]), about=exchange)
    return Subject()


def _changes(row: Block | None) -> list[Block]:
    if isinstance(row, ItemRow) and row.changes is not None:
        return section("Since the last run", diff_blocks(row.changes) or note("The result is the same."))
    return section("Changed", diff_blocks(row.pin.changes)) if isinstance(row, PinRow) else []


def _location(call: Call, toolbox: Toolbox) -> Location | None:
    failure, tool = call.result and call.result.failure, tool_of(call, toolbox)
    source = toolbox.sources.get(call.tool.partition(".")[0])
    return (failure and failure.location) or (tool and tool.location) or (source.location if source else None)
