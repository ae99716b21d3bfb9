"""A model that says what a recording holds."""

from collections import deque
from collections.abc import Awaitable, Callable, Sequence

from tui_console.base.text import one_line
from tui_console.checks.scenarios.format.scenario import RecordedCall, Recording
from tui_console.checks.scenarios.format.secret_values import filled_in
from tui_console.checks.scenarios.recording import digests
from tui_console.console.console import Console
from tui_console.models.protocol import Delta, Model, ModelError, Text
from tui_console.tools.call import Call, new_id
from tui_console.tools.messages import Message, Reply, Request, ToolRequest

AUTHOR = "recording"
"""Not the recorded model's name, as its provider would ask for signatures that a recording does not keep."""
FROM_SAVED_CHAT = "it comes from a saved chat, which does not say what was offered"
RECORD_AGAIN = "Record it again with `tuiconsole test --update`."


class Replay:
    """Plays one step's recording. While a call is running, a request is taken to be that tool's."""

    def __init__(self, recording: Recording, console: Console, running: Callable[[], Sequence[Call]]) -> None:
        self.name = recording.model
        self.replies = deque(recording.replies)
        self.stale = [FROM_SAVED_CHAT] if recording.resumed else []
        """What has changed since it was recorded."""
        self.nested = list(recording.nested)
        self.advice = RECORD_AGAIN
        self.otherwise: Callable[[], Awaitable[Model]] | None = None
        """Who answers a tool's prompt that the recording has no reply to."""
        self._offered = recording.offered
        self._console = console
        self._running = running

    async def reply(self, request: Request, emit: Callable[[Delta], None]) -> Reply:
        if self._running() and self.otherwise and (model := await self.otherwise()).name != "builtin":
            return await model.reply(request, emit)
        reply = self._answer_tool(request) if self._running() else Reply(self._answer_user(request))
        emit(Text(reply.message.text))
        return reply

    def _answer_user(self, request: Request) -> Message:
        if self._offered:
            self.stale += digests.changes(self._offered, digests.UsersPart.of(self._console, request.tools).digests())
            self._offered = None
        if not self.replies:
            raise ModelError(f"The recording ends before the model's answer. {RECORD_AGAIN}")
        reply = self.replies.popleft()
        return Message("assistant", reply.text, tuple(map(self._request, reply.calls)), model=AUTHOR)

    def _request(self, call: RecordedCall) -> ToolRequest:
        arguments = filled_in(call.arguments, call.arguments_from_env, self._console.config, by_model=True)
        return ToolRequest(new_id(), call.tool, arguments, call.problem, is_guess=call.guess)

    def _answer_tool(self, request: Request) -> Reply:
        """Finds the reply by its prompt, since tools may ask in any order. A changed prompt gets the next reply."""
        if not self.nested:
            asked = one_line(request.messages[-1].text, 80) if request.messages else ""
            raise ModelError(f"The recording holds no reply to the tool's prompt {asked!r}. {self.advice}")
        prompt = digests.of_prompt(request)
        place = next((at for at, nested in enumerate(self.nested) if nested.prompt == prompt), None)
        sources = self._console.toolbox.sources
        if place is None and not all(sources[call.tool.partition(".")[0]].bundled for call in self._running()):
            self.stale.append("a tool's prompt has changed")
        nested = self.nested.pop(place or 0)
        return Reply(Message("assistant", nested.text, model=AUTHOR), cut_off=nested.cut_off)


def spelled_out(recordings: Sequence[Recording]) -> list[Recording]:
    """Gives each recording its own `offered`, which the file gives only where it changes."""
    whole, offered = [], None
    for recording in recordings:
        offered = recording.offered or offered
        whole.append(recording.model_copy(update={"offered": None if recording.resumed else offered}))
    return whole
