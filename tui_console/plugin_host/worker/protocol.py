"""Defines the messages between the console and a plugin's worker, and their form as JSON.

A plugin comes up in three steps: `Load` imports its code, `Configure` checks its settings, and `Start` lists its tools.
"""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Generic, TypeVar, get_args, get_origin, get_type_hints

from tui_console.tools.tool import Failure, Image, Json, Location, Tool

Answer = TypeVar("Answer")

PIECE = 256 * 1024
"""A longer text is sent in pieces, since the console can do nothing else while it reads one."""
PRELOAD_VARIABLE = "TUICONSOLE_PRELOAD"
"""Names the modules that a worker imports while it waits for its first message."""


class PluginError(Exception):
    """A plugin cannot be brought up, or cannot answer. The failure is ready to be shown."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(str(failure))
        self.failure = failure


@dataclass(frozen=True)
class Module:
    """Says what to import, and where to look."""

    code: str
    is_path: bool
    search: list[str]
    """The folders of its project. For a path, they come after all installed libraries."""
    inherited: list[str]
    """Entries of the console's own `sys.path`, which come last."""


@dataclass(frozen=True)
class Reference:
    """Names an object as `NAME`, or a function's result as `NAME()`."""

    module: Module
    member: str


@dataclass(frozen=True)
class Settings:
    values: Json
    key: str
    """Where they stand in config.toml, for messages."""
    base: str
    """The folder at which relative paths start."""


@dataclass(frozen=True)
class Found:
    """Describes one plugin of a module that has been imported."""

    name: str
    """Its class's name, `FUNCTIONS` or `SERVER`."""
    location: Location | None
    config_schema: Json | None
    skipped: list[str]
    """What was passed over in finding it, as in `Started`."""


FUNCTIONS = ""
"""Stands for a module's functions and tool objects, which together are one plugin."""
SERVER = "<server>"
"""Stands for a module's MCP server."""


@dataclass(frozen=True)
class Started:
    title: str | None
    description: str
    config: Any
    """Its settings as JSON, with their defaults."""
    tools: list[Tool]
    skipped: list[str]
    """A sentence for each thing that is not offered, which starts with that thing's name and a colon."""


@dataclass(frozen=True)
class Returned:
    """Holds a call's result. The rest of a long text has come ahead of it, as events."""

    start: str
    is_json: bool
    images: tuple[Image, ...]
    failure: Failure | None


@dataclass(frozen=True)
class Imports:
    libraries: list[str]
    """The modules that are worth preloading."""
    is_stale: bool
    """Whether preloading may have changed what the plugin sees, so that it must be loaded again without."""


class Request(Generic[Answer]):
    """A message from the console to a worker. Its parameter is the type of the answer."""


@dataclass(frozen=True)
class Load(Request[list[Found]]):
    module: Module
    inner: list[str]
    """The modules of its package that hold plugins too."""
    members: tuple[str, ...]


@dataclass(frozen=True)
class GetImports(Request[Imports]):
    pass


@dataclass(frozen=True)
class Configure(Request[list[str]]):
    """Is answered with the secrets among the settings."""

    plugin: str
    settings: Settings


@dataclass(frozen=True)
class Start(Request[Started]):
    plugin: str
    name: str
    context: Reference | None


@dataclass(frozen=True)
class Renew(Request[None]):
    plugin: str


@dataclass(frozen=True)
class Provide(Request[list[str]]):
    """Is answered with the paths that a provider has fetched."""

    provider: Reference
    cache: str
    settings: Settings


@dataclass(frozen=True)
class CallTool(Request[Returned]):
    plugin: str
    tool: str
    arguments: Json
    by_model: bool


@dataclass(frozen=True)
class Serve(Request[None]):
    """Runs an MCP server until it ends. What the server writes comes as events."""

    plugin: str


@dataclass(frozen=True)
class SendToServer(Request[None]):
    text: str | None
    """None ends the server's input."""


@dataclass(frozen=True)
class AwaitEnd(Request[None]):
    """Is answered once a cancelled request has ended, or only waits for its turn to end."""

    ticket: str


@dataclass(frozen=True)
class FileRead:
    """Tells the console that one of the author's files was imported or, with no checksum, looked for in vain."""

    path: str
    checksum: int | None


def handle(code: object, name: str) -> str:
    """Make the key by which a worker knows one of its plugins."""
    return f"{code}:{name}"


def answer_type(request: Request[Any]) -> Any:
    return get_args(vars(type(request))["__orig_bases__"][0])[0]


def read_message(kinds: Iterable[type], method: str, data: Json) -> Any:
    """Rebuild a message, whose method is its class's name."""
    for kind in kinds:
        if kind.__name__ == method:
            return decode(kind, data)
    raise ValueError(f"unknown method {method!r}")


def encode(value: Any, hint: Any = None) -> Any:
    """Turn a message into JSON's types. Fields that are JSON already are not walked, since they may be large."""
    hint = _without_none(hint or type(value))
    if value is not None and (fields := _fields(hint)) is not None:
        return {name: encode(getattr(value, name), kind) for name, kind in fields.items()}
    if value is not None and get_origin(hint) in (list, tuple):
        return [encode(item, get_args(hint)[0]) for item in value]
    return value


def decode(hint: Any, data: Any) -> Any:
    hint = _without_none(hint)
    if data is not None and (fields := _fields(hint)) is not None:
        return hint(**{name: decode(kind, data[name]) for name, kind in fields.items()})
    if data is not None and (sequence := get_origin(hint)) in (list, tuple):
        return sequence(decode(get_args(hint)[0], item) for item in data)
    return data


def _without_none(hint: Any) -> Any:
    return next(kind for kind in get_args(hint) if kind is not NoneType) if isinstance(hint, UnionType) else hint


@cache
def _fields(hint: Any) -> dict[str, Any] | None:
    """Give the fields of a dataclass or a named tuple, with their types."""
    return get_type_hints(hint) if dataclasses.is_dataclass(hint) or hasattr(hint, "_fields") else None
