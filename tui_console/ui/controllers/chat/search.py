"""Searching the chat."""

import re
from functools import cache

from textual.content import Content

from tui_console.ui.controllers.controller import Controller
from tui_console.ui.keys import Handler, Handlers
from tui_console.ui.panes.finder import Finder
from tui_console.ui.panes.workbench import Workbench


def _plain(text: str) -> str:
    """Without the marks of emphasis, which are not on the screen."""
    return re.sub(r"[*`]", "", text.lower())


class Search(Controller):
    def __init__(self, workbench: Workbench) -> None:
        self._workbench = workbench
        self._view = workbench.chat_log
        self._at = (0, 0)
        """The block of the match in view, and which of its matches it is."""
        self._haystack = cache(_plain)

    def handlers(self) -> Handlers:
        return {"search": Handler(self._search)}

    async def _search(self) -> None:
        self._workbench.go_to(self._workbench.chat)
        await Finder.open(self._workbench.chat, self._view, "Search the chat", self._seek, self._step)

    def _seek(self, query: str) -> None:
        if not query:
            self._haystack.cache_clear()
        self._view.sought = query
        self._at = (len(self._view.blocks), 0)
        self._step(-1)

    def _step(self, direction: int) -> None:
        query = _plain(self._view.sought)
        counts = (self._haystack(block.text).count(query) for block in self._view.blocks) if query else ()
        hits = [(index, number) for index, count in enumerate(counts) for number in range(count)]
        if hits:
            beyond = [hit for hit in hits if (hit > self._at if direction > 0 else hit < self._at)]
            self._at = (beyond or hits)[0 if direction > 0 else -1]
            self._view.reveal_match(*self._at)
        place = f"{hits.index(self._at) + 1} of {len(hits)}  ↑ earlier  ↓ later" if hits else "no match"
        self._workbench.chat.hint(Content(place if query else ""))
        self._view.redraw()
