"""Moves the bytes, on threads. Each waits for a slow reader, so memory stays flat however much passes."""

import queue
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from tui_console.process.child import MAX_LOG_LINE
from tui_console.servers.proxy.capture import Capture
from tui_console.servers.proxy.frames import ENDS, LARGE, outline
from tui_console.servers.proxy.records import Side
from tui_console.servers.proxy.relay import Backend, Relay


def in_thread(work: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True, name="proxy")
    thread.start()
    return thread


class ClientOutput:
    """The client's end. Frames from several processes, and our own, reach it whole and one after the other."""

    def __init__(self, pipe: IO[bytes], capture: Capture) -> None:
        self._pipe = pipe
        self._capture = capture
        self._turn = threading.Lock()
        self._is_mid_line = False
        self._own: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._telling = in_thread(self._pump_own)

    @property
    def is_writing(self) -> bool:
        return self._turn.locked()

    def tell(self, line: bytes) -> None:
        """Send a frame of our own, without waiting."""
        self._own.put(line)

    def close(self) -> None:
        self._own.put(b"")
        self._telling.join(1)

    def pump(self, pipe: IO[bytes], backend: Backend, relay: Relay) -> None:
        """Pass a process's output on until it ends."""
        with pipe:
            while line := pipe.readline(LARGE):
                if len(line) == LARGE and not line.endswith(b"\n"):
                    self._pass_large(line, pipe, backend, relay)
                elif passed := relay.from_server(backend, line):
                    self._send("server", passed)

    def _pass_large(self, head: bytes, pipe: IO[bytes], backend: Backend, relay: Relay) -> None:
        is_ours = bool(backend.own_requests)
        piece, tail, size = head, b"", 0
        with self._turn:
            self._end_line()
            while piece:
                if not is_ours:
                    self._write(piece)
                tail, size = (tail + piece[-ENDS:])[-ENDS:], size + len(piece)
                piece = b"" if piece.endswith(b"\n") else pipe.readline(LARGE)
        relay.passed_large(backend, outline(head, tail))
        if not is_ours:
            self._capture.add_large("server", head, tail, size)

    def _pump_own(self) -> None:
        while line := self._own.get():
            self._send("proxy", line)

    def _send(self, side: Side, line: bytes) -> None:
        with self._turn:
            self._end_line()
            self._capture.add(side, line)
            self._write(line)

    def _end_line(self) -> None:
        """End the line of a process that died while it was writing, or it would spoil the next frame."""
        if self._is_mid_line:
            self._write(b"\n")

    def _write(self, data: bytes) -> None:
        self._is_mid_line = not data.endswith(b"\n")
        with suppress(OSError):  # the client has gone, and the end of our input is about to say so
            self._pipe.write(data)
            self._pipe.flush()


def pump_client(pipe: IO[bytes], relay: Relay, capture: Capture) -> None:
    with suppress(OSError):
        for line in pipe:
            capture.add("client", line)
            relay.from_client(line)


def pump_stderr(pipe: IO[bytes], ours: IO[bytes], last_lines: deque[bytes], capture: Capture) -> None:
    with pipe:
        while line := pipe.readline(MAX_LOG_LINE):
            last_lines.append(line)
            capture.add("stderr", line)
            with suppress(OSError):
                ours.write(line)
