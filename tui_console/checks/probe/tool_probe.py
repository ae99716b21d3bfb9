"""Probes one tool: calls it with each input, and shrinks each input that shows a fault."""

import asyncio
from typing import NamedTuple

from tui_console.checks.call_faults import Fault, error_in
from tui_console.checks.findings import STRAY_OUTPUT, Finding, Severity
from tui_console.checks.probe.caller import SourceDownError, call_within
from tui_console.checks.probe.inputs import Input, make_inputs
from tui_console.checks.probe.plan import Plan
from tui_console.checks.probe.report import ToolReport
from tui_console.checks.probe.shrinking import shrink
from tui_console.ranking.words import split
from tui_console.servers.server import Server
from tui_console.tools import schema as schemas
from tui_console.tools.call import Call
from tui_console.tools.events import Event, SourceChanged
from tui_console.tools.tool import Json, Tool
from tui_console.tools.toolbox import Toolbox

MAX_RESTARTS = 4
"""After this many crashes and hangs, a tool gets no more inputs."""
CALLING_SECONDS = 9.0
"""Nor does it once its answers have taken this long in all."""
SHRINKING_SECONDS = 8.0
SHORT_PATIENCE = 0.5
"""Once a tool is known to hang, a call gets this many seconds more than its slowest answer took."""
WAITS = {"duration", "delay", "sleep", "wait", "timeout", "seconds", "secs", "ms", "milliseconds"}
"""Words in the name of a parameter that asks a tool to take its time."""
_UNANSWERED = ("hang", "slow")


class _Failed(NamedTuple):
    fault: Fault
    input: Input
    call: Call


class ToolProbe:
    def __init__(self, toolbox: Toolbox, tool: Tool, plan: Plan) -> None:
        self._toolbox = toolbox
        self._tool = tool
        self._plan = plan
        self._source = toolbox.sources[tool.source]
        self._report = ToolReport(tool.id)
        self._starts = 0
        self._expected_starts = 0

    async def run(self, starts: list[Json]) -> ToolReport:
        """Probe around the first of `starts` that the tool does not refuse, or else around made-up arguments."""
        unsubscribe = self._toolbox.events.subscribe(self._count_start)
        printed = len(self._stray_output())
        try:
            suspects = await self._sweep(await self._inputs(starts))
            if self._starts and not self._expected_starts:
                self._note("crash", "error", "Its process ended between two calls, after it had answered.")
            if stray := self._stray_output()[printed:]:
                self._note("stdout", "error", STRAY_OUTPUT, stray[0])
            for suspect in suspects:
                await self._pin_down(suspect)
        except SourceDownError as error:
            self._note("crash", "error", str(error))
        finally:
            unsubscribe()
        return self._report

    async def _inputs(self, starts: list[Json]) -> list[Input]:
        plan = self._plan
        start = None
        for candidate in starts:
            call = await self._call(candidate, plan.timeout, waits_for_log=False)
            if call.ok or error_in(call):
                start = candidate
                break
        with_invalid = isinstance(self._source, Server)  # the console checks a plugin's arguments, so it gets none
        inputs = await asyncio.to_thread(make_inputs, self._tool.schema, plan.inputs, plan.seed, with_invalid, start)
        if all(each.problems for each in inputs):
            self._note("no-valid-input", "warning", "No input that fits its schema could be made, so it is untested.")
        return inputs

    async def _sweep(self, inputs: list[Input]) -> list[_Failed]:
        """Call with each input, and give the first call that showed each fault."""
        report = self._report
        suspects: dict[Fault, _Failed] = {}
        spent = 0.0
        for each in [*inputs, *inputs[:1]]:  # the first one again, for a bug that needs an earlier call
            has_hung = any(fault.rule in _UNANSWERED for fault in suspects)
            call = await self._call(each.arguments, self._short_patience() if has_hung else self._plan.timeout, False)
            fault = self._judge(call, each)
            report.calls += 1
            report.results += call.ok
            if not _ended_the_source(call):
                spent += call.ms / 1000
                report.times += [] if each.problems else [call.ms]
            if fault and not (has_hung and fault.rule in _UNANSWERED):
                suspects.setdefault(fault, _Failed(fault, each, call))
            if self._expected_starts >= MAX_RESTARTS or spent > CALLING_SECONDS:
                report.cut_short = "it is slow" if spent > CALLING_SECONDS else "it kept crashing or hanging"
                break
        return list(suspects.values())

    async def _pin_down(self, suspect: _Failed) -> None:
        """Confirm a fault, now waiting for the server's log, and report it with its smallest input."""
        first = suspect
        if suspect.fault.rule not in _UNANSWERED:
            call = await self._call(suspect.input.arguments, self._plan.timeout)
            fault = self._judge(call, suspect.input)
            if not fault and call.error and call.error == suspect.call.error:
                return  # the log, which came late, shows a refusal
            if not fault or fault.rule != suspect.fault.rule:
                self._add(suspect, " It did not happen again.")
                return
            first = _Failed(fault, suspect.input, call)
        smallest = first

        async def still_fails(arguments: Json, patience: float = self._short_patience()) -> bool:
            nonlocal smallest
            smaller = Input(arguments, schemas.problems(arguments, self._tool.schema))
            if len(smaller.problems) > len(first.input.problems):
                return False
            call = await self._call(arguments, patience)
            if (fault := self._judge(call, smaller)) and fault == first.fault:
                smallest = _Failed(fault, smaller, call)
            return fault == first.fault

        if first.fault.rule != "slow":
            await shrink(first.input.arguments, still_fails, SHRINKING_SECONDS)
        if first.fault.rule == "hang" and smallest is not first:  # the smaller input may only be slow
            arguments, smallest = smallest.input.arguments, first
            await still_fails(arguments, self._plan.timeout)
        self._add(smallest)

    def _judge(self, call: Call, sent: Input) -> Fault | None:
        assert call.result
        fault = error_in(call)
        if fault and fault.rule == "hang" and (call.progress or self._asks_to_wait(sent.arguments)):
            return Fault(
                "slow", f"{fault.cause} It reports progress or was asked to wait, so it may not hang.", "warning"
            )
        if fault or not call.ok:
            return fault
        if sent.problems and not _has_null_for_nothing(sent.arguments, self._tool.schema):
            cause = "It gives a result for arguments that its schema forbids. Not every client checks them first."
            return Fault("accepts-invalid", cause, "warning")
        limit = self._toolbox.config.model.max_result_chars
        if len(call.result.text) > limit + 10 * len(str(sent.arguments)):
            cause = f"The result has over {limit:,} characters, too many for a model. Page it, or cut it."
            return Fault("large-result", cause, "warning")
        return None

    async def _call(self, arguments: Json, patience: float, waits_for_log: bool = True) -> Call:
        if isinstance(self._source, Server):
            self._source.traceback_wait = 0.05 if waits_for_log else 0
        call = await call_within(self._toolbox, self._tool, arguments, patience)
        self._expected_starts += _ended_the_source(call)
        return call

    def _short_patience(self) -> float:
        return min(self._plan.timeout, SHORT_PATIENCE + max(self._report.times, default=0) / 1000)

    def _asks_to_wait(self, arguments: Json) -> bool:
        given = schemas.defaults(self._tool.schema) | arguments
        return any(WAITS & {*split(name)} and isinstance(v, int | float) and v >= 1 for name, v in given.items())

    def _stray_output(self) -> list[str]:
        return self._source.stray_output if isinstance(self._source, Server) else []

    def _note(self, rule: str, severity: Severity, cause: str, place: str = "") -> None:
        self._report.findings.append(Finding(self._tool.id, rule, severity, cause, place))

    def _add(self, failed: _Failed, remark: str = "") -> None:
        fault, (arguments, problems), call = failed
        if not any((old.rule, old.arguments) == (fault.rule, arguments) for old in self._report.findings):
            place = f"invalid: {problems[0]}" if problems else ""
            finding = Finding(
                call.tool, fault.rule, fault.severity, fault.cause + remark, place, arguments, fault.location
            )
            self._report.findings.append(finding)
            self._report.failed_calls[finding] = call

    def _count_start(self, event: Event) -> None:
        if isinstance(event, SourceChanged) and event.name == self._source.name and self._source.state == "starting":
            self._starts += 1


def _ended_the_source(call: Call) -> bool:
    return bool(call.result and call.result.failure and call.result.failure.kind in ("crash", "timeout", "unavailable"))


def _has_null_for_nothing(arguments: Json, schema: Json) -> bool:
    """Whether the arguments fit once each null for an optional argument is dropped, which is a fair way to read it."""
    return not schemas.prepare(arguments, schema)[1].problems
