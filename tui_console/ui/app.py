"""The app: shows the workbench at once, loads the console behind it, and routes keys."""

import asyncio
import logging
import time
import traceback
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from rich.text import Text
from textual import events
from textual.app import App

from tui_console.base import paths
from tui_console.base.errors import UserError
from tui_console.base.files import read_toml
from tui_console.base.text import printable
from tui_console.config import trust
from tui_console.config.options import Options
from tui_console.config.themes import theme_files
from tui_console.ui.keys import Action, Keymap
from tui_console.ui.line import typed
from tui_console.ui.lines.view import LineView
from tui_console.ui.look import Look
from tui_console.ui.panes.workbench import Workbench
from tui_console.ui.typeahead import EDITING, Typeahead, Typing

if TYPE_CHECKING:
    from tui_console.models.llm.launch import ModelProcess
    from tui_console.ui.controllers.desk import Desk

TYPING_PAUSE = 0.8
REACTION_TIME = 0.25
"""Seconds after the last typed character, and after a question has appeared, in which no key answers it."""


class ConsoleApp(App[None], inherit_bindings=False):
    CSS_PATH = "app.tcss"
    TITLE = "tuiconsole"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, options: Options, yes: bool = False, process: "ModelProcess | None" = None) -> None:
        super().__init__()
        self.options, self.yes, self.process = options, yes, process
        self.animation_level = "none"
        self.keymap = Keymap({})
        self._typeahead = Typeahead(self, self._route)
        self._typed_at = 0.0
        self._typed_on: object = None
        self.desk: Desk | None = None
        self.loaded = asyncio.Event()
        self.workbench = Workbench(prompt="> ")
        self.wear(_first_look(options))

    def get_default_screen(self) -> Workbench:
        return self.workbench

    def wear(self, look: Look) -> None:
        self.look, theme = look, look.theme
        self.register_theme(theme)
        self.theme = theme.name

    def stop_soon(self) -> None:
        """Quit in good order, from a signal handler."""
        try:
            asyncio.get_running_loop().call_soon_threadsafe(self.exit)
        except RuntimeError:
            raise SystemExit(130) from None

    def on_ready(self) -> None:
        # Textual makes tasks start eagerly. One made by an event's listener would then overtake the other listeners.
        asyncio.get_running_loop().set_task_factory(None)
        self.run_worker(self._load(), group="load")

    async def on_unmount(self) -> None:
        if self.desk:
            await self.desk.close()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, Typing) and not event.is_forwarded:
            return await self._typeahead.take(event)
        return await super().on_event(event)

    async def _route(self, event: Typing) -> None:
        """The keys that work anywhere come before the focused widget's own."""
        if isinstance(event, events.Key):
            if self._was_meant_elsewhere(event):
                return None
            action = self.keymap.find("anywhere", event.key)
            passes = ("quit", "interrupt") if getattr(self.screen, "can_be_interrupted", False) else ("quit",)
            if action and (self.screen is self.workbench or action.name in passes):
                return await self._perform_in_order(action)
        return await super().on_event(event)

    async def on_key(self, event: events.Key) -> None:
        """A pane's keys are taken here, like those that move its cursor, so that neither overtakes the other."""
        action = self.keymap.find(self.workbench.pane.scope, event.key)
        if action and self.screen is self.workbench and isinstance(self.focused, LineView):
            event.prevent_default()
            await self._perform_in_order(action)

    def perform(self, action: Action) -> None:
        if action.owner in ("layout", "composer"):
            getattr(self.workbench if action.owner == "layout" else self.workbench.composer, action.name)()
        elif self.desk:
            self.desk.perform(action)
        else:
            self.run_worker(self._perform_once_loaded(action))

    def copy_to_clipboard(self, text: str) -> None:
        """Through the terminal, and through the system too, since not every terminal can."""

        def copy_natively() -> None:
            import pyperclip

            with suppress(pyperclip.PyperclipException, OSError, UnicodeError):
                pyperclip.copy(text)

        super().copy_to_clipboard(text.encode(errors="replace").decode())
        self.run_worker(copy_natively, thread=True)

    def panic(self, *renderables: Any) -> None:
        self._fatal_error()

    def _fatal_error(self) -> None:
        """Textual's own report would print local variables, and keys among them."""
        report = "".join(traceback.format_exception(getattr(self._exception, "error", self._exception)))
        logging.getLogger("tui_console").error("The screen failed.\n%s", report)
        super().panic(Text(printable(self.desk.console.config.secrets.mask(report) if self.desk else report)))

    def _was_meant_elsewhere(self, event: events.Key) -> bool:
        """A question that appears while the user is typing must not take the typing for an answer."""
        now, character, since = time.monotonic(), typed(event), getattr(self.screen, "uninvited_since", None)
        still_typing = self._typed_on is not self.screen and now - self._typed_at < TYPING_PAUSE
        astray = since is not None and (still_typing or now - since < REACTION_TIME)
        is_typing, composer = bool(character) or event.key in EDITING, self.workbench.composer
        if not astray:
            self._typed_on, self._typed_at = self.screen, now if is_typing else 0.0
            return False
        if self.workbench.focused is composer and self._typed_on is self.workbench:
            if character:
                composer.insert(character)
            elif event.key == "backspace":
                composer.action_delete_left()
        self._typed_at = now
        return is_typing or event.key in ("enter", "tab")

    async def _load(self) -> None:
        module = await asyncio.to_thread(import_module, "tui_console.ui.controllers.desk")
        try:
            self.desk = await module.open_desk(self)
        except UserError as error:
            self.exit(return_code=2, message=Text(f"tuiconsole: {printable(str(error))}"))
        else:
            self.loaded.set()

    async def _perform_in_order(self, action: Action) -> None:
        self.perform(action)
        await asyncio.sleep(0)  # lets it begin before the next key is routed

    async def _perform_once_loaded(self, action: Action) -> None:
        await self.loaded.wait()
        self.perform(action)


def _first_look(options: Options) -> Look:
    """The configured theme, read without waiting for the settings to be validated."""
    try:
        return Look(theme_files(options)[read_toml(trust.config_path(options))["console"]["theme"]], {})
    except (UserError, LookupError, TypeError):
        return Look(paths.bundled("themes") / "dark.toml", {})
