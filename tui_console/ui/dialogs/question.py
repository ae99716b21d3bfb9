"""A question with a few answers, each on a key."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Literal

from textual import events
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Button

from tui_console.ui.dialogs.dialog import Dialog
from tui_console.ui.keys import Handler, Handlers
from tui_console.ui.lines.blocks import Block, paragraphs
from tui_console.ui.lines.view import LineView
from tui_console.ui.shell import shell

Choice = Literal["once", "always", "edit", "no"]
"""Each has an action, such as `answer_once`."""


class Question(Dialog[Choice]):
    """The outcome is one of the choices that `answers` gives a label. "No" has the focus."""

    AUTO_FOCUS = "#no"
    passes = ("quit", "interrupt")

    def __init__(self, title: str, blocks: Sequence[Block], answers: Mapping[Choice, str]) -> None:
        super().__init__(title)
        self._view = LineView(blocks)
        self._answers = answers

    def handlers(self) -> Handlers:
        answers = {f"answer_{choice}": Handler(partial(self.finish, choice)) for choice in self._answers}
        return {**super().handlers(), **answers}

    def body(self) -> Iterable[Widget]:
        label = shell(self).keymap.label
        yield self._view
        buttons = [
            Button(Content(f"{text} ({label(f'answer_{choice}')})"), id=choice, compact=True)
            for choice, text in self._answers.items()
        ]
        yield Horizontal(*buttons, classes="buttons")

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.finish(next(choice for choice in self._answers if choice == event.button.id))

    def on_key(self, event: events.Key) -> None:
        moves: dict[str, Callable[[], object]] = {
            "left": self.focus_previous,
            "right": self.focus_next,
            "up": self._view.scroll_up,
            "down": self._view.scroll_down,
            "pageup": self._view.scroll_page_up,
            "pagedown": self._view.scroll_page_down,
            "home": self._view.scroll_home,
            "end": self._view.scroll_end,
        }
        if event.key in moves:
            event.stop()
            moves[event.key]()


async def agrees(title: str, question: str, invited: bool = True) -> bool:
    """Ask for a yes or a no."""
    return await Question(title, paragraphs(question), {"once": "Yes", "no": "No"}).ask(invited) == "once"
