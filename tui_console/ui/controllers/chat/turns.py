"""Sends messages to the model in order, and takes them back: cancel, retry and edit."""

import asyncio
from collections.abc import Collection, Sequence
from typing import Any
from weakref import WeakSet

from tui_console.base.text import count
from tui_console.chat.events import Turn
from tui_console.console.console import Console
from tui_console.tools.events import Notice
from tui_console.tools.messages import Message
from tui_console.ui.controllers.controller import Controller, needing
from tui_console.ui.controllers.tasks import Tasks, WorkChanged
from tui_console.ui.dialogs.question import agrees
from tui_console.ui.events import Copied, Flash
from tui_console.ui.keys import Handler, Handlers, Keymap
from tui_console.ui.panes.finder import Finder
from tui_console.ui.panes.workbench import Workbench


class Turns(Controller):
    def __init__(self, console: Console, tasks: Tasks, keymap: Keymap, workbench: Workbench) -> None:
        self.is_editing = False
        """The next message replaces the last one."""
        self._console = console
        self._tasks = tasks
        self._keymap = keymap
        self._workbench = workbench
        self._turns: WeakSet[asyncio.Task[Any]] = WeakSet()
        """Those of the running tasks that talk to the model."""
        self._queued: list[str] = []
        self._in_order = asyncio.Lock()

    def handlers(self) -> Handlers:
        refusal = "There is no message to take back."
        return {
            "cancel": Handler(self._cancel, lambda: self._busy),
            "interrupt": Handler(self._interrupt, lambda: self._workbench.composer.selected_text),
            "retry": needing(self._last_said, self._replace_last, refusal),
            "edit_last": needing(self._last_said, self._edit_last, refusal),
        }

    @property
    def activity(self) -> str:
        """What is going on, for the status line."""
        if self.is_editing:
            return f"replacing the last message ({self._keymap.label('cancel')} keeps it)"
        waiting = f", {count(len(self._queued), 'message')} waiting" if self._queued else ""
        return f"working{waiting} ({self._keymap.label('cancel')} cancels)" if self._tasks.cancellable else ""

    def say(self, text: str) -> None:
        """Send a message once those before it have had their turn."""
        if self.is_editing:
            self.is_editing = False
            self._tasks.spawn(lambda: self._replace_last(text))
        else:
            self._queued.append(text)
            self._turns.add(self._tasks.start(self._say_next))

    async def send_prompt(self, messages: Sequence[Message]) -> None:
        self._turns.update(filter(None, [asyncio.current_task()]))
        await self._offer_to_go_on(await self._console.chat.send(messages))

    async def stop(self) -> None:
        """Cancel all that is running."""
        await self._stop(self._busy)

    @property
    def _busy(self) -> list[asyncio.Task[None]]:
        return [*self._tasks.cancellable, *self._console.reruns.running]

    async def _stop(self, tasks: Collection[asyncio.Task[Any]]) -> None:
        self.is_editing = False
        if self._queued:
            self._give_back("\n".join(self._queued))
            self._queued.clear()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _give_back(self, message: str) -> None:
        composer = self._workbench.composer
        as_typed = f"/{message}" if message.startswith("/") else message
        composer.put(f"{as_typed}\n{composer.text}" if composer.text else as_typed)

    async def _cancel(self) -> None:
        pane = self._workbench.pane
        self.is_editing = False
        self._console.events.emit(WorkChanged())
        if finders := list(pane.query(Finder)):
            self._workbench.go_to(pane)
            await finders[0].close()
        elif self._busy:
            await self.stop()
            self._console.events.emit(Notice("Cancelled."))
        else:
            self._workbench.go_to(self._workbench.chat)

    async def _interrupt(self) -> None:
        if selected := self._workbench.composer.selected_text:
            self._console.events.emit(Copied(selected, "the selection"))
        elif self._busy:
            await self._cancel()
        else:
            self._console.events.emit(Flash(f"{self._keymap.label('quit')} quits"))

    def _edit_last(self, said: str) -> None:
        """Nothing is taken back until the edit is sent."""
        self._give_back(said)
        self.is_editing = True
        self._workbench.go_to(self._workbench.chat)
        self._console.events.emit(WorkChanged())

    async def _offer_to_go_on(self, turn: Turn) -> None:
        while turn.out_of_rounds:
            if not await agrees("Go on?", turn.error or "", invited=False):
                self._console.events.emit(Notice(turn.error or "", "warning"))
                return
            turn = await self._console.chat.send([])

    async def _say_next(self) -> None:
        async with self._in_order:
            await self._offer_to_go_on(await self._console.chat.say(self._queued.pop(0)))

    def _last_said(self) -> str:
        return "\n\n".join(message.text for message in self._console.chat.conversation.last_said_together)

    async def _replace_last(self, text: str) -> None:
        await self._stop(list(self._turns))
        for _ in self._console.chat.conversation.last_said_together:
            await self._console.chat.take_back()
        self.say(text)
