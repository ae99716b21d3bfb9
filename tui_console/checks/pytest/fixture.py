"""What the `tuiconsole` fixture gives a test."""

import asyncio
import time
from collections.abc import Coroutine, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar

import pytest

from tui_console.base.errors import UserError
from tui_console.base.text import printable
from tui_console.chat.events import Turn
from tui_console.chat.roles import DEFAULT_ROLE
from tui_console.checks.findings import Finding
from tui_console.checks.lint.linter import lint
from tui_console.checks.pytest.session import Engine
from tui_console.checks.scenarios.format.scenario import Canned, ExpectedCall, NestedReply, Recording, Setup
from tui_console.checks.scenarios.running.consoles import ScenarioConsole
from tui_console.checks.scenarios.running.preflight import explain_failure
from tui_console.checks.scenarios.running.reading import get_prompt, read_resource
from tui_console.checks.scenarios.running.replay import Replay
from tui_console.checks.scenarios.running.runner import GRACE
from tui_console.checks.scenarios.running.verdict import judge_time, traceback_of
from tui_console.config.tables.section import parse
from tui_console.console.console import Console
from tui_console.plugin_host.discovery.targets import reference_to
from tui_console.tools.call import Call
from tui_console.tools.tool import Json, Result, Tool
from tui_console.tools.toolbox import UnknownToolError

T = TypeVar("T")


class Driver:
    """The console starts at first use, so a test can write files and set variables before that."""

    def __init__(self, engine: Engine, test_file: Path, settings: Mapping[str, Any]) -> None:
        self._engine = engine
        self._test_file = test_file
        self._settings = dict(settings)
        self._stack = AsyncExitStack()
        self._started: ScenarioConsole | None = None
        self._canned: list[Canned] = []
        self._answers: list[NestedReply] | None = None
        self._forms: Sequence[Json] = ()
        self._approve = True
        self._max_ms: float | None = None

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
        return _result_of(self._call(tool, arguments, is_unchecked=False))

    def attempt(self, tool: str, /, **arguments: Any) -> Call:
        """Call a tool that may fail. The arguments are sent as they are, so an error is the tool's own."""
        __tracebackhide__ = True
        call = self._call(tool, arguments, is_unchecked=True)
        failure = call.result and call.result.failure
        if call.state == "invalid" or (failure and failure.kind == "unavailable"):
            pytest.fail(printable(f"{call.tool} did not run: {call.error}"))
        return call

    def read(self, uri: str, /, **arguments: Any) -> Result:
        """Read a server's resource. With `arguments`, `uri` is a template that they fill."""
        __tracebackhide__ = True
        self._begin_step([])
        return _result_of(self._timed(read_resource(self._console, uri, arguments)))

    def prompt(self, name: str, /, **arguments: Any) -> Result:
        """Get a server's prompt. `.data` holds each message's role and text."""
        __tracebackhide__ = True
        self._begin_step([])
        return _result_of(self._timed(get_prompt(self._console, name, arguments)))

    def say(self, text: str, *, approve: Sequence[str] = ()) -> Turn:
        """Take one turn of the chat. `approve` names the calls that may run although they ask first, or are guesses."""
        __tracebackhide__ = True
        console = self._console
        try:
            tools = [console.toolbox.find(name) for name in ([approve] if isinstance(approve, str) else approve)]
        except UnknownToolError as problem:
            raise pytest.fail.Exception(f"approve: {problem}") from None
        self._begin_step([ExpectedCall(tool=tool.id) for tool in tools])
        turn = self._timed(console.chat.say(text))
        if turn.error:
            pytest.fail(printable(f"The model gave no answer: {turn.error}"))
        return turn

    def within(self, max_ms: float) -> Self:
        """Fail the test if the next call, turn, resource or prompt takes longer."""
        self._max_ms = max_ms
        return self

    def can(self, tool: str, result: Any = None, *, error: str | None = None, arguments: Json | None = None) -> None:
        """Make the tool give this result or error from now on, without running."""
        __tracebackhide__ = True
        try:
            canned = {"result": result, "error": error, "arguments": arguments or {}}
            new = parse(Canned, {"tool": self._console.toolbox.find(tool).id, **canned})
        except (UnknownToolError, UserError) as problem:
            raise pytest.fail.Exception(f"can({tool!r}): {problem}") from None
        self._canned = [new, *(old for old in self._canned if (old.tool, old.arguments) != (new.tool, new.arguments))]

    def model_answers(self, *texts: str) -> None:
        """Set what the model answers the tools that `call` and `attempt` run, in order."""
        self._answers = [NestedReply(prompt="", text=text) for text in texts]

    def user_answers(self, *forms: Json, approve: bool = True) -> None:
        """Set the answers to the next step's forms, and what a direct call is told if it asks for consent."""
        self._forms = forms
        self._approve = approve

    def lint(self) -> list[Finding]:
        return self._engine.wait(lint(self._console))

    @property
    def _lent(self) -> ScenarioConsole:
        __tracebackhide__ = True
        if self._started is None:
            self._open({})
        assert self._started
        return self._started

    @property
    def _console(self) -> Console:
        __tracebackhide__ = True
        return self._lent.console

    def _begin_step(self, listed: Sequence[ExpectedCall]) -> None:
        self._lent.stand_ins.begin_step(listed, self._canned, forms=self._forms)
        self.user_answers()

    def _call(self, tool: str, arguments: Json, is_unchecked: bool) -> Call:
        __tracebackhide__ = True
        console, stand_ins = self._console, self._lent.stand_ins
        self._begin_step([ExpectedCall(tool=tool, approve=self._approve)])
        if self._answers is not None:
            replay = Replay(Recording(model="scripted", nested=self._answers), console, lambda: stand_ins.running)
            replay.advice = "Give `model_answers` one for each prompt."
            stand_ins.model = replay
            self._answers = replay.nested
        return self._timed(console.toolbox.call(tool, arguments, is_unchecked))

    def _timed(self, work: Coroutine[Any, Any, T]) -> T:
        __tracebackhide__ = True
        max_ms, start = self._max_ms, time.perf_counter()
        self._max_ms = None
        try:
            outcome = self._engine.wait(asyncio.wait_for(work, max_ms and max_ms / 1000 + GRACE))
        except TimeoutError:
            raise pytest.fail.Exception(f"It had not finished {GRACE:g} s after its limit of {max_ms:g} ms.") from None
        if fault := judge_time(max_ms, (time.perf_counter() - start) * 1000):
            pytest.fail(fault.message)
        return outcome

    async def _start(self, settings: dict[str, Any]) -> ScenarioConsole:
        model, plugins = settings.pop("model", None), settings.pop("plugins", [])
        settings = {key: str(value) if isinstance(value, Path) else value for key, value in settings.items()}
        settings["plugins"] = list(map(reference_to, plugins if isinstance(plugins, list | tuple) else [plugins]))
        setup, plan = parse(Setup, settings, "tuiconsole"), self._engine.plan
        options = replace(plan.options_for(setup, self._test_file), model=model or plan.contenders[0])
        lent = await self._stack.enter_async_context(self._engine.consoles.fresh(options))
        console = lent.console
        console.switch_role(setup.role or plan.options.role or DEFAULT_ROLE)
        down = [explain_failure(source) for source in console.toolbox.sources.values() if source.state == "failed"]
        if problems := [*down, *console.check_names()]:
            raise UserError("\n\n".join(problems))
        return lent


def _result_of(call: Call) -> Result:
    __tracebackhide__ = True
    if not (call.ok and call.result):
        pytest.fail(printable(f"{call.tool} failed: {call.error}{traceback_of(call)}"))
    return call.result
