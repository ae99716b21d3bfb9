"""Everything that the screen, the command line and the tests drive."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from tui_console.base.errors import UserError, suggestion
from tui_console.base.watcher import Watcher
from tui_console.chat import roles
from tui_console.chat.asker import Asker
from tui_console.chat.chat import Chat
from tui_console.config.config import NO_TOOLS, Config
from tui_console.config.options import Options
from tui_console.config.tables.model import RoleSettings
from tui_console.config.tables.source import SourceSettings
from tui_console.config.variables import env_files
from tui_console.console.events import SettingsChanged
from tui_console.console.host import ConsoleHost
from tui_console.console.reruns import Reruns
from tui_console.models.protocol import Model, ModelError
from tui_console.plugin_host.plugins import Plugins
from tui_console.servers.servers import Servers
from tui_console.sources.declaration import Declaration
from tui_console.sources.registry import Registry
from tui_console.tools.call import Call
from tui_console.tools.consent import Consent
from tui_console.tools.events import Events, Notice
from tui_console.tools.host import User
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Result, Tool
from tui_console.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from tui_console.models.llm.launch import ModelProcess
    from tui_console.models.selector import ModelSelector


CLOSE_LIMIT = 3.5
"""Seconds that closing may take in all. What has not ended by then is killed."""


@dataclass(frozen=True, kw_only=True)
class _OwnPlugin(Declaration):
    plugin: Callable[[], ToolSource] = field(compare=False)
    functions: Callable[[], Sequence[object]] = field(compare=False)

    def source(self, existing: ToolSource | None) -> ToolSource:
        return self.plugin()

    def may_have(self, tool: str) -> bool:
        return any(hasattr(functions, tool) for functions in self.functions())


class Key(NamedTuple):
    """A key of the screen, for `help`."""

    action: str
    label: str
    title: str


class StandIns(Protocol):
    """What answers in place of the model and of tools, as in a scenario."""

    @property
    def model(self) -> Model | None: ...

    def canned(self, call: Call) -> Result | None: ...


class Console:
    """An `interactive` console has somebody to sign in, to say "always", and to mend a source that keeps failing.

    It reloads on a save, as any other does with `watch`. Any thread may construct one.
    """

    def __init__(
        self,
        options: Options,
        user: User,
        interactive: bool = False,
        process: "ModelProcess | None" = None,
        stand_ins: StandIns | None = None,
        watch: bool = False,
        functions: Callable[["Console"], Sequence[object]] = lambda _: (),
        keys: Callable[[], Sequence[Key]] = lambda: (),
    ) -> None:
        """`functions` makes the objects whose `@tool` methods are the console's own functions."""
        self.keys = keys
        self._make_functions = functions
        self.config = Config(options)
        self.events = Events(self.config.secrets)
        self.watcher = Watcher(interactive or watch)
        self.consent = Consent(self.config, user, remember=interactive)
        self.toolbox = Toolbox(
            self.config, self.events, self.consent, stand_ins.canned if stand_ins else lambda _: None
        )
        self.is_interactive = interactive
        self._process = process
        self._stand_ins = stand_ins
        self.asker = Asker(self.events, self.config.secrets, self.model)
        self.chat = Chat(self.toolbox, self.asker, lambda: self.role)
        self.reruns = Reruns(self.toolbox)
        self.host = ConsoleHost(self.toolbox, self.asker, lambda texts: self.models.embedder.embed(texts))
        self.sources = Registry(self.toolbox, self.watcher, interactive, options.only)
        self.plugins = Plugins(self.config, self.sources, self.host)
        self.servers = Servers(self.config, self.sources, self.host)
        self.role_name = roles.DEFAULT_ROLE
        self.model_name = ""
        """The model that was last in use; empty until one has been chosen."""
        self.stand_in_model: Model | None = None
        """Answers in place of any other model, as a scenario's recording does."""
        self._chosen_model = options.model

    @cached_property
    def models(self) -> "ModelSelector":
        """Made at first use, which a single `call` mostly never comes to."""
        from tui_console.models.selector import ModelSelector

        return ModelSelector(self.config, self.events, self.is_interactive, self._process)

    @cached_property
    def functions(self) -> Sequence[object]:
        return self._make_functions(self)

    @cached_property
    def own_plugin(self) -> ToolSource:
        """Reading its schemas takes a while, so the screen asks for it on a thread before it calls `start`."""
        from tui_console.console.own_plugin import OwnPlugin

        return OwnPlugin(self.functions, self.toolbox, self.host)

    async def perform(self, function: str, **arguments: Any) -> str:
        """Run one of the console's own functions for a key or the palette, outside the chat. Raises UserError."""
        tool = next(tool for tool in self.own_plugin.tools if tool.name == function)
        result = await self.own_plugin.call(tool, arguments, Call(tool.id, arguments))
        if result.failure:
            raise UserError(result.failure.message)
        return result.text

    def start(self, wanted: str | None = None) -> None:
        """Start the sources in the background; with `wanted`, only those that may have that tool."""
        own = _OwnPlugin(name="console", plugin=lambda: self.own_plugin, functions=lambda: self.functions)
        self.sources.start([lambda _: [own], self.servers.declare, self.plugins.declare], wanted)
        self.plugins.after_start()
        self._watch_settings()

    async def close(self) -> None:
        """End all that it started. This returns in time, whatever hangs."""
        parts = [self.reruns.close(), self.watcher.close(), self.sources.close()]
        if self._process or "models" in vars(self):
            parts.append(self.models.close())
        closing = [asyncio.create_task(part) for part in parts]
        try:
            await asyncio.wait(closing, timeout=CLOSE_LIMIT)
        finally:
            for task in closing:
                task.cancel()
            await asyncio.wait(closing, timeout=0.3)  # for them to kill what they waited for
            self.plugins.close()

    async def model(self) -> Model:
        """The model in use. Raises ModelError."""
        stand_in = self._stand_ins.model if self._stand_ins else self.stand_in_model
        model = stand_in or await self.models.get(self._chosen_model or self.role.model)
        if self.config.model_problem and model.name != "builtin":
            raise ModelError(f"No model is asked until the settings are mended. {self.config.model_problem}")
        if model.name != self.model_name:
            self.model_name = model.name
            self.events.emit(SettingsChanged())
        return model

    async def describe_model(self) -> str:
        """Give the name of the model in use, or say why there is none."""
        try:
            return (await self.model()).name
        except ModelError as error:
            return f"none ({error})"

    async def switch_model(self, name: str) -> bool:
        """Use another model, and tell whether the choice could be saved too. Raises ModelError."""
        await self.models.verify(name)
        self._chosen_model = name
        if is_saved := self.models.can_be_saved(name):
            self.save({("model", "name"): name})
        await self.model()
        return is_saved

    @property
    def roles(self) -> dict[str, RoleSettings]:
        return roles.SHIPPED_ROLES | self.config.roles

    @property
    def role(self) -> RoleSettings:
        return self.roles.get(self.role_name, NO_TOOLS)

    @property
    def offered(self) -> list[Tool]:
        return roles.offered(self.role, self.toolbox)

    def switch_role(self, name: str) -> None:
        if name not in self.roles:
            raise UserError(f"There is no role {name!r}.{suggestion(name, self.roles)} Roles: {', '.join(self.roles)}.")
        self.role_name = name
        if self.role.model:
            self._chosen_model = self.config.options.model
        self.events.emit(SettingsChanged())

    def check_names(self) -> list[str]:
        """Once the sources are up: what `--only` and the role name that does not exist."""
        known = self.toolbox.sources
        tools = [tool.id for tool in self.toolbox.tools]
        only = [name for name in self.config.options.only if name not in known]
        return [f"--only: there is no source named {name!r}." for name in only] + [
            f"roles.{self.role_name}.tools: there is no source or tool {name!r}.{suggestion(name, [*known, *tools])}"
            for name in ([] if self.config.options.only else roles.unmatched(self.role, self.toolbox))
        ]

    def unknown_disabled_tools(self) -> list[str]:
        """Name what `enabled_tools` and `disabled_tools` list in vain. A mistyped name there has no effect."""
        return [
            f"{source.section}.{source.name}.{key}: there is no tool {name!r}.{suggestion(name, names)}"
            for source in self.toolbox.sources.values()
            if source.state == "ready" and (names := [tool.name for tool in source.tools])
            for key, listed in self._tool_lists(source).items()
            for name in listed or ()
            if "*" not in name and name not in names
        ]

    def save(self, changes: dict[tuple[str, ...], Any]) -> None:
        """Change config.toml, and apply the change."""
        self.config.save(changes)
        self.apply_settings()

    def toggle(self, source: ToolSource, tool: Tool | None = None) -> None:
        """Switch a source, or one of its tools, off or on again."""
        table = (source.section, source.name)
        if tool:
            changes = SourceSettings.model_validate(self._tool_lists(source)).toggled(tool.name)
            self.save({(*table, key): value for key, value in changes.items()})
        elif source.name == "console":
            raise UserError("The console's own plugin stays on. You can switch its tools off one by one.")
        else:
            self.save({(*table, "enabled"): None if source.state == "off" else False})

    def apply_settings(self) -> None:
        self.sources.sync()
        self.models.sync()
        self._watch_settings()
        self.events.emit(SettingsChanged())

    def _tool_lists(self, source: ToolSource) -> dict[str, list[str] | None]:
        settings = self.config.source_settings(source.section, source.name)
        return settings.model_dump(include={"enabled_tools", "disabled_tools"})

    def _watch_settings(self) -> None:
        options = self.config.options
        named = options.folder / (options.config or "config.toml")
        self.watcher.watch("settings", [self.config.path, named, *env_files(options)], lambda _: self._reload())

    def _reload(self) -> None:
        known = self.config.problems + self.config.skipped
        name = self.config.model.name
        self.config.reload()
        if self.config.model.name != name:
            self._chosen_model = self.config.options.model
        for problem in self.config.problems + self.config.skipped:
            if problem not in known:
                self.events.emit(Notice(problem, "error"))
        self.apply_settings()
