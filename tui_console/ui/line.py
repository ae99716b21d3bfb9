"""Typing, and the one-line input that all dialogs use."""

import unicodedata
from collections.abc import Callable, Mapping

from textual import events
from textual.widgets import Input

from tui_console.base.text import printable


def typed(event: events.Key) -> str:
    """The character that a key writes. Textual's own test leaves out joiners and full-width spaces."""
    character = event.character or ""
    return character if len(character) == 1 and unicodedata.category(character) != "Cc" else ""


def arrows(step: Callable[[int], object]) -> dict[str, Callable[[], object]]:
    return {"up": lambda: step(-1), "down": lambda: step(1)}


class Line(Input):
    """Keeps all lines of a paste. Its `keys` act in their turn, so that what is typed next cannot overtake them."""

    def __init__(
        self,
        keys: Mapping[str, Callable[[], object]],
        value: str = "",
        placeholder: str = "",
        select_on_focus: bool = False,
    ) -> None:
        super().__init__(value, placeholder, compact=True, select_on_focus=select_on_focus)
        self.cursor_blink = False
        self._keys = keys

    def on_key(self, event: events.Key) -> None:
        if event.key in self._keys:
            self._keys[event.key]()
        elif typed(event) and not event.is_printable:
            self.replace(typed(event), *self.selection)
        else:
            return
        event.stop()
        event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        self.take_paste(event.text.replace("\r\n", "\n").replace("\r", "\n"))

    def take_paste(self, text: str) -> None:
        self.replace(printable(text.strip("\n").replace("\n", " ")), *self.selection)
