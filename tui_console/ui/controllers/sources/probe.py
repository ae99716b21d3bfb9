"""Probes the user's tools in the background, and lists what it finds in the inspector."""

import asyncio
from importlib import import_module

from tui_console.base.errors import UserError
from tui_console.checks.findings import totals
from tui_console.console.console import Console
from tui_console.tools.events import Activity, Notice
from tui_console.tools.tool import Tool
from tui_console.ui.controllers.checks.lint import finding_blocks
from tui_console.ui.controllers.controller import Controller, needing
from tui_console.ui.controllers.inspector.call_list import CallList
from tui_console.ui.controllers.inspector.rows import Group
from tui_console.ui.controllers.sources.rows import SourceRow
from tui_console.ui.controllers.sources.source_list import NO_SOURCE, SourceList
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.dialogs.question import agrees
from tui_console.ui.keys import Handler, Handlers
from tui_console.ui.lines.blocks import note, paragraphs, section


class Probe(Controller):
    def __init__(self, console: Console, tasks: Tasks, sources: SourceList, calls: CallList) -> None:
        self._console = console
        self._tasks = tasks
        self._sources = sources
        self._calls = calls
        self._running: asyncio.Task[None] | None = None

    def handlers(self) -> Handlers:
        return {
            "probe": Handler(self._start, self._is_idle),
            "probe_selected": needing(lambda: self._sources.row, self._start, NO_SOURCE),
        }

    def _is_idle(self) -> bool:
        return not self._running or self._running.done()

    def _start(self, row: SourceRow | None = None) -> None:
        if not self._is_idle():
            raise UserError("A probe is running already.")
        self._running = self._tasks.start(lambda: self._probe(row))

    async def _probe(self, row: SourceRow | None) -> None:
        """Probe a row's tool or source, or else all. Ask first where the command line would need `--yes`."""
        await asyncio.to_thread(import_module, "tui_console.checks.probe.run")
        from tui_console.checks.probe.plan import Plan, reason_to_skip
        from tui_console.checks.probe.run import probe

        emit, plan = self._console.events.emit, Plan([], False, is_beside_a_console=True)
        if row:
            tool = row.member if isinstance(row.member, Tool) else None
            name, reason = tool.id if tool else row.source.name, reason_to_skip(row.source, tool)
            question = f"{name} is skipped by default: {reason}. Call it with made-up values?"
            if reason and not await agrees("Probe", question):
                return
            plan = Plan([name], bool(reason), is_beside_a_console=True)
        try:
            emit(Activity("probe", "probing"))
            report = await probe(
                self._console.config.options, plan, lambda text: emit(Activity("probe", f"probing {text}"))
            )
        finally:
            emit(Activity("probe", ""))
        found = report.findings
        summary = f"{totals(found)} in {report.checked}." if report.has_evidence else "Nothing could be probed."
        page = [*(finding_blocks(found) or note(summary)), *section("Probed", paragraphs("\n".join(report.overview())))]
        group = Group(f"probe: {totals(found).lower()}", {"Findings": lambda: page})
        self._calls.add_group(group)
        for call in (call for tool in report.tools for call in tool.failed_calls.values()):
            self._calls.add_call(group, call)
        self._calls.reveal_row(group)
        emit(Notice(f"Probe: {summary}", "warning" if found or not report.has_evidence else "info"))
