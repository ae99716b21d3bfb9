"""Keeps time limits that measure the server, and so stand still while a person or a model is being asked."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

from tui_console.servers.errors import UnansweredError


class Clock:
    def __init__(self) -> None:
        self._limits: dict[asyncio.Timeout, float] = {}
        self._pauses = 0

    @asynccontextmanager
    async def limit(self, seconds: float) -> AsyncIterator[Callable[[], None]]:
        """Raise UnansweredError after `seconds`. Yield the function that starts the count again."""
        try:
            async with asyncio.timeout(None) as timer:
                self._limits[timer] = seconds
                try:
                    self._wind(timer)
                    yield lambda: self._wind(timer)
                finally:
                    del self._limits[timer]
        except TimeoutError:
            raise UnansweredError(f"Timed out: the server gave no answer for {seconds:g} s.", kind="timeout") from None

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._add_pause(1)
        try:
            yield
        finally:
            self._add_pause(-1)

    def _add_pause(self, step: int) -> None:
        self._pauses += step
        for timer in self._limits:
            self._wind(timer)

    def _wind(self, timer: asyncio.Timeout) -> None:
        if timer in self._limits and not timer.expired():
            timer.reschedule(None if self._pauses else asyncio.get_running_loop().time() + self._limits[timer])
