"""The app: shows the workbench at once, loads the console behind it, and routes keys."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from rich.text import Text
from textual import events

from tui_console.base import paths
from tui_console.base.errors import UserError
from tui_console.base.files import read_toml
from tui_console.base.text import printable
from tui_console.config import trust
from tui_console.config.options import Options
from tui_console.config.themes import theme_files
from tui_console.tools.events import Event
from tui_console.ui.crash import DiscreetApp
from tui_console.ui.dialogs.dialog import Dialog
from tui_console.ui.events import Invoked
from tui_console.ui.keys import Keymap
from tui_console.ui.line import typed
from tui_console.ui.lines.view import LineView
from tui_console.ui.look import Look
from tui_console.ui.panes.workbench import Workbench
from tui_console.ui.typeahead import EDITING, Typeahead, Typing

if TYPE_CHECKING:
    from tui_console.models.llm.launch import ModelProcess
    from tui_console.ui.controllers.wiring import Session

TYPING_PAUSE = 0.8
REACTION_TIME = 0.25
"""Seconds after the last typed character, and after a question has appeared, in which no key answers it."""


class ConsoleApp(DiscreetApp, inherit_bindings=False):
    CSS_PATH = "app.tcss"
    TITLE = "tuiconsole"
    ENABLE_COMMAND_PALETTE = False

    def __init__(
        self,
        options: Options,
        yes: bool = False,
        process: "ModelProcess | None" = None,
        on_closing: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__()
        self.animation_level = "none"
        self.keymap = Keymap({})
        self.workbench = Workbench(self.emit)
        self.session: Session | None = None
        self.loaded = asyncio.Event()
        self._options = options
        self._yes = yes
        self._model_process = process
        self._on_closing = on_closing
        self._typeahead = Typeahead(self, self._route)
        self._typed_at = 0.0
        self._typed_on: object = None
        self._early: list[Event] = []
        """What happened before the console had loaded."""
        self.wear(_first_look(options))

    def get_default_screen(self) -> Workbench:
        return self.workbench

    def wear(self, look: Look) -> None:
        """Draw everything in these colours."""
        self.look = look
        theme = look.theme
        self.register_theme(theme)
        self.theme = theme.name
        for screen in self.screen_stack:
            for view in screen.query(LineView):
                view.redraw()

    def emit(self, event: Event) -> None:
        """Pass what happened on the screen to the controllers."""
        if self.session:
            self.session.console.events.emit(event)
        else:
            self._early.append(event)

    def perform(self, action: str) -> None:
        if action in self.workbench.handlers:
            self.workbench.handlers[action].run()
        else:
            self.emit(Invoked(action))

    def exit(self, *args: Any, **kwargs: Any) -> None:
        self._on_closing()
        super().exit(*args, **kwargs)

    def stop_soon(self) -> None:
        """Quit in good order, from a signal handler."""
        self._on_closing()
        try:
            asyncio.get_running_loop().call_soon_threadsafe(self.exit)
        except RuntimeError:
            raise SystemExit(130) from None

    def without_secrets(self, text: str) -> str:
        return self.session.console.config.secrets.mask(text) if self.session else text

    def copy_to_clipboard(self, text: str) -> None:
        """Copy through the terminal, and through the system too, since not every terminal can."""

        def copy_natively() -> None:
            import pyperclip

            with suppress(pyperclip.PyperclipException, OSError, UnicodeError):
                pyperclip.copy(text)

        super().copy_to_clipboard(text.encode(errors="replace").decode())
        self.run_worker(copy_natively, thread=True)

    def on_ready(self) -> None:
        # Textual makes tasks start eagerly. One made by an event's listener would then overtake the other listeners.
        asyncio.get_running_loop().set_task_factory(None)
        self.call_after_refresh(self.run_worker, self._load, group="load")  # its imports would slow that frame

    async def on_unmount(self) -> None:
        self._on_closing()
        if self.session:
            await self.session.close()

    def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            self.perform(action)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, Typing) and not event.is_forwarded:
            return await self._typeahead.take(event)
        return await super().on_event(event)

    async def on_key(self, event: events.Key) -> None:
        """A pane's keys are taken here, like those that move its cursor, so that neither overtakes the other."""
        action = self.keymap.find(self.workbench.pane.scope, event.key)
        if action and self.screen is self.workbench and isinstance(self.focused, LineView):
            event.prevent_default()
            await self._perform_in_order(action.name)

    async def _route(self, event: Typing) -> None:
        """The keys that work anywhere come before the focused widget's own."""
        if isinstance(event, events.Key):
            if self._was_meant_elsewhere(event):
                return None
            action = self.keymap.find("anywhere", event.key)
            passing = self.screen.passes if isinstance(self.screen, Dialog) else ()
            if action and (self.screen is self.workbench or action.name in passing):
                return await self._perform_in_order(action.name)
        return await super().on_event(event)

    def _was_meant_elsewhere(self, event: events.Key) -> bool:
        """A question that appears while the user is typing must not take the typing for an answer."""
        now, character = time.monotonic(), typed(event)
        since = self.screen.uninvited_since if isinstance(self.screen, Dialog) else None
        still_typing = self._typed_on is not self.screen and now - self._typed_at < TYPING_PAUSE
        is_typing = bool(character) or event.key in EDITING
        if since is None or not (still_typing or now - since < REACTION_TIME):
            self._typed_on = self.screen
            self._typed_at = now if is_typing else 0.0
            return False
        composer = self.workbench.composer
        if self.workbench.focused is composer and self._typed_on is self.workbench:
            if character:
                composer.insert(character)
            elif event.key == "backspace":
                composer.action_delete_left()
        self._typed_at = now
        return is_typing or event.key in ("enter", "tab")

    async def _load(self) -> None:
        await asyncio.to_thread(import_module, "tui_console.ui.controllers.wiring")
        from tui_console.ui.controllers import wiring

        try:
            console = await wiring.open_console(self._options, self._yes, self.keymap, self._model_process)
            self.session = wiring.Session(self.workbench, console)
        except UserError as error:
            self.exit(return_code=2, message=Text(f"tuiconsole: {printable(str(error))}"))
        else:
            for event in self._early:
                self.emit(event)
            self.loaded.set()

    async def _perform_in_order(self, action: str) -> None:
        self.perform(action)
        await asyncio.sleep(0)  # lets it begin before the next key is routed


def _first_look(options: Options) -> Look:
    """The configured theme, read without waiting for the settings to be validated."""
    try:
        return Look(theme_files(options)[read_toml(trust.config_path(options))["console"]["theme"]], {})
    except (UserError, LookupError, TypeError):
        return Look(paths.bundled("themes") / "dark.toml", {})
