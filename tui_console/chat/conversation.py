"""What has been said and called."""

from dataclasses import dataclass, field
from itertools import dropwhile, takewhile

from tui_console.chat.events import HistoryCleared, MessageAdded, Reloaded, Rewound, ScreenCleared
from tui_console.tools.call import Call
from tui_console.tools.events import CallStarted, Event
from tui_console.tools.messages import Message


@dataclass
class Conversation:
    """What the chat's events add up to, whether they are live or come from a saved chat."""

    history: list[Message] = field(default_factory=list)
    """What the model remembers."""
    transcript: list[Message | Call] = field(default_factory=list)
    """All that the user said, the model answered and either called."""
    visible_from: int = 0
    """Where in the transcript the screen was last cleared."""
    reloads: dict[str, list[float]] = field(default_factory=dict)
    """When each source was reloaded."""
    unmasked: dict[int, tuple[Message, Message]] = field(default_factory=dict, repr=False, compare=False)
    """Each message that had a secret, as shown and as said, by the `id` of the first. Never stored or shown."""

    def as_said(self, message: Message) -> Message:
        """Give a message of the history as it was before its secrets were masked."""
        return self.unmasked[id(message)][1] if id(message) in self.unmasked else message

    def add(self, message: Message) -> None:
        self.history.append(message)
        if message.role != "tool":
            self.transcript.append(message)

    def apply(self, event: Event) -> None:
        match event:
            case MessageAdded(message):
                self.add(message)
            case CallStarted(call):
                self.transcript.append(call)
            case Reloaded(source, time):
                self.reloads.setdefault(source, []).append(time)
            case HistoryCleared():
                self.history = []
            case ScreenCleared():
                self.visible_from = len(self.transcript)
            case Rewound() if said := self.last_said:
                while self.history.pop() is not said:
                    pass
                by_hand = []
                while (item := self.transcript.pop()) is not said:
                    by_hand += [item] if isinstance(item, Call) and not item.by_model else []
                self.transcript += reversed(by_hand)
                self.visible_from = min(self.visible_from, len(self.transcript))

    @property
    def last_said_together(self) -> list[Message]:
        """The last message with those before it that got no answer, which a model reads as one."""
        latest = dropwhile(lambda message: message.role != "user", reversed(self.history))
        return list(takewhile(lambda message: message.role == "user", latest))[::-1]

    @property
    def last_said(self) -> Message | None:
        return next((message for message in reversed(self.history) if message.role == "user"), None)
