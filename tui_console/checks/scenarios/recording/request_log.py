"""Notes what a recording needs and a conversation does not keep."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from tui_console.chat.events import ChatOpened, Exchange, ExchangeEnded, ExchangeStarted, Rewound
from tui_console.checks.scenarios.format.scenario import NestedReply, RecordedCall, RecordedReply, Recording
from tui_console.checks.scenarios.recording import digests
from tui_console.checks.scenarios.recording.digests import UsersPart
from tui_console.console.console import Console
from tui_console.console.events import FormAnswered
from tui_console.models.protocol import Message, Request
from tui_console.tools.call import Call
from tui_console.tools.events import CallEnded, CallStarted, Event
from tui_console.tools.tool import Json


@dataclass
class NestedReplies:
    """What the model answered a tool while it ran."""

    model: str = ""
    replies: list[NestedReply] = field(default_factory=list)


class RequestLog:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._shown: dict[int, tuple[Message, UsersPart]] = {}
        """By the id of each message of the user's."""
        self._latest: UsersPart | None = None
        self._asked: WeakKeyDictionary[Call, NestedReplies] = WeakKeyDictionary()
        self._open: list[Call] = []
        self._prompts: dict[Exchange, str] = {}
        self.unsubscribe = console.events.subscribe(self._on_event)

    def shown_with(self, said: Message) -> UsersPart | None:
        """Gives what the model was shown with a message of the user's, or None in a chat that was resumed."""
        return self._shown[id(said)][1] if id(said) in self._shown else None

    def of_turn(self, said: Message, replies: Sequence[Message], calls: Sequence[Call]) -> Recording:
        """Makes the recording of a turn. Its `calls` count as they ran, with what the user edited."""
        shown, ran = self.shown_with(said), iter(calls)
        return Recording.model_construct(
            say=said.text,
            model=replies[-1].model or self._console.model_name,
            resumed=shown is None,
            replies=[RecordedReply(text=reply.text, calls=[*self._calls(reply, ran)]) for reply in replies],
            nested=[reply for asked in self._asked_in(calls) for reply in asked.replies],
            offered=shown and shown.digests(),
        )

    def of_call(self, call: Call, name: str, arguments: Json) -> Recording | None:
        """Makes the recording of a step with this `call` and `arguments`, if the tool asked a model."""
        asked = self._asked.get(call)
        if asked and asked.replies:
            return Recording(call=digests.of_call(name, arguments), model=asked.model, nested=asked.replies)
        return None

    def _calls(self, reply: Message, ran: Iterator[Call]) -> Iterator[RecordedCall]:
        for request, call in zip(reply.calls, ran, strict=False):
            problem = request.problem and self._console.config.secrets.mask(request.problem)
            yield RecordedCall(tool=call.tool, arguments=call.arguments, problem=problem, guess=call.is_guess)

    def _asked_in(self, calls: Sequence[Call]) -> list[NestedReplies]:
        return [self._asked[call] for call in calls if call in self._asked]

    def _on_event(self, event: Event) -> None:
        match event:
            case CallStarted(call):
                self._open.append(call)
            case CallEnded(call) if call in self._open:
                self._open.remove(call)
            case ExchangeStarted(exchange, request) if exchange.aside:
                self._prompts[exchange] = digests.of_prompt(request)
            case ExchangeStarted(_, request):
                self._note_shown(request)
            case ExchangeEnded(exchange) if exchange in self._prompts:
                prompt = self._prompts.pop(exchange)
                if exchange.reply and (asker := self._asker(exchange.parent)):
                    asked = self._asked.setdefault(asker, NestedReplies())
                    text = self._console.config.secrets.mask(exchange.reply.message.text)
                    asked.model = exchange.model
                    asked.replies.append(NestedReply(prompt=prompt, text=text, cut_off=exchange.reply.cut_off))
            case FormAnswered(source, answer) if answer.action == "accept":
                if asker := self._asker(next((c for c in self._open if c.tool.startswith(f"{source}.")), None)):
                    asker.forms.append(answer.content or {})
            case ChatOpened() | Rewound():
                kept = set(map(id, self._console.chat.conversation.transcript))
                self._shown = {key: value for key, value in self._shown.items() if key in kept}

    def _asker(self, call: Call | None) -> Call | None:
        """Finds the call that asks, since a server need not say which it is."""
        return call or next((call for call in self._open if call.state == "running"), None)

    def _note_shown(self, request: Request) -> None:
        said = self._console.chat.conversation.last_said
        if said and id(said) not in self._shown:
            shown = UsersPart.of(self._console, request.tools)
            self._latest = self._latest if self._latest and self._latest == shown else shown
            self._shown[id(said)] = said, self._latest
