"""What a rule is, and what it reads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType
from typing import Any, Generic, NamedTuple, TypeVar

from tui_console.base.nesting import MAX_DEPTH, depth
from tui_console.checks.findings import Severity
from tui_console.checks.lint.nodes import Subschema, nodes_of, text_in
from tui_console.models.providers import rules as providers
from tui_console.tools.tool import Json, Tool

Subject = TypeVar("Subject")
Provider = providers.Rules


class Problem(NamedTuple):
    """What a rule yields. Its fields are those of a Finding."""

    cause: str
    place: str = ""
    tool: str = ""
    """Left out, the finding is about whatever the rule was given."""
    severity: Severity | None = None
    """Left out, it is the rule's."""


@dataclass(frozen=True)
class Rule(Generic[Subject]):
    name: str
    severity: Severity
    check: Callable[[Subject], Iterable[Problem]]


def rule(name: str, severity: Severity) -> Callable[[Callable[[Subject], Iterable[Problem]]], Rule[Subject]]:
    """Makes a function a rule. The module that it is in decides what it is given."""
    return lambda check: Rule(name, severity, check)


def rules_in(*modules: ModuleType) -> list[Rule[Any]]:
    return [each for module in modules for each in vars(module).values() if isinstance(each, Rule)]


def refused_by(
    targets: Sequence[Provider], refuses: Callable[[Provider], object], cause: str, place: str = ""
) -> Iterator[Problem]:
    """Yields a problem if a target refuses, with their names for the {} in `cause`.

    What only one provider refuses is a warning.
    """
    *others, last = [each.title for each in targets if refuses(each)] or [""]
    if last:
        names = f"{', '.join(others)} and {last}" if others else last
        is_common = sum(bool(refuses(each)) for each in providers.ALL) > 1
        yield Problem(cause.replace("{}", names), place, severity=None if is_common else "warning")


@dataclass(frozen=True)
class Definition:
    """One tool as MCP lists it. `data` may be wrong in any way, but each property has the type that it says."""

    data: Json
    is_plugin: bool = False
    revision: str = ""
    """The revision of MCP in which it was listed."""
    targets: Sequence[Provider] = providers.ALL

    @property
    def name(self) -> str:
        return self._get("name", str) or ""

    @property
    def description(self) -> str:
        return (self._get("description", str) or "").strip()

    @property
    def annotations(self) -> Json:
        return self._get("annotations", dict) or {}

    @cached_property
    def text(self) -> str:
        return text_in(self.data)

    @cached_property
    def is_too_deep(self) -> bool:
        return depth(self.data) > 2 * MAX_DEPTH

    @cached_property
    def schemas(self) -> dict[str, Json]:
        """Its "inputSchema" and "outputSchema", where it has them. A plugin's output is not its author's to declare."""
        keys = ["inputSchema"] if self.is_plugin else ["inputSchema", "outputSchema"]
        return {key: self.data[key] for key in keys if isinstance(self.data.get(key), dict) and not self.is_too_deep}

    @property
    def schema(self) -> Json:
        return self.schemas.get("inputSchema", {})

    @cached_property
    def inputs(self) -> list[Subschema]:
        """The parts of its input schema that are in use."""
        return nodes_of(self.schema)

    @cached_property
    def outputs(self) -> list[Subschema]:
        return nodes_of(self.schemas["outputSchema"], "result") if "outputSchema" in self.schemas else []

    def _get(self, key: str, kind: type[Subject]) -> Subject | None:
        value = self.data.get(key)
        return value if isinstance(value, kind) else None


@dataclass(frozen=True)
class SourceListing:
    """All that one source says of itself."""

    source: str
    listed: Json
    """The entries as MCP lists them, under "tools", "resources", "resourceTemplates" and "prompts"."""
    instructions: str = ""
    flaws: Sequence[str] = ()
    """What was wrong with the handshake and the pages."""
    stray_output: Sequence[str] = ()
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why each page that a tool links to cannot be read, by its URI."""

    @property
    def text(self) -> str:
        """All its words but those of its tools, which each have their own Definition."""
        return text_in([self.instructions, *(each for key, each in self.listed.items() if key != "tools")])

    def entries(self, key: str) -> list[Json]:
        return [entry for entry in self.listed.get(key, ()) if isinstance(entry, dict)]


@dataclass(frozen=True)
class Toolset:
    """All of the user's tools that a model is offered."""

    tools: Sequence[Tool]
    alike: Sequence[tuple[Tool, Tool, float]]
    targets: Sequence[Provider]
    max_tokens: int | None
