"""Sends requests to one worker, answers its own, and sorts its output by call."""

import asyncio
import itertools
import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar, get_args

from tui_console.api.requests import ContextRequest
from tui_console.base.authors import is_authors
from tui_console.plugin_host.context_requests import ContextRequests
from tui_console.plugin_host.worker import output, protocol
from tui_console.plugin_host.worker.imports import OnRead
from tui_console.plugin_host.worker.protocol import PluginError
from tui_console.process.channel import Channel, ChannelClosedError, Emit, RemoteError
from tui_console.process.child import Process, describe_exit
from tui_console.tools.call import Call
from tui_console.tools.host import HostError
from tui_console.tools.tool import Failure, Json, Location

T = TypeVar("T")

PATIENCE = 3.0
"""Seconds that a cancelled call gets to end before its worker is killed."""
FAREWELL = 0.3
"""Seconds that a worker gets for its exit handlers."""


class WorkerGoneError(PluginError):
    """The worker ended before it had answered."""


@dataclass
class _Pending:
    log: Callable[[str], object]
    call: Call | None
    printed_all: asyncio.Event


class WorkerClient:
    def __init__(
        self, process: Process, requests: ContextRequests, log: Callable[[str], object], on_read: OnRead
    ) -> None:
        """`log` takes the output that belongs to no request; `on_read` is told of each file of the author's."""
        self._process = process
        self._requests = requests
        self._log = log
        self._on_read = on_read
        self._channel = Channel(process.stdout, process.stdin, self._answer)
        self._tickets = itertools.count()
        self._pending: dict[str, _Pending] = {}
        self._speaker = ""
        self._tail: deque[str] = deque(maxlen=60)
        self._reason = ""
        self._endings: set[asyncio.Task[None]] = set()
        self._printing = process.follow_stderr(self._on_line)
        self.ended = asyncio.create_task(self._await_end())
        """Done, with the cause, once the worker has gone."""

    @property
    def is_open(self) -> bool:
        return not (self._reason or self._channel.closed.done())

    async def ask(
        self,
        request: protocol.Request[T],
        near: Location | None = None,
        log: Callable[[str], object] | None = None,
        call: Call | None = None,
        on_event: Emit | None = None,
    ) -> T:
        """Send a request, and return after the last line that it printed. Raises PluginError.

        `near` is the location of a failure in which no line of the author's takes part.
        """
        ticket = str(next(self._tickets))
        pending = self._pending[ticket] = _Pending(log or self._log, call, asyncio.Event())
        try:
            answer = await self._send(request, ticket, near, on_event)
            if not self._printing.done() and not isinstance(request, protocol.GetImports):
                await pending.printed_all.wait()
        except (RemoteError, TypeError, ValueError) as error:  # too large to send, or not JSON
            raise PluginError(Failure(str(error), location=near, kind="unavailable")) from error
        except ChannelClosedError:
            raise WorkerGoneError(await asyncio.shield(self.ended)) from None
        except asyncio.CancelledError:
            ending = asyncio.create_task(self._see_it_end(ticket))
            self._endings.add(ending)
            ending.add_done_callback(self._endings.discard)
            raise
        finally:
            del self._pending[ticket]
        if "failure" in answer:
            raise PluginError(protocol.decode(Failure, answer["failure"]))
        value: T = protocol.decode(protocol.answer_type(request), answer["value"])
        return value

    async def tell(self, request: protocol.Request[None]) -> None:
        """Send a request that runs none of the author's code, unless the worker has gone."""
        with suppress(ChannelClosedError):
            await self._send(request)

    async def _send(
        self,
        request: protocol.Request[Any],
        ticket: str = "",
        near: Location | None = None,
        on_event: Emit | None = None,
    ) -> Json:
        params = {"ticket": ticket, "near": protocol.encode(near), "body": protocol.encode(request)}
        answer: Json = await self._channel.request(type(request).__name__, params, on_event)
        return answer

    async def close(self) -> None:
        self._reason = self._reason or "was stopped"
        self._channel.close()
        await asyncio.wait([self.ended], timeout=FAREWELL)
        self._process.kill()
        await asyncio.wait([self.ended], timeout=FAREWELL)

    def kill(self, reason: str) -> None:
        self._reason = self._reason or reason
        self._process.kill()

    async def _see_it_end(self, ticket: str) -> None:
        try:
            async with asyncio.timeout(PATIENCE):
                await self.tell(protocol.AwaitEnd(ticket))
        except TimeoutError:
            self.kill("was ended, because a cancelled call would not stop")

    async def _await_end(self) -> Failure:
        exit_status = asyncio.create_task(self._process.wait())
        signs: list[asyncio.Future[Any]] = [exit_status, self._channel.closed]
        await asyncio.wait(signs, return_when=asyncio.FIRST_COMPLETED)
        await asyncio.wait([exit_status], timeout=FAREWELL)
        self._process.kill()
        status = await exit_status
        await asyncio.wait([self._printing, self._channel.closed], timeout=1)
        if not self._channel.closed.done():  # something that it forked off still holds the pipe
            self._channel.closed.set_result(None)
        for pending in self._pending.values():
            pending.printed_all.set()
        said = "\n".join(self._tail)
        return Failure(
            f"The plugin's process {self._reason or describe_exit(status)}.", said, _crash_site(said), "crash"
        )

    async def _answer(self, method: str, params: Json, _: Emit) -> Any:
        message = protocol.read_message((protocol.FileRead, *get_args(ContextRequest)), method, params["body"])
        if isinstance(message, protocol.FileRead):
            self._on_read(message.path, message.checksum)
            return None
        pending = self._pending.get(params["ticket"])
        if not pending or not pending.call:
            raise HostError("This Context belongs to a call that has ended.")
        return await self._requests.answer(message, pending.call)

    def _on_line(self, line: str) -> None:
        if end := output.END.fullmatch(line):
            if end[1] in self._pending:
                self._pending[end[1]].printed_all.set()
            return
        text, *rest = output.SPEAKER.split(line)
        speaker = self._speaker if text else next((s for s, t in zip(rest[::2], rest[1::2], strict=True) if t), "")
        self._speaker = rest[-2] if rest else self._speaker
        text += "".join(rest[1::2])
        if text != output.BREAK:
            text = text.removesuffix(output.BREAK)
            self._tail.append(text)
            pending = self._pending.get(speaker or self._speaker)
            (pending.log if pending else self._log)(text)


def _crash_site(said: str) -> Location | None:
    """Find the author's innermost line in faulthandler's report."""
    frames = re.findall(r'File "(.+)", line (\d+) in', said.partition("Current thread")[2])
    return next((Location(path, int(line)) for path, line in frames if is_authors(path)), None)
