"""Gives a console all of its own functions, with those that run checks."""

from tui_console.console.console import Console


def all_functions(console: Console) -> list[object]:
    """Pass this to the Console's constructor, which calls it only if the functions are needed."""
    from tui_console.console.functions.chat import ChatFunctions
    from tui_console.console.functions.help import HelpFunctions
    from tui_console.console.functions.look import LookFunctions
    from tui_console.console.functions.sources import SourceFunctions

    return [kind(console) for kind in (HelpFunctions, SourceFunctions, ChatFunctions, LookFunctions)]
