"""Where the user types."""

from collections.abc import Callable

from textual import events
from textual.widgets import TextArea

from tui_console.base.text import printable
from tui_console.ui.line import typed
from tui_console.ui.lines.view import LineView
from tui_console.ui.shell import shell


class Composer(TextArea):
    """Its keys are handled here, in the order that they were typed, so that Enter never overtakes the text."""

    def __init__(self, log: LineView) -> None:
        super().__init__(compact=True, highlight_cursor_line=False, placeholder="Say something, or /tool key=value")
        self.cursor_blink = False
        self.when_sent: Callable[[str], object] | None = None
        self.when_edited: Callable[[], object] | None = None
        self.completer: Callable[[], bool] | None = None
        self.unsent: list[str] = []
        """What was sent before there was anybody to take it."""
        self.past: list[str] = []
        self._log_view, self._back, self._draft = log, 0, ""

    def put(self, text: str) -> None:
        self.text = printable(text)
        self.move_cursor(self.document.end)

    def on_key(self, event: events.Key) -> None:
        action = shell(self).keymap.find("input", event.key)
        if action and getattr(self, action.name)() is not False:
            event.stop()
            event.prevent_default()
        elif typed(event) and not event.is_printable:
            self.insert(typed(event))

    def on_paste(self, event: events.Paste) -> None:
        event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))

    def on_text_area_changed(self) -> None:
        if self.when_edited:
            self.when_edited()

    def send(self) -> None:
        text = self.text.strip()
        if text:
            self.past += [] if self.past[-1:] == [text] else [text]
            self._back = 0
            self.put("")
            (self.when_sent or self.unsent.append)(text)

    def new_line(self) -> None:
        self.insert("\n")

    def complete(self) -> bool:
        return bool(self.completer and self.completer())

    def earlier(self) -> bool:
        return self.navigator.is_first_wrapped_line(self.cursor_location) and self._recall(self._back + 1)

    def later(self) -> bool:
        return self.navigator.is_last_wrapped_line(self.cursor_location) and self._recall(self._back - 1)

    def page_up(self) -> None:
        self._log_view.scroll_page_up(animate=False)

    def page_down(self) -> None:
        self._log_view.scroll_page_down(animate=False)

    def _recall(self, back: int) -> bool:
        if not 0 <= back <= len(self.past):
            return False
        self._draft = self._draft if self._back else self.text
        self._back = back
        self.put(self.past[-back] if back else self._draft)
        return True
