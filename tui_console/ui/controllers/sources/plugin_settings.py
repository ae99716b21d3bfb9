"""The form for a plugin's own settings. They go to config.toml, and their secrets to .env."""

import re

from tui_console.config.literal_keys import extract_secrets
from tui_console.console.console import Console
from tui_console.plugin_host.plugin_source import PluginSource
from tui_console.tools import schema
from tui_console.tools.events import Event
from tui_console.tools.tool import Json
from tui_console.ui.controllers.controller import Controller, needing
from tui_console.ui.controllers.sources.rows import SourceRow
from tui_console.ui.controllers.sources.source_list import SourceList
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.dialogs.form import Form
from tui_console.ui.keys import Handlers
from tui_console.ui.lines.view import Chosen


class PluginSettings(Controller):
    def __init__(self, console: Console, tasks: Tasks, sources: SourceList) -> None:
        self._console = console
        self._tasks = tasks
        self._sources = sources

    def handlers(self) -> Handlers:
        return {"configure_plugin": needing(self._plugin, self._configure, "Choose a plugin that has settings first.")}

    def on_event(self, event: Event) -> None:
        match event:
            case Chosen(_, SourceRow(source=PluginSource(lacks_settings=True) as plugin, member=None)):
                self._tasks.spawn(lambda: self._configure(plugin))

    def _plugin(self) -> PluginSource | None:
        """The plugin under the cursor, if it takes settings."""
        source = self._sources.row and self._sources.row.source
        return source if isinstance(source, PluginSource) and (source.config_schema or {}).get("properties") else None

    async def _configure(self, plugin: PluginSource) -> None:
        config, table, root = self._console.config, plugin.planned.table, plugin.config_schema or {}
        written = config.written("plugins", table).get("config", {})
        fields = schema.properties(root, root)
        hidden = [
            key
            for key, value in written.items()
            if key in fields and ("${" in str(value) or config.secrets.mask(value) != value)
        ]
        shown = {key: value for key, value in written.items() if key not in hidden}

        def save(values: Json) -> None:
            changed = {key: value for key, value in values.items() if value != shown.get(key)}
            for key, value in changed.items():
                if isinstance(value, str) and "${" not in value and schema.is_password(key, fields.get(key), root):
                    changed[key] = config.save_secret(re.sub(r"\W", "_", f"{table}_{key}").upper(), value)
            settings, variables = extract_secrets({"config": changed}, table, config.env)
            for name, secret in variables.items():
                config.save_secret(name, secret)
            changes = dict.fromkeys(shown.keys() - values.keys()) | settings["config"]
            self._console.save({("plugins", table, "config", key): value for key, value in changes.items()})

        about = f"Left empty, these stay as they are: {', '.join(hidden)}." if hidden else "A secret goes to .env."
        needed = [key for key in schema.required(root) if key not in hidden]
        await Form(f"Settings of {plugin.name}", root | {"required": needed}, shown, about, "Save", act=save).ask()
