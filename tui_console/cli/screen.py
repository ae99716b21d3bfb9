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
"""Seconds from the first request to quit until the process ends, whatever it is doing."""


def open_screen(options: Options, yes: bool = False) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError("the console needs a terminal. Without one, use `tuiconsole run`, `call` or `list`.")
    process = prelaunch(options)
    os.environ.setdefault("TEXTUAL_FPS", "120")  # halves the wait between a key and its frame
    from tui_console.ui.app import ConsoleApp

    # Once the terminal is gone, Textual can wait for ever to write to it, so the limit is kept by a thread.
    limit = threading.Timer(CLOSING_LIMIT, os._exit, [1])
    limit.daemon = True

    def start_limit() -> None:
        with suppress(RuntimeError):  # it is running already
            limit.start()

    app = ConsoleApp(options, yes, process, on_closing=start_limit)
    sys.setswitchinterval(SWITCH_INTERVAL)
    with suppress(AttributeError):  # Windows has no SIGHUP
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: app.stop_soon())
    try:
        app.run()
    finally:
        limit.cancel()
    return app.return_code or 0
