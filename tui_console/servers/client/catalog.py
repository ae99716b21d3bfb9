"""Describes what a server says that it offers."""

from dataclasses import dataclass, field

from tui_console.tools.tool import Failure, Json, Tool


@dataclass(frozen=True)
class Resource:
    uri: str
    name: str
    description: str
    mime: str = ""


@dataclass(frozen=True)
class Template:
    uri: str
    """A URI template, such as `notes://{name}`."""
    name: str
    description: str
    schema: Json
    """The JSON Schema of its variables."""
    mime: str = ""


@dataclass(frozen=True)
class ServerPrompt:
    name: str
    description: str
    schema: Json
    """The JSON Schema of its arguments."""


@dataclass(frozen=True)
class Catalog:
    tools: tuple[Tool, ...] = ()
    resources: tuple[Resource, ...] = ()
    templates: tuple[Template, ...] = ()
    prompts: tuple[ServerPrompt, ...] = ()
    description: str = ""
    instructions: str = ""
    facts: Json = field(default_factory=dict)
    """The transport, the revision, and the server's name, version, `serverInfo` and `capabilities`."""
    listed: Json = field(default_factory=dict)
    """Every entry as it was sent, under "tools", "resources", "resourceTemplates" and "prompts"."""
    misdeclared: dict[str, str] = field(default_factory=dict)
    """What is wrong with each tool that was mended or left out."""
    flaws: tuple[str, ...] = ()
    """What else is wrong with the handshake and the lists."""
    failure: Failure | None = None
    """Names the entries that had to be left out."""
    better_revision: str | None = None
    """A revision that the server speaks too, where one of its tools cannot run in this one."""
