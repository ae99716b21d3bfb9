"""A plugin that runs in a worker, as the toolbox sees it."""

import asyncio
import base64
import json
import logging
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tui_console.base.text import parse_large
from tui_console.plugin_host.discovery.planning import Launch, Member
from tui_console.plugin_host.worker_client import WorkerClient, WorkerGoneError
from tui_console.process.channel import RemoteError
from tui_console.secrets.masking import MASK
from tui_console.secrets.names import is_secret_name
from tui_console.sources.registry import Registry
from tui_console.sources.supervisor import Run
from tui_console.tools.call import Call, Progress
from tui_console.tools.source import SourceState, ToolSource
from tui_console.tools.tool import Failure, Image, Json, Location, Result, Tool

MAX_ICON = 1024 * 1024


class PluginSource(ToolSource):
    kind = "plugin"

    def __init__(self, member: Member, registry: Registry) -> None:
        super().__init__(member.name, registry.toolbox.events, registry.toolbox.config.secrets)
        self.member = member
        self.launch = Launch()
        self.link: WorkerClient | None = None
        """Its worker, while it is ready."""
        self._run: Run
        self._registry = registry

    @property
    def handle(self) -> str:
        """What its worker knows it by."""
        return f"{self.member.target and self.member.target.code}:{self.member.class_name}"

    async def call(self, tool: Tool, arguments: Json, call: Call) -> Result:
        gone = self.link
        if gone and not gone.is_open:  # it died a moment ago, and nothing of this call has run
            await self._registry.toolbox.until(lambda: self.link is not gone and self.state != "starting", timeout=60)
        if not self.link or self.state != "ready" or not any(known.name == tool.name for known in self.tools):
            return Result.failed(f"{self.name} is not available: {self.failure or self.state}", kind="unavailable")
        params = {"plugin": self.handle, "tool": tool.name, "arguments": arguments}
        rest: list[str] = []
        try:
            with self._run.serving():
                answer = await self.link.ask(
                    "call",
                    params,
                    lambda line: self.log(line, [call]),
                    call,
                    lambda event: rest.append(event) if isinstance(event, str) else self.report(call, Progress(*event)),
                )
        except WorkerGoneError as error:
            return Result(failure=error.failure)
        except (RemoteError, ValueError) as error:  # too large to send, in either direction
            return Result.failed(str(error))
        images = tuple(Image(**image) for image in answer["images"])
        text, data = "".join([answer["start"], *rest]), None
        if answer["is_json"]:
            data = await asyncio.to_thread(parse_large, text) if rest else json.loads(text)
        return Result(text, data, images, answer["failure"] and to_failure(answer["failure"]))

    async def restart(self) -> None:
        await self._registry.restart(self)

    def set_state(self, state: SourceState, failure: Failure | None = None, status: str = "") -> None:
        self.link = None
        super().set_state(state, failure and replace(failure, location=failure.location or self.location), status)
        if self.failure:
            logging.getLogger("tui_console").error("plugin %s: %s\n%s", self.name, self.failure, self.failure.detail)

    def take_on(self, link: WorkerClient, run: Run, described: Json) -> None:
        """Become ready, as the worker has described it."""
        self.link = link
        self._run = run
        self.title = self._secrets.mask(described["title"] or self.name)
        self.description = self._secrets.mask(described["description"])
        self.icon = self._read_icon()
        facts = {
            "file": self.location and self.location.path,
            "python": described["python"],
            "config": _hidden(described["config"]),
            "skipped": described["skipped"],
            "note": self.member.note,
        }
        self.facts = self._secrets.mask_data({name: fact for name, fact in facts.items() if fact})
        tools = [
            Tool(**tool | {"examples": tuple(tool["examples"]), "location": to_location(tool["location"])})
            for tool in described["tools"]
            if tool["name"] not in self.member.withheld
        ]
        for reason in described["skipped"]:
            self.log(f"Skipped: {reason}")
        self.set_ready(tools)

    def _read_icon(self) -> Image | None:
        path = self.member.target and self.member.target.find("favicon.png")
        with suppress(OSError):
            if path and path.stat().st_size <= MAX_ICON:
                return Image("image/png", base64.b64encode(path.read_bytes()).decode())
        return None


def to_location(data: Json | None) -> Location | None:
    return Location(**data) if data else None


def to_failure(data: Json) -> Failure:
    return Failure(data["message"], data["detail"], to_location(data["location"]))


def _hidden(config: Any) -> Any:
    """Masks by name, which also covers the secrets that are too short to be masked by value."""
    if isinstance(config, list):
        return [_hidden(item) for item in config]
    if isinstance(config, dict):
        return {key: MASK if value and is_secret_name(key) else _hidden(value) for key, value in config.items()}
    return config
