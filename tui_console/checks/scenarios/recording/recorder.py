"""Saves the chat, or one call, as a scenario file."""

import re
import time
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.chat.events import Reloaded
from tui_console.chat.roles import DEFAULT_ROLE
from tui_console.checks import SUFFIX
from tui_console.checks.scenarios.format.scenario import VERSION, Recording
from tui_console.checks.scenarios.format.secret_values import forms_of, variables_for
from tui_console.checks.scenarios.format.writing import to_toml
from tui_console.checks.scenarios.recording.expectations import expectation
from tui_console.checks.scenarios.recording.origin import origin
from tui_console.checks.scenarios.recording.request_log import RequestLog
from tui_console.console.console import Console
from tui_console.models.protocol import Message
from tui_console.tools.call import Call
from tui_console.tools.events import Event, SourceChanged
from tui_console.tools.tool import Json

UNSTEADY = ("console", "processes", "similarity", "system", "weather")
"""The bundled plugins whose results depend on the machine or the hour."""
NEVER_RERUN = "processes.kill_process"
RAN = ("ok", "failed")
MAX_NAME = 100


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
    def __init__(self, console: Console) -> None:
        self._console = console
        self._requests = RequestLog(console)
        self._ready = {name for name, source in console.toolbox.sources.items() if source.state == "ready"}
        console.events.subscribe(self._on_event)

    def save_chat(self, name: str) -> Path:
        """Each turn that got an answer, and each call that was made by hand. Raises UserError."""
        parts = list(_parts(self._console.chat.conversation.transcript))
        if not parts:
            raise UserError("There is nothing to save yet: no turn has an answer, and no call has run.")
        return self._save(parts, name)

    def save_call(self, call: Call, name: str) -> Path:
        """Raises UserError."""
        if call.state not in (*RAN, "invalid"):
            raise UserError(f"This call of {call.tool} has not run to its end, so there is nothing to expect of it.")
        return self._save([call], name)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, SourceChanged) and (source := self._console.toolbox.sources.get(event.name)):
            is_new_listing = source.kind == "server" and event.name in self._ready
            if event.loaded and source.change and not is_new_listing:
                self._console.events.emit(Reloaded(event.name, time.time()))
            (self._ready.add if source.state == "ready" else self._ready.discard)(event.name)

    def _save(self, parts: Sequence[ChatTurn | Call], name: str) -> Path:
        path = self._path_for(name)
        made = [self._call_step(part) if isinstance(part, Call) else self._say_step(part) for part in parts]
        steps = [_filled(restart=lost) | step for lost, (step, _) in zip(self._restarts(parts), made, strict=True)]
        recordings = [recording for _, recording in made if recording]
        scenario: Json = {"version": VERSION, **origin(self._console, path.parent)}
        if len(roles := {step["role"] for step in steps if "role" in step}) == 1:
            steps = [{key: value for key, value in step.items() if key != "role"} for step in steps]
            if roles != {DEFAULT_ROLE} or self._console.config.options.role:
                scenario["role"] = roles.pop()
        scenario |= {"canned": list(self._canned([call for part in parts for call in _calls(part)])), "step": steps}
        text = to_toml(scenario, recordings)
        try:
            with path.open("x", encoding="utf-8", newline="\n") as file:
                file.write(text)
        except FileExistsError as error:
            raise UserError(f"{path} exists already. Choose another name, or delete it.") from error
        except OSError as error:
            raise UserError(f"{path}: cannot be saved: {error.strerror}") from error
        return path

    def _path_for(self, name: str) -> Path:
        stem = "-".join(name.strip().removesuffix(".toml").removesuffix(".scenario").split())
        if not re.fullmatch(rf"\w[\w.-]{{0,{MAX_NAME - 1}}}", stem):
            raise UserError(f"A test's name is up to {MAX_NAME} letters, digits, spaces, dots, dashes and underscores.")
        folder = self._console.config.options.folder
        home = next(filter(Path.is_dir, [folder / "tests/scenarios", folder / "scenarios", folder / "tests"]), folder)
        return home / f"{stem}{SUFFIX}"

    def _say_step(self, turn: ChatTurn) -> tuple[Json, Recording]:
        shown = self._requests.shown_with(turn.said)
        step: Json = {"say": turn.said.text, "role": shown.role if shown else self._role_for(turn.calls)}
        step["calls"] = [
            {"tool": call.tool, **_filled(arguments=call.arguments, optional=call.state == "invalid")}
            | self._outcome(call)
            for call in turn.calls
        ]
        step |= _filled(any_order=any(len(reply.calls) > 1 for reply in turn.replies))
        step |= _filled(forms=forms_of(turn.calls))
        return step, self._requests.of_turn(turn.said, turn.replies, turn.calls)

    def _role_for(self, calls: Sequence[Call]) -> str:
        """A saved chat does not keep its roles. The current one serves if it offers all that was called."""
        offered = {tool.id for tool in self._console.offered}
        return self._console.role_name if all(call.tool in offered for call in calls) else DEFAULT_ROLE

    def _call_step(self, call: Call) -> tuple[Json, Recording | None]:
        from_env = variables_for(call, self._console.config.env)
        arguments = {name: value for name, value in call.arguments.items() if name not in from_env}
        step = {"call": call.tool, **_filled(arguments=arguments, arguments_from_env=from_env), **self._outcome(call)}
        return step | _filled(forms=forms_of([call])), self._requests.of_call(call, call.tool, arguments)

    def _outcome(self, call: Call) -> Json:
        refusal = {"approve": False} if call.state in ("denied", "held") or call.declined else {}
        if call.state == "invalid":
            return {"error": call.by_model or (call.error or "").partition(":")[0].partition(" Near names")[0]}
        if self._generation(call) < len(self._reloads(call)) and not refusal:
            return self._outcome_of_older_code(call)
        if call.ok and self._is_unsteady(call):
            return refusal
        consent = refusal or _filled(approve=call.asked)
        return expectation(call, self._console.config.options.folder) | consent

    def _outcome_of_older_code(self, call: Call) -> Json:
        """Its result is no longer known. Whether it fails is told by the latest such call; a crash counts as mended."""
        calls = (item for item in reversed(self._console.chat.conversation.transcript) if isinstance(item, Call))
        same = (c for c in calls if (c.tool, c.arguments) == (call.tool, call.arguments) and c.state in RAN)
        latest = next(same, call)
        failure = latest.result and latest.result.failure
        is_current = self._generation(latest) == len(self._reloads(call))
        return {"error": True} if failure and (is_current or not failure.detail) else {}

    def _generation(self, call: Call) -> int:
        """How often its source had been reloaded when it ran."""
        return bisect(self._reloads(call), call.started)

    def _reloads(self, call: Call) -> list[float]:
        return self._console.chat.conversation.reloads.get(_source(call), [])

    def _restarts(self, parts: Sequence[ChatTurn | Call]) -> Iterator[list[str]]:
        """For each part, the sources that had lost their state to a reload since they were last called."""
        last: dict[str, int] = {}
        for part in parts:
            now = {_source(call): self._generation(call) for call in _calls(part) if call.state in RAN}
            yield [source for source, generation in now.items() if last.get(source, generation) != generation]
            last |= now

    def _is_unsteady(self, call: Call) -> bool:
        source = self._console.toolbox.sources.get(_source(call))
        return bool(source and source.bundled and source.name in UNSTEADY)

    def _canned(self, calls: Sequence[Call]) -> Iterator[Json]:
        """A test must not end a process of that name on whatever machine it runs."""
        for call in calls:
            if call.tool == NEVER_RERUN and self._is_unsteady(call) and call.result and call.state in RAN:
                outcome = {"error": call.error} if call.error else {"result": call.result.text}
                yield {"tool": call.tool, **_filled(arguments=call.arguments), **outcome}


def _parts(transcript: Sequence[Message | Call]) -> Iterator[ChatTurn | Call]:
    """A turn without an answer counts only for the calls that it made, on which later ones may rest."""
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
