"""What the parts of the desk share."""

from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from tui_console.config.tables.section import resolve_path
from tui_console.tools.tool import Json
from tui_console.ui.controllers.user import YES_OR_NO
from tui_console.ui.dialogs.dialog import Dialog
from tui_console.ui.dialogs.question import Question
from tui_console.ui.lines.blocks import paragraphs

if TYPE_CHECKING:
    from tui_console.ui.controllers.desk import Desk

T = TypeVar("T")


class Part:
    """Its methods that are named in `keys.ACTIONS` are what the user can do with it."""

    def __init__(self, desk: "Desk") -> None:
        self.desk, self.app, self.bench, self.console = desk, desk.app, desk.bench, desk.console
        self.set_up()

    def set_up(self) -> None:
        """Make the part's own state, and connect it to its widgets."""

    async def ask(self, dialog: Dialog[T]) -> T | None:
        return await dialog.ask(self.app)

    async def agrees(self, title: str, question: str, invited: bool = True) -> bool:
        return await Question(title, paragraphs(question), YES_OR_NO).ask(self.app, invited) == "once"

    def path(self, values: Json) -> Path:
        """The file that a form's `path` names."""
        return resolve_path(values["path"], self.console.config.options.folder)
