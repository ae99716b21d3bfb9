"""Opens the full-screen console."""

import os
import signal
import sys
import threading
from contextlib import suppress

from tui_console.base.errors import UserError
from tui_console.config.options import Options
from tui_console.models.llm.launch import prelaunch

SWITCH_INTERVAL = 0.001
"""Seconds for which a thread that is importing a library may keep the screen waiting."""
CLOSING_LIMIT = 5.0
"""Seconds from the first request to quit, or the loss of the terminal, until the process ends."""


def open_screen(options: Options, yes: bool = False) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError("the console needs a terminal. Without one, use `tuiconsole run`, `call` or `list`.")
    process = prelaunch(options)
    os.environ.setdefault("TEXTUAL_FPS", "120")  # halves the wait between a key and its frame
    from tui_console.ui.app import ConsoleApp

    closing, closed = threading.Event(), threading.Event()
    threading.Thread(target=_limit_closing, args=[closing, closed], name="closing-limit", daemon=True).start()
    app = ConsoleApp(options, yes, process, on_closing=closing.set)
    sys.setswitchinterval(SWITCH_INTERVAL)
    with suppress(AttributeError):  # Windows has no SIGHUP
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: app.stop_soon())
    try:
        app.run()
    finally:
        closing.set()
        if os.isatty(0):  # a script that opened the console may go on
            closed.set()
    return app.return_code or 0


def _limit_closing(closing: threading.Event, closed: threading.Event) -> None:
    """End the process if closing takes too long.

    Once the terminal is gone, Textual can wait for ever to write to it, and then no signal handler runs either.
    """
    while os.isatty(0) and not closing.wait(1):
        pass
    if not closed.wait(CLOSING_LIMIT):
        os._exit(1)
