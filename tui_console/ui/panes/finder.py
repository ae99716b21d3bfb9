"""A line to type a search or a filter into."""

from collections.abc import Callable

from textual.widget import Widget

from tui_console.ui.line import Line, arrows
from tui_console.ui.panes.pane import Pane


class Finder(Line):
    def __init__(self, placeholder: str, seek: Callable[[str], object], step: Callable[[int], object]) -> None:
        super().__init__({"enter": lambda: step(-1), **arrows(step)}, placeholder=placeholder)
        self._seek = seek

    @classmethod
    async def open(
        cls, pane: Pane, above: Widget, placeholder: str, seek: Callable[[str], object], step: Callable[[int], object]
    ) -> None:
        """`seek` gets the text as it changes; `step` gets -1 for Up and Enter, and 1 for Down."""
        finder = next(iter(pane.query(cls)), None) or cls(placeholder, seek, step)
        if not finder.is_attached:
            await pane.mount(finder, before=above)
        pane.screen.set_focus(finder)

    async def close(self) -> None:
        self._seek("")
        await self.remove()

    def on_input_changed(self) -> None:
        self._seek(self.value)
