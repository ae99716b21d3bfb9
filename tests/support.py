"""What many tests share."""

import asyncio
import subprocess
import sys
import textwrap
from pathlib import Path

from tui_console.config.options import Options
from tui_console.tools.host import Elicited


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return path


def tuiconsole(*words, stdin="", timeout=120):
    """Run the real command in the working folder."""
    command = [sys.executable, "-m", "tui_console", *map(str, words)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=timeout)


async def until(condition, timeout=30):
    """Wait for a condition, and return its value."""
    async with asyncio.timeout(timeout):
        while not (value := condition()):
            await asyncio.sleep(0.01)
    return value


class ScriptedUser:
    """Gives one answer to everything, and keeps what was asked."""

    def __init__(self, answer="no", form=None):
        self.answer, self.form = answer, form
        self.asked, self.urls = [], []

    async def approve(self, call):
        self.asked.append(call.tool)
        return self.answer, call.sent

    async def confirm(self, question, call, can_remember):
        self.asked.append(question)
        return self.answer

    async def elicit(self, source, message, schema):
        self.asked.append(message)
        return Elicited("decline") if self.form is None else Elicited("accept", self.form)

    def open_url(self, source, url):
        self.urls.append(url)


class Harness:
    def __init__(self):
        self.consoles = []

    async def open(self, user=None, watch=False, settle=True, **options):
        """`console.seen` collects the events. `watch` makes it behave as it does behind the screen."""
        from tui_console.checks.functions import all_functions
        from tui_console.console.console import Console

        console = Console(
            Options(**{"trust": True} | options), user or ScriptedUser(), interactive=watch, functions=all_functions
        )
        self.consoles.append(console)
        console.seen = []
        console.events.subscribe(console.seen.append)
        console.start()
        if settle:
            await console.toolbox.settle()
        return console

    async def close(self):
        for console in self.consoles:
            await console.close()
