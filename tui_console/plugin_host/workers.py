"""Starts workers: each in the right environment, and connected to the console."""

from collections.abc import Callable

from tui_console.config.config import Config
from tui_console.plugin_host.context_requests import Requests
from tui_console.plugin_host.discovery.planning import Launch
from tui_console.plugin_host.environments.interpreters import Environments, Interpreter
from tui_console.plugin_host.worker.imports import OnRead
from tui_console.plugin_host.worker_client import WorkerClient
from tui_console.plugin_host.worker_pool import Launcher, Recipe


class Workers:
    def __init__(self, config: Config, requests: Requests, keep_spare: bool) -> None:
        self.config = config
        self.requests = requests
        self.environments = Environments(config)
        self.launcher = Launcher(keep_spare)

    def recipe(self, interpreter: Interpreter, launch: Launch) -> Recipe:
        env = self.config.child_env(dict(launch.env))
        return Recipe(interpreter, tuple(sorted(env.items())), self.config.options.folder)

    def start(self, recipe: Recipe, log: Callable[[str], object], on_read: OnRead = lambda *_: None) -> WorkerClient:
        """Start a worker, and connect to it. Raises OSError."""
        return WorkerClient(self.launcher.launch(recipe), self.requests, log, on_read)
