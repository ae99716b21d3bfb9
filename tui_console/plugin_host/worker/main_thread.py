"""Runs all of a plugin's code on the main thread, as a script would.

So a database connection made in `__init__` works in every method, state needs no locks, and a signal can break into
a blocked call. Async code runs on an event loop, which stands still while a plain function has its turn.
"""

import asyncio
import contextvars
import signal
import sys
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


class Job:
    """One piece of work. `begin` runs with no loop running, and a coroutine that it returns runs as a task."""

    def __init__(self, begin: Callable[[], Any]) -> None:
        self.begin = begin
        self.outcome: Future[tuple[Any, BaseException | None]] = Future()
        self.task: asyncio.Task[None] | None = None
        self.cancelled = False


class MainThread:
    """Takes jobs from any thread. Only `serve` and `wait` run on the main one."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._waiting: deque[Job | None] = deque()
        self._current: Job | None = None
        self._victim: Job | None = None
        self._tasks: dict[asyncio.Task[None], Job] = {}

    def serve(self) -> None:
        signal.signal(signal.SIGINT, self._on_signal)
        while True:
            asyncio.set_event_loop(self._loop)  # a plugin's own `asyncio.run` unsets it
            if not self._waiting:
                with suppress(SystemExit, KeyboardInterrupt):  # from a task that a plugin left running
                    self._loop.run_forever()
            elif job := self._waiting.popleft():
                contextvars.copy_context().run(self._begin, job)
            else:
                break
        for task in asyncio.all_tasks(self._loop):
            task.cancel()
        self._loop.run_until_complete(asyncio.gather(*self._tasks, asyncio.sleep(0), return_exceptions=True))

    def wait(self, pending: Awaitable[T]) -> T:
        """Run async code from within a plain job, on the loop that the plugin's calls will use."""
        return self._loop.run_until_complete(pending)

    def submit(self, job: Job | None) -> None:
        """Queue a job, or with None end `serve`."""
        self._waiting.append(job)
        self._loop.call_soon_threadsafe(self._make_way)

    def cancel(self, job: Job) -> None:
        job.cancelled = True
        job.outcome.cancel()  # succeeds only if it has not begun
        self._loop.call_soon_threadsafe(lambda: job.task and job.task.cancel())

    def interrupt(self, job: Job) -> None:
        """Raise CancelledError inside the job, if that is what the main thread is busy with."""
        if not job.outcome.done():
            self._victim = job
            if sys.platform == "win32":
                signal.raise_signal(signal.SIGINT)
            else:
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def is_held_up(self, job: Job) -> bool:
        """Tell whether the job cannot end because another, which nobody has cancelled, has the thread."""
        current = self._running()
        return current is not None and current is not job and not current.cancelled

    def _make_way(self) -> None:
        if self._current is None:  # else a plain function is running the loop for its own ends
            self._loop.stop()

    def _on_signal(self, *_: object) -> None:
        job, self._victim = self._victim, None
        if job and job is self._running():
            raise asyncio.CancelledError

    def _running(self) -> Job | None:
        task = asyncio.current_task(self._loop)
        job = self._tasks.get(task) if task else None
        return self._current or (job if job and job.task else None)

    def _begin(self, job: Job) -> None:
        if not job.outcome.set_running_or_notify_cancel():
            return
        try:
            try:
                self._current = job
                value = job.begin()
            finally:
                self._current = None
        except BaseException as error:
            job.outcome.set_result((None, error))
            return
        if not asyncio.iscoroutine(value):
            job.outcome.set_result((value, None))
            return
        task = self._loop.create_task(self._finish(job, value))
        self._tasks[task] = job
        task.add_done_callback(self._tasks.pop)

    async def _finish(self, job: Job, pending: Awaitable[Any]) -> None:
        try:
            try:
                job.task = asyncio.current_task()
                if job.cancelled and job.task:
                    job.task.cancel()
                value = await pending
            finally:
                job.task = None
        except BaseException as error:
            job.outcome.set_result((None, error))
        else:
            job.outcome.set_result((value, None))
