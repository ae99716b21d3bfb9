"""What all dialogs share."""

import asyncio
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget

from tui_console.base.text import one_line
from tui_console.ui.keys import Handler, Handlers
from tui_console.ui.lines.blocks import Block
from tui_console.ui.lines.tree import TreeView
from tui_console.ui.shell import shell

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """A frame over the workbench that ends with an outcome, or with None if it is closed."""

    passes: tuple[str, ...] = ("quit",)
    """Those of the keys that work anywhere which still do while it is open."""
    uninvited_since: float | None = None
    """When it appeared, if it was not the user who opened it."""

    def __init__(self, title: str, hints: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._heading = one_line(title)
        self._hints = {**(hints or {}), "close": "close"}
        self._withdrawn = False

    def handlers(self) -> Handlers:
        """What the keys of the "dialog" scope do here."""
        return {"close": Handler(self.close)}

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        frame = Vertical(*self.body(), id="frame")
        frame.border_title = Content(self._heading)
        frame.border_subtitle = shell(self).keymap.hints(self._hints)
        yield frame

    async def ask(self, invited: bool = True) -> T | None:
        """Show the dialog and wait for its outcome. If the waiter is cancelled, the dialog goes away."""
        self._outcome: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        self.uninvited_since = None if invited else time.monotonic()
        self.app.push_screen(self)
        try:
            return await self._outcome
        except asyncio.CancelledError:
            self.close()
            raise

    def finish(self, value: T | None) -> None:
        if not self._outcome.done():
            self._outcome.set_result(value)
        if self.is_attached and self.app.screen_stack[-1:] == [self]:
            self.dismiss(None)
        else:
            self._withdrawn = True

    def fail(self, error: Exception) -> None:
        """Close, and raise `error` in whoever is waiting."""
        if not self._outcome.done():
            self._outcome.set_exception(error)
        self.close()

    def close(self) -> None:
        self.finish(None)

    def on_screen_resume(self) -> None:
        if self._withdrawn:
            self.close()

    def on_key(self, event: events.Key) -> None:
        if action := shell(self).keymap.find("dialog", event.key):
            self._perform(action.name, event)

    def on_click(self, event: events.Click) -> None:
        self._perform(event.style.meta.get("action", ""), event)

    def _perform(self, action: str, event: events.Event) -> None:
        if handler := self.handlers().get(action):
            event.stop()
            handler.run()


class Sheet(Dialog[None]):
    """Something to read."""

    def __init__(self, title: str, blocks: Sequence[Block]) -> None:
        super().__init__(title)
        self._view = TreeView(blocks)

    def body(self) -> Iterable[Widget]:
        yield self._view
