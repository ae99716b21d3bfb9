"""Decides where each frame goes, while the server behind the client comes and goes. Any thread may call it."""

import itertools
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from tui_console.servers.client.fields import member
from tui_console.servers.client.messages import decode
from tui_console.servers.proxy.client_state import ACKNOWLEDGED, LISTEN, ClientState
from tui_console.servers.proxy.frames import encode, key
from tui_console.tools.tool import Json

CANCELLED = "notifications/cancelled"
OWN_ID = "tuiconsole-"


@dataclass(eq=False)
class Backend:
    """One process of the server."""

    send: Callable[[bytes], object]
    requests: dict[str, Json] = field(default_factory=dict)
    """The client's requests that it has yet to answer."""
    tasks: set[str] = field(default_factory=set)
    """Its tasks whose outcome the client has yet to fetch."""
    own_requests: dict[str, Callable[[Json], object]] = field(default_factory=dict)
    has_served: bool = False
    on_idle: Callable[[], object] | None = None


class Relay:
    def __init__(self, tell_client: Callable[[bytes], object]) -> None:
        """`tell_client` takes the frames that are our own, and must not block."""
        self.client = ClientState()
        self.has_answered = False
        """Whether any process has answered the client."""
        self._tell_client = tell_client
        self._lock = threading.Lock()
        self._backends: list[Backend] = []
        self._current: Backend | None = None
        self._cause: str | None = None
        """Why there is no current process, unless one is about to come."""
        self._waiting: list[tuple[bytes, list[Json]]] = []
        self._questions: dict[str, tuple[Backend, Json, Json]] = {}
        """The server's open requests, by the id that the client knows: who asked, what, and what the client got."""
        self._numbers = itertools.count(1)

    def from_client(self, line: bytes) -> None:
        batch = decode(line).messages
        with self._lock:
            self._route(line, batch)

    def from_server(self, backend: Backend, line: bytes) -> bytes | None:
        """Return what the client gets for this line."""
        batch = decode(line).messages
        with self._lock:
            passed = [self._hear(backend, message) for message in batch]
        if all(after is before for before, after in zip(batch, passed, strict=True)):
            return line
        return b"".join(encode(message) for message in passed if message)

    def passed_large(self, backend: Backend, outline: Json) -> None:
        """Take note of a frame that was too large to be read, or changed."""
        with self._lock:
            self._hear(backend, outline)

    def ask(self, backend: Backend, method: str, params: Json, on_answer: Callable[[Json], object]) -> None:
        """Send a request of our own. The client hears nothing of it."""
        identifier = f"{OWN_ID}{next(self._numbers)}"
        backend.own_requests[key(identifier)] = on_answer
        backend.send(encode({"id": identifier, "method": method, "params": params}))

    def switch_to(self, backend: Backend) -> None:
        """Give it the open streams and the frames that have waited, and have the client list everything again."""
        with self._lock:
            self._backends.append(backend)
            self._current = backend
            for stream in self.client.streams.values():
                backend.send(encode(stream.request))
            for notification in self.client.list_changes():
                self._tell(notification)
            self._release_waiting()

    def pause(self, cause: str | None = None) -> None:
        """Hold new requests back; or with a cause, refuse them."""
        with self._lock:
            self._current = None
            self._cause = cause
            if cause:
                self._release_waiting()

    def when_idle(self, backend: Backend, on_idle: Callable[[], object]) -> None:
        with self._lock:
            backend.on_idle = on_idle
            self._check_idle(backend)

    def remove(self, backend: Backend, cause: str) -> None:
        """Fail what a process that has ended leaves unanswered, and withdraw its questions."""
        with self._lock:
            if backend in self._backends:
                self._backends.remove(backend)
            if backend is self._current:
                self._current = self._cause = None
            for request in backend.requests.values():
                self._tell(self.client.refusal(request, cause))
            backend.requests.clear()
            for asker, _, shown in self._questions.values():
                if asker is backend:
                    self._tell(
                        {"method": CANCELLED, "params": {"requestId": shown["id"], "reason": "The server ended."}}
                    )

    def _tell(self, message: Json) -> None:
        self._tell_client(encode(message))

    def _release_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        for line, batch in waiting:
            self._route(line, batch)

    def _route(self, line: bytes, batch: list[Json]) -> None:
        first = batch[0] if batch else {}
        if "method" not in first and (question := self._questions.pop(key(first.get("id")), None)):
            asker, asked, shown = question
            asker.send(line if shown is asked else encode(first | {"id": asked["id"]}))
        elif backend := self._holder(first) or self._current:
            backend.send(line)
            for message in batch:
                self._note_sent(backend, message)
        elif first.get("method") == CANCELLED:
            cancelled = key(member(first, "params", "requestId"))
            self.client.streams.pop(cancelled, None)
            self._waiting = [
                (text, held) for text, held in self._waiting if [key(one.get("id")) for one in held] != [cancelled]
            ]
        elif not self._cause:
            self._waiting.append((line, batch))
        else:
            for message in batch:
                self._refuse(message, self._cause)

    def _holder(self, message: Json) -> Backend | None:
        """Find the process with the request that a message cancels, or with the task that it asks about."""
        if isinstance(task := member(message, "params", "taskId"), str):
            return next((backend for backend in reversed(self._backends) if task in backend.tasks), None)
        if message.get("method") == CANCELLED:
            request = key(member(message, "params", "requestId"))
            return next((backend for backend in self._backends if request in backend.requests), None)
        return None

    def _note_sent(self, backend: Backend, message: Json) -> None:
        self.client.hear_client(message)
        method = message.get("method")
        if method == CANCELLED:
            cancelled = key(member(message, "params", "requestId"))
            self.client.streams.pop(cancelled, None)
            backend.requests.pop(cancelled, None)
            self._check_idle(backend)
        elif method and method != LISTEN and "id" in message:
            backend.requests[key(message["id"])] = message
            backend.has_served |= method == "tools/call"

    def _refuse(self, message: Json, cause: str) -> None:
        if "id" not in message:
            self.client.hear_client(message)
        elif message.get("method") == LISTEN:  # it is how the client will hear of the recovery
            self.client.hear_client(message)
            self._tell(self.client.acknowledge(self.client.streams[key(message["id"])]))
        elif "method" in message:
            self._tell(self.client.refusal(message, cause))

    def _hear(self, backend: Backend, message: Json) -> Json | None:
        method, identifier = message.get("method"), key(message.get("id"))
        if method == ACKNOWLEDGED:
            return self.client.hear_acknowledgement(message)
        if method and "id" in message:
            is_taken = identifier in self._questions and self._questions[identifier][0] is not backend
            shown = message | {"id": f"{OWN_ID}{next(self._numbers)}"} if is_taken else message
            self._questions[key(shown["id"])] = backend, message, shown
            return shown
        if method == CANCELLED:
            return self._withdraw(backend, message)
        if method:
            return message
        if on_answer := backend.own_requests.pop(identifier, None):
            on_answer(message)
            return None
        if identifier in self.client.streams:
            return self.client.hear_stream_end(message) if backend is self._current else None
        request = backend.requests.pop(identifier, {})
        self.has_answered |= "result" in message
        _follow_tasks(backend.tasks, request, message)
        self._check_idle(backend)
        return self.client.hear_answer(request, message)

    def _withdraw(self, backend: Backend, cancellation: Json) -> Json | None:
        """Pass on that the server takes a question back, or ends a stream."""
        cancelled = key(member(cancellation, "params", "requestId"))
        for known_as, (asker, asked, shown) in self._questions.items():
            if asker is backend and key(asked["id"]) == cancelled:
                del self._questions[known_as]
                if shown is not asked and isinstance(params := cancellation.get("params"), dict):
                    return cancellation | {"params": params | {"requestId": shown["id"]}}
                return cancellation
        return None if cancelled in self.client.streams and backend is not self._current else cancellation

    def _check_idle(self, backend: Backend) -> None:
        if backend.on_idle and not (backend.requests or backend.tasks):
            on_idle, backend.on_idle = backend.on_idle, None
            on_idle()


def _follow_tasks(tasks: set[str], request: Json, response: Json) -> None:
    """Add a task that a response creates, and remove one whose outcome it delivers."""
    result, method = response.get("result"), request.get("method")
    if isinstance(asked := member(request, "params", "taskId"), str):
        status = member(result, "status")
        is_delivered = status in ("failed", "cancelled") or (status == "completed" and member(result, "result"))
        if method in ("tasks/result", "tasks/cancel") or "error" in response or is_delivered:
            tasks.discard(asked)
    elif isinstance(created := member(result, "task", "taskId") or member(result, "taskId"), str):
        tasks.add(created)
