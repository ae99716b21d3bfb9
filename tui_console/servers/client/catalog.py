"""What a server offers besides tools, and the error for when it cannot deliver."""

from dataclasses import dataclass

from tui_console.tools.tool import Failure, Json, Tool


@dataclass(frozen=True)
class Resource:
    uri: str
    name: str
    description: str


@dataclass(frozen=True)
class Template:
    uri: str
    """A URI template, such as `notes://{name}`."""
    name: str
    description: str
    schema: Json
    """The JSON Schema of its variables."""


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


class ServerError(Exception):
    """A server could not do what was asked. The message says why."""

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.failure = Failure(message, detail)


class SetupError(ServerError):
    """Trying again is no use until the user changes something."""


class UnansweredError(ServerError):
    """The request went out and no answer came, so the server may have acted on it."""


class SessionExpiredError(ServerError):
    """The server no longer knows our session, so it did not run the request."""
