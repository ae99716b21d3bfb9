"""Making, packing, installing and removing plugins from the palette."""

from collections.abc import Callable
from pathlib import Path

from tui_console.base.paths import resolve_path
from tui_console.console.console import Console
from tui_console.plugin_host.discovery.origins import installed_folder
from tui_console.tools.events import Notice
from tui_console.tools.tool import Json
from tui_console.ui.controllers.controller import Controller, needing
from tui_console.ui.controllers.functions import perform_from_form
from tui_console.ui.dialogs.form import Form, text_schema
from tui_console.ui.dialogs.picker import pick
from tui_console.ui.keys import Handler, Handlers


def _installed() -> list[str]:
    return sorted(path.stem for path in installed_folder().glob("*.zip"))


class PackageActions(Controller):
    def __init__(self, console: Console) -> None:
        self._console = console

    def handlers(self) -> Handlers:
        return {
            "new_plugin": Handler(lambda: perform_from_form(self._console, "new_plugin")),
            "pack_plugin": Handler(self._pack_plugin),
            "install_plugin": Handler(self._install_plugin),
            "remove_plugin": needing(_installed, self._remove_plugin, "No plugin is installed."),
        }

    async def _pack_plugin(self) -> None:
        async def pack(values: Json) -> None:
            path = await self._console.plugins.pack(self._path(values["path"]), values.get("vendor", False))
            self._console.events.emit(Notice(f"Wrote {path}."))

        vendor = {"type": "boolean", "default": False, "description": "Include wheels, for installing offline."}
        await self._form("Pack a plugin", "Pack", pack, path="The plugin's file or folder.", vendor=vendor)

    async def _install_plugin(self) -> None:
        async def install(values: Json) -> None:
            names = await self._console.plugins.install(self._path(values["path"]))
            self._console.events.emit(Notice(f"Installed {', '.join(names)}."))

        await self._form("Install a plugin", "Install", install, path="The ZIP file.")

    async def _remove_plugin(self, installed: list[str]) -> None:
        if name := await pick("Remove an installed plugin", dict.fromkeys(installed, "")):
            await self._console.plugins.remove(name)
            self._console.events.emit(Notice(f"Removed {name}."))

    async def _form(self, title: str, verb: str, act: Callable[[Json], object], **fields: str | Json) -> None:
        """The first field is required."""
        schema = text_schema(list(fields)[:1], **fields)
        await Form(title, schema, verb=verb, completer=self._complete_path, act=act).ask()

    def _path(self, text: str) -> Path:
        return resolve_path(text, self._console.config.options.folder)

    async def _complete_path(self, name: str, start: str, _others: Json) -> list[str]:
        folder, slash, first = start.rpartition("/")
        try:
            names = sorted(
                f"{entry.name}/" if entry.is_dir() else entry.name for entry in self._path(folder + slash).iterdir()
            )
        except (OSError, ValueError):
            return []
        wanted = [each for each in names if each.startswith(first) and each.endswith(("/", ".py", ".zip"))]
        return [folder + slash + each for each in wanted if name == "path" and not each.startswith(".")]
