"""What all dialogs share."""

import asyncio
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from textual import events
from textual.app import App, ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget

from tui_console.base.text import one_line
from tui_console.ui.lines.blocks import Block
from tui_console.ui.lines.rows import RowView
from tui_console.ui.lines.view import LineView
from tui_console.ui.shell import shell

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """A key of the "dialog" scope calls the method of its action's name, where the dialog has one."""

    uninvited_since: float | None = None
    """When it appeared, if it was not the user who opened it."""

    def __init__(self, title: str, hints: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._heading, self._hints = one_line(title), {**(hints or {}), "close": "close"}
        self._withdrawn = False

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        frame = Vertical(*self.body(), id="frame")
        frame.border_title = Content(self._heading)
        frame.border_subtitle = Content(shell(self).keymap.hints(self._hints))
        yield frame

    async def ask(self, app: App[Any], invited: bool = True) -> T | None:
        """Show the dialog and wait for its outcome. If the waiter is cancelled, the dialog goes away."""
        outcome: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        self._outcome, self.uninvited_since = outcome, None if invited else time.monotonic()
        app.push_screen(self)
        try:
            return await outcome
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
        action = shell(self).keymap.find("dialog", event.key)
        if action and hasattr(self, action.name):
            event.stop()
            getattr(self, action.name)()


class Sheet(Dialog[Block]):
    """Something to read. The outcome is the block that was chosen, if any."""

    def __init__(self, title: str, blocks: Sequence[Block], view: type[LineView] = LineView) -> None:
        super().__init__(title)
        self._view = view([*blocks, Block()])
        self._view.when_chosen = lambda block: self.finish(block) if block.selectable else None

        if isinstance(self._view, RowView):
            self._view.at = next((index for index, block in enumerate(blocks) if block.selectable), None)

    def body(self) -> Iterable[Widget]:
        yield self._view
