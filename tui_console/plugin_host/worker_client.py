"""The console's end of one worker."""

import asyncio
import itertools
import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tui_console.plugin_host.requests import Requests
from tui_console.plugin_host.worker import output
from tui_console.plugin_host.worker.imports import is_authors
from tui_console.process.channel import Channel, ChannelClosedError, Emit
from tui_console.process.child import Process, describe_exit
from tui_console.tools.call import Call
from tui_console.tools.host import HostError
from tui_console.tools.tool import Failure, Json, Location

PATIENCE = 3.0
"""Seconds that a cancelled call gets to end before its worker is killed."""
FAREWELL = 0.3
"""Seconds that a worker gets for its exit handlers."""


class WorkerGoneError(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(str(failure))
        self.failure = failure


@dataclass
class _Errand:
    log: Callable[[str], object]
    call: Call | None
    printed_all: asyncio.Event


class WorkerClient:
    def __init__(
        self,
        process: Process,
        requests: Requests,
        log: Callable[[str], object],
        on_read: Callable[[str, int | None], object],
    ) -> None:
        """`log` takes the output that belongs to no request; `on_read` hears of each file of the author's."""
        self._process, self._requests, self._log, self._on_read = process, requests, log, on_read
        self._channel = Channel(process.stdout, process.stdin, self._answer)
        self._tickets = itertools.count()
        self._errands: dict[str, _Errand] = {}
        self._idle = asyncio.Event()
        self._idle.set()
        self._speaker = ""
        self._tail: deque[str] = deque(maxlen=60)
        self._reason = ""
        self.has_served = False
        """Whether it has been sent a call."""
        self._chores: set[asyncio.Task[None]] = set()
        self._printing = process.follow_stderr(self._on_line)
        self.ended = asyncio.create_task(self._await_end())
        """Done, with the cause, once the worker has gone."""

    @property
    def is_busy(self) -> bool:
        return bool(self._errands or self._chores)

    @property
    def is_open(self) -> bool:
        return not self._channel.closed.done()

    async def ask(
        self,
        method: str,
        params: Json,
        log: Callable[[str], object] | None = None,
        call: Call | None = None,
        on_event: Emit | None = None,
    ) -> Any:
        """Returns after the last line that the request printed. Raises WorkerGoneError."""
        ticket = str(next(self._tickets))
        errand = self._errands[ticket] = _Errand(log or self._log, call, asyncio.Event())
        self._idle.clear()
        self.has_served |= call is not None
        try:
            answer = await self._channel.request(method, params | {"ticket": ticket}, on_event)
            if not self._printing.done():
                await errand.printed_all.wait()
        except ChannelClosedError:
            raise WorkerGoneError(await asyncio.shield(self.ended)) from None
        except asyncio.CancelledError:
            chore = asyncio.create_task(self._see_it_end(ticket))
            self._chores.add(chore)
            chore.add_done_callback(self._chores.discard)
            raise
        finally:
            del self._errands[ticket]
            if not self._errands:
                self._idle.set()
        return answer

    async def retire(self) -> None:
        """Close it once the calls under way have ended."""
        await self._idle.wait()
        await self.close()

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
            with suppress(ChannelClosedError):
                async with asyncio.timeout(PATIENCE):
                    await self._channel.request("await_end", {"ticket": ticket})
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
        for errand in self._errands.values():
            errand.printed_all.set()
        said = "\n".join(self._tail)
        return Failure(f"The plugin's process {self._reason or describe_exit(status)}.", said, _crash_site(said))

    async def _answer(self, method: str, params: Json, _: Emit) -> Any:
        if method == "read":
            self._on_read(params["path"], params["checksum"])
            return None
        errand = self._errands.get(params["ticket"])
        if not errand or not errand.call:
            raise HostError("This Context belongs to a call that has ended.")
        return await self._requests.answer(method, params, errand.call)

    def _on_line(self, line: str) -> None:
        if end := output.END.fullmatch(line):
            if end[1] in self._errands:
                self._errands[end[1]].printed_all.set()
            return
        text, *rest = output.SPEAKER.split(line)
        speaker = self._speaker if text else next((s for s, t in zip(rest[::2], rest[1::2], strict=True) if t), "")
        self._speaker = rest[-2] if rest else self._speaker
        text += "".join(rest[1::2])
        if text != output.BREAK:
            text = text.removesuffix(output.BREAK)
            self._tail.append(text)
            errand = self._errands.get(speaker or self._speaker)
            (errand.log if errand else self._log)(text)


def _crash_site(said: str) -> Location | None:
    """The author's innermost line in faulthandler's report."""
    frames = re.findall(r'File "(.+)", line (\d+) in', said.partition("Current thread")[2])
    return next((Location(path, int(line)) for path, line in frames if is_authors(path)), None)
