"""Keeps what the user has sent for later runs, which recall it with Up."""

import asyncio
from itertools import groupby

from tui_console.base.files import Memory
from tui_console.console.console import Console
from tui_console.tools.events import Event
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.events import Submitted
from tui_console.ui.panes.composer import Composer

KEPT_INPUTS = 200
LONGEST_KEPT = 4_000
SAVE_DELAY = 1.0
"""By then a call has told which of its values are secret."""


class InputHistory(Controller):
    def __init__(self, console: Console, tasks: Tasks, composer: Composer) -> None:
        self._console = console
        self._tasks = tasks
        self._memory = Memory("inputs")
        self._unsaved: list[str] = []
        tasks.spawn(lambda: composer.stored.extend(self._memory.get("past", [])))

    def on_event(self, event: Event) -> None:
        if isinstance(event, Submitted) and len(event.text) <= LONGEST_KEPT:
            self._console.config.secrets.learn_said(event.text)
            self._unsaved.append(event.text)
            self._tasks.soon(self._save, SAVE_DELAY)

    async def close(self) -> None:
        await self._save()

    async def _save(self) -> None:
        """Add to what is in the file now, since another console may have added to it meanwhile."""
        lines, secrets = self._unsaved, self._console.config.secrets
        self._unsaved = []

        def extend(stored: list[str]) -> list[str]:
            masked = secrets.mask([*stored, *lines], "file")  # an earlier word may since have turned out a password
            return [line for line, _ in groupby(masked)][-KEPT_INPUTS:]

        if lines:
            await asyncio.to_thread(self._memory.update, "past", extend, [])
