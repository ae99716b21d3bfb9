"""Making, packing, installing and removing plugins from the palette."""

from collections.abc import Callable

from tui_console.plugin_host.discovery.origins import installed_folder
from tui_console.tools.tool import Json
from tui_console.ui.controllers.part import Part
from tui_console.ui.dialogs.form import Form, text_schema
from tui_console.ui.dialogs.picker import Option, Picker


class Packages(Part):
    async def new_plugin(self) -> None:
        async def write(values: Json) -> None:
            self.desk.tell(f"Wrote {await self.console.plugins.new(values['name'])}. It reloads each time you save it.")

        await self._form("New plugin", "Write", write, name="Such as notes. It goes into plugins/.")

    async def pack_plugin(self) -> None:
        async def pack(values: Json) -> None:
            self.desk.tell(f"Wrote {await self.console.plugins.pack(self.path(values), values.get('vendor', False))}.")

        vendor = {"type": "boolean", "default": False, "description": "Include wheels, for installing offline."}
        await self._form("Pack a plugin", "Pack", pack, path="The plugin's file or folder.", vendor=vendor)

    async def install_plugin(self) -> None:
        async def install(values: Json) -> None:
            self.desk.tell(f"Installed {', '.join(await self.console.plugins.install(self.path(values)))}.")

        await self._form("Install a plugin", "Install", install, path="The ZIP file.")

    async def remove_plugin(self) -> None:
        options = [Option(path.stem, path.stem) for path in sorted(installed_folder().glob("*.zip"))]
        if name := await self.ask(Picker("Remove an installed plugin", options, "No installed plugin matches.")):
            await self.console.plugins.remove(name)
            self.desk.tell(f"Removed {name}.")

    async def _form(self, title: str, verb: str, act: Callable[[Json], object], **fields: str | Json) -> None:
        """The first field is required."""
        schema = text_schema(list(fields)[:1], **fields)
        await self.ask(Form(title, schema, verb=verb, completer=self._complete_path, act=act))

    async def _complete_path(self, name: str, start: str, _others: Json) -> list[str]:
        folder, slash, first = start.rpartition("/")
        try:
            names = sorted(entry.name + "/" * entry.is_dir() for entry in self.path({"path": folder + slash}).iterdir())
        except (OSError, ValueError):
            return []
        wanted = [each for each in names if each.startswith(first) and each.endswith(("/", ".py", ".zip"))]
        return [folder + slash + each for each in wanted if name == "path" and not each.startswith(".")]
