"""The consoles that scenarios run on. Each run gets a new chat and new plugin instances, in processes that are kept."""

import asyncio
import copy
import os
from collections.abc import AsyncIterator, Callable, Hashable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tui_console.base.errors import UserError
from tui_console.chat.conversation import Conversation
from tui_console.chat.roles import DEFAULT_ROLE
from tui_console.checks.scenarios.running.stand_ins import ScenarioStandIns
from tui_console.config import trust
from tui_console.config.config import Config
from tui_console.config.options import Options
from tui_console.config.variables import env_files
from tui_console.console.console import Console
from tui_console.models.protocol import Model
from tui_console.models.selector import ModelSelector
from tui_console.process.on_demand import ProcessError
from tui_console.tools.events import Events

Functions = Callable[[Console], Sequence[object]]
"""Makes a console's own functions."""

START_LIMIT = 300.0
"""The least that sources get to start in. Their own timeouts count only silence, so a chatty build has none."""


class StuckError(Exception):
    """A source has neither started nor failed."""


@asynccontextmanager
async def starting(console: Console, seconds: float) -> AsyncIterator[None]:
    """Bounds a wait for sources. Raises StuckError."""
    seconds = max(seconds, START_LIMIT)
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        late = [source for source in console.toolbox.sources.values() if source.state == "starting"]
        heading = f"{', '.join(source.name for source in late) or 'A source'} had not started after {seconds:g} s."
        raise StuckError("\n".join([heading, *(line for source in late for line in list(source.logs)[-20:])])) from None


async def start_sources(console: Console) -> None:
    """Starts the sources and waits for them. Raises UserError if the settings are wrong."""
    if console.config.problems:
        raise UserError("\n".join(console.config.problems))
    console.start()
    await console.toolbox.settle()


@dataclass(eq=False)
class ScenarioConsole:
    key: Hashable
    """What two runs must share to share this console: the options and the environment."""
    console: Console
    stand_ins: ScenarioStandIns
    settings: dict[str, Any] = field(default_factory=dict)
    """The config as it started."""
    failed: set[str] = field(default_factory=set)
    """The sources that did not start, which no later run waits for again."""
    tools: tuple[str, ...] = ()
    """The ids of the user's tools."""

    @classmethod
    def of(cls, options: Options, functions: Functions) -> "ScenarioConsole":
        key, stand_ins = (options, _environment()), ScenarioStandIns()
        return cls(key, Console(options, stand_ins, stand_ins=stand_ins, functions=functions), stand_ins)

    async def start(self) -> None:
        console = self.console
        await start_sources(console)
        sources = console.toolbox.sources
        self.settings = copy.deepcopy(console.config.raw)
        self.failed = {name for name, source in sources.items() if source.state not in ("ready", "off")}
        self.tools = tuple(tool.id for tool in console.toolbox.tools if not sources[tool.source].bundled)

    async def reset(self) -> None:
        console = self.console
        self.stand_ins.begin_chat()
        console.switch_role(DEFAULT_ROLE)
        if console.config.raw != self.settings:
            console.config.reload()
            console.apply_settings()
        await console.chat.open(Conversation())
        await console.plugins.reset()
        sources = [source for name, source in console.toolbox.sources.items() if name not in self.failed]
        await asyncio.gather(*(source.restart() for source in sources if source.state in ("failed", "reconnecting")))
        await console.toolbox.settle()


class Consoles:
    def __init__(self, keep: int, functions: Functions) -> None:
        self._functions = functions
        self._keep = keep
        self._idle: list[ScenarioConsole] = []
        self._models: dict[Hashable, ModelSelector] = {}

    @asynccontextmanager
    async def fresh(self, options: Options, seconds: float = 0) -> AsyncIterator[ScenarioConsole]:
        """Lends a settled console. One that is left by an exception is closed. Raises UserError and StuckError."""
        key = (options, _environment())
        idle = next((each for each in reversed(self._idle) if each.key == key), None)
        if idle:
            self._idle.remove(idle)
        lent = idle or await asyncio.to_thread(ScenarioConsole.of, options, self._functions)
        try:
            async with starting(lent.console, seconds):
                await (lent.reset() if idle else lent.start())
            yield lent
        except BaseException:
            await lent.console.close()
            raise
        self._idle.append(lent)
        if len(self._idle) > self._keep:
            await self._idle.pop(0).console.close()

    async def model(self, options: Options, name: str | None) -> Model:
        """Gives the model that all consoles with these settings share, in one litellm process. Raises ModelError."""
        files = (trust.config_path(options), *filter(Path.is_file, env_files(options)))
        key = (files, options.model, options.api_base, _environment())
        if key not in self._models:
            self._models[key] = ModelSelector(Config(replace(options, plugins=(), mcp=())), Events(), interactive=False)
        model = await self._models[key].get(name)
        if model.name != "builtin":
            with suppress(ProcessError):  # the first request will report it
                await self._models[key].process.providers([])  # so that litellm's start is no model's latency
        return model

    async def close(self) -> None:
        closing = [*(idle.console.close() for idle in self._idle), *(each.close() for each in self._models.values())]
        self._idle = []
        self._models = {}
        await asyncio.gather(*closing)


def _environment() -> Hashable:
    """Gives the environment as a key, since a process keeps the one that it began with."""
    return frozenset(item for item in os.environ.items() if item[0] != "PYTEST_CURRENT_TEST")
