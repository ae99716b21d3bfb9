"""What a server says that it offers, and the errors for when it cannot deliver."""

from dataclasses import dataclass, field
from typing import Any

from tui_console.tools.tool import Failure, FailureKind, Json, Tool


@dataclass(frozen=True)
class Resource:
    uri: str
    name: str
    description: str
    mime: str = ""


@dataclass(frozen=True)
class Template:
    uri: str
    """A URI template, such as `notes://{name}`."""
    name: str
    description: str
    schema: Json
    """The JSON Schema of its variables."""
    mime: str = ""


@dataclass(frozen=True)
class ServerPrompt:
    name: str
    description: str
    schema: Json
    """The JSON Schema of its arguments."""


@dataclass(frozen=True)
class Catalog:
    tools: tuple[Tool, ...] = ()
    resources: tuple[Resource, ...] = ()
    templates: tuple[Template, ...] = ()
    prompts: tuple[ServerPrompt, ...] = ()
    description: str = ""
    instructions: str = ""
    facts: Json = field(default_factory=dict)
    """The transport, the revision, and the server's name, version, `serverInfo` and `capabilities`."""
    listed: Json = field(default_factory=dict)
    """Every entry as it was sent, under "tools", "resources", "resourceTemplates" and "prompts"."""
    misdeclared: dict[str, str] = field(default_factory=dict)
    """What is wrong with each tool that was mended or left out."""
    flaws: tuple[str, ...] = ()
    """What else is wrong with the handshake and the lists."""
    failure: Failure | None = None
    """Names the entries that had to be left out."""
    better_revision: str | None = None
    """A revision that the server speaks too, where one of its tools cannot run in this one."""


class ServerError(Exception):
    """A server could not do what was asked. The message says why."""

    def __init__(
        self,
        message: str,
        detail: str = "",
        kind: FailureKind = "unavailable",
        code: int | None = None,
        data: Any = None,
    ) -> None:
        super().__init__(message)
        self.failure = Failure(message, detail, kind=kind)
        self.code = code
        """The JSON-RPC error code, if the server answered with one."""
        self.data = data


class BusyError(ServerError):
    """The server did not run the request, and asks for it to be sent again later."""

    seconds = 0.0


class WrongTransportError(ServerError):
    """Nothing at this URL takes messages in this way."""


class SetupError(ServerError):
    """Trying again is no use until the user changes something."""


class UnansweredError(ServerError):
    """The request went out and no answer came, so the server may have acted on it."""


class SessionExpiredError(ServerError):
    """The server no longer knows our session, so it did not run the request."""
