"""Lints the user's tools in the background, and shows the findings."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

from tui_console.checks import findings
from tui_console.checks.findings import Finding
from tui_console.console.console import Console
from tui_console.tools.events import Event, SourceChanged
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.dialogs.dialog import Sheet
from tui_console.ui.keys import Handler, Handlers
from tui_console.ui.lines.blocks import Block, Paragraph, note

LINT_DELAY = 1.0


@dataclass(frozen=True)
class Linted(Event):
    """There are new findings."""


def finding_blocks(found: Sequence[Finding]) -> list[Block]:
    """A paragraph for each cause."""
    return [Paragraph(findings.lines(group)[0], "", "△ ", group[0].severity) for group in findings.grouped(found)]


class Lint(Controller):
    def __init__(self, console: Console, tasks: Tasks) -> None:
        self.findings: Sequence[Finding] = ()
        self._console = console
        self._tasks = tasks

    def handlers(self) -> Handlers:
        return {"show_lint": Handler(self._show)}

    def on_event(self, event: Event) -> None:
        source = self._console.toolbox.sources.get(event.name) if isinstance(event, SourceChanged) else None
        if source and source.state == "ready" and not source.bundled:
            self._tasks.soon(self._lint_when_idle, LINT_DELAY)

    async def _show(self) -> None:
        await self._lint()
        blocks = finding_blocks(self.findings) or note("Nothing to fix.")
        await Sheet(f"Lint: {findings.totals(self.findings).lower()}", blocks).ask()

    async def _lint_when_idle(self) -> None:
        if self._tasks.cancellable:
            self._tasks.soon(self._lint_when_idle, LINT_DELAY)
        else:
            await self._lint()

    async def _lint(self) -> None:
        await asyncio.to_thread(import_module, "tui_console.checks.lint.linter")
        from tui_console.checks.lint.linter import lint

        self.findings = await lint(self._console)
        self._console.events.emit(Linted())
