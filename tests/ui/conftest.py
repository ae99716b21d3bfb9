import asyncio
import contextlib
import time
from pathlib import Path

import pytest
from textual import events

from tests.shop import SHOP, ScriptedModel, shop
from tests.support import until, write
from tui_console.config.options import Options
from tui_console.ui import app as app_module
from tui_console.ui.app import ConsoleApp

READING_SHOP = SHOP.replace("@tool\n    def price", "@tool(read_only=True)\n    def price")


class Seat:
    """A user at the screen."""

    def __init__(self, app, pilot):
        self.app, self.pilot, self.bench = app, pilot, app.workbench

    @property
    def console(self):
        return self.app.session.console

    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    def text(self, widget=None):
        if widget is None:
            return "\n".join(self.lines())
        x, y, width, height = widget.region
        strips = self.app.screen._compositor.render_strips()[y : y + height]
        return "\n".join(strip.crop(x, x + width).text for strip in strips)

    async def wait(self, condition):
        try:
            return await until(condition)
        except TimeoutError:
            raise AssertionError(f"It never came to pass. The screen:\n{self.text()}") from None

    async def sees(self, *texts, within=None):
        await self.wait(lambda: all(text in self.text(within) for text in texts))

    async def press(self, *keys):
        for key in keys:
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await self.pilot.pause(0)
        await self.pilot.pause(0)

    async def type(self, text):
        await self.press(*text)

    async def say(self, text):
        await self.wait(lambda: self.app.focused is self.bench.composer)
        await self.press(*text, "enter")

    async def dialog(self, *texts):
        await self.wait(
            lambda: self.app.screen is not self.bench and self.app.focused and all(t in self.text() for t in texts)
        )
        if since := self.app.screen.uninvited_since:
            pause = max(app_module.TYPING_PAUSE, app_module.REACTION_TIME)
            await self.wait(lambda: time.monotonic() - max(since, self.app._typed_at) > pause)

    async def palette(self, words):
        await self.press("ctrl+p")
        await self.dialog("Palette")
        await self.type(words)
        await self.wait(lambda: self.app.focused.value == words)
        await self.press("enter")

    async def resume(self, title):
        await self.press("ctrl+o")
        await self.dialog(title)
        await self.press("enter")

    async def fill(self, title, *values):
        """Type into a form's fields in turn, and submit it."""
        await self.dialog(title, "JSON")
        for value in values:
            field = self.app.focused
            await self.type(value)
            await self.wait(lambda field=field, value=value: field.value.endswith(value))
            await self.press("tab")
            await self.wait(lambda field=field: self.app.focused is not field)
        await self.press("ctrl+s")

    async def go(self, key, pane):
        await self.press(key)
        await self.wait(lambda: self.app.focused is pane.main)

    async def idle(self):
        await self.wait(lambda: not self.app.session.tasks.cancellable)

    def place_of(self, text):
        y, line = next((y, line) for y, line in enumerate(self.lines()) if text in line)
        return line.index(text), y


@contextlib.asynccontextmanager
async def seated(*steps, size=(140, 40), wait=True, code=SHOP, yes=False, configured=True, **options):
    """The app on the shop plugin, with a model that follows `steps`."""
    if configured and not Path("config.toml").exists():
        write("config.toml", '[model]\nembeddings = "off"')
    options = {"trust": True, "model": "builtin"} | shop() | options
    write("shop.py", code)
    app = ConsoleApp(Options(**options), yes)
    async with app.run_test(size=size) as pilot:
        seat = Seat(app, pilot)
        if wait:
            await asyncio.wait_for(app.loaded.wait(), 60)
            await seat.console.toolbox.settle()
            if steps:
                seat.console.stand_in_model = ScriptedModel(*steps)
        yield seat
        assert not any("Internal error" in block.text for block in app.workbench.chat_log.blocks)


@pytest.fixture
def sit(monkeypatch):
    monkeypatch.setattr(app_module, "TYPING_PAUSE", 0.05)
    monkeypatch.setattr(app_module, "REACTION_TIME", 0.05)
    return seated
