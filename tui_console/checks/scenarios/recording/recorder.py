"""Saves the chat, or one call, as a scenario file."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.chat.roles import DEFAULT_ROLE
from tui_console.checks.scenarios.format.scenario import OF_ABSENCE, Recording
from tui_console.checks.scenarios.format.secret_values import forms_of, stored_arguments, variables_in_sentence
from tui_console.checks.scenarios.format.writing import fits_toml
from tui_console.checks.scenarios.recording import recordings
from tui_console.checks.scenarios.recording.expectations import expectation, for_a_file
from tui_console.checks.scenarios.recording.request_log import RequestLog
from tui_console.checks.scenarios.recording.saving import save_steps
from tui_console.config.config import Config
from tui_console.console.console import Console
from tui_console.tools.call import Call
from tui_console.tools.messages import Message
from tui_console.tools.tool import Json

UNSTEADY = ("console", "processes", "similarity", "system", "weather")
"""The bundled plugins whose results depend on the machine or the hour."""
NEVER_RERUN = "processes.kill_process"
"""A test must not end a process of that name on whatever machine it runs."""
ABOUT_TESTS = ("console.save_as_test", "console.run_tests")
RAN = ("ok", "failed")


@dataclass
class ChatTurn:
    """A message of the user's, with the model's replies and their calls."""

    said: Message
    replies: list[Message] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)

    @property
    def is_answered(self) -> bool:
        ended = all(call.result and call.state != "cancelled" for call in self.calls)
        return bool(ended and self.said.text.strip() and self.replies and not self.replies[-1].calls)


class Recorder:
    def __init__(self, console: Console, requests: RequestLog) -> None:
        self._console = console
        self._requests = requests

    def save_chat(self, name: str, run_approved: bool = False) -> Path:
        """Saves each turn that got an answer, and each call that was made by hand. Raises UserError."""
        if not (parts := self._chat_parts()):
            raise UserError("There is nothing to save yet: no turn has an answer, and no call has run.")
        return self._save(parts, name, run_approved)

    def save_call(self, call: Call, name: str, run_approved: bool = False) -> Path:
        """Saves one call as a step of its own. Raises UserError."""
        if call.state not in (*RAN, "invalid"):
            raise UserError(f"This call of {call.tool} has not run to its end, so there is nothing to expect of it.")
        return self._save([call], name, run_approved)

    def would_can(self, call: Call | None = None) -> list[str]:
        """Gives the tools that are saved canned, unless `run_approved`, for this call or else for the chat."""
        calls = [call] if call else [call for part in self._chat_parts() for call in _calls(part)]
        return list(dict.fromkeys(call.tool for call in calls if self._was_approved(call)))

    def _chat_parts(self) -> list[ChatTurn | Call]:
        parts = _parts(self._console.chat.conversation.transcript)
        return [part for part in parts if not any(call.tool in ABOUT_TESTS for call in _calls(part))]

    def _save(self, parts: Sequence[ChatTurn | Call], name: str, run_approved: bool) -> Path:
        calls = [call for part in parts for call in _calls(part)]
        tools = {call.tool for call in calls if not run_approved and self._was_approved(call)}
        tools.update(call.tool for call in calls if call.tool == NEVER_RERUN and self._is_unsteady(call))
        outcomes = self._outcomes(calls, tools)
        made = [self._call_step(p, outcomes[p]) if isinstance(p, Call) else self._say_step(p, outcomes) for p in parts]
        steps = [_filled(restart=lost) | step for lost, (step, _) in zip(self._restarts(parts), made, strict=True)]
        top: Json = {"canned": _canned([call for call in calls if call.tool in tools], self._console.config)}
        if len(roles := {step["role"] for step in steps if "role" in step}) == 1:
            steps = [{key: value for key, value in step.items() if key != "role"} for step in steps]
            if roles != {DEFAULT_ROLE} or self._console.config.options.role:
                top["role"] = roles.pop()
        return save_steps(self._console, name, steps, [recording for _, recording in made if recording], **top)

    def _was_approved(self, call: Call) -> bool:
        """Tells whether it ran on the user's consent. By hand, only a tool that says it is destructive counts so."""
        if call.state not in RAN:
            return False
        source = self._console.toolbox.sources.get(_source(call))
        tool = next((tool for tool in source.tools if tool.id == call.tool), None) if source else None
        is_of_server = source and source.kind == "server"  # which asks only whether it may use the model
        if call.asked and not call.declined and not is_of_server:
            return True
        if call.by_model:
            return call.needed_approval or bool(tool and tool.needs_approval)  # an old chat does not say
        return bool(tool and tool.needs_approval and tool.annotations.get("destructiveHint"))

    def _outcomes(self, calls: Sequence[Call], canned: set[str]) -> dict[Call, Json]:
        """Gives what to expect of each call. One that may rest on what a canned call did has its result left open."""
        outcomes: dict[Call, Json] = {}
        diverged = set()
        for call in calls:
            if call.tool in canned and call.state not in ("invalid", "held"):
                outcomes[call] = _filled(error=not call.ok)
                diverged.update([_source(call)] if call.ok else [])
            elif _source(call) in diverged and call.state in RAN and not call.declined:
                outcomes[call] = {"may_refuse": True}
            else:
                outcomes[call] = self._outcome(call)
        return outcomes

    def _say_step(self, turn: ChatTurn, outcomes: dict[Call, Json]) -> tuple[Json, Recording]:
        config, shown = self._console.config, self._requests.shown_with(turn.said)
        text, said = config.secrets.mask(turn.said.text, "file"), self._console.chat.conversation.as_said(turn.said)
        step: Json = {"say": text, **_filled(say_from_env=variables_in_sentence(text, said.text, turn.calls, config))}
        step["role"] = shown.role if shown else self._role_for(turn.calls)
        step["calls"] = [
            {"tool": call.tool}
            | _filled(arguments=stored_arguments(call, config)[0], optional=call.state == "invalid")
            | outcomes[call]
            for call in turn.calls
        ]
        step |= _filled(any_order=any(len(reply.calls) > 1 for reply in turn.replies))
        step |= _filled(forms=forms_of(turn.calls, config))
        return step, recordings.of_turn(self._requests, turn.said, turn.replies, turn.calls)

    def _role_for(self, calls: Sequence[Call]) -> str:
        """Picks a role for a turn of a saved chat, which keeps none: the current one, if it offers what was called."""
        offered = {tool.id for tool in self._console.offered}
        return self._console.role_name if all(call.tool in offered for call in calls) else DEFAULT_ROLE

    def _call_step(self, call: Call, outcome: Json) -> tuple[Json, Recording | None]:
        stored, from_env = stored_arguments(call, self._console.config)
        arguments = {name: value for name, value in stored.items() if name not in from_env}
        step = {"call": call.tool, **_filled(arguments=arguments, arguments_from_env=from_env), **outcome}
        step |= _filled(forms=forms_of([call], self._console.config))
        return step, recordings.of_call(self._requests, call, call.tool, arguments)

    def _outcome(self, call: Call) -> Json:
        refusal = {"approve": False} if call.declined else {}
        if call.state == "invalid":
            if call.by_model:
                return {"error": True}
            is_there = any(tool.id == call.tool for tool in self._console.toolbox.tools)
            return {"invalid": True} if is_there else {"error": OF_ABSENCE[0]}
        if call.state in ("denied", "held"):
            return {"error": True, "approve": False}
        if self._generation(call) < len(self._reloads(call)) and not refusal:
            return self._outcome_of_older_code(call)
        if call.ok and self._is_unsteady(call):
            return refusal
        consent = refusal or _filled(approve=call.asked)
        config = self._console.config
        return expectation(for_a_file(call, config), config.options.folder) | consent

    def _outcome_of_older_code(self, call: Call) -> Json:
        """Expects only whether the call fails, as the latest such call tells. A crash counts as mended."""
        calls = (item for item in reversed(self._console.chat.conversation.transcript) if isinstance(item, Call))
        same = (c for c in calls if (c.tool, c.arguments) == (call.tool, call.arguments) and c.state in RAN)
        latest = next(same, call)
        failure = latest.result and latest.result.failure
        is_current = self._generation(latest) == len(self._reloads(call))
        return {"error": True} if failure and (is_current or not failure.detail) else {}

    def _generation(self, call: Call) -> int:
        """Counts how often its source had been reloaded when it ran."""
        return bisect(self._reloads(call), call.started)

    def _reloads(self, call: Call) -> list[float]:
        return self._console.chat.conversation.reloads.get(_source(call), [])

    def _restarts(self, parts: Sequence[ChatTurn | Call]) -> Iterator[list[str]]:
        """Yields, for each part, the sources that had lost their state to a reload since they were last called."""
        last: dict[str, int] = {}
        for part in parts:
            now = {_source(call): self._generation(call) for call in _calls(part) if call.state in RAN}
            yield [source for source, generation in now.items() if last.get(source, generation) != generation]
            last |= now

    def _is_unsteady(self, call: Call) -> bool:
        source = self._console.toolbox.sources.get(_source(call))
        return bool(source and source.bundled and source.name in UNSTEADY)


def _canned(calls: Sequence[Call], config: Config) -> list[Json]:
    """Gives an entry for each call. The first that fits answers, so those with more arguments come first."""
    entries = []
    for call in sorted(calls, key=lambda call: -len(str(call.arguments))):
        if call.result and call.state not in ("invalid", "held"):
            is_data = call.result.is_structured and fits_toml(call.result.data)
            result = call.result.data if is_data else call.result.text
            outcome = {"result": result} if call.ok else {"error": call.error or "It failed."}
            entries.append(
                {"tool": call.tool} | config.secrets.mask(_filled(arguments=call.arguments) | outcome, "file")
            )
    return entries


def _parts(transcript: Sequence[Message | Call]) -> Iterator[ChatTurn | Call]:
    """Splits a chat into steps. A turn with no answer counts only for its calls, on which later ones may rest."""
    found: list[ChatTurn | Call] = []
    turn = ChatTurn(Message("user"))
    for item in transcript:
        if isinstance(item, Call):
            (turn.calls if item.by_model else found).append(item)
        elif item.role == "user":
            found.append(turn := ChatTurn(item))
        else:
            turn.replies.append(item)
    for part in found:
        if isinstance(part, ChatTurn) and part.is_answered:
            yield part
        else:
            yield from (call for call in _calls(part) if call.state in RAN)


def _calls(part: ChatTurn | Call) -> list[Call]:
    return [part] if isinstance(part, Call) else part.calls


def _source(call: Call) -> str:
    return call.tool.partition(".")[0]


def _filled(**entries: object) -> Json:
    return {key: value for key, value in entries.items() if value}
