"""The one path that every call takes: resolve the name, validate, ask, dispatch, emit."""

import asyncio
import difflib
import logging
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from tui_console.base import nesting
from tui_console.config.config import Config
from tui_console.secrets.arguments import learn_and_mask
from tui_console.secrets.masking import MASK
from tui_console.tools import schema
from tui_console.tools.call import Call, CallState
from tui_console.tools.consent import Consent
from tui_console.tools.events import CallEnded, CallStarted, CallUpdated, Event, Events, SourceChanged
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Json, Result, Tool
from tui_console.tools.withheld import with_withheld

LAUNCH_WAIT = 5.0
"""For how many seconds after launch it is worth waiting for a source that may not be needed."""

LARGE_RESULT = 100_000
"""Masking a result with more characters is left to a thread."""

INTERRUPTED = Result.failed("Interrupted; it may have run.")
HELD = "Held: this call is a guess, and nobody confirmed it. Nothing ran."


class UnknownToolError(Exception):
    """No single tool has this name; the message says why, and what comes near."""


class Toolbox:
    def __init__(
        self,
        config: Config,
        events: Events,
        consent: Consent,
        canned: Callable[[Call], Result | None] = lambda call: None,
    ) -> None:
        self.config = config
        self.events = events
        self.consent = consent
        self.sources: dict[str, ToolSource] = {}
        self._canned = canned
        """May give a canned result, in which case the tool does not run."""
        self._running: set[Call] = set()
        self._validating = asyncio.Lock()
        self._born = time.monotonic()
        events.subscribe(self._explain_failure)

    def add(self, source: ToolSource) -> None:
        """Add a source under a name that is free."""
        assert source.name not in self.sources, source.name
        self.sources[source.name] = source
        self.events.emit(SourceChanged(source.name))

    def remove(self, name: str) -> None:
        del self.sources[name]
        self.events.emit(SourceChanged(name))

    def is_on(self, tool: Tool) -> bool:
        return self.config.source_settings(self.sources[tool.source].section, tool.source).is_on(tool.name)

    @property
    def tools(self) -> list[Tool]:
        """The tools that can be called now, in an order that does not depend on which source came up first."""
        return [tool for name in sorted(self.sources) for tool in self.tools_of(self.sources[name])]

    def tools_of(self, source: ToolSource) -> list[Tool]:
        settings = self.config.source_settings(source.section, source.name)
        return [tool for tool in source.tools if settings.is_on(tool.name)] if source.state == "ready" else []

    @property
    def starting(self) -> list[str]:
        return [name for name, source in self.sources.items() if source.state == "starting"]

    def running_in(self, source: str) -> list[Call]:
        return [call for call in self._running if call.tool.startswith(f"{source}.")]

    async def until(self, condition: Callable[[], object], timeout: float | None = None) -> None:
        """Wait until `condition` holds, testing it whenever a source changes, or until `timeout` has passed."""
        changed = asyncio.Event()

        def on_event(event: Event) -> None:
            if isinstance(event, SourceChanged):
                changed.set()

        unsubscribe = self.events.subscribe(on_event)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    while not condition():
                        await changed.wait()
                        changed.clear()
        finally:
            unsubscribe()

    async def settle(self, timeout: float | None = None) -> None:
        """Wait until no source is starting."""
        await self.until(lambda: not self.starting, timeout)

    async def settle_after_launch(self) -> None:
        await self.settle(max(0.0, self._born + LAUNCH_WAIT - time.monotonic()))

    def find(self, name: str, to_suggest: Sequence[Tool] | None = None) -> Tool:
        """The tool with this id, or the only one with this bare name."""
        matches = self._matches(name)
        if len(matches) > 1:
            raise UnknownToolError(f"{name!r} could be {' or '.join(tool.id for tool in matches)}.")
        if not matches:
            raise UnknownToolError(self._explain_missing(name, self.tools if to_suggest is None else to_suggest))
        return matches[0]

    async def resolve(self, name: str) -> Tool:
        """Like `find`, but waits for the sources that may have the tool."""

        def is_decided() -> bool:
            source = self.sources.get(name.partition(".")[0])
            return bool(not self.starting or self._matches(name) or (source and source.state == "ready"))

        await self.until(is_decided)
        if not any(tool.id == name for tool in self._matches(name)):
            await self.settle_after_launch()  # another source may have the same bare name
        if not self._matches(name):
            await self.refresh()
        return self.find(name)

    async def refresh(self) -> None:
        """Have each source fetch its tools again, if they may be out of date."""
        for source in list(self.sources.values()):
            if source.state == "ready":
                await source.refresh()

    def mask_arguments(self, name: str, arguments: Json, by_model: bool = False) -> Json:
        """Give the copy of a call's arguments that may be shown or stored, and mask its secrets from now on."""
        root = next((tool.schema for tool in self._matches(name)), {})
        return learn_and_mask(self.config.secrets, arguments, set(schema.passwords(arguments, root)), by_model)

    def begin(
        self, name: str, arguments: Json, by_model: bool = False, is_guess: bool = False, is_unchecked: bool = False
    ) -> Call:
        """Announce a call, to be passed to `run` or `refuse`."""
        call = Call(name, self.mask_arguments(name, arguments, by_model), by_model, sent=arguments)
        call.is_guess = is_guess
        call.is_unchecked = is_unchecked
        self.events.emit(CallStarted(call))
        return call

    async def call(self, name: str, arguments: Json, is_unchecked: bool = False) -> Call:
        """Run a call that the user makes by hand."""
        return await self.run(self.begin(name, arguments, is_unchecked=is_unchecked))

    async def run(self, call: Call) -> Call:
        """Carry a call through to its end. Only cancellation is raised, and the call has ended by then."""
        try:
            state, result = await self._attempt(call)
            is_large = len(result.text) > LARGE_RESULT
            return self._end(
                call, state, await asyncio.to_thread(self._masked, result) if is_large else self._masked(result)
            )
        except asyncio.CancelledError:
            self.abandon(call)
            raise
        except Exception as error:  # such as a full disk under "always"; the model still needs a result
            logging.getLogger("tui_console").exception("A call of %s failed in the console itself", call.tool)
            return self._end(call, "failed", self._masked(Result.failed(f"{type(error).__name__}: {error}")))

    def abandon(self, call: Call) -> Result:
        result = INTERRUPTED if call.state == "running" else Result.failed("Cancelled before it ran.")
        self._end(call, "cancelled", result)
        return result

    def refuse(self, call: Call, reason: str) -> Call:
        return self._end(call, "invalid", self._masked(Result.failed(reason)))

    async def _attempt(self, call: Call) -> tuple[CallState, Result]:
        try:
            tool = await self.resolve(call.tool)
        except UnknownToolError as error:
            return "invalid", Result.failed(str(error))
        source = self.sources[tool.source]
        call.tool = tool.id
        call.origin = source.origin
        call.needed_approval = tool.needs_approval
        verdict = schema.Verdict([])
        if not call.is_unchecked:
            async with self._validating:  # so that calls go on in the order in which they were made
                call.sent, verdict = await asyncio.to_thread(
                    schema.prepare, call.sent, tool.accepted_schema or tool.schema
                )
        call.arguments = self.mask_arguments(tool.id, call.sent, call.by_model)
        if problems := [*verdict.problems, *masks_in(call.sent if call.by_model and not call.edited else {})]:
            return "invalid", Result.failed(f"Invalid arguments: {'; '.join(problems)}")
        is_unconfirmed = call.is_guess and not call.approved
        if not is_unconfirmed and (canned := self._canned(call)):
            return "failed" if canned.failure else "ok", canned
        if call.by_model and (tool.needs_approval or call.is_guess) and not call.approved:
            self._move(call, "asking")
            arguments = await self.consent.approve(call)
            if arguments is None and call.is_guess:
                return "held", Result.failed(HELD)
            if arguments is None:
                return "denied", Result.failed("The user did not allow this call.")
            call.approved = True
            if repr(arguments) != repr(call.sent):  # true is not 1
                call.sent = arguments
                call.edited = True
            return await self._attempt(call)  # the arguments, or the tool, may have changed meanwhile
        call.started = time.time()
        self._move(call, "running")
        start = time.perf_counter()
        self._running.add(call)
        try:
            result = await source.call(tool, call.sent, call)
        finally:
            self._running.discard(call)
            call.ms = max(0.0, (time.perf_counter() - start) * 1000 - call.waited_ms)
        if len(result.text) <= LARGE_RESULT and _may_issue_tokens(tool):
            self.config.secrets.learn_issued(result.text)
        if result.failure:
            result = replace(result, failure=with_withheld(result.failure, source, self.config))
        if verdict.unchecked:
            result = replace(
                result, flaws=(*result.flaws, f"The arguments were not fully checked: {verdict.unchecked}")
            )
        return "failed" if result.failure else "ok", result

    def _explain_failure(self, event: Event) -> None:
        source = self.sources.get(event.name) if isinstance(event, SourceChanged) else None
        if source and source.failure:
            source.failure = with_withheld(source.failure, source, self.config)

    def _move(self, call: Call, state: CallState) -> None:
        call.state = state
        self.events.emit(CallUpdated(call))

    def _masked(self, result: Result) -> Result:
        secrets = self.config.secrets
        if nesting.depth(result.data) > nesting.MAX_DEPTH:
            result = replace(result, data=None)
        masked = secrets.mask(result)
        if masked is result or result.failure:
            return masked
        for_model = result.text if result.model_text is None else result.model_text
        return replace(masked, model_text=secrets.mask(for_model, "model"))

    def _end(self, call: Call, state: CallState, result: Result) -> Call:
        call.state, call.result = state, result
        self.events.emit(CallEnded(call))
        return call

    def _matches(self, name: str) -> list[Tool]:
        source = self.sources.get(name.partition(".")[0])
        exact = [tool for tool in self.tools_of(source) if tool.id == name] if source else []
        named = exact or [tool for tool in self.tools if name in (tool.name, tool.id)]
        return [tool for tool in named if not self.sources[tool.source].bundled] or named  # the user's own tool wins

    def _explain_missing(self, name: str, tools: Sequence[Tool]) -> str:
        for source in self.sources.values():
            had_it = any(name in (tool.id, tool.name) for tool in source.tools)
            if source.state != "ready" and (had_it or name.startswith(f"{source.name}.")):
                return f"{source.name} is not available: {source.failure or source.state}"
            if had_it:
                return f"{name} is switched off."
            for reason in source.facts.get("skipped", ()):
                if reason.startswith(f"{name.removeprefix(f'{source.name}.')}: "):
                    return f"{source.name}.{reason}"
        ids = {key.lower(): tool.id for tool in tools for key in (tool.name, tool.id)}
        near = dict.fromkeys(ids[key] for key in difflib.get_close_matches(name.lower(), ids, n=4, cutoff=0.55))
        down = [source.name for source in self.sources.values() if source.failure and source.state != "ready"]
        hints = {"Near names": list(near), "Not loaded": down}
        return f"There is no tool named {name!r}." + "".join(f" {k}: {', '.join(v)}." for k, v in hints.items() if v)


def _may_issue_tokens(tool: Tool) -> bool:
    """Tell a sign-in from a tool that reads files or rows, in which a token is one that somebody stored."""
    reads = tool.is_read_only or re.search(r"(?i)read|get|list|search|find|query|fetch|exec|run|shell", tool.name)
    return not reads or bool(re.search(r"(?i)log_?in|sign_?in|auth|token|session", tool.name))


def masks_in(arguments: Json) -> list[str]:
    """Name each argument with the mask. A model that has read a masked secret would write that back in its place."""
    names = [name for name, value in arguments.items() if MASK in str(value)]
    return [f"{name}: {MASK} only stands for a secret that was left out, and would replace it" for name in names]
