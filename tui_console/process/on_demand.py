"""One of the console's own modules in a process of its own, such as the model's or the embedding process."""

import asyncio
import sys
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from tui_console.process.channel import Channel, ChannelClosedError, Emit, RemoteError
from tui_console.process.child import Child, describe_exit


class ProcessError(Exception):
    """The process could not do what it was asked."""


class ProcessEndedError(ProcessError):
    """The process ended before it answered. The next request starts another."""


class OnDemandProcess:
    """Starts when it is needed, and again after it has ended. It ends by itself when our end of its pipe closes."""

    def __init__(
        self, title: str, module: str, environment: Callable[[], Mapping[str, str]], idle_limit: float | None = None
    ) -> None:
        """`title` is such as "The model's process". It is ended after `idle_limit` seconds with no request."""
        self.child: Child | None = None
        self._title = title
        self._command = [sys.executable, "-P", "-m", module]  # without -P, a litellm.py in the working folder would run
        self._environment = environment
        self._idle_limit = idle_limit
        self._idle_timer: asyncio.TimerHandle | None = None
        self._requests = 0
        self._channel: Channel | None = None
        self._last_words: deque[str] = deque(maxlen=3)
        self._stderr_closed: asyncio.Future[None]

    def launch(self) -> Child:
        """Start it unless it is running. This needs no event loop. Raises OSError."""
        if self.child is None or (self._channel and self._channel.closed.done()):
            self.kill()
            self.child = Child(self._command, self._environment())
        return self.child

    async def request(self, method: str, params: Any = None, on_event: Emit | None = None) -> Any:
        """Ask it over a Channel. Raises ProcessError and OSError."""
        child = self.launch()
        if self._channel is None:
            self._channel = Channel(child.stdout, child.stdin)
            self._last_words.clear()
            self._stderr_closed = child.follow_stderr(self._last_words.append)
        stderr_closed = self._stderr_closed
        self._count_request(1)
        try:
            return await self._channel.request(method, params, on_event)
        except (RemoteError, ValueError) as error:
            raise ProcessError(str(error)) from error
        except ChannelClosedError as error:
            status = await child.wait()
            await asyncio.wait([stderr_closed], timeout=1)
            words = list(self._last_words) if status > 0 else []
            cause = f"{self._title} {describe_exit(status)}. It starts again with the next message."
            raise ProcessEndedError("\n".join([cause, *words])) from error
        finally:
            self._count_request(-1)

    def kill(self) -> None:
        if self.child:
            self.child.kill()
            if self._channel is None:
                for pipe in (self.child.stdin, self.child.stdout, self.child.stderr):
                    pipe.close()
        self.child = self._channel = None

    def _count_request(self, step: int) -> None:
        self._requests += step
        if self._idle_timer:
            self._idle_timer.cancel()
        if self._idle_limit is not None and not self._requests:
            self._idle_timer = asyncio.get_running_loop().call_later(self._idle_limit, self.kill)
