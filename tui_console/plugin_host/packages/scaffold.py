"""Writes a first plugin, for `plugin new`."""

import re
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.config.config import Config
from tui_console.config.trust import remember_trust
from tui_console.plugin_host.discovery.targets import NOT_PLUGINS, source_name
from tui_console.tools.events import Notice

TEMPLATE = '''\
from pydantic import BaseModel

from tui_console import tool


class {kind}Config(BaseModel):
    """Set these in config.toml, under [plugins.{name}.config]."""

    greeting: str = "Hello"


class {kind}:
    """Greets people. Save this file, and an open console reloads it."""

    def __init__(self, config: {kind}Config) -> None:
        self.config = config

    @tool(examples=["say hello to Ada"])
    def greet(self, name: str) -> str:
        """Greet somebody by name.

        Args:
            name: Who to greet.
        """
        return f"{{self.config.greeting}}, {{name}}!"
'''

_USED_ONCE_TRUSTED = ("config.toml", ".env", "plugins", "themes", ".venv")


def write_plugin(wanted: str, config: Config) -> tuple[Path, Notice | None]:
    """Write the plugin. Return its file, and what the user should know about trust."""
    folder = config.options.folder
    name = source_name(re.sub(r"[-\s]+", "_", wanted.strip().removesuffix(".py"))).removesuffix("_plugin")
    if not re.fullmatch(r"[^\W\d_]\w{0,63}", name):
        raise UserError(f"{wanted!r} cannot name a plugin. Use letters, digits and _, and begin with a letter.")
    kind = "".join(word.capitalize() for word in name.split("_")) + "Plugin"
    name = source_name(kind)
    if name == "console" or name in config.servers:
        raise UserError(f"The name {name!r} is taken.")
    if NOT_PLUGINS.fullmatch(f"{name}.py"):
        raise UserError(f"A file called {name}.py is taken for a test or a script, and would not load.")
    notice, path = None, folder / "plugins" / f"{name}.py"
    if path.exists() or path.with_suffix("").exists():
        raise UserError(f"{path if path.exists() else path.with_suffix('')} exists already.")
    present = [entry for entry in _USED_ONCE_TRUSTED if (folder / entry).exists() or (folder / entry).is_symlink()]
    try:
        path.parent.mkdir(exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(TEMPLATE.format(kind=kind, name=name))
        if not config.trusted and not present:
            remember_trust(folder)
            notice = Notice(f"{folder} held nothing that could run, and is now trusted, so that its plugins load.")
        elif not config.trusted:
            notice = Notice(f"This folder also has {', '.join(present)}. To load its plugins, pass --trust.", "warning")
    except OSError as error:
        raise UserError(f"{path} could not be written: {error.strerror}") from error
    return path, notice
