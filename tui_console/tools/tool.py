"""What a tool is, and what it gives back."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

Json = dict[str, Any]

FailureKind = Literal["refused", "exception", "crash", "timeout", "protocol", "unavailable"]
"""The tool said no; it raised an exception that it did not handle; its process died; it took too long; its server
answered with a JSON-RPC error; or its source could not be reached."""


@dataclass(frozen=True)
class Location:
    path: str
    line: int = 1


@dataclass(frozen=True)
class Tool:
    source: str
    name: str
    description: str
    schema: Json
    """The JSON Schema of its arguments."""
    examples: tuple[str, ...] = ()
    """Sentences that should lead to this tool."""
    needs_approval: bool = False
    """Whether a model's call asks the user first."""
    output_schema: Json | None = None
    location: Location | None = field(default=None, compare=False)
    is_read_only: bool = field(default=False, compare=False)
    """Whether it says that it changes nothing."""
    annotations: Json = field(default_factory=dict, compare=False)
    """The hints that its author declared, under MCP's names, such as `readOnlyHint`."""
    meta: Json = field(default_factory=dict, compare=False)
    """An MCP tool's `_meta`."""
    is_for_models: bool = field(default=True, compare=False)
    """If not, it can only be called by hand."""
    accepted_schema: Json | None = field(default=None, compare=False)
    """What its arguments are checked against, where the tool takes more than `schema` tells a model."""
    short_schema: Json | None = field(default=None, compare=False)
    """What a language model is sent in place of `schema`, to save tokens."""

    @property
    def id(self) -> str:
        return f"{self.source}.{self.name}"


@dataclass(frozen=True)
class Image:
    mime: str
    data: str
    """Base64."""


@dataclass(frozen=True)
class Failure:
    message: str
    detail: str = ""
    """A traceback, or the last lines of stderr."""
    location: Location | None = None
    """The line of the author's own code where it went wrong."""
    kind: FailureKind = "refused"

    def __str__(self) -> str:
        return f"{self.location.path}:{self.location.line}: {self.message}" if self.location else self.message


@dataclass(frozen=True)
class Result:
    text: str = ""
    """What a model or a script reads. For structured data, its JSON."""
    data: Any = None
    """The structured form, where there is one."""
    images: tuple[Image, ...] = ()
    failure: Failure | None = None
    blocks: tuple[Json, ...] = field(default=(), compare=False)
    """An MCP result's content blocks, as the server sent them."""
    model_text: str | None = field(default=None, compare=False)
    """What a model reads in place of `text`, where some of the content is meant for the user alone."""
    model_images: tuple[Image, ...] | None = field(default=None, compare=False)
    """What a model sees in place of `images`, likewise."""
    flaws: tuple[str, ...] = field(default=(), compare=False)
    """What was wrong with the result as it arrived, though it was kept."""

    @property
    def is_structured(self) -> bool:
        """The Python SDK for MCP wraps even a plain text in an object, which adds nothing."""
        return isinstance(self.data, dict | list) and self.data != {"result": self.text}

    @cached_property
    def has_two_parts(self) -> bool:
        """Whether the text is something else than the data's JSON, as an MCP server may have it."""
        with suppress(ValueError, RecursionError):
            if self.is_structured and self.data in ((parsed := json.loads(self.text)), {"result": parsed}):
                return False
        return self.is_structured

    @classmethod
    def failed(cls, message: str, detail: str = "", kind: FailureKind = "refused") -> "Result":
        return cls(failure=Failure(message, detail, kind=kind))
