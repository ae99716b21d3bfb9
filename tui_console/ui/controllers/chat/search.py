"""Searching the chat."""

import re
from functools import cache

from tui_console.ui.controllers.part import Part
from tui_console.ui.panes.finder import Finder


def _plain(text: str) -> str:
    """Without the marks of emphasis, which are not on the screen."""
    return re.sub(r"[*`]", "", text.lower())


class Search(Part):
    def set_up(self) -> None:
        self._view = self.bench.chat_log
        self._at = (0, 0)
        """The block of the match in view, and which of its matches it is."""
        self._haystack = cache(_plain)

    async def search(self) -> None:
        self.bench.go_to_chat()
        await Finder.open(self.bench.chat, self._view, "Search the chat", self._seek, self._step)

    def _seek(self, query: str) -> None:
        if not query:
            self._haystack.cache_clear()
        self._view.sought, self._at = query, (len(self._view.blocks), 0)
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
        self.bench.chat.hint(place if query else "")
        self._view.redraw()
