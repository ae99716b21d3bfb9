"""The functions that change the console's colors, prompt and theme, and show its settings."""

from tui_console.api.tools import ToolError, tool
from tui_console.base.errors import UserError, suggestion
from tui_console.base.text import letters, printable
from tui_console.config.colors import Color
from tui_console.config.tables.console import ConsoleSettings
from tui_console.config.themes import theme_files
from tui_console.console.console import Console

MAX_PROMPT_LENGTH = 24


class LookFunctions:
    def __init__(self, console: Console) -> None:
        self._console = console

    def choices(self) -> dict[str, list[str]]:
        return {"set_theme": list(theme_files(self._console.config.options))}

    @tool
    def set_system_prompt_color(self, color: Color) -> str:
        """Set the color of the system prompt: the marker and the console's notices."""
        self._save(system_prompt_color=color)
        return f"The system prompt color is now {color}."

    @tool
    def set_user_prompt_color(self, color: Color) -> str:
        """Set the color of the user prompt: the text that the user types."""
        self._save(user_prompt_color=color)
        return f"The user prompt color is now {color}."

    @tool
    def set_assistant_color(self, color: Color) -> str:
        """Set the color of the assistant's output: its answers and replies."""
        self._save(assistant_color=color)
        return f"The assistant color is now {color}."

    @tool
    def set_prompt_text(self, text: str) -> str:
        """Set the prompt marker: the text in front of the input."""
        if len(text) > MAX_PROMPT_LENGTH or "\n" in text or printable(text) != text:
            raise ToolError(f"The prompt must be one line of at most {MAX_PROMPT_LENGTH} printable characters.")
        if "${" in text:
            raise ToolError("A setting made here cannot hold ${...}, which would read the environment.")
        self._save(prompt_text=text)
        return f"The prompt is now {text!r}."

    @tool
    def set_theme(self, name: str) -> str:
        """Switch the screen's theme."""
        themes = theme_files(self._console.config.options)
        found = next((theme for theme in themes if letters(theme) == letters(name)), None)
        if not found:
            raise ToolError(f"There is no theme {name!r}.{suggestion(name, themes)} Themes: {', '.join(themes)}.")
        self._save(theme=found)
        return f"The theme is now {found}."

    @tool
    def reset_look(self) -> str:
        """Reset the theme, colors and prompt to their defaults."""
        self._save(**dict.fromkeys(ConsoleSettings.model_fields))
        return "The theme, the colors and the prompt are back to their defaults."

    @tool(read_only=True)
    async def show_settings(self) -> str:
        """Show the current settings: model, role, theme, colors and config file."""
        console = self._console
        look = console.config.console.model_dump()
        settings = {
            "model": await console.describe_model(),
            "role": console.role_name,
            **{key: "the theme's" if value is None else value for key, value in look.items()},
            "prompt_text": repr(look["prompt_text"]),
            "config": console.config.path,
            "folder": f"{console.config.options.folder} ({'trusted' if console.config.trusted else 'not trusted'})",
        }
        return "\n".join(f"{key}: {value}" for key, value in settings.items())

    def _save(self, **changes: str | None) -> None:
        try:
            self._console.save({("console", key): value for key, value in changes.items()})
        except UserError as error:
            raise ToolError(f"Nothing was changed. {error}") from error
