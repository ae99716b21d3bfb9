"""Blocking pipes served by threads, which works alike on every system and before an event loop exists."""

import asyncio
import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

BACKLOG = 256
"""Lines that may wait for the event loop. Past that the reader pauses, and with it a child that floods its pipe."""
TURN = 0.001
"""Seconds after which a flood lets the rest of the event loop have a turn."""


def read_lines(
    pipe: IO[bytes], on_line: Callable[[Any], object], limit: int, prepare: Callable[[bytes], object] = bytes
) -> asyncio.Future[None]:
    """Hand each line to `prepare` on a thread, then to `on_line` on the running loop. The future ends with the pipe.

    A line longer than `limit` bytes arrives in pieces, of which only the last ends in a newline.
    """
    loop = asyncio.get_running_loop()
    ended: asyncio.Future[None] = loop.create_future()
    waiting: deque[object] = deque()
    room = threading.Semaphore(BACKLOG)
    is_due = threading.Lock()  # held while a delivery is scheduled

    def deliver() -> None:
        is_due.release()
        deadline = time.monotonic() + TURN
        try:
            while waiting and time.monotonic() < deadline:
                room.release()
                if (line := waiting.popleft()) is not ended:
                    on_line(line)
                elif not ended.done():
                    ended.set_result(None)
        finally:
            if waiting and is_due.acquire(blocking=False):
                loop.call_soon(deliver)

    def hand_over(line: object) -> None:
        room.acquire()
        waiting.append(line)
        if is_due.acquire(blocking=False):
            loop.call_soon_threadsafe(deliver)

    def pump() -> None:
        with suppress(RuntimeError):  # the loop has closed
            with suppress(OSError), pipe:
                while line := pipe.readline(limit):
                    hand_over(prepare(line))
                    del line  # a large one must not be kept until the next comes
            hand_over(ended)

    threading.Thread(target=pump, daemon=True, name="pipe-reader").start()
    return ended


class Writer:
    """Writes to a pipe without ever blocking the caller. What the other end never reads is dropped."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._waiting: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._pump, args=(pipe,), daemon=True, name="pipe-writer").start()

    def write(self, data: bytes) -> None:
        self._waiting.put(data)

    def close(self) -> None:
        """Close the pipe once all that was written has been sent."""
        self._waiting.put(None)

    def _pump(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while (data := self._waiting.get()) is not None:
                pipe.write(data)
                if self._waiting.empty():
                    pipe.flush()
