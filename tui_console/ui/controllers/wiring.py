"""Opens the Console, makes the controllers, and passes every event to each of them."""

import asyncio
import contextvars
from typing import TYPE_CHECKING

from tui_console.base import collector
from tui_console.checks.functions import all_functions
from tui_console.config import trust
from tui_console.config.options import Options
from tui_console.console.console import Console, Key
from tui_console.console.events import QuitAsked
from tui_console.console.logfile import log_to_file
from tui_console.tools.events import Event, Notice
from tui_console.ui.controllers.chat.completion import Completion
from tui_console.ui.controllers.chat.history import InputHistory
from tui_console.ui.controllers.chat.log import ChatLog
from tui_console.ui.controllers.chat.saved import ChatActions
from tui_console.ui.controllers.chat.search import Search
from tui_console.ui.controllers.chat.sending import Sending
from tui_console.ui.controllers.chat.server_content import ServerContent
from tui_console.ui.controllers.chat.turns import Turns
from tui_console.ui.controllers.checks.evals import Evals
from tui_console.ui.controllers.checks.lint import Lint
from tui_console.ui.controllers.checks.saving import SavingTests
from tui_console.ui.controllers.checks.tests import Tests
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.hints import Hints
from tui_console.ui.controllers.inspector.call_actions import CallActions
from tui_console.ui.controllers.inspector.call_list import CallList
from tui_console.ui.controllers.inspector.details import Details
from tui_console.ui.controllers.inspector.stored_pins import StoredPins
from tui_console.ui.controllers.palette import Palette
from tui_console.ui.controllers.questions import ScreenUser, ask_for_trust
from tui_console.ui.controllers.settings.appearance import Appearance
from tui_console.ui.controllers.settings.models import ModelActions
from tui_console.ui.controllers.sources.packages import PackageActions
from tui_console.ui.controllers.sources.plugin_settings import PluginSettings
from tui_console.ui.controllers.sources.probe import Probe
from tui_console.ui.controllers.sources.proxy import ProxiedCalls
from tui_console.ui.controllers.sources.server_actions import ServerActions
from tui_console.ui.controllers.sources.source_list import SourceList
from tui_console.ui.controllers.status import Status
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.controllers.tool_forms import ToolForms
from tui_console.ui.events import Invoked
from tui_console.ui.keys import LISTED, Handler, Keymap
from tui_console.ui.panes.workbench import Workbench
from tui_console.ui.shell import shell

if TYPE_CHECKING:
    from tui_console.models.llm.launch import ModelProcess


async def open_console(options: Options, yes: bool, keymap: Keymap, process: "ModelProcess | None") -> Console:
    """Ask for trust where that is due, and make the Console on a thread, since that would hold up the screen."""

    def keys() -> list[Key]:
        shown = sorted((each for each in LISTED if keymap.label(each.name)), key=lambda each: each.place)
        return [Key(each.name, keymap.label(each.name), f"{each.place}: {each.title}".lstrip(": ")) for each in shown]

    def make() -> Console:
        made = Console(options, user, interactive=True, process=process, functions=all_functions, keys=keys)
        if options.role:
            made.switch_role(options.role)
        log_to_file(made.config.secrets)
        _ = made.own_plugin, made.models
        return made

    if trust.screen_should_ask(options) and await ask_for_trust(options.folder):
        trust.remember_trust(options.folder)
    user = ScreenUser(yes, lambda: console)
    console: Console = await asyncio.to_thread(make)
    return console


class Session:
    """A started Console, on show in the workbench."""

    def __init__(self, workbench: Workbench, console: Console) -> None:
        self.console = console
        self.tasks = Tasks(console.events)
        self.handlers: dict[str, Handler] = workbench.handlers | workbench.composer.handlers
        """Those of all actions but the dialogs'."""
        self._controllers = self._make_controllers(workbench)
        for controller in self._controllers:
            self.handlers |= controller.handlers()
        context = contextvars.copy_context()
        self._unsubscribe = console.events.subscribe(lambda event: context.copy().run(self._pass_on, event))
        for problem in (*console.config.problems, *console.config.skipped):
            console.events.emit(Notice(problem, "error"))
        console.start()
        self.tasks.spawn(self._finish_starting)

    async def close(self) -> None:
        self._unsubscribe()
        await self.tasks.close()
        await asyncio.gather(*(each.close() for each in self._controllers), return_exceptions=True)
        await self.console.close()

    def _make_controllers(self, workbench: Workbench) -> list[Controller]:
        console, tasks, keymap = self.console, self.tasks, shell(workbench).keymap
        appearance = Appearance(console, tasks, shell(workbench), workbench.marker)
        details = Details(tasks, workbench.inspector)
        calls = CallList(console, workbench, details)
        forms = ToolForms(console, tasks)
        turns = Turns(console, tasks, keymap, workbench)
        models = ModelActions(console, tasks, keymap)
        lint = Lint(console, tasks)
        evals = Evals(console, tasks, keymap)
        sources = SourceList(console, tasks, keymap, workbench, details, lint, forms)
        servers = ServerActions(console, sources)
        proxied = ProxiedCalls(console, tasks, calls, details, sources, servers.add)
        call_actions = CallActions(console, tasks, calls, proxied.prepare)
        content = ServerContent(console, tasks, turns)
        return [
            appearance,
            details,
            calls,
            forms,
            turns,
            lint,
            evals,
            sources,
            servers,
            proxied,
            content,
            ChatLog(console, tasks, keymap, workbench, calls),
            Sending(console, tasks, workbench, turns, forms, content),
            InputHistory(console, tasks, workbench.composer),
            Completion(console, tasks, workbench.composer, workbench.choices, models),
            Search(workbench),
            ChatActions(console, turns),
            call_actions,
            StoredPins(console, tasks),
            SavingTests(console, keymap, call_actions),
            Tests(console, tasks, keymap, workbench, details, calls, forms, evals),
            models,
            Probe(console, tasks, sources, calls),
            PackageActions(console),
            PluginSettings(console, tasks, sources),
            Palette(console, tasks, keymap, workbench, self.handlers, forms, appearance, models),
            Status(console, tasks, workbench.status, turns),
            Hints(tasks, keymap, workbench, self.handlers),
        ]

    def _pass_on(self, event: Event) -> None:
        if isinstance(event, Invoked):
            self.tasks.spawn(self.handlers[event.action].run)
        elif isinstance(event, QuitAsked):
            self.handlers["quit"].run()
        for controller in self._controllers:
            controller.on_event(event)

    async def _finish_starting(self) -> None:
        await self.console.toolbox.settle_after_launch()
        collector.resume(collector.FOR_THE_SCREEN)
        await self.console.toolbox.settle()
        for problem in self.console.check_names():
            self.console.events.emit(Notice(problem, "error"))
        for problem in self.console.unknown_disabled_tools():
            self.console.events.emit(Notice(problem, "warning"))
