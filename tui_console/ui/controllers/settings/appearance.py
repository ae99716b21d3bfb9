"""Keeps the theme, the colours, the prompt and the keys in step with the settings."""

from textual.widgets import Static

from tui_console.base.errors import UserError, suggestion
from tui_console.base.text import one_line
from tui_console.config.colors import to_hex
from tui_console.config.config import Config
from tui_console.config.themes import theme_files, theme_folders
from tui_console.console.console import Console
from tui_console.console.events import SettingsChanged
from tui_console.tools.events import Event, Notice
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.functions import perform
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.dialogs.picker import pick
from tui_console.ui.keys import Handler, Handlers
from tui_console.ui.look import Look
from tui_console.ui.shell import Shell


def prompt_marker(config: Config) -> str:
    """What stands in front of the input, and of each message that was sent."""
    return f"{one_line(config.console.prompt_text, 24)} ".lstrip()


class Appearance(Controller):
    def __init__(self, console: Console, tasks: Tasks, shell: Shell, marker: Static) -> None:
        self._console = console
        self._tasks = tasks
        self._shell = shell
        self._marker = marker
        self._previewed: str | None = None
        self._told: list[str] = []
        shell.keymap.remap(console.config.keys)
        console.watcher.watch("themes", theme_folders(console.config.options), lambda _: tasks.soon(self._apply, 0))
        tasks.soon(self._apply, 0)

    def handlers(self) -> Handlers:
        return {"set_theme": Handler(self._choose_theme)}

    def on_event(self, event: Event) -> None:
        if isinstance(event, SettingsChanged):
            self._tasks.soon(self._apply, 0)

    def preview(self, theme: str | None) -> None:
        """Show a theme without saving it. With None, go back to the configured one."""
        if theme != self._previewed:
            self._previewed = theme
            self._tasks.soon(self._apply, 0.05)

    async def _choose_theme(self) -> None:
        config = self._console.config
        names = sorted(theme_files(config.options), key=lambda name: name != config.console.theme)
        try:
            if chosen := await pick("Switch theme", dict.fromkeys(names, ""), config.console.theme, self.preview):
                await perform(self._console, "set_theme", {"name": chosen})
        finally:
            self.preview(None)

    def _apply(self) -> None:
        config = self._console.config
        self._shell.keymap.remap(config.keys)
        problems = [f"{config.path}: {problem}" for problem in self._shell.keymap.problems]
        try:
            look = self._look()
            if (look.colors, look.dark) != (self._shell.look.colors, self._shell.look.dark):
                self._shell.wear(look)
        except UserError as error:
            problems.append(str(error))
        if (marker := prompt_marker(config)) != self._marker.content:
            self._marker.update(marker)
        for problem in problems:
            if problem not in self._told:
                self._console.events.emit(Notice(problem, "error"))
        self._told = problems

    def _look(self) -> Look:
        config = self._console.config
        themes, name = theme_files(config.options), self._previewed or config.console.theme
        if name not in themes:
            raise UserError(f"{config.path}: console.theme: there is no theme {name!r}.{suggestion(name, themes)}")
        chosen = {
            "system_prompt": config.console.system_prompt_color,
            "user_prompt": config.console.user_prompt_color,
            "assistant": config.console.assistant_color,
        }
        return Look(themes[name], {key: to_hex(color) for key, color in chosen.items() if color})
