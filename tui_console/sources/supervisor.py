"""Keeps one process or connection up: builds it, starts it, reloads it on a save, and brings it back after a crash."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from tui_console.base.watcher import Watcher
from tui_console.tools.tool import Failure

FIRST_DELAY, LONGEST_DELAY = 0.5, 30.0
"""The wait before another try doubles from the one to the other."""
LONGEST_UNATTENDED_DELAY = 1.0
"""With nobody watching, calls wait for the next try, so the tries end sooner."""
STEADY = 10.0
"""A run that lasted this many seconds starts the waits afresh, as does one that served a request."""

State = Literal["starting", "ready", "failed", "reconnecting"]


class Ending(NamedTuple):
    """Why a run is over."""

    failure: Failure
    is_final: bool = False
    """Another try is no use until the user changes something."""


class Run:
    """One try at running a service, from its start until it ends or is stopped."""

    def __init__(self) -> None:
        self.is_current = True
        """Whether its state is the service's. That ends as soon as it is due to be replaced or stopped."""
        self.is_up = False
        """The service sets this once it can take requests."""
        self.cleanup = AsyncExitStack()
        """Unwound however the run ends, after that has been shown."""
        self.has_served = False
        self._requests = 0
        self.is_draining = False
        self._task = asyncio.current_task()

    def begin_request(self) -> None:
        self.has_served = True
        self._requests += 1

    def end_request(self) -> None:
        self._requests -= 1
        if self.is_draining:
            self.stop(at_once=False)

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Keep a reload from stopping this run meanwhile."""
        self.begin_request()
        try:
            yield
        finally:
            self.end_request()

    def stop(self, at_once: bool) -> None:
        """Stop. Unless `at_once`, the requests that are under way end first."""
        self.is_current = False
        self.is_draining = True
        if self._task and not self._task.cancelling() and (at_once or not self._requests):
            self._task.cancel()


class Service(ABC):
    """What a supervisor keeps up. It says how to connect and what to watch."""

    is_exclusive = False
    """Two runs cannot overlap, as when each needs the same port."""

    @abstractmethod
    async def connect(self, run: Run) -> Ending:
        """Start, and return only when that has failed or the process or connection has ended."""

    @abstractmethod
    def show(self, state: State, failure: Failure | None = None, status: str = "") -> None:
        """Pass a new state on. It is "ready" only where a build has failed and the old code goes on."""

    def show_reload(self) -> None:
        """Pass on that it is being started on purpose, and so may have new code."""
        self.show("starting")

    async def build(self) -> Failure | None:
        return None

    def watched(self) -> Iterable[Path]:
        return ()

    def needs_reload(self, changed: set[Path]) -> bool:
        return True


class Supervisor:
    """A run that dies is started again at once. Only failures in a row are met with growing waits."""

    def __init__(self, service: Service, watcher: Watcher, is_attended: bool) -> None:
        """If it `is_attended`, somebody may mend the cause at any time, so the tries go on for good."""
        self._service = service
        self._watcher = watcher
        self._is_attended = is_attended
        self._runs: dict[asyncio.Task[None], Run] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._launching: asyncio.Task[None] | None = None
        self._is_build_due = False

    @property
    def has_stopped(self) -> bool:
        return not self._tasks

    def start(self, at_once: bool = False) -> None:
        """Start afresh. Unless `at_once`, requests that are under way end on the old code."""
        self._cancel_launch()
        self.watch()
        self._service.show_reload()
        self._launching = self._track(asyncio.create_task(self._launch(at_once or self._service.is_exclusive)))

    def stop(self, at_once: bool = True) -> None:
        """Stop, and show no further state."""
        self._cancel_launch()
        self._watcher.forget(self)
        for run in self._runs.values():
            run.stop(at_once)

    async def close(self) -> None:
        """Stop at once, and wait until that is done. Cancelling this cuts every grace period short."""
        self.stop()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def watch(self) -> None:
        """Ask the service again what to watch."""
        if self._watcher.enabled:
            self._watcher.watch(self, self._service.watched(), self._on_change)

    def _on_change(self, changed: set[Path]) -> None:
        if not self._service.needs_reload(changed):
            return
        if self._launching:  # a build that is cut short could leave half a file
            self._is_build_due = True
            self.watch()
        else:
            self.start()

    def _cancel_launch(self) -> None:
        if self._launching:
            self._launching.cancel()
        self._launching = None
        for run in self._runs.values():
            run.is_current = False

    async def _launch(self, at_once: bool) -> None:
        self._is_build_due = True
        while self._is_build_due:
            self._is_build_due = False
            failure = await self._service.build()
        self._launching = None
        latest = next(reversed(self._runs.values()), None)
        if failure and latest and latest.is_up and not latest.is_draining:
            latest.is_current = True
            self._service.show("ready", failure)
            return
        for run in self._runs.values():
            run.stop(at_once)
        if failure:
            self._service.show("failed", failure)
        else:
            await self._keep_up()

    async def _keep_up(self) -> None:
        task = asyncio.current_task()
        assert task
        stopping = [other for other in self._runs if other.cancelling()]
        run = self._runs[task] = Run()
        if stopping:  # the old code may hold a port or a lock that the new needs
            await asyncio.wait(stopping)
        delay, was_ever_up = 0.0, False
        while run.is_current:
            run = self._runs[task] = Run()
            began = time.monotonic()
            async with run.cleanup:
                ending = await self._connect(run)
                if not run.is_up:
                    delay = max(delay, FIRST_DELAY)
                elif run.has_served or time.monotonic() - began > STEADY:
                    delay = 0.0
                was_ever_up |= run.is_up
                run.is_up = False
                if not (run.is_current and self._will_retry(ending, delay, was_ever_up)):
                    return
            await asyncio.sleep(delay)
            delay = min(max(2 * delay, FIRST_DELAY), LONGEST_DELAY)

    async def _connect(self, run: Run) -> Ending:
        try:
            return await self._service.connect(run)
        except Exception as error:  # or it would stay "starting" for good
            return Ending(
                Failure(f"It could not be started: {type(error).__name__}: {error}", kind="unavailable"), True
            )

    def _will_retry(self, ending: Ending, delay: float, was_ever_up: bool) -> bool:
        """Decide whether there is another try, and show that."""
        is_worth_waiting = was_ever_up and delay <= LONGEST_UNATTENDED_DELAY
        if ending.is_final or not (self._is_attended or is_worth_waiting):
            self._service.show("failed", ending.failure)
            return False
        if self._is_attended and delay:
            self._service.show("reconnecting", ending.failure, f"next try in {delay:g} s")
        else:
            self._service.show("starting")
        return True

    def _track(self, task: asyncio.Task[None]) -> asyncio.Task[None]:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: self._runs.pop(task, None))
        return task
