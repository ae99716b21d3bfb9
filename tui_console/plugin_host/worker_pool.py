"""Starts workers quickly: forked from a warm parent on Linux, and elsewhere from a spare that is kept waiting."""

import json
import socket
import sys
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tui_console.config.config import Config
from tui_console.plugin_host.context_requests import ContextRequests
from tui_console.plugin_host.discovery.planning import Launch
from tui_console.plugin_host.environments.interpreters import Environments, Interpreter
from tui_console.plugin_host.worker.imports import OnRead
from tui_console.plugin_host.worker.protocol import PRELOAD_VARIABLE
from tui_console.plugin_host.worker_client import WorkerClient
from tui_console.process.attached import Attached
from tui_console.process.child import Child, Process
from tui_console.process.forking import Fork

CAN_FORK = sys.platform == "linux"
"""The system libraries of macOS do not survive a fork."""


@dataclass(frozen=True)
class Recipe:
    """Workers of one recipe are interchangeable until they load something."""

    interpreter: Interpreter
    env: tuple[tuple[str, str], ...]
    cwd: Path

    def preloading(self, modules: Sequence[str]) -> "Recipe":
        """Make the recipe for workers that have imported these modules already."""
        return replace(self, env=(*self.env, (PRELOAD_VARIABLE, " ".join(modules)))) if modules else self

    def command(self, mode: str) -> list[str]:
        boot = Path(__file__).parent / "worker" / "boot.py"
        return [self.interpreter.python, "-P", str(boot), json.dumps(dict(self.interpreter.borrowed)), mode]


class _Parent:
    def __init__(self, recipe: Recipe) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            command = [*recipe.command("fork"), str(theirs.fileno())]
            self.process = Child(command, dict(recipe.env), recipe.cwd, [theirs.fileno()])
        self.process.stdin.close()
        self.process.stdout.close()
        self.complaints: deque[str] = deque(maxlen=20)
        self.process.follow_stderr(self.complaints.append)
        self._children: list[Process] = []

    @property
    def is_idle(self) -> bool:
        return all(child.has_ended for child in self._children)

    def fork(self) -> Process:
        self._children = [*(child for child in self._children if not child.has_ended), Fork(self._socket)]
        return self._children[-1]

    def close(self) -> None:
        self.process.kill()
        self._socket.close()


class WorkerPool:
    def __init__(self, config: Config, requests: ContextRequests) -> None:
        self.config = config
        self.requests = requests
        self.environments = Environments(config)
        self.is_debugging = False
        """Whether workers get the terminal."""
        self._parents: dict[Recipe, _Parent] = {}
        self._retired: list[_Parent] = []
        self._spares: dict[Recipe, Child] = {}

    def recipe(self, interpreter: Interpreter, launch: Launch) -> Recipe:
        env = self.config.child_env(dict(launch.env))
        return Recipe(interpreter, tuple(sorted(env.items())), self.config.options.folder)

    def start(self, recipe: Recipe, log: Callable[[str], object], on_read: OnRead = lambda *_: None) -> WorkerClient:
        """Start a worker, and connect to it. Raises OSError."""
        return WorkerClient(self._process(recipe), self.requests, log, on_read)

    def prepare(self, recipe: Recipe) -> None:
        """Get the slow part of the next start under way."""
        if CAN_FORK and recipe not in self._parents:
            self._parents[recipe] = _Parent(recipe)
        elif not CAN_FORK and (recipe not in self._spares or self._spares[recipe].has_ended):
            self._spares[recipe] = Child(recipe.command("spawn"), dict(recipe.env), recipe.cwd)

    def complaints(self, recipe: Recipe | None) -> str:
        """Give what the interpreter said, if it failed before it could fork."""
        return "\n".join(self._parents[recipe].complaints) if recipe in self._parents else ""

    def retire(self, recipe: Recipe) -> None:
        """Make the next worker start cold, so that it sees what has been installed meanwhile."""
        if parent := self._parents.pop(recipe, None):
            self._retired.append(parent)
        if spare := self._spares.pop(recipe, None):
            spare.kill()
            for pipe in (spare.stdin, spare.stdout, spare.stderr):
                pipe.close()

    def tidy(self, in_use: Collection[Recipe], edited: Collection[Recipe]) -> None:
        """Keep warm what runs code that may be edited, and end what nothing uses."""
        for recipe in {*self._parents, *self._spares} - set(in_use):
            self.retire(recipe)
        for parent in [parent for parent in self._retired if parent.is_idle]:
            self._retired.remove(parent)
            parent.close()
        for recipe in edited:
            self.prepare(recipe)

    def close(self) -> None:
        self.tidy((), ())
        while self._retired:
            self._retired.pop().close()

    def _process(self, recipe: Recipe) -> Process:
        if self.is_debugging:
            return Attached(recipe.command("debug"), dict(recipe.env), recipe.cwd)
        self.prepare(recipe)
        if not CAN_FORK:
            return self._spares.pop(recipe)
        try:
            return self._parents[recipe].fork()
        except ConnectionError:  # it was killed a moment ago
            self.retire(recipe)
            self.prepare(recipe)
            return self._parents[recipe].fork()
