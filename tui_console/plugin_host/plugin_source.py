"""Shows a plugin that runs in a worker to the toolbox, and carries calls to it."""

import asyncio
import base64
import json
import logging
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tui_console.base.text import parse_large
from tui_console.plugin_host.discovery.planning import PlannedPlugin
from tui_console.plugin_host.worker import protocol
from tui_console.plugin_host.worker_client import WorkerClient
from tui_console.secrets.masking import MASK
from tui_console.secrets.names import is_secret_name
from tui_console.sources.registry import Registry
from tui_console.sources.supervisor import Run
from tui_console.tools.call import Call, Progress
from tui_console.tools.events import SourceChanged
from tui_console.tools.source import SourceState, ToolSource
from tui_console.tools.tool import Failure, Image, Json, Result, Tool

MAX_ICON = 1024 * 1024


class PluginSource(ToolSource):
    kind = "plugin"

    def __init__(self, planned: PlannedPlugin, registry: Registry) -> None:
        super().__init__(planned.name, registry.toolbox.events, registry.toolbox.config.secrets)
        self.planned = planned
        self.was_called = False
        self.worker: WorkerClient | None = None
        """Its worker, while it is ready."""
        self.config_schema: Json | None = None
        """The JSON Schema of its settings, for a form."""
        self.lacks_settings = False
        """Whether it has failed because a setting is missing or wrong."""
        self._run: Run
        self._registry = registry

    @property
    def handle(self) -> str:
        return protocol.handle(self.planned.target and self.planned.target.code, self.planned.class_name)

    async def call(self, tool: Tool, arguments: Json, call: Call) -> Result:
        self.was_called = True
        if (old := self.worker) and not old.is_open:  # it rests, or died a moment ago; nothing of this call has run
            self._events.emit(SourceChanged(self.name))
            await self._registry.toolbox.until(lambda: self.worker is not old and self.state != "starting", timeout=60)
        if not self.worker or self.state != "ready" or not any(known.name == tool.name for known in self.tools):
            return Result.failed(f"{self.name} is not available: {self.failure or self.state}", kind="unavailable")
        rest: list[str] = []
        try:
            with self._run.serving():
                returned = await self.worker.ask(
                    protocol.CallTool(self.handle, tool.name, arguments, call.by_model),
                    log=lambda line: self.log(line, [call]),
                    call=call,
                    on_event=lambda e: rest.append(e) if isinstance(e, str) else self.report(call, Progress(*e)),
                )
        except protocol.PluginError as error:
            return Result(failure=error.failure)
        text, data = "".join([returned.start, *rest]), None
        if returned.is_json:
            data = await asyncio.to_thread(parse_large, text) if rest else json.loads(text)
        return Result(text, data, returned.images, returned.failure)

    async def restart(self) -> None:
        await self._registry.restart(self)

    def set_state(self, state: SourceState, failure: Failure | None = None, status: str = "") -> None:
        self.worker = None
        self.lacks_settings &= state == "failed"
        super().set_state(state, failure and replace(failure, location=failure.location or self.location), status)
        if self.failure:
            logging.getLogger("tui_console").error("plugin %s: %s\n%s", self.name, self.failure, self.failure.detail)

    def take_on(self, worker: WorkerClient, run: Run, started: protocol.Started, python: str | None) -> None:
        """Become ready, as the worker has described it. `python` is its interpreter, unless that is the console's."""
        self.worker = worker
        self._run = run
        self.title = started.title or self.name
        self.description = started.description
        self.icon = self._read_icon()
        facts = {
            "file": self.location and self.location.path,
            "python": python,
            "config": _hidden(started.config),
            "skipped": started.skipped,
            "note": self.planned.note,
        }
        self.facts = {name: fact for name, fact in facts.items() if fact}
        for reason in started.skipped:
            self.log(f"Skipped {reason}")
        self._was_ready &= self.is_renewing or not self.bundled  # waking from a rest is no reload
        other = self.planned.other_table
        self.set_ready(tool for tool in started.tools if not other or other.is_on(tool.name))

    def _read_icon(self) -> Image | None:
        path = self.planned.target and self.planned.target.find("favicon.png")
        with suppress(OSError):
            if path and path.stat().st_size <= MAX_ICON:
                return Image("image/png", base64.b64encode(path.read_bytes()).decode())
        return None


def _hidden(config: Any) -> Any:
    """Mask a config by its names, which also covers the secrets that are too short to be masked by value."""
    if isinstance(config, list):
        return [_hidden(item) for item in config]
    if isinstance(config, dict):
        return {key: MASK if value and is_secret_name(key) else _hidden(value) for key, value in config.items()}
    return config
