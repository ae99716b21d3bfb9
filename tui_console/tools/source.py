"""What plugins and MCP servers have in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from tui_console.secrets.arguments import without_secret_defaults
from tui_console.secrets.masking import Secrets
from tui_console.tools.call import Call, Frame, Log, Progress
from tui_console.tools.events import CallUpdated, Events, SourceChanged, SourceLogged
from tui_console.tools.tool import Failure, Image, Json, Location, Result, Tool

T = TypeVar("T")

SourceState = Literal["starting", "ready", "failed", "reconnecting", "off"]
"""Calls wait for a source that is starting or restarting on purpose; "reconnecting" has failed and will try again."""


class ToolSource(ABC):
    """Whatever it says is masked here, by `set_state`, `set_ready`, `log`, `record` and `report`."""

    kind: Literal["plugin", "server"]

    def __init__(self, name: str, events: Events, secrets: Secrets) -> None:
        self.name = name
        self.title = name
        self.description = ""
        self.instructions = ""
        """Added to the system message while its tools are on offer."""
        self.bundled = False
        self.icon: Image | None = None
        self.location: Location | None = None
        """The source code to open in an editor."""
        self.facts: Json = {}
        """What its details show, such as the transport or the config, with secrets masked."""
        self.state: SourceState = "starting"
        self.status = ""
        """A few words beside the state, such as "installing requests"."""
        self.failure: Failure | None = None
        """Why it is not ready. A ready source has one if, say, a rebuild failed and the old code still runs."""
        self.tools: tuple[Tool, ...] = ()
        """The tools that it last had. Only those of a ready source can be called."""
        self.misdeclared: dict[str, str] = {}
        """What is wrong with each tool that was left out of `tools`, or had to be mended."""
        self.passed: Collection[str] = ()
        """The variables that it is given besides those of its `env`."""
        self.change = ""
        """What the last reload did to the tools, such as "added a; changed b"."""
        self.is_renewing = False
        """It is being started on purpose, and so may have new code."""
        self.logs: Log[str] = Log()
        self.frames: Log[Frame] = Log()
        self._events = events
        self._secrets = secrets
        self._was_ready = False

    @property
    def section(self) -> str:
        """The table of config.toml that has its entry."""
        return f"{self.kind}s"

    @property
    def origin(self) -> str:
        """Where its code comes from. A remembered approval holds only for as long as this stays the same."""
        return "" if self.bundled or not self.location else self.location.path

    @abstractmethod
    async def call(self, tool: Tool, arguments: Json, call: Call) -> Result:
        """Run a tool whose arguments fit its schema. A tool's failure is a Result, not an exception."""

    @abstractmethod
    async def restart(self) -> None:
        """Start afresh; returns once it is ready or has failed."""

    async def refresh(self) -> None:
        """Fetch its tools again, if they may be out of date."""
        return

    def set_state(self, state: SourceState, failure: Failure | None = None, status: str = "") -> None:
        self._publish(state, failure, status)
        self._events.emit(SourceChanged(self.name))

    def set_ready(self, tools: Iterable[Tool], failure: Failure | None = None) -> None:
        before = {tool.name: tool for tool in self.tools}
        self.tools = tuple(map(self._masked_tool, tools))
        self.change = str(compare(before, {tool.name: tool for tool in self.tools})) if self._was_ready else ""
        self._was_ready = True
        self._publish("ready", failure, "")
        renewed = self.is_renewing
        self.is_renewing = False
        self._events.emit(SourceChanged(self.name, loaded=True, renewed=renewed))

    def log(self, line: str, calls: Iterable[Call] = ()) -> None:
        """Keep a line in the source's log, and beside each of `calls`."""
        line = self._secrets.mask_line(line, self.logs[-1] if self.logs else "")
        self.logs.append(line)
        self._events.emit(SourceLogged(self.name))
        for call in calls:
            call.logs.append(line)
            self._events.emit(CallUpdated(call))

    def record(self, frame: Frame, call: Call | None = None) -> None:
        frame = self._secrets.mask(frame)
        self.frames.append(frame)
        self._events.emit(SourceLogged(self.name, frame))
        if call:
            call.frames.append(frame)
            self._events.emit(CallUpdated(call))

    def report(self, call: Call, progress: Progress) -> None:
        call.progress = self._secrets.mask(progress)
        self._events.emit(CallUpdated(call))

    def _publish(self, state: SourceState, failure: Failure | None, status: str) -> None:
        """Take on a state, and mask all that the source has said of itself, since viewers are about to read it."""
        mask = self._secrets.mask
        self.state = state
        self.status = mask(status)
        self.failure = mask(failure)
        self.title = mask(self.title)
        self.description = mask(self.description)
        self.instructions = mask(self.instructions)
        self.facts = mask(self.facts)
        self.misdeclared = mask(self.misdeclared)

    def _masked_tool(self, tool: Tool) -> Tool:
        description, meta = self._secrets.mask((tool.description, tool.meta))
        schema = without_secret_defaults(tool.schema, self._secrets)
        return replace(tool, description=description, meta=meta, schema=schema)


@dataclass(frozen=True)
class Changes:
    """How two sets of tools differ, by name."""

    added: list[str]
    removed: list[str]
    changed: list[str]

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)

    def __str__(self) -> str:
        return "; ".join(f"{verb} {', '.join(names)}" for verb, names in vars(self).items() if names) or "same tools"


def compare(before: Mapping[str, T], after: Mapping[str, T]) -> Changes:
    """Compare two sets of tools, each given by name in any form that has equality."""
    return Changes(
        added=[name for name in after if name not in before],
        removed=[name for name in before if name not in after],
        changed=[name for name in after if name in before and before[name] != after[name]],
    )
