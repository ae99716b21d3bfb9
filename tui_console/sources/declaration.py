"""Lets a kind of source tell the registry which sources there should be, and how each is made and run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from tui_console.base.watcher import Watcher
from tui_console.sources.supervisor import Service, State, Supervisor
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Failure

S = TypeVar("S", bound=ToolSource)


class SourceService(Service, Generic[S]):
    """A process or connection that runs one or more sources, whose states are its own."""

    def __init__(self, watcher: Watcher, is_attended: bool) -> None:
        self.sources: Sequence[S] = ()
        self.supervisor = Supervisor(self, watcher, is_attended)

    def update(self, sources: Sequence[S], has_changed: bool) -> None:
        """Take on the sources that are to run. `has_changed` says that the declaration of one is new."""
        self.sources = sources
        if has_changed:
            self.supervisor.start()

    def restart(self) -> None:
        """Start afresh because the user asks for it."""
        self.supervisor.start(at_once=True)

    def show(self, state: State, failure: Failure | None = None, status: str = "") -> None:
        for source in self.sources:
            source.set_state(state, failure, status)

    def show_reload(self) -> None:
        for source in self.sources:
            source.is_renewing = True
        self.show("starting")


@dataclass(frozen=True, kw_only=True)
class Declaration(ABC):
    """One source that there should be. It is started afresh when it no longer equals its last declaration."""

    kind: ClassVar[str] = "plugin"
    name: str
    is_enabled: bool = True
    failure: Failure | None = None
    """What is wrong with its settings."""
    group: Hashable = None
    """Sources of one group share a service. One with no group needs none."""
    is_name_guessed: bool = field(default=False, compare=False)
    """Its real name shows only once its code has been imported."""
    is_placeholder: bool = field(default=False, compare=False)
    """It stands for whatever sources its code turns out to hold, once that has been fetched."""
    forget_failure: Callable[[], object] = field(default=lambda: None, compare=False)
    """Called when the user restarts it while it has a `failure`, before it is declared again."""

    @abstractmethod
    def source(self, existing: ToolSource | None) -> ToolSource:
        """Give the existing source of this name if it is of the right kind, or else a new one."""

    def apply(self, source: Any) -> None:
        """Give its source the settings, which are new."""
        return

    def service(self) -> SourceService[Any]:
        """Make a new service for its group."""
        raise NotImplementedError

    def may_have(self, tool: str) -> bool:
        """Tell whether it may have a tool of this bare name, as far as that shows without starting it."""
        return True


Declare = Callable[[Collection[str]], Iterable[Declaration]]
"""Declares all sources of one kind. It is given the names that are taken."""
