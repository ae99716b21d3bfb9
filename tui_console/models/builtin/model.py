"""The built-in matcher behind the Model protocol."""

import asyncio
import importlib
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from tui_console.models.protocol import Delta, Note, Text
from tui_console.ranking.ranker import Ranker
from tui_console.tools.messages import Message, Reply, Request
from tui_console.tools.toolbox import HELD

if TYPE_CHECKING:
    from tui_console.models.builtin.matcher import Matcher

ABOUT = (
    "I am the built-in matcher, not a language model: I turn a plain sentence into a tool call. "
    "To connect a language model, set a key such as `OPENAI_API_KEY` in the environment, start Ollama, "
    'or press Ctrl+P and choose "Switch model".'
)
REMARK = "remark"
"""The key in extras for what is new in its text: the screen shows results, and the note on this model, itself."""


class BuiltinModel:
    """Keeps nothing of a chat: all that it knows of one is in the request."""

    name = "builtin"

    def __init__(self, ranker: Ranker) -> None:
        self._ranker = ranker
        self._matcher: Matcher | None = None

    async def reply(self, request: Request, emit: Callable[[Delta], None]) -> Reply:
        await asyncio.to_thread(importlib.import_module, "tui_console.models.builtin.dialogue")
        if request.messages[-1].role == "tool":
            message = await self._go_on(request, emit)
        else:
            message = await self._respond(request, emit)
            if not (message.calls or any(other.text.endswith(ABOUT) for other in request.messages)):
                extras = message.extras | {REMARK: message.text}
                message = replace(message, text=f"{message.text}\n\n{ABOUT}", extras=extras)
        if message.text:
            emit(Text(message.text))
        return Reply(replace(message, model=self.name))

    async def _go_on(self, request: Request, emit: Callable[[Delta], None]) -> Message:
        """Answers a result with the sentence's next step, or else with all the results of this turn."""
        from tui_console.models.builtin import answers
        from tui_console.models.builtin.dialogue import DOUBT, REST

        turn = list(takewhile(lambda message: message.role != "user", reversed(request.messages)))
        extras = next((message.extras for message in turn if message.calls), {})
        if (rest := extras.get(REST)) and not turn[0].failed:
            following = replace(request, messages=[*request.messages, Message("user", rest)])
            last = await self._respond(following, emit, is_doubtful=extras.get(DOUBT, True))
            if last.calls:
                return last
        else:
            last = Message("assistant", f"So I left out the rest: {answers.escape(rest[:300])}" if rest else "")
        calls = {call.id: call for message in turn for call in message.calls}
        ends = [message for message in reversed(turn) if message.role == "tool"]
        results = [answers.held(calls[end.call_id]) if end.text == HELD else answers.result(end) for end in ends]
        text = "\n\n".join(filter(None, [*results, last.text]))
        return replace(last, text=text, extras=last.extras | {REMARK: last.text})

    async def _respond(self, request: Request, emit: Callable[[Delta], None], is_doubtful: bool = False) -> Message:
        from tui_console.models.builtin.dialogue import Dialogue
        from tui_console.models.builtin.matcher import Matcher

        index = await self._ranker.index(request.tools)
        if self._matcher is None or self._matcher.index is not index:
            self._matcher = Matcher(self._ranker, index)
        dialogue = Dialogue(self._matcher, request.messages, is_doubtful)
        message = await dialogue.respond()
        if best := dialogue.matches[:3]:
            basis = "words and embeddings" if "meaning" in best[0].observed else "words alone"
            scores = ", ".join(f"{match.tool.id} {match.score:+.1f}" for match in best)
            emit(Note(f"Matched by {basis}; a call needs a score above 0: {scores}"))
        return message
