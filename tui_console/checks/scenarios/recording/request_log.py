"""Notes what a recording needs and a conversation does not keep."""

import time
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from tui_console.chat.events import ChatOpened, Exchange, ExchangeEnded, ExchangeStarted, Reloaded, Rewound
from tui_console.checks.scenarios.recording import digests
from tui_console.checks.scenarios.recording.digests import UsersPart
from tui_console.console.console import Console
from tui_console.console.events import FormAnswered
from tui_console.tools.call import Call
from tui_console.tools.events import CallEnded, CallStarted, Event, SourceChanged
from tui_console.tools.messages import Message, Reply, Request


@dataclass(frozen=True)
class NestedRequest:
    """What a tool asked the model while it ran."""

    model: str
    prompt: str
    """A digest."""
    reply: Reply


class RequestLog:
    def __init__(self, console: Console) -> None:
        self.console = console
        self.asked_by: WeakKeyDictionary[Call, list[NestedRequest]] = WeakKeyDictionary()
        self._shown: dict[int, tuple[Message, UsersPart]] = {}
        """By the id of each message of the user's."""
        self._latest: UsersPart | None = None
        self._ready = {name for name, source in console.toolbox.sources.items() if source.state == "ready"}
        self._open: list[Call] = []
        self._prompts: dict[Exchange, str] = {}
        self.unsubscribe = console.events.subscribe(self._on_event)

    def shown_with(self, said: Message) -> UsersPart | None:
        """Gives what the model was shown with a message of the user's, or None in a chat that was resumed."""
        return self._shown[id(said)][1] if id(said) in self._shown else None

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
                    self.asked_by.setdefault(asker, []).append(NestedRequest(exchange.model, prompt, exchange.reply))
            case SourceChanged(name):
                self._note_reload(name, event.loaded)
            case FormAnswered(source, answer) if answer.action == "accept":
                if asker := self._asker(next((c for c in self._open if c.tool.startswith(f"{source}.")), None)):
                    asker.forms.append(answer.content or {})
            case ChatOpened() | Rewound():
                kept = set(map(id, self.console.chat.conversation.transcript))
                self._shown = {key: value for key, value in self._shown.items() if key in kept}

    def _asker(self, call: Call | None) -> Call | None:
        """Finds the call that asks, since a server need not say which it is."""
        return call or next((call for call in self._open if call.state == "running"), None)

    def _note_reload(self, name: str, is_loaded: bool) -> None:
        if source := self.console.toolbox.sources.get(name):
            is_new_listing = source.kind == "server" and name in self._ready
            if is_loaded and source.change and not is_new_listing:
                self.console.events.emit(Reloaded(name, time.time()))
            (self._ready.add if source.state == "ready" else self._ready.discard)(name)

    def _note_shown(self, request: Request) -> None:
        said = self.console.chat.conversation.last_said
        if said and id(said) not in self._shown:
            shown = UsersPart.of(self.console, request.tools)
            self._latest = self._latest if self._latest and self._latest == shown else shown
            self._shown[id(said)] = said, self._latest
