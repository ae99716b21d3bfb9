"""Where the user types."""

from textual import events
from textual.widgets import TextArea

from tui_console.base.text import printable
from tui_console.ui.events import CompletionAsked, Edited, Emit, Submitted
from tui_console.ui.keys import Handler
from tui_console.ui.line import typed
from tui_console.ui.lines.view import LineView
from tui_console.ui.shell import shell


class Composer(TextArea):
    """Its keys are handled here, in the order that they were typed, so that Enter never overtakes the text."""

    def __init__(self, log: LineView, emit: Emit) -> None:
        super().__init__(compact=True, highlight_cursor_line=False, placeholder="Say something, or /tool key=value")
        self.cursor_blink = False
        self.stored: list[str] = []
        """What was sent in earlier runs."""
        self._sent: list[str] = []
        self._emit = emit
        self._back = 0
        """How many inputs back the one on show is."""
        self._draft = ""
        self._is_stored = False
        self.handlers = {
            "send": Handler(self._send),
            "new_line": Handler(lambda: self.insert("\n")),
            "complete": Handler(self._complete),
            "earlier": Handler(self._earlier),
            "later": Handler(self._later),
            # Forced, since the scrollbar comes a frame after the text that needs it.
            "page_up": Handler(lambda: log.scroll_page_up(animate=False, force=True)),
            "page_down": Handler(lambda: log.scroll_page_down(animate=False, force=True)),
        }
        """One that returns False leaves its key to the text area."""

    def put(self, text: str, is_stored: bool = False) -> None:
        self._is_stored = is_stored
        self.text = printable(text)
        self.move_cursor(self.document.end)

    def select(self, part: str) -> None:
        """Select the first place where the text has this part, so that typing replaces it."""
        row, line = next((row, line) for row, line in enumerate(self.document.lines) if part in line)
        self.move_cursor((row, line.index(part)))
        self.move_cursor((row, line.index(part) + len(part)), select=True)

    def on_key(self, event: events.Key) -> None:
        action = shell(self).keymap.find("input", event.key)
        if action and self.handlers[action.name].run() is not False:
            event.stop()
            event.prevent_default()
        elif typed(event) and not event.is_printable:
            self.insert(typed(event))

    def on_paste(self, event: events.Paste) -> None:
        event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))

    def on_text_area_changed(self) -> None:
        if not self.text:
            self._is_stored = False
        self._emit(Edited())

    def _send(self) -> None:
        if text := self.text.strip():
            if self._sent[-1:] != [text]:
                self._sent.append(text)
            self._back = 0
            submitted = Submitted(text, self._is_stored)
            self.put("")
            self._emit(submitted)

    def _complete(self) -> bool:
        """In the middle of a sentence, Tab must not move the focus."""
        self._emit(CompletionAsked())
        return bool(self.text)

    def _earlier(self) -> bool:
        return self.navigator.is_first_wrapped_line(self.cursor_location) and self._recall(self._back + 1)

    def _later(self) -> bool:
        return self.navigator.is_last_wrapped_line(self.cursor_location) and self._recall(self._back - 1)

    def _recall(self, back: int) -> bool:
        past = [*self.stored, *self._sent]
        if not 0 <= back <= len(past):
            return False
        if not self._back:
            self._draft = self.text
        self._back = back
        self.put(past[-back] if back else self._draft, is_stored=back > 0 and past[-back] in self.stored)
        return True
