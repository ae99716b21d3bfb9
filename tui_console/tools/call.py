"""One call of a tool, as its viewers see it. Secrets are masked in all of it but `sent`."""

import time
import uuid
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from tui_console.secrets.masking import MASK
from tui_console.tools.tool import Json, Result

MAX_LOG_LINES = 10_000
"""A call or a source keeps its last lines, and as many frames."""
MAX_LOG_SIZE = 4_000_000
"""The most characters that those lines, or those frames, may hold together."""

CallState = Literal["waiting", "asking", "running", "ok", "failed", "invalid", "denied", "held", "cancelled"]
"""A "held" call is a guess that nobody confirmed."""


def new_id() -> str:
    return uuid.uuid4().hex[:12]


@dataclass(frozen=True)
class Progress:
    done: float
    total: float | None = None
    message: str = ""


@dataclass(frozen=True)
class Frame:
    """Something that crossed the wire: a JSON-RPC message, or a note such as an HTTP status."""

    direction: Literal["sent", "received", "note"]
    summary: str
    body: Any = None
    time: float = field(default_factory=time.time)
    ms: float | None = None
    """For a response, the time since its request."""


Entry = TypeVar("Entry", bound=str | Frame)


class Log(deque[Entry]):
    """The latest lines or frames, bounded in number and in size. The last one stays, however large it is."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        super().__init__()
        self._sizes: deque[int] = deque()
        self._size = 0
        self.extend(entries)

    def append(self, entry: Entry) -> None:
        super().append(entry)
        self._sizes.append(_size_of(entry))
        self._size += self._sizes[-1]
        while len(self) > MAX_LOG_LINES or (self._size > MAX_LOG_SIZE and len(self) > 1):
            self.popleft()
            self._size -= self._sizes.popleft()

    def extend(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self.append(entry)

    def clear(self) -> None:
        super().clear()
        self._sizes.clear()
        self._size = 0


def _size_of(entry: str | Frame) -> int:
    """Estimate the bytes that an entry holds, and stop counting at the limit."""
    size, waiting = 0, [entry if isinstance(entry, str) else entry.body]
    while waiting and size <= MAX_LOG_SIZE:
        item = waiting.pop()
        size += 50 + (len(item) if isinstance(item, str) else 0)
        if isinstance(item, dict | list):
            waiting += item.values() if isinstance(item, dict) else item
    return size


@dataclass(eq=False)
class Call:
    tool: str
    """The tool's id; until that is known, the name that was asked for."""
    arguments: Json
    by_model: bool = False
    sent: Json = field(default_factory=dict, repr=False)
    """The arguments with their secrets, for running the call again. Never stored or shown."""
    id: str = field(default_factory=new_id)
    origin: str = ""
    """Where its tool comes from: a server's command or URL, or a plugin's file."""
    state: CallState = "waiting"
    approved: bool = False
    """The user has agreed to this call, so its own `confirm` need not ask again."""
    needed_approval: bool = False
    """Its tool is one whose call by a model asks first."""
    is_guess: bool = False
    """The built-in model is not sure that the user meant it. Neither "always" nor `--yes` confirms it."""
    is_unchecked: bool = False
    """Its arguments are sent as they are, whether or not they fit the schema."""
    edited: bool = False
    """The user changed the model's arguments before agreeing."""
    asked: bool = False
    """The tool asked for the user's consent through `confirm`."""
    declined: bool = False
    """The answer to such a question was no."""
    forms: list[Json] = field(default_factory=list)
    """What the user answered to its server's forms."""
    started: float = field(default_factory=time.time)
    ms: float = 0.0
    """How long it ran, without `waited_ms`."""
    waited_ms: float = 0.0
    """How long it waited for the user to answer its tool's questions."""
    is_stored: bool = False
    """It was read from a file, so `sent` has masks where its secrets were."""
    progress: Progress | None = None
    logs: Log[str] = field(default_factory=Log)
    frames: Log[Frame] = field(default_factory=Log)
    result: Result | None = None
    """None until the call has ended."""

    @property
    def ok(self) -> bool:
        return self.state == "ok"

    @property
    def error(self) -> str | None:
        return self.result.failure.message if self.result and self.result.failure else None

    @contextmanager
    def waiting_for_user(self) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.waited_ms += (time.perf_counter() - start) * 1000

    @property
    def lacks_secrets(self) -> bool:
        """Whether the user must give its secrets again before it can be rerun."""
        return self.is_stored and MASK in str(self.sent)

    def to_json(self) -> Json:
        """The form that `--json` prints."""
        result = self.result or Result()
        optional = {
            "images": [image.mime for image in result.images],
            "content": list(result.blocks),
            "flaws": list(result.flaws),
            "held": self.state == "held",
        }
        return {
            "tool": self.tool,
            "arguments": self.arguments,
            "ok": self.ok,
            "result": result.text if self.ok else None,
            "error": self.error,
            "ms": round(self.ms, 1),
            **{key: value for key, value in optional.items() if value},
            **({"data": result.data} if result.has_two_parts else {}),
        }
