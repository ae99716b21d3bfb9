"""What any widget may ask of the app."""

from typing import Protocol, cast

from textual.dom import DOMNode

from tui_console.ui.keys import Keymap
from tui_console.ui.look import Look


class Shell(Protocol):
    look: Look
    keymap: Keymap

    def wear(self, look: Look) -> None: ...


def shell(node: DOMNode) -> Shell:
    return cast(Shell, node.app)
