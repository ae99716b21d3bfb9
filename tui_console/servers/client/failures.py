"""Says in plain words what the library's exceptions and log records mean."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mcp import ConnectionClosedError, MCPError
from pydantic import ValidationError

from tui_console.servers.client.catalog import ServerError, UnansweredError
from tui_console.servers.client.context import ConnectionContext

_LINK: ContextVar[ConnectionContext | None] = ContextVar("link", default=None)


def innermost(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def explain(error: BaseException) -> ServerError:
    match error := innermost(error):
        case ServerError():
            return error
        case ConnectionClosedError():
            return UnansweredError(f"The connection was lost: {error.message}.")
        case MCPError():
            detail = "" if error.data in (None, "") else json.dumps(error.data, indent=2, ensure_ascii=False)
            message = f"{error.message or 'The server gave no reason'} (error {error.code})"
            return ServerError(message, detail, "protocol", error.code)
        case ValidationError():
            return ServerError(f"The server's answer breaks the protocol: {first_fault(error)}.", str(error))
    return ServerError(str(error) or type(error).__name__)


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"


@contextmanager
def library_log(link: ConnectionContext) -> Iterator[None]:
    """Send the library's warnings about this connection to the server's log, and so keep them off the terminal."""
    handler, loggers = _Handler(link), [logging.getLogger("mcp"), logging.getLogger("client")]
    _LINK.set(link)
    for logger in loggers:
        logger.addHandler(handler)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)


class _Handler(logging.Handler):
    def __init__(self, link: ConnectionContext) -> None:
        super().__init__(logging.WARNING)
        self._link = link

    def emit(self, record: logging.LogRecord) -> None:
        if _LINK.get() is self._link and not self._link.ended.done():
            cause = record.exc_info and record.exc_info[1]
            self._link.log(f"client: {record.getMessage()}" + (f": {explain(cause)}" if cause else ""))
