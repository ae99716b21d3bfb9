"""Replaces Textual's crash report, which prints local variables, and keys among them.

Textual has no public hook for this. Its private `_fatal_error` and `_exception` are used here and nowhere else.
"""

import logging
import traceback
from typing import Any

from rich.text import Text
from textual.app import App

from tui_console.base.text import printable


class DiscreetApp(App[None], inherit_bindings=False):
    """An app whose crash report is a plain traceback."""

    def without_secrets(self, text: str) -> str:
        return text

    def panic(self, *renderables: Any) -> None:
        self._fatal_error()

    def _fatal_error(self) -> None:
        report = "".join(traceback.format_exception(getattr(self._exception, "error", self._exception)))
        logging.getLogger("tui_console").error("The screen failed.\n%s", report)
        super().panic(Text(printable(self.without_secrets(report))))
