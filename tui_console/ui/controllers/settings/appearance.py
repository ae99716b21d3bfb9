"""Keeps the theme, the colours, the prompt and the keys in step with the settings."""

from tui_console.base.errors import UserError, suggestion
from tui_console.base.text import one_line
from tui_console.config.colors import to_hex
from tui_console.config.themes import theme_files, theme_folders
from tui_console.console.events import SettingsChanged
from tui_console.tools.events import Event
from tui_console.ui.controllers.part import Part
from tui_console.ui.keys import Keymap
from tui_console.ui.lines.view import LineView
from tui_console.ui.look import Look


class Appearance(Part):
    marker = "> "

    def set_up(self) -> None:
        self._told: list[str] = []
        self.console.watcher.watch("themes", theme_folders(self.console.config.options), lambda _: self._soon())

    def on_event(self, event: Event) -> None:
        if isinstance(event, SettingsChanged):
            self._soon()

    def apply(self) -> None:
        config = self.console.config
        self.app.keymap = Keymap(config.keys)
        problems = [f"{config.path}: {problem}" for problem in self.app.keymap.problems]
        try:
            look = self._look()
            if (look.colors, look.dark) != (self.app.look.colors, self.app.look.dark):
                self.app.wear(look)
                for screen in self.app.screen_stack:
                    for view in screen.query(LineView):
                        view.redraw()
        except UserError as error:
            problems.append(str(error))
        marker = f"{one_line(config.console.prompt_text, 24)} ".lstrip()
        if marker != self.marker:
            self.marker = marker
            self.bench.marker.update(marker)
        self.bench.key_hints.update(self.app.keymap.hints({"palette": "palette", "help": "help", "quit": "quit"}))
        for problem in problems:
            if problem not in self._told:
                self.desk.tell(problem, "error")
        self._told = problems

    def _soon(self) -> None:
        self.desk.soon(self.apply, 0)

    def _look(self) -> Look:
        config = self.console.config
        themes, name = theme_files(config.options), config.console.theme
        if name not in themes:
            raise UserError(f"{config.path}: console.theme: there is no theme {name!r}.{suggestion(name, themes)}")
        chosen = {key: getattr(config.console, f"{key}_color") for key in ("system_prompt", "user_prompt", "assistant")}
        return Look(themes[name], {key: to_hex(color) for key, color in chosen.items() if color})
