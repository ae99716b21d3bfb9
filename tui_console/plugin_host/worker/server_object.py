"""Runs an MCP server object in a worker, with the lines of its stdio transport passing through the channel.

The bytes travel as Latin-1 text, so a piece may end anywhere.
"""

import os
import sys
import threading
from typing import Any

from tui_console.plugin_host.worker.frameworks import mcp_server
from tui_console.plugin_host.worker.protocol import PIECE
from tui_console.process.channel import Emit
from tui_console.process.pipes import Writer


class ServerPipes:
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
        mcp_server.serve(server)

    def _pass_on(self, descriptor: int) -> None:
        with os.fdopen(descriptor, encoding="latin-1", newline="\n") as lines:
            while line := lines.readline(PIECE):
                if line.startswith("{"):  # the transport has taken its streams, so print() and pdb get theirs back
                    sys.stdin, sys.stdout = self._streams
                self._emit(line)
