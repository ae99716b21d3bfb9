"""Opens the full-screen console."""

import os
import signal
import sys
from contextlib import suppress

from tui_console.base.errors import UserError
from tui_console.config.options import Options
from tui_console.models.llm.launch import prelaunch

SWITCH_INTERVAL = 0.001
"""Seconds for which a thread that is importing a library may keep the screen waiting."""


def open_screen(options: Options, yes: bool = False) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError("the console needs a terminal. Without one, use `tuiconsole run`, `call` or `list`.")
    process = prelaunch(options)
    os.environ.setdefault("TEXTUAL_FPS", "120")  # halves the wait between a key and its frame
    from tui_console.ui.app import ConsoleApp

    app = ConsoleApp(options, yes, process)
    sys.setswitchinterval(SWITCH_INTERVAL)
    with suppress(AttributeError):  # Windows has no SIGHUP
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: app.stop_soon())
    app.run()
    return app.return_code or 0
