"""A question of consent."""

from collections.abc import Iterable, Mapping, Sequence

from textual import events
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Button

from tui_console.ui.dialogs.dialog import Dialog
from tui_console.ui.lines.blocks import Block
from tui_console.ui.lines.view import LineView
from tui_console.ui.shell import shell


class Question(Dialog[str]):
    """The outcome is "once", "always", "edit" or "no", of those that `answers` gives a label. "No" has the focus."""

    AUTO_FOCUS = "#no"
    can_be_interrupted = True

    def __init__(self, title: str, blocks: Sequence[Block], answers: Mapping[str, str]) -> None:
        super().__init__(title)
        self._blocks, self._answers = blocks, answers

    def body(self) -> Iterable[Widget]:
        label = shell(self).keymap.label
        yield LineView(self._blocks)
        buttons = [
            Button(Content(f"{text} ({label(f'answer_{answer}')})"), id=answer, compact=True)
            for answer, text in self._answers.items()
        ]
        yield Horizontal(*buttons, classes="buttons")

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.finish(event.button.id)

    def on_key(self, event: events.Key) -> None:
        view = self.query_one(LineView)
        action = shell(self).keymap.find("dialog", event.key)
        answer = action.name.removeprefix("answer_") if action else ""
        moves = {"left": self.focus_previous, "right": self.focus_next, "up": view.scroll_up, "down": view.scroll_down}
        moves |= {"pageup": view.scroll_page_up, "pagedown": view.scroll_page_down}
        moves |= {"home": view.scroll_home, "end": view.scroll_end}
        if answer in self._answers:
            self.finish(answer)
        elif event.key in moves:
            event.stop()
            moves[event.key]()  # type: ignore[operator]
