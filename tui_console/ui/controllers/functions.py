"""Runs the console's own functions for keys and the palette, and knows their short names."""

from tui_console.console.console import Console
from tui_console.tools import schema
from tui_console.tools.events import Notice
from tui_console.tools.tool import Json, Tool
from tui_console.ui.dialogs.form import Form

SHORT_NAMES = {
    "model": "switch_model",
    "role": "switch_role",
    "theme": "set_theme",
    "clear": "clear_console",
    "help": "help",
    "quit": "quit",
}
ACTION_NAMES = {"save_as_test": "save_chat_as_test", "lint": "show_lint"}
"""The functions whose action has another name than their own."""


def function_named(console: Console, name: str) -> Tool:
    return next(tool for tool in console.own_plugin.tools if tool.name == name)


def short_names(console: Console) -> dict[str, Tool]:
    """The function that each short name stands for, less the names that a tool of the user's has."""
    sources = console.toolbox.sources.values()
    taken = {tool.name for source in sources if not source.bundled for tool in source.tools}
    return {name: function_named(console, long) for name, long in SHORT_NAMES.items() if name not in taken}


def action_of(function: Tool) -> str:
    return ACTION_NAMES.get(function.name, function.name)


def title_of(function: Tool) -> str:
    return function.name.replace("_", " ").capitalize()


async def perform(console: Console, function: str, arguments: Json) -> None:
    """Run a function, and say in the chat what it answers. It is no call of the chat's, so no saved test has it."""
    console.events.emit(Notice(await console.perform(function, **arguments)))


async def perform_from_form(console: Console, function: str) -> None:
    """Ask for a function's arguments, if it takes any, and run it."""
    tool = function_named(console, function)
    if not schema.properties(tool.schema, tool.schema):
        return await perform(console, function, {})
    form = Form(
        title_of(tool), tool.schema, about=tool.description, act=lambda values: perform(console, function, values)
    )
    await form.ask()
    return None
