"""Runs the server behind the proxy under a supervisor, and decides when the proxy itself ends."""

import asyncio
import os
import signal
import sys
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread

from tui_console.base.watcher import Watcher
from tui_console.process.channel import claim_stdio
from tui_console.process.child import describe_exit
from tui_console.process.pipes import Writer
from tui_console.process.program import Program
from tui_console.servers.client.fields import member
from tui_console.servers.command import Command
from tui_console.servers.errors import ServerError
from tui_console.servers.proxy.capture import Capture
from tui_console.servers.proxy.frames import encode
from tui_console.servers.proxy.pumps import ClientOutput, in_thread, pump_client, pump_stderr
from tui_console.servers.proxy.relay import Backend, Relay
from tui_console.servers.proxy.upstream import Upstream
from tui_console.servers.tracebacks import FAILURE_LINES, with_cause
from tui_console.sources.supervisor import Ending, Run, Service, State, Supervisor
from tui_console.tools.tool import Failure, Json

END_OF_INPUT_GRACE = 0.5
SETTINGS_WAIT = 2.0
"""How long a new process may take to confirm the log level and the subscriptions."""
ENDING_SIGNALS, OTHER_SIGNALS = ("SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT"), ("SIGUSR1", "SIGUSR2")
CANNOT_RUN = 127


def run(server: Upstream, capture_path: Path | None) -> int:
    """Relay stdin and stdout until it is time to end. Returns the server's exit status, negative for a signal."""

    async def serve() -> int:
        return await ProxyService(server, capture).serve()

    about = {"kind": "proxy", "server": server.name, "command": server.command.words, "cwd": str(server.command.cwd)}
    capture = Capture(about, server.secrets, capture_path)
    try:
        return asyncio.run(serve())
    finally:
        capture.close()


class _Process:
    """One process of the server, with the threads that read it. Raises SetupError."""

    def __init__(self, command: Command, run: Run) -> None:
        self.run = run
        self.program: Program = command.start()
        self.input = Writer(self.program.stdin)
        self.backend = Backend(self.input.write)
        self.last_lines: deque[bytes] = deque(maxlen=FAILURE_LINES)

    def failure(self, message: str) -> Failure:
        return with_cause(Failure(message, b"".join(self.last_lines).decode(errors="replace").rstrip()))

    async def stop(self) -> None:
        self.input.close()
        await self.program.stop(END_OF_INPUT_GRACE)


class ProxyService(Service):
    def __init__(self, server: Upstream, capture: Capture) -> None:
        self._server = server
        self._capture = capture
        self._loop = asyncio.get_running_loop()
        self._input, output = claim_stdio()
        self._stderr = os.fdopen(os.dup(2), "wb", buffering=0)
        self._notes = Writer(self._stderr)
        self._output = ClientOutput(output, capture)
        self._relay = Relay(self._output.tell)
        self._process: _Process | None = None
        """The latest one, until it ends."""
        self._serving: _Process | None = None
        """The one that takes new requests."""
        self._reader: Thread | None = None
        """Reads the client, once the first process has started."""
        self._is_down = False
        self._is_input_closed = False
        self._is_signalled = False
        self._last_status = 1
        self._exit: asyncio.Future[int] = self._loop.create_future()

    async def serve(self) -> int:
        watcher = Watcher(enabled=bool(self._server.files.paths))
        supervisor = Supervisor(self, watcher, is_attended=True)
        for name in (*ENDING_SIGNALS, *OTHER_SIGNALS) if sys.platform != "win32" else ():
            self._loop.add_signal_handler(getattr(signal, name), self._pass_signal, name)
        supervisor.start()
        try:
            return await self._exit
        finally:
            await supervisor.close()
            self._output.close()

    def watched(self) -> Iterable[Path]:
        return self._server.files.with_imports()

    def needs_reload(self, changed: set[Path]) -> bool:
        return not (self._is_input_closed or self._is_signalled) and self._server.files.need_restart(changed)

    def show(self, state: State, failure: Failure | None = None, status: str = "") -> None:
        """Hold calls back, or refuse them, also after a failed build: nobody must take the old code for the new."""
        self._relay.pause(self._explain(failure) if failure else None)
        self._is_down = failure is not None
        if old := self._serving:
            self._serving = None
            self._relay.when_idle(old.backend, partial(self._loop.call_soon_threadsafe, old.run.end_request))
        if failure:
            self._note(str(failure))
            if not self._relay.has_answered or self._is_input_closed:
                self._end(self._last_status)

    async def build(self) -> Failure | None:
        try:
            if self._server.build:
                with self._server.files.building():
                    await self._server.command.build(self._server.build, self._note, self._server.start_timeout)
        except ServerError as error:
            return with_cause(error.failure)
        return None

    async def connect(self, run: Run) -> Ending:
        self._server.files.drop_stale_bytecode()
        try:
            process = self._process = _Process(self._server.command, run)
        except ServerError as error:
            self._last_status = CANNOT_RUN
            return Ending(error.failure)
        run.cleanup.push_async_callback(process.stop)
        exited = asyncio.create_task(self._follow(process))
        restoring = asyncio.create_task(self._restore(process))
        try:
            await asyncio.wait([exited, restoring], return_when=asyncio.FIRST_COMPLETED)
        finally:
            restoring.cancel()
        if not exited.done():
            if problem := restoring.result():
                return Ending(process.failure(problem))
            self._take_over(process)
        try:
            status = self._last_status = await asyncio.shield(exited)
        except asyncio.CancelledError:
            self._relay.remove(process.backend, "The server was stopped. The call may have run.")
            raise
        failure = process.failure(f"The server {describe_exit(status)}.")
        run.has_served = process.backend.has_served
        is_in_call = any(request["method"] == "tools/call" for request in list(process.backend.requests.values()))
        is_meant = self._is_signalled or self._is_input_closed or (run.is_up and status == 0 and not is_in_call)
        if run.is_current and (is_meant or not self._relay.has_answered):
            self._end(status)
            run.is_current = False
        else:
            self._relay.remove(process.backend, f"The call may have run. {self._explain(failure)}")
            if run.is_up:
                self._note(str(failure))
        return Ending(failure)

    async def _follow(self, process: _Process) -> int:
        """Pass its output on, and return its exit status once all of that has gone out."""
        program = process.program
        output = in_thread(partial(self._output.pump, program.stdout, process.backend, self._relay))
        errors = in_thread(partial(pump_stderr, program.stderr, self._stderr, process.last_lines, self._capture))
        status = await program.wait()
        patience = 1000  # something that it left behind may hold the pipes open for good
        while patience and (output.is_alive() or errors.is_alive()):
            await asyncio.sleep(0.002)
            if not self._output.is_writing:
                patience -= 1
        return status

    async def _restore(self, process: _Process) -> str | None:
        """Repeat what the client has set up. Returns what went wrong, if anything."""
        client, seconds = self._relay.client, self._server.start_timeout
        if not (opening := client.opening):
            return None
        answer = self._ask(process, *opening)
        if not (await asyncio.wait([answer], timeout=seconds))[0]:
            return f"The server gave no answer for {seconds:g} s."
        if opening[0] == "initialize" and "error" in answer.result():
            return f"The server refused the handshake: {member(answer.result(), 'error', 'message')}."
        if client.is_initialized:
            process.input.write(encode({"method": "notifications/initialized"}))
        if settings := [self._ask(process, *request) for request in client.settings]:
            await asyncio.wait(settings, timeout=SETTINGS_WAIT)
        return None

    def _ask(self, process: _Process, method: str, params: Json) -> asyncio.Future[Json]:
        answer: asyncio.Future[Json] = self._loop.create_future()
        self._relay.ask(
            process.backend, method, params, lambda sent: self._loop.call_soon_threadsafe(answer.set_result, sent)
        )
        return answer

    def _take_over(self, process: _Process) -> None:
        if not process.run.is_current:
            return
        if self._relay.has_answered:
            self._note("The server was started again.")
        process.run.is_up = True
        process.run.begin_request()  # it ends once this process is no longer needed, and has answered everything
        self._serving = process
        self._is_down = False
        self._relay.switch_to(process.backend)
        self._reader = self._reader or in_thread(self._read_client)
        if self._is_input_closed:
            process.input.close()

    def _read_client(self) -> None:
        pump_client(self._input, self._relay, self._capture)
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._pass_end_of_input)

    def _pass_end_of_input(self) -> None:
        self._is_input_closed = True
        if self._serving:
            self._serving.input.close()
        elif self._is_down:
            self._end(self._last_status)

    def _pass_signal(self, name: str) -> None:
        number, process = getattr(signal, name), self._process
        self._is_signalled |= name in ENDING_SIGNALS
        if process and process.run.is_current and not process.program.has_ended:
            with suppress(ProcessLookupError):
                os.kill(process.program.pid, number)
        elif name in ENDING_SIGNALS:
            self._end(-number)

    def _note(self, text: str) -> None:
        line = f"tuiconsole: {self._server.secrets.mask(text)}\n".encode(errors="replace")
        self._notes.write(line)
        self._capture.add("stderr", line)

    def _end(self, status: int) -> None:
        if not self._exit.done():
            self._exit.set_result(status)

    def _explain(self, failure: Failure) -> str:
        """Word a failure for the client's model, which may be the one who has to mend it."""
        failure = self._server.secrets.mask(failure)
        return f"{failure}\n\n{failure.detail[-3000:]}".rstrip()
