"""Notes what a recording needs and a conversation does not keep."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from tui_console.chat.events import ChatOpened, Exchange, ExchangeEnded, ExchangeStarted, Rewound
from tui_console.checks.scenarios.format.scenario import NestedReply, RecordedCall, RecordedReply, Recording
from tui_console.checks.scenarios.recording import digests
from tui_console.console.console import Console
from tui_console.console.events import FormAnswered
from tui_console.models.protocol import Message, Request
from tui_console.tools.call import Call
from tui_console.tools.events import CallEnded, CallStarted, Event
from tui_console.tools.tool import Json, Tool


@dataclass(frozen=True)
class Offer:
    """What the model was shown beside the history."""

    role: str
    system: str
    tools: Sequence[Tool]


@dataclass
class Asked:
    """What a tool asked the model while it ran."""

    model: str = ""
    replies: list[NestedReply] = field(default_factory=list)


class RequestLog:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._offers: dict[int, tuple[Message, Offer]] = {}
        """By the id of each message of the user's."""
        self._latest: Offer | None = None
        self._asked: WeakKeyDictionary[Call, Asked] = WeakKeyDictionary()
        self._open: list[Call] = []
        self._prompts: dict[Exchange, str] = {}
        self.unsubscribe = console.events.subscribe(self._on_event)

    def offer(self, said: Message) -> Offer | None:
        """None for a turn of a chat that was resumed."""
        return self._offers[id(said)][1] if id(said) in self._offers else None

    def of_turn(self, said: Message, replies: Sequence[Message], calls: Sequence[Call]) -> Recording:
        """`calls` are those that the replies asked for. They count as they ran, with what the user edited."""
        offer, ran = self.offer(said), iter(calls)
        return Recording.model_construct(
            say=said.text,
            model=replies[-1].model or self._console.model_name,
            resumed=offer is None,
            replies=[RecordedReply(text=reply.text, calls=[*self._calls(reply, ran)]) for reply in replies],
            nested=[reply for asked in self._asked_in(calls) for reply in asked.replies],
            offered=offer and digests.of_offer(offer.system, offer.tools, bundled(self._console)),
        )

    def of_call(self, call: Call, name: str, arguments: Json) -> Recording | None:
        """The recording of a step with this `call` and `arguments`, if the tool asked a model."""
        asked = self._asked.get(call)
        if asked and asked.replies:
            return Recording(call=digests.of_call(name, arguments), model=asked.model, nested=asked.replies)
        return None

    def _calls(self, reply: Message, ran: Iterator[Call]) -> Iterator[RecordedCall]:
        for request, call in zip(reply.calls, ran, strict=False):
            problem = request.problem and self._console.config.secrets.mask(request.problem)
            yield RecordedCall(tool=call.tool, arguments=call.arguments, problem=problem)

    def _asked_in(self, calls: Sequence[Call]) -> list[Asked]:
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
                self._note_offer(request)
            case ExchangeEnded(exchange) if exchange in self._prompts:
                prompt = self._prompts.pop(exchange)
                if exchange.reply and (asker := self._asker(exchange.parent)):
                    asked = self._asked.setdefault(asker, Asked())
                    text = self._console.config.secrets.mask(exchange.reply.message.text)
                    asked.model = exchange.model
                    asked.replies.append(NestedReply(prompt=prompt, text=text, cut_off=exchange.reply.cut_off))
            case FormAnswered(source, answer) if answer.action == "accept":
                if asker := self._asker(next((c for c in self._open if c.tool.startswith(f"{source}.")), None)):
                    asker.forms.append(answer.content or {})
            case ChatOpened() | Rewound():
                kept = set(map(id, self._console.chat.conversation.transcript))
                self._offers = {key: value for key, value in self._offers.items() if key in kept}

    def _asker(self, call: Call | None) -> Call | None:
        """A server need not say for which call it asks."""
        return call or next((call for call in self._open if call.state == "running"), None)

    def _note_offer(self, request: Request) -> None:
        said = self._console.chat.conversation.last_said
        if said and id(said) not in self._offers:
            offer = Offer(self._console.role_name, request.system, request.tools)
            self._latest = self._latest if self._latest and self._latest == offer else offer
            self._offers[id(said)] = said, self._latest


def bundled(console: Console) -> set[str]:
    return {name for name, source in console.toolbox.sources.items() if source.bundled}
