"""What the `tuiconsole` fixture gives a test."""

from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from tui_console.base.errors import UserError
from tui_console.base.text import printable
from tui_console.chat.events import Turn
from tui_console.chat.roles import DEFAULT_ROLE
from tui_console.checks.lint.rules import Finding, lint
from tui_console.checks.scenarios.format.scenario import Canned, ExpectedCall, NestedReply, Recording, Setup
from tui_console.checks.scenarios.pytest.session import Engine
from tui_console.checks.scenarios.running.preflight import explain_failure
from tui_console.checks.scenarios.running.replay import Replay
from tui_console.checks.scenarios.running.stand_ins import Script
from tui_console.checks.scenarios.running.verdict import traceback_of
from tui_console.config.tables.section import parse
from tui_console.console.console import Console
from tui_console.plugin_host.discovery.targets import reference_to
from tui_console.tools.call import Call
from tui_console.tools.tool import Json, Result, Tool
from tui_console.tools.toolbox import UnknownToolError


class Driver:
    """The console starts at first use, so a test can write files and set variables before that."""

    def __init__(self, engine: Engine, test_file: Path, settings: Mapping[str, Any]) -> None:
        self._engine, self._test_file, self._settings = engine, test_file, dict(settings)
        self._stack = AsyncExitStack()
        self._started: Console | None = None
        self._canned: list[Canned] = []
        self._answers: list[NestedReply] | None = None
        self._forms: Sequence[Json] = ()
        self._approve = True

    def start(self, **settings: Any) -> None:
        """Start afresh, with these settings over the marker's."""
        __tracebackhide__ = True
        self.close()
        self._engine.wait(self._engine.consoles.close())  # the test may have rewritten a plugin
        self._open(settings)

    def _open(self, settings: dict[str, Any]) -> None:
        __tracebackhide__ = True
        try:
            self._started = self._engine.wait(self._start(self._settings | settings))
        except UserError as error:
            raise pytest.fail.Exception(printable(str(error)), pytrace=False) from None

    def close(self) -> None:
        self._started = None
        self._engine.wait(self._stack.aclose())

    @property
    def tools(self) -> list[Tool]:
        """Those that a model is offered."""
        return self._console.offered

    def call(self, tool: str, /, **arguments: Any) -> Result:
        """Call a tool that should succeed. If it fails, so does the test, with the tool's traceback."""
        __tracebackhide__ = True
        call = self.attempt(tool, **arguments)
        if not (call.ok and call.result):
            pytest.fail(printable(f"{call.tool} failed: {call.error}{traceback_of(call)}"))
        return call.result

    def attempt(self, tool: str, /, **arguments: Any) -> Call:
        """Call a tool that may fail."""
        console = self._console
        script = self._direct([ExpectedCall(tool=tool, approve=self._approve)])
        if self._answers is not None:
            recording = Recording(model="scripted", nested=self._answers)
            console.stand_in_model = replay = Replay(recording, console, lambda: script.running)
            self._answers, replay.advice = replay.nested, "Give `model_answers` one for each prompt."
        return self._engine.wait(console.toolbox.call(tool, arguments))

    def say(self, text: str, *, approve: Sequence[str] = ()) -> Turn:
        """One turn of the chat. `approve` names the calls that may run although they ask first."""
        __tracebackhide__ = True
        console = self._console
        try:
            tools = [console.toolbox.find(name) for name in ([approve] if isinstance(approve, str) else approve)]
        except UnknownToolError as problem:
            raise pytest.fail.Exception(f"approve: {problem}") from None
        self._direct([ExpectedCall(tool=tool.id) for tool in tools])
        console.stand_in_model = None
        turn = self._engine.wait(console.chat.say(text))
        if turn.error:
            pytest.fail(printable(f"The model gave no answer: {turn.error}"))
        return turn

    def can(self, tool: str, result: Any = None, *, error: str | None = None, arguments: Json | None = None) -> None:
        """From now on the tool does not run, and gives this result or error."""
        __tracebackhide__ = True
        try:
            canned = {"result": result, "error": error, "arguments": arguments or {}}
            self._canned.insert(0, parse(Canned, {"tool": self._console.toolbox.find(tool).id, **canned}))
        except (UnknownToolError, UserError) as problem:
            raise pytest.fail.Exception(f"can({tool!r}): {problem}") from None

    def model_answers(self, *texts: str) -> None:
        """What the model answers the tools that `call` and `attempt` run, in order."""
        self._answers = [NestedReply(prompt="", text=text) for text in texts]

    def user_answers(self, *forms: Json, approve: bool = True) -> None:
        """For the next call or turn: the answers to forms, and what a direct call is told if it asks for consent."""
        self._forms, self._approve = forms, approve

    def lint(self) -> list[Finding]:
        return self._engine.wait(lint(self._console))

    @property
    def _console(self) -> Console:
        __tracebackhide__ = True
        if self._started is None:
            self._open({})
        assert self._started
        return self._started

    def _direct(self, listed: Sequence[ExpectedCall]) -> Script:
        script = Script(listed, self._canned, forms=self._forms)
        script.direct(self._console)
        self.user_answers()
        return script

    async def _start(self, settings: dict[str, Any]) -> Console:
        model, plugins = settings.pop("model", None), settings.pop("plugins", [])
        settings = {key: str(value) if isinstance(value, Path) else value for key, value in settings.items()}
        settings["plugins"] = list(map(reference_to, plugins if isinstance(plugins, list | tuple) else [plugins]))
        setup, plan = parse(Setup, settings, "tuiconsole"), self._engine.plan
        options = replace(plan.options_for(setup, self._test_file), model=model or plan.contenders[0])
        console = await self._stack.enter_async_context(self._engine.consoles.fresh(options))
        console.switch_role(setup.role or plan.options.role or DEFAULT_ROLE)
        down = [explain_failure(source) for source in console.toolbox.sources.values() if source.state == "failed"]
        if problems := [*down, *console.check_names()]:
            raise UserError("\n\n".join(problems))
        return console
