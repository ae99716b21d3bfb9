"""Says in plain words what the library's exceptions and log records mean."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tui_console.servers.client.catalog import ServerError
from tui_console.servers.client.context import ConnectionContext

_CONTEXT: ContextVar[ConnectionContext | None] = ContextVar("context", default=None)


def explain(error: BaseException) -> ServerError:
    """The first error of a group, as one of ours."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error if isinstance(error, ServerError) else ServerError(str(error) or type(error).__name__)


@contextmanager
def library_log(context: ConnectionContext) -> Iterator[None]:
    """Send the library's warnings about this connection to the server's log, and so keep them off the terminal."""
    handler = _Handler(context)
    _CONTEXT.set(context)
    logging.getLogger("mcp").addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger("mcp").removeHandler(handler)


class _Handler(logging.Handler):
    def __init__(self, context: ConnectionContext) -> None:
        super().__init__(logging.WARNING)
        self._context = context

    def emit(self, record: logging.LogRecord) -> None:
        if _CONTEXT.get() is self._context and not self._context.ended.done():
            cause = record.exc_info and record.exc_info[1]
            self._context.log(f"client: {record.getMessage()}" + (f": {explain(cause)}" if cause else ""))
