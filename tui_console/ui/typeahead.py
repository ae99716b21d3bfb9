"""Keeps keys that arrive in one burst, as over a slow link, from overtaking the dialog or input that they are for."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from textual import events
from textual.app import App
from textual.widgets import Input, TextArea

from tui_console.ui.line import typed

LONGEST_WAIT = 0.5
EDITING = ("backspace", "delete", "left", "right")

Typing = events.Key | events.Paste


class Typeahead:
    """After a key that may move the focus, those behind it wait until the screen has come to rest."""

    def __init__(self, app: App[Any], route: Callable[[Typing], Awaitable[None]]) -> None:
        self._app = app
        self._route = route
        self._waiting: deque[Typing] = deque()
        self._is_holding = False

    async def take(self, event: Typing) -> None:
        if self._is_holding:
            self._waiting.append(event)
        elif await self._pass_on(event):
            self._is_holding = True
            self._app.run_worker(self._release(), group="typeahead")

    async def _pass_on(self, event: Typing) -> bool:
        """Whether it may move the focus."""
        writes = isinstance(event, events.Paste) or bool(typed(event)) or event.key in EDITING
        stays = writes and isinstance(self._app.focused, Input | TextArea)
        await self._route(event)
        return not stays

    async def _release(self) -> None:
        await self._rest()
        while self._waiting:
            if await self._pass_on(self._waiting.popleft()):
                await self._rest()
        self._is_holding = False

    async def _rest(self) -> None:
        """Until two looks in a row find no widget with work to do."""
        deadline, calm = time.monotonic() + LONGEST_WAIT, 0
        while calm < 2 and time.monotonic() < deadline:
            await asyncio.sleep(0.001)
            widgets = [widget for screen in self._app.screen_stack[-1:] for widget in (screen, *screen.query("*"))]
            is_busy = self._app.message_queue_size or any(w.message_queue_size or not w.is_mounted for w in widgets)
            calm = 0 if is_busy else calm + 1
