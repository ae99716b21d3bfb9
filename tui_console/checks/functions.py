"""Gives a console all of its own functions, with those that run checks."""

import asyncio
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from tui_console import ToolError, tool
from tui_console.base.text import count
from tui_console.checks.findings import lines, totals
from tui_console.checks.scenarios.recording.request_log import RequestLog
from tui_console.console.console import Console

if TYPE_CHECKING:
    from tui_console.checks.scenarios.recording.recorder import Recorder
    from tui_console.checks.scenarios.suite import Suite

MAX_FAILURES = 5
"""How many failures `run_tests` spells out."""


def all_functions(console: Console) -> list[object]:
    """Pass this to the Console's constructor, which calls it only if the functions are needed."""
    from tui_console.console.functions.chat import ChatFunctions
    from tui_console.console.functions.help import HelpFunctions
    from tui_console.console.functions.look import LookFunctions
    from tui_console.console.functions.sources import SourceFunctions

    return [kind(console) for kind in (HelpFunctions, SourceFunctions, ChatFunctions, LookFunctions, CheckFunctions)]


class CheckFunctions:
    """Holds the console's one recorder and one suite, which the screen uses too."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._requests = RequestLog(console)

    @classmethod
    def of(cls, console: Console) -> "CheckFunctions":
        return next(each for each in console.functions if isinstance(each, cls))

    @cached_property
    def recorder(self) -> "Recorder":
        from tui_console.checks.scenarios.recording.recorder import Recorder

        return Recorder(self._console, self._requests)

    @cached_property
    def suite(self) -> "Suite":
        from tui_console.checks.scenarios.suite import Suite

        return Suite(self._console, all_functions)

    @tool(destructive=True)
    async def save_as_test(self, name: str) -> str:
        """Save this chat as a test scenario."""
        await asyncio.to_thread(import_module, "tui_console.checks.scenarios.suite")
        canned = self.recorder.would_can()
        wrote = f"Wrote {self.recorder.save_chat(name)}."
        await self.suite.discover()
        return f"{wrote} The test does not run {', '.join(canned)}, and uses today's result." if canned else wrote

    @tool(destructive=True)
    async def run_tests(self) -> str:
        """Run the saved test scenarios."""
        if self._console.config.options.read_only:
            raise ToolError("A test cannot run the tests.")
        await asyncio.to_thread(import_module, "tui_console.checks.scenarios.suite")
        report = await self.suite.run()
        failures = [f"{run.title}\n{run.message}\n" for run in report.failed[:MAX_FAILURES]]
        passed = f"{len(report.runs) - len(report.failed)} of {count(len(report.runs), 'scenario')} passed."
        text = "\n".join([passed, *failures, *report.lines()])
        if failures:
            raise ToolError(text)
        return text

    @tool(read_only=True)
    async def lint(self) -> str:
        """Find mistakes in the definitions of the user's tools."""
        await asyncio.to_thread(import_module, "tui_console.checks.lint.linter")
        from tui_console.checks.lint.linter import lint

        await self._console.toolbox.settle()
        findings = await lint(self._console)
        return "\n".join([*lines(findings), f"{totals(findings)}."])
