"""Runs a scenario once. pytest, the command line and the screen all come through here."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace

from tui_console.base.errors import UserError
from tui_console.base.text import duration
from tui_console.chat import roles
from tui_console.chat.events import Exchange, ExchangeEnded, Turn
from tui_console.checks.scenarios.format import writing
from tui_console.checks.scenarios.format.references import relative
from tui_console.checks.scenarios.format.scenario import Recording, Scenario, Step
from tui_console.checks.scenarios.format.secret_values import filled_in, refuse_masks, sentence_with_secrets
from tui_console.checks.scenarios.recording import digests, recordings
from tui_console.checks.scenarios.recording.request_log import RequestLog
from tui_console.checks.scenarios.running.accepting import changes_for, store_changes
from tui_console.checks.scenarios.running.consoles import Consoles, ScenarioConsole, StuckError, starting
from tui_console.checks.scenarios.running.options import RunOptions
from tui_console.checks.scenarios.running.preflight import is_harmless, preflight
from tui_console.checks.scenarios.running.reading import get_prompt, read_resource
from tui_console.checks.scenarios.running.replay import RECORD_AGAIN, Replay, spelled_out
from tui_console.checks.scenarios.running.run import NO_MODEL, REPLAYED, Run
from tui_console.checks.scenarios.running.verdict import StepFault, judge_answer, judge_calls, judge_time
from tui_console.config.variables import expand
from tui_console.models.protocol import Model, ModelError
from tui_console.tools.call import Call
from tui_console.tools.events import Event
from tui_console.tools.messages import Message

Job = tuple[Scenario, str | None]
"""A scenario, and the model to run it with."""
GRACE = 2.0
"""For how many seconds past its `max_ms` a step may go on, so that the failure can say how long it took."""


async def run_scenario(job: Job, plan: RunOptions, consoles: Consoles) -> Run:
    """Runs a scenario up to its first step that fails. Raises UserError."""
    scenario, _ = job
    run = Run(relative(scenario.path, plan.options.folder))
    try:
        async with consoles.fresh(plan.options_for(scenario, scenario.path), scenario.timeout) as lent:
            await Runner(job, plan, consoles, lent, run).all_steps()
    except StuckError as error:
        run.fault = StepFault("setup", str(error))
    except TimeoutError:
        if not run.fault:  # else a step timed out, and its console, whose tool may still be at work, has been closed
            raise
    if run.accepted:
        await asyncio.to_thread(store_changes, scenario, run.accepted)
    return run


class Runner:
    """Takes a scenario through its steps on a console that it has been lent, and fills in the `run`."""

    def __init__(self, job: Job, plan: RunOptions, consoles: Consoles, lent: ScenarioConsole, run: Run) -> None:
        self._scenario, self._wanted = job
        self._plan = plan
        self._consoles = consoles
        self._console = lent.console
        self._stand_ins = lent.stand_ins
        self._run = run
        self._unplayed = [] if plan.live or plan.update else spelled_out(self._scenario.recordings)
        self._recorded: list[Recording] = []
        self._exchanges: list[Exchange] = []
        run.tools = lent.tools

    async def all_steps(self) -> None:
        console, run = self._console, self._run
        run.is_harmless = is_harmless(console, self._scenario)
        if self._plan.only_harmless and not run.is_harmless:
            run.fault = StepFault(
                "setup", "It was not run again, since it now calls a tool that is not marked read-only."
            )
            return
        requests = RequestLog(console)
        unsubscribe = console.events.subscribe(self._on_event)
        try:
            for index, step in enumerate(self._scenario.steps):
                run.step = step.title(index)
                run.fault = await self._step(index, step, requests)
                if run.fault:
                    return
        finally:
            unsubscribe()
            requests.unsubscribe()
        run.step = ""
        run.calls = []
        if run.stale and self._plan.strict:
            run.fault = StepFault("recording", f"The recording is stale: {run.staleness}. {RECORD_AGAIN}")
        if self._plan.update:
            await asyncio.to_thread(writing.store_recordings, self._scenario.path, self._recorded)
            run.recorded = bool(self._recorded)

    async def _step(self, index: int, step: Step, requests: RequestLog) -> StepFault | None:
        console, scenario, run = self._console, self._scenario, self._run
        await self._set_up(step)
        replay = self._replay(step)
        try:
            self._stand_ins.model = replay or await self._live_model(step)
        except ModelError as error:
            run.model = self._wanted or console.config.model.name
            return StepFault("provider", str(error))
        if fault := preflight(console, scenario, step):
            return fault
        limit = min(scenario.timeout, step.max_ms / 1000 + GRACE) if step.max_ms else scenario.timeout
        start, first = time.perf_counter(), len(console.chat.conversation.transcript)
        try:
            async with asyncio.timeout(limit):
                turn = await self._say(step, replay) if step.say else Turn(calls=[await self._ask(step)])
        except TimeoutError:
            run.fault = self._timed_out(step, limit)
            raise
        except UserError as error:
            raise UserError(f"{scenario.path}: {error}") from error
        finally:
            ms = (time.perf_counter() - start) * 1000
            self._account(replay, ms)
        run.calls = turn.calls
        fault = self._model_fault(turn, replay) or self._judge_calls(index, step, turn.calls)
        fault = fault or (StepFault("choice", turn.error) if turn.error else judge_answer(step, turn.answer))
        fault = fault or self._stand_ins.unasked() or judge_time(step.max_ms, ms)
        if not fault and self._plan.update:
            said = [item for item in console.chat.conversation.transcript[first:] if isinstance(item, Message)]
            self._record(step, said, turn, requests)
        return fault and self._with_hint(fault, step, replay)

    async def _set_up(self, step: Step) -> None:
        console, scenario = self._console, self._scenario
        for name in step.restart:
            if name not in console.toolbox.sources:
                raise UserError(f"{scenario.path}: restart: there is no source named {name!r}.")
            async with starting(console, scenario.timeout):
                await console.toolbox.sources[name].restart()
        forms = expand(step.forms, console.config.env, f"{scenario.path}: forms")
        self._stand_ins.begin_step(step.expected or (), scenario.canned, [*scenario.forbidden, *step.forbidden], forms)
        self._exchanges = []
        self._run.calls = self._stand_ins.calls
        try:
            console.switch_role(step.role or scenario.role or self._plan.options.role or roles.DEFAULT_ROLE)
        except UserError as error:
            raise UserError(f"{scenario.path}: {error}") from error

    def _replay(self, step: Step) -> Replay | None:
        key = (step.say, step.call and digests.of_call(step.call, step.arguments))
        recording = next((each for each in self._unplayed if (each.say, each.call) == key), None)
        if recording is None:
            return None
        if step.say or sum((each.say, each.call) == key for each in self._unplayed) > 1:
            self._unplayed.remove(recording)
        console = self._console
        replay = Replay(recording, console, lambda: self._stand_ins.running)
        if recording.resumed and not self._plan.only_harmless:
            replay.otherwise = lambda: console.models.get(self._wanted or console.role.model)
        return replay

    async def _live_model(self, step: Step) -> Model | None:
        """Gives the model to ask, or None to leave it to the console, which looks for one only when it is needed."""
        config = self._console.config
        if self._plan.only_harmless:
            return await self._console.models.get("builtin")
        if not (self._plan.live or self._plan.update):
            return None
        name = self._wanted or self._console.role.model or config.model.name
        model = await self._consoles.model(config.options, name)
        would_lose = any(recording.model != "builtin" for recording in self._scenario.recordings)
        if model.name == "builtin" and name != "builtin" and (self._plan.live or would_lose):
            raise UserError(
                f"--{'live' if self._plan.live else 'update'} found no language model, and does not fall back to "
                "builtin. Set a provider's key, start Ollama, or pass --model."
            )
        if step.say:
            self._run.model = model.name
        return model

    async def _say(self, step: Step, replay: Replay | None) -> Turn:
        text = step.say or ""
        if not replay:
            text = sentence_with_secrets(text, step.say_from_env, self._console.config)
        turn = await self._console.chat.say(text)
        while turn.out_of_rounds and replay and replay.replies:  # the user had told the model to go on
            rest = await self._console.chat.send([])
            turn = replace(rest, calls=turn.calls + rest.calls)
        return turn

    async def _ask(self, step: Step) -> Call:
        """Makes the step's call, or reads its resource or prompt."""
        console = self._console
        arguments = filled_in(step.arguments, step.arguments_from_env, console.config, by_model=False)
        refuse_masks(arguments)
        if step.resource:
            return await read_resource(console, step.resource, arguments)
        if step.prompt:
            return await get_prompt(console, step.prompt, arguments, step.is_sent_as_written)
        return await console.toolbox.call(step.call or "", arguments, is_unchecked=step.is_sent_as_written)

    def _judge_calls(self, index: int, step: Step, calls: list[Call]) -> StepFault | None:
        fault = judge_calls(step, calls, [*self._scenario.forbidden, *step.forbidden])
        if fault and fault.cause == "tool":
            changes = changes_for(index, step, calls, self._console.config)
            if changes and self._plan.accept:
                self._run.accepted += changes
                return None
            self._run.changes = changes
        return fault

    def _on_event(self, event: Event) -> None:
        if isinstance(event, ExchangeEnded):
            self._exchanges.append(event.exchange)

    def _account(self, replay: Replay | None, ms: float) -> None:
        run = self._run
        run.called = sorted({*run.called, *(call.tool for call in run.calls if self._stand_ins.has_run(call))})
        if replay:
            run.stale += [change for change in dict.fromkeys(replay.stale) if change not in run.stale]
            run.replayed = True
            run.model = REPLAYED if run.model == NO_MODEL else run.model
        elif self._exchanges:
            run.model = self._exchanges[-1].model
            run.is_harmless = False
            run.latencies.append(ms)
            for usage in [exchange.reply.usage for exchange in self._exchanges if exchange.reply]:
                run.tokens += usage.input_tokens + usage.output_tokens
                run.cost += usage.cost

    def _model_fault(self, turn: Turn, replay: Replay | None) -> StepFault | None:
        """Finds a request that failed. That is the provider's fault, also when a tool made it."""
        if error := next((exchange.error for exchange in self._exchanges if exchange.error), None):
            return StepFault("recording" if replay else "provider", error)
        return StepFault("provider", turn.error) if turn.error and not self._exchanges else None

    def _timed_out(self, step: Step, seconds: float) -> StepFault:
        stuck = [call.tool for call in self._run.calls if call.state == "cancelled"]
        if seconds < self._scenario.timeout:
            return StepFault(
                "tool", f"It had not finished after {duration(seconds * 1000)}. `max_ms` is {step.max_ms:g}."
            )
        by_model = (step.say and not stuck) or any(exchange.state == "cancelled" for exchange in self._exchanges)
        who = "The model" if by_model else next(iter(stuck), step.subject)
        message = f"{who} had not finished after {seconds:g} s, the scenario's `timeout`."
        return StepFault("provider" if by_model else "tool", message)

    def _record(self, step: Step, messages: Sequence[Message], turn: Turn, requests: RequestLog) -> None:
        if step.say:
            recording = recordings.of_turn(requests, messages[0], messages[1:], turn.calls)
            self._recorded.append(recording.model_copy(update={"say": step.say}))
        elif nested := recordings.of_call(requests, turn.calls[0], step.call or "", step.arguments):
            self._recorded.append(nested)

    def _with_hint(self, fault: StepFault, step: Step, replay: Replay | None) -> StepFault:
        """Adds what may explain a failure, and masks the message, which may end up in a JUnit file."""
        hints = [f"The recording is stale: {self._run.staleness}."] if self._run.stale else []
        if step.say and not (replay or self._plan.live or self._plan.update):
            hints.append(f"This step has no recording, so {self._console.model_name or 'the model'} was asked.")
        if self._plan.update:
            hints.append("Nothing was recorded, since the scenario failed.")
        return replace(fault, message=self._console.config.secrets.mask("\n\n".join([fault.message, *hints]), "file"))
