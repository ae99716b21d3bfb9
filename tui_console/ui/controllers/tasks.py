"""Runs the controllers' work in the background, and says in the chat what goes wrong."""

import asyncio
import contextvars
import inspect
import logging
from collections.abc import Callable
from dataclasses import dataclass

from tui_console.base.errors import UserError
from tui_console.models.protocol import ModelError
from tui_console.servers.errors import ServerError
from tui_console.tools.events import Event, Events, Notice
from tui_console.tools.toolbox import UnknownToolError

EXPECTED = (UserError, ModelError, ServerError, UnknownToolError, OSError)

Work = Callable[[], object]
"""A function or a coroutine function."""


@dataclass(frozen=True)
class WorkChanged(Event):
    """Something that the cancel key stops has begun or ended."""


class Tasks:
    """All work runs in the app's context, in which Textual finds the app, whatever task asks for it."""

    def __init__(self, events: Events) -> None:
        self.cancellable: set[asyncio.Task[None]] = set()
        self.due: set[Work] = set()
        """What `soon` has yet to run."""
        self._events = events
        self._context = contextvars.copy_context()
        self._all: set[asyncio.Task[None]] = set()

    def spawn(self, work: Work) -> asyncio.Task[None]:
        """Run `work` in the background."""
        task = asyncio.create_task(self._guarded(work), context=self._context.copy())
        self._all.add(task)
        task.add_done_callback(self._all.discard)
        return task

    def start(self, work: Work) -> asyncio.Task[None]:
        """Run `work` in the background, as something that the status line shows and the cancel key stops."""

        def end(task: asyncio.Task[None]) -> None:
            self.cancellable.discard(task)
            self._events.emit(WorkChanged())

        task = self.spawn(work)
        self.cancellable.add(task)
        task.add_done_callback(end)
        self._events.emit(WorkChanged())
        return task

    def soon(self, work: Work, delay: float = 0.03) -> None:
        """Run `work` once in a moment, however often this is called until then."""

        async def later() -> None:
            await asyncio.sleep(delay)
            self.due.discard(work)
            await self._guarded(work)

        if work not in self.due:
            self.due.add(work)
            self.spawn(later)

    async def close(self) -> None:
        for task in self._all:
            task.cancel()
        await asyncio.gather(*self._all, return_exceptions=True)

    async def _guarded(self, work: Work) -> None:
        try:
            if inspect.isawaitable(outcome := work()):
                await outcome
        except EXPECTED as error:
            self._events.emit(Notice(str(error), "error"))
        except Exception as error:
            logging.getLogger("tui_console").exception("An action failed")
            self._events.emit(Notice(f"Internal error: {error!r}. The traceback is in tuiconsole.log.", "error"))
