"""Holds the Console and the parts that show it, and runs what the user asks for."""

import asyncio
import contextvars
import inspect
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tui_console.base import collector
from tui_console.base.errors import UserError
from tui_console.config import trust
from tui_console.console.console import Console
from tui_console.console.logfile import log_to_file
from tui_console.models.protocol import ModelError
from tui_console.servers.client.catalog import ServerError
from tui_console.tools.events import Event, Notice
from tui_console.tools.toolbox import UnknownToolError
from tui_console.ui.controllers.appearance import Appearance
from tui_console.ui.controllers.calls import Calls
from tui_console.ui.controllers.chats import Chats
from tui_console.ui.controllers.checks import Checks
from tui_console.ui.controllers.completion import Completion
from tui_console.ui.controllers.details import Details
from tui_console.ui.controllers.inspector import Inspector
from tui_console.ui.controllers.models import ModelChoices
from tui_console.ui.controllers.packages import Packages
from tui_console.ui.controllers.palette import Palette
from tui_console.ui.controllers.search import Search
from tui_console.ui.controllers.servers import ServerActions
from tui_console.ui.controllers.sources import Sources
from tui_console.ui.controllers.status import Status
from tui_console.ui.controllers.talk import Talk
from tui_console.ui.controllers.transcript import Transcript
from tui_console.ui.controllers.user import ScreenUser, ask_for_trust
from tui_console.ui.keys import Action

if TYPE_CHECKING:
    from tui_console.ui.app import ConsoleApp

EXPECTED = (UserError, ModelError, ServerError, UnknownToolError, OSError)


async def open_desk(app: "ConsoleApp") -> "Desk":
    if trust.needs_asking(app.options) and await ask_for_trust(app):
        trust.remember_trust(app.options.folder)
    return Desk(app, await asyncio.to_thread(_prepare, app, ScreenUser(app)))


def _prepare(app: "ConsoleApp", user: ScreenUser) -> Console:
    """All that would hold up the screen."""
    console = Console(app.options, user, interactive=True, process=app.process)
    if app.options.role:
        console.switch_role(app.options.role)
    log_to_file(console.config.secrets)
    _ = console.own_plugin, console.models
    return console


class Desk:
    def __init__(self, app: "ConsoleApp", console: Console) -> None:
        self.app, self.bench, self.console = app, app.workbench, console
        self._context = contextvars.copy_context()
        self._tasks: set[asyncio.Task[None]] = set()
        self._soon: set[Callable[[], object]] = set()
        self.details = Details(self)
        self.transcript, self.inspector = Transcript(self), Inspector(self)
        self.sources, self.status, self.appearance = Sources(self), Status(self), Appearance(self)
        self.talk, self.calls, self.chats, self.checks = Talk(self), Calls(self), Chats(self), Checks(self)
        self.models, self.servers, self.packages = ModelChoices(self), ServerActions(self), Packages(self)
        self.palette, self.completion, self.search = Palette(self), Completion(self), Search(self)
        self._unsubscribe = console.events.subscribe(lambda event: self._context.copy().run(self._show, event))
        self.bench.when_selected = lambda text: self.copy(text, "the selection")
        self.appearance.apply()
        for problem in (*console.config.problems, *console.config.skipped):
            self.tell(problem, "error")
        console.start()
        self.spawn(self._finish_starting)
        self.talk.take_over()

    def perform(self, action: Action) -> None:
        self.spawn(getattr(getattr(self, action.owner), action.name))

    def spawn(self, work: Callable[[], object]) -> asyncio.Task[None]:
        """Run a function, or a coroutine function, in the background. What goes wrong is said in the chat."""
        task = asyncio.create_task(self._guarded(work), context=self._context.copy())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def soon(self, work: Callable[[], object], delay: float = 0.03) -> None:
        """Run `work` once in a moment, however often this is called until then."""

        async def later() -> Any:
            await asyncio.sleep(delay)
            self._soon.discard(work)
            await self._guarded(work)

        if work not in self._soon:
            self._soon.add(work)
            self.spawn(later)

    def tell(self, text: str, level: Any = "info") -> None:
        self.console.events.emit(Notice(text, level))

    def copy(self, text: str, what: str) -> None:
        self.app.copy_to_clipboard(text)
        self.status.flash(f"Copied {what}")

    async def close(self) -> None:
        self._unsubscribe()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self.chats.close()
        await self.console.close()

    def _show(self, event: Event) -> None:
        views = self.transcript, self.inspector, self.details, self.sources, self.status, self.appearance
        for part in (*views, self.checks, self.models):
            part.on_event(event)

    async def _guarded(self, work: Callable[[], object]) -> None:
        try:
            if inspect.isawaitable(outcome := work()):
                await outcome
        except EXPECTED as error:
            self.tell(str(error), "error")
        except Exception as error:
            logging.getLogger("tui_console").exception("An action failed")
            self.tell(f"Internal error: {error!r}. The traceback is in tuiconsole.log.", "error")

    async def _finish_starting(self) -> None:
        self.spawn(self.models.announce)
        await self.console.toolbox.settle_after_launch()
        collector.resume(collector.FOR_THE_SCREEN)
        await self.console.toolbox.settle()
        for problem in self.console.check_names():
            self.tell(problem, "error")
        for problem in self.console.unknown_disabled_tools():
            self.tell(problem, "warning")
