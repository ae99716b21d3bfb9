"""Recognizes a server object of FastMCP or of the MCP SDK, and runs it with its stdio passing through the channel."""

import os
import sys
import threading
from typing import Any

from tui_console.plugin_host.worker.protocol import PIECE
from tui_console.process.channel import Emit
from tui_console.process.pipes import Writer

_CLASSES = {("fastmcp", "FastMCP"), ("mcp", "FastMCP"), ("mcp", "MCPServer")}


def is_server(value: Any) -> bool:
    return any((str(base.__module__).partition(".")[0], base.__name__) in _CLASSES for base in type(value).__mro__)


class ServerPipes:
    """The bytes travel as Latin-1 text, so a piece may end anywhere."""

    def __init__(self, emit: Emit) -> None:
        """`emit` takes what the server writes."""
        self._emit = emit
        self._streams = (sys.stdin, sys.stdout)
        self._its_input, ours = os.pipe()
        self._input = Writer(os.fdopen(ours, "wb"))

    def send(self, text: str | None) -> None:
        if text is None:
            self._input.close()
        else:
            self._input.write(text.encode("latin-1"))

    def serve(self, server: Any) -> None:
        """Run the server until its input ends. This is for the main thread."""
        ours, its_output = os.pipe()
        threading.Thread(target=self._pass_on, args=(ours,), daemon=True, name="server-output").start()
        sys.stdin = os.fdopen(self._its_input, encoding="utf-8")
        sys.stdout = os.fdopen(its_output, "w", encoding="utf-8", buffering=1)
        self._lent = (sys.stdin, sys.stdout)  # they would be closed with their last reference
        is_fastmcp = any(base.__module__.startswith("fastmcp.") for base in type(server).__mro__)
        server.run(transport="stdio", **({"show_banner": False} if is_fastmcp else {}))

    def _pass_on(self, descriptor: int) -> None:
        with os.fdopen(descriptor, encoding="latin-1", newline="\n") as lines:
            while line := lines.readline(PIECE):
                if line.startswith("{"):  # the transport has taken its streams, so print() and pdb get theirs back
                    sys.stdin, sys.stdout = self._streams
                self._emit(line)
