"""What the endpoints share: the script, the record of requests, and HTTP."""

import itertools
import json
import re
import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Answer:
    text: str = ""
    calls: Sequence = ()
    """Pairs of a tool's name and its arguments."""
    reasoning: str = ""
    finish: str | None = None
    then: "Answer | None" = None
    """More of the same message, for a provider that can think or talk after a call."""
    pause_after: int | None = None
    """Stop after this many events, until the endpoint's `resume` is set."""
    cut_after: int | None = None
    """Hang up after this many events."""


@dataclass(frozen=True)
class Failure:
    status: int
    message: str
    headers: dict = field(default_factory=dict)
    details: dict = field(default_factory=dict)
    """More keys of the error object."""


@dataclass(frozen=True)
class Raw:
    """Events to stream just as they are."""

    events: Sequence


@dataclass(frozen=True)
class Whole:
    """A body that is no stream."""

    text: str
    content_type: str = "application/json"
    status: int = 200


class RefusedError(Exception):
    pass


def require(condition, message):
    if not condition:
        raise RefusedError(message)


def pieces(text):
    return re.findall(r"\s*\S+|\s+", text)


def subschemas(schema):
    """The schema and each one inside it."""
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", []), schema.get("items")]
    for each in inner:
        if isinstance(each, dict):
            yield from subschemas(each)


class Endpoint:
    """A provider adds `model`, `chat_path`, `check(body)`, `offered(body)` and `events(answer, body)`."""

    base_path = ""

    def __init__(self, *script, default="OK.", tls=None):
        self.script, self.default = deque(script), default
        self.requests, self.refusals = [], []
        """The bodies of chat requests, and why any were refused."""
        self.headers = []
        """Of every request, with its path under "path"."""
        self.paused, self.resume, self.hung_up = threading.Event(), threading.Event(), threading.Event()
        self.numbers = itertools.count(1)
        self._server = _Server(("127.0.0.1", 0), _Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self._server.endpoint = self
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}{self.base_path}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, kind, *_):
        self.resume.set()
        self._server.shutdown()
        self._server.server_close()
        assert not self.refusals, self.refusals

    def add(self, *steps):
        self.script.extend(steps)

    def page(self, path, body):
        """The answer to any request that is not a chat, or None."""

    def error(self, failure):
        error = {"message": failure.message, "type": "invalid_request_error", "code": failure.status}
        return {"error": error | failure.details}

    def frame(self, event):
        return f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n"

    def next_step(self, body):
        self.requests.append(body)
        try:
            self.check(body)
        except (RefusedError, KeyError, TypeError) as refusal:
            self.refusals.append(repr(refusal))
            return Failure(400, str(refusal))
        step = self.script.popleft() if self.script else self.default
        step = step(body) if callable(step) else step
        step = Answer(step) if isinstance(step, str) else step
        return _with_offered_names(step, self.offered(body)) if isinstance(step, Answer) else step


def _with_offered_names(answer, offered):
    calls = [(_as_offered(name, offered), arguments) for name, arguments in answer.calls]
    return replace(answer, calls=calls, then=answer.then and _with_offered_names(answer.then, offered))


def _as_offered(name, offered):
    def plain(text):
        return "_" + re.sub(r"[\W_]+", "_", text)

    return name if name in offered else next((each for each in offered if plain(each).endswith(plain(name))), name)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.do_POST()

    def do_POST(self):
        endpoint = self.server.endpoint
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        endpoint.headers.append({key.lower(): value for key, value in self.headers.items()} | {"path": self.path})
        try:
            if not re.search(endpoint.chat_path, self.path):
                page = endpoint.page(self.path, body)
                self._send_json(404 if page is None else 200, page or {}, {})
            elif isinstance(step := endpoint.next_step(body), Failure):
                self._send_json(step.status, endpoint.error(step), step.headers)
            elif isinstance(step, Whole):
                self._begin(step.status, {"Content-Type": step.content_type})
                self.wfile.write(step.text.encode())
            else:
                self._stream(endpoint, step, body)
        except ConnectionError:
            endpoint.hung_up.set()

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _send_json(self, status, content, headers):
        self._begin(status, {"Content-Type": "application/json"} | headers)
        self.wfile.write(json.dumps(content).encode())

    def _stream(self, endpoint, step, body):
        self._begin(200, {"Content-Type": "text/event-stream"})
        for number, event in enumerate(step.events if isinstance(step, Raw) else endpoint.events(step, body)):
            if number == getattr(step, "cut_after", None):
                return
            if number == getattr(step, "pause_after", None):
                endpoint.paused.set()
                endpoint.resume.wait(120)
            self.wfile.write(endpoint.frame(event).encode())
