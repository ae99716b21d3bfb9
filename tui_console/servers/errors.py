"""Defines the errors for when a server cannot deliver."""

from typing import Any

from tui_console.tools.tool import Failure, FailureKind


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
