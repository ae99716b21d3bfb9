"""A terminal workbench for people who write tools for language models."""

from collections.abc import Iterable

from tui_console.api.context import ConsoleFiles, Context
from tui_console.api.provider import PluginProvider
from tui_console.api.tools import Image, ToolError, tool

__all__ = ["ConsoleFiles", "Context", "Image", "PluginProvider", "ToolError", "run", "tool"]


def run(plugins: Iterable[object] = (), *, config: str | None = None, model: str | None = None) -> int:
    """Open the console with these plugins added, and return its exit status.

    Each plugin is a class, a function, a module, a path or a "module:Class" string.
    """
    from pathlib import Path

    from tui_console.cli.screen import open_screen
    from tui_console.config.options import Options
    from tui_console.plugin_host.discovery.targets import reference_to

    references = [reference_to(plugin) for plugin in plugins]
    return open_screen(Options(plugins=references, config=Path(config) if config else None, model=model))
