"""The `[console]` table."""

from tui_console.config.colors import Color
from tui_console.config.tables.section import Section


class ConsoleSettings(Section):
    """A colour that is not set comes from the theme."""

    theme: str = "dark"
    prompt_text: str = "> "
    system_prompt_color: Color | None = None
    user_prompt_color: Color | None = None
    assistant_color: Color | None = None
