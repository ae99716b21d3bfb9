"""The console's own functions. Each one is also an entry in the palette."""

from dataclasses import replace
from typing import TYPE_CHECKING

from tui_console import ToolError, tool
from tui_console.base.errors import UserError, suggestion
from tui_console.base.text import letters, printable
from tui_console.chat.events import ScreenCleared
from tui_console.config.colors import Color
from tui_console.config.themes import theme_files
from tui_console.console import describe
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Tool
from tui_console.tools.toolbox import UnknownToolError

if TYPE_CHECKING:
    from tui_console.console.console import Console

MAX_PROMPT_LENGTH = 24


class ConsolePlugin:
    """Controls this console: its screen, history, colors and theme."""

    title = "Console"

    def __init__(self, console: "Console") -> None:
        self._console = console

    @tool(examples=["clean up the display", "blank the terminal window"])
    def clear_console(self) -> str:
        """Clear the screen, so that the console window shows no more text."""
        self._console.events.emit(ScreenCleared())
        return "Cleared the screen."

    @tool(examples=["erase our chat and start over", "forget what I told you"])
    def clear_history(self) -> str:
        """Clear the chat history, so that the model forgets the conversation so far."""
        self._console.chat.clear_history()
        return "Cleared the history."

    @tool(read_only=True, examples=["which plugins and servers are loaded?", "what tools do you have?"])
    def list_plugins(self, details: bool = False) -> str:
        """List the loaded plugins and MCP servers.

        Args:
            details: Also list each one's tools in detail.
        """
        toolbox = self._console.toolbox
        sources = [source for _, source in sorted(toolbox.sources.items())]
        return "\n".join(describe.describe_source(source, toolbox.tools_of(source), details) for source in sources)

    @tool(
        read_only=True, examples=["explain the function read_file", "what parameters does the get_weather tool take?"]
    )
    def describe_tool(self, name: str) -> str:
        """Give detailed information about one tool or function: what it does, and its parameters.

        Args:
            name: The name of the tool or function.
        """
        toolbox = self._console.toolbox
        alike = [each for each in toolbox.tools if letters(name) in (letters(each.name), letters(each.id))]
        try:
            return "\n\n".join(map(describe.describe_tool, alike or [toolbox.find(name)]))
        except UnknownToolError as error:
            raise ToolError(str(error)) from error

    @tool(examples=["make the console's notices magenta"])
    def set_system_prompt_color(self, color: Color) -> str:
        """Set the color of the system prompt: the prompt marker and the console's own notices.

        Args:
            color: A color's name, or hex such as #00afd7.
        """
        self._set("system_prompt_color", color)
        return f"The system prompt color is now {color}."

    @tool(examples=["color my input blue", "the text I type should be green"])
    def set_user_prompt_color(self, color: Color) -> str:
        """Set the color of the user prompt: the text that the user types.

        Args:
            color: A color's name, or hex such as #00afd7.
        """
        self._set("user_prompt_color", color)
        return f"The user prompt color is now {color}."

    @tool(examples=["make your answers gray", "print the model's responses in blue"])
    def set_assistant_color(self, color: Color) -> str:
        """Set the color of the assistant's output: the answers and replies of the chat bot.

        Args:
            color: A color's name, or hex such as #00afd7.
        """
        self._set("assistant_color", color)
        return f"The assistant color is now {color}."

    @tool(examples=["change the prompt to '$'"])
    def set_prompt_text(self, text: str) -> str:
        """Set the prompt: the marker text that is shown in front of the input.

        Args:
            text: The new prompt marker.
        """
        if len(text) > MAX_PROMPT_LENGTH or "\n" in text or printable(text) != text:
            raise ToolError(f"The prompt must be one line of at most {MAX_PROMPT_LENGTH} printable characters.")
        self._set("prompt_text", text)
        return f"The prompt is now {text!r}."

    @tool(examples=["use the dark theme", "turn on light mode"])
    def set_theme(self, name: str) -> str:
        """Switch to another theme, which changes the look of the whole screen.

        Args:
            name: The theme's name.
        """
        themes = theme_files(self._console.config.options)
        found = next((theme for theme in themes if letters(theme) == letters(name)), None)
        if not found:
            raise ToolError(f"There is no theme {name!r}.{suggestion(name, themes)} Themes: {', '.join(themes)}.")
        self._set("theme", found)
        return f"The theme is now {found}."

    def _set(self, key: str, value: str) -> None:
        if "${" in value:
            raise ToolError("A setting made here cannot hold ${...}, which would read the environment.")
        try:
            self._console.save({("console", key): value})
        except UserError as error:
            raise ToolError(f"Nothing was changed. {error}") from error


def own_plugin(console: "Console") -> ToolSource:
    """ConsolePlugin as a source, with the themes that exist offered as choices."""
    from tui_console.plugin_host.local import LocalPlugin

    def with_themes(own: Tool) -> Tool:
        name = own.schema["properties"]["name"] | {"examples": list(theme_files(console.config.options))}
        return replace(own, schema=own.schema | {"properties": {"name": name}})

    source = LocalPlugin(ConsolePlugin(console), console.toolbox, console.host)
    source.bundled = True
    source.tools = tuple(with_themes(own) if own.name == "set_theme" else own for own in source.tools)
    return source
