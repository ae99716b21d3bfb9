"""Says in plain words what the library's exceptions and log records mean."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tui_console.servers.client.catalog import ServerError
from tui_console.servers.client.context import ConnectionContext

_LINK: ContextVar[ConnectionContext | None] = ContextVar("link", default=None)


def explain(error: BaseException) -> ServerError:
    """The first error of a group, as one of ours."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error if isinstance(error, ServerError) else ServerError(str(error) or type(error).__name__)


@contextmanager
def library_log(link: ConnectionContext) -> Iterator[None]:
    """Send the library's warnings about this connection to the server's log, and so keep them off the terminal."""
    handler = _Handler(link)
    _LINK.set(link)
    logging.getLogger("mcp").addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger("mcp").removeHandler(handler)


class _Handler(logging.Handler):
    def __init__(self, link: ConnectionContext) -> None:
        super().__init__(logging.WARNING)
        self._link = link

    def emit(self, record: logging.LogRecord) -> None:
        if _LINK.get() is self._link and not self._link.ended.done():
            cause = record.exc_info and record.exc_info[1]
            self._link.log(f"client: {record.getMessage()}" + (f": {explain(cause)}" if cause else ""))
