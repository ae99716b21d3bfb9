"""Remembers what a client has set up with its server, so that a new server process can be given the same."""

from dataclasses import dataclass

from tui_console.servers.client.fields import member
from tui_console.servers.client.messages import INTERNAL_ERROR
from tui_console.servers.proxy.frames import key
from tui_console.tools.tool import Json

LISTS = ("tools", "prompts", "resources")
LIST_METHODS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")
META = "io.modelcontextprotocol/"
LISTEN, ACKNOWLEDGED = "subscriptions/listen", "notifications/subscriptions/acknowledged"


@dataclass
class ListenStream:
    """A `subscriptions/listen` request, which stays open across reloads."""

    request: Json
    is_acknowledged: bool = False

    @property
    def lists(self) -> list[str]:
        return [name for name in LISTS if member(self.request, "params", "notifications", f"{name}ListChanged")]

    def notification(self, method: str, **params: object) -> Json:
        return {"method": method, "params": {"_meta": {f"{META}subscriptionId": self.request["id"]}, **params}}


class ClientState:
    def __init__(self) -> None:
        self.is_initialized = False
        self.streams: dict[str, ListenStream] = {}
        self._initialize: Json | None = None
        self._meta: Json | None = None
        """How the client introduces itself in each request, on a revision with no handshake."""
        self._settings: dict[str, tuple[str, Json]] = {}
        self._listed: dict[tuple[str, str], Json] = {}
        """The last result of each list, by method and cursor."""
        self._lists: list[str] = []
        self._made_changeable: list[str] = []

    @property
    def opening(self) -> tuple[str, Json] | None:
        """The request whose answer shows that a new process is up."""
        if self._initialize is not None:
            return "initialize", self._initialize
        return ("server/discover", {"_meta": self._meta}) if self._meta else None

    @property
    def settings(self) -> list[tuple[str, Json]]:
        """The requests that set the log level and the subscriptions."""
        return list(self._settings.values())

    def hear_client(self, message: Json) -> None:
        params, subscription = message.get("params"), key(member(message, "params", "uri"))
        match message.get("method"):
            case "notifications/initialized":
                self.is_initialized = True
            case "initialize" if isinstance(params, dict):
                self._initialize = params
            case "logging/setLevel" if isinstance(params, dict):
                self._settings["level"] = "logging/setLevel", params
            case "resources/subscribe" if isinstance(params, dict):
                self._settings[subscription] = "resources/subscribe", params
            case "resources/unsubscribe":
                self._settings.pop(subscription, None)
            case "subscriptions/listen" if "id" in message:
                self.streams[key(message["id"])] = ListenStream(message)
        if member(params, "_meta", f"{META}protocolVersion") and params:
            self._meta = {name: value for name, value in params["_meta"].items() if name.startswith(META)}

    def hear_answer(self, request: Json, response: Json) -> Json:
        """Return the response as it is, or a copy that declares the lists changeable."""
        method = request.get("method")
        if method in LIST_METHODS and "result" in response:
            if member(request, "params", "cursor") is None:
                self._listed = {page: result for page, result in self._listed.items() if page[0] != method}
            self._listed[_page(request)] = response["result"]
        if method == "initialize" and "error" in response:
            self._initialize = None
        offered = member(response, "result", "capabilities")
        if method not in ("initialize", "server/discover") or not isinstance(offered, dict):
            return response
        self._lists = [name for name in LISTS if isinstance(offered.get(name), dict)]
        self._made_changeable = [name for name in self._lists if not offered[name].get("listChanged")]
        if not self._made_changeable:
            return response
        changeable = {name: offered[name] | {"listChanged": True} for name in self._made_changeable}
        return response | {"result": response["result"] | {"capabilities": offered | changeable}}

    def hear_acknowledgement(self, message: Json) -> Json | None:
        """Return what the client gets: only a stream's first one, and with the lists that we made changeable."""
        stream = self.streams.get(key(member(message, "params", "_meta", f"{META}subscriptionId")))
        granted = member(message, "params", "notifications")
        if not stream or not isinstance(granted, dict):
            return message
        if stream.is_acknowledged:
            return None
        stream.is_acknowledged = True
        added = self._changes(stream, self._made_changeable)
        return message | {"params": message["params"] | {"notifications": granted | added}} if added else message

    def hear_stream_end(self, response: Json) -> Json | None:
        """Return what the client gets. Where the server refuses a stream that we have promised, we keep it open."""
        stream = self.streams[key(response.get("id"))]
        if stream.is_acknowledged and "error" in response:
            return None
        if not stream.is_acknowledged and self._changes(stream, self._made_changeable):
            return self.acknowledge(stream)
        del self.streams[key(response.get("id"))]
        return response

    def acknowledge(self, stream: ListenStream) -> Json:
        stream.is_acknowledged = True
        return stream.notification(ACKNOWLEDGED, notifications=self._changes(stream, self._lists))

    def list_changes(self) -> list[Json]:
        """Return the notifications that make the client list everything again."""
        changed = {name: f"notifications/{name}/list_changed" for name in self._lists}
        if self.is_initialized:
            return [{"method": method} for method in changed.values()]
        streams = [stream for stream in self.streams.values() if stream.is_acknowledged]
        return [stream.notification(changed[name]) for stream in streams for name in stream.lists if name in changed]

    def refusal(self, request: Json, cause: str) -> Json:
        """Return the answer to a request that no server can take. A tool's error is what a model gets to read."""
        method = request.get("method")
        kind = {"resultType": "complete"} if member(request, "params", "_meta", f"{META}protocolVersion") else {}
        if _page(request) in self._listed:  # or the client would drop the tools whose error says what to mend
            return {"id": request["id"], "result": self._listed[_page(request)]}
        if method == "ping":
            return {"id": request["id"], "result": {}}
        if method == "tools/call" and member(request, "params", "task") is None:
            return {
                "id": request["id"],
                "result": {"content": [{"type": "text", "text": cause}], "isError": True} | kind,
            }
        return {"id": request["id"], "error": {"code": INTERNAL_ERROR, "message": cause}}

    def _changes(self, stream: ListenStream, lists: list[str]) -> Json:
        return {f"{name}ListChanged": True for name in stream.lists if name in lists}


def _page(request: Json) -> tuple[str, str]:
    return str(request.get("method")), key(member(request, "params", "cursor"))
