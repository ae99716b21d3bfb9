"""The status line: the model, what is going on, the role, the tools on offer and what the chat has cost."""

from textual.content import Content
from textual.widgets import Static

from tui_console.base.text import count, one_line
from tui_console.chat.events import ExchangeEnded, TurnEnded, TurnStarted
from tui_console.console.console import Console
from tui_console.console.events import SettingsChanged
from tui_console.models.providers.rules import tool_tokens
from tui_console.tools.events import Activity, Event, SourceChanged
from tui_console.ui.controllers.chat.turns import Turns
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.tasks import Tasks, WorkChanged
from tui_console.ui.events import Copied, Flash
from tui_console.ui.keys import clickable

FLASH_SECONDS = 2.5


def short(number: int) -> str:
    return f"{number / 1000:.1f}k" if number >= 1000 else str(number)


class Status(Controller):
    def __init__(self, console: Console, tasks: Tasks, line: Static, turns: Turns) -> None:
        self._console = console
        self._tasks = tasks
        self._line = line
        self._turns = turns
        self._activities: dict[str, str] = {}
        self._tools: str | None = None

    def on_event(self, event: Event) -> None:
        match event:
            case Activity(key, text):
                self._activities[key] = text
            case Copied(text, what):
                self._line.app.copy_to_clipboard(text)
                self._flash(f"Copied {what}")
            case Flash(text):
                self._flash(text)
            case SourceChanged() | SettingsChanged():
                self._tools = None
            case TurnStarted() | TurnEnded() | ExchangeEnded() | WorkChanged():
                pass
            case _:
                return
        self._tasks.soon(self._draw)

    def _flash(self, text: str) -> None:
        self._activities["flash"] = text
        self._tasks.soon(self._end_flash, FLASH_SECONDS)

    def _end_flash(self) -> None:
        self._activities["flash"] = ""
        self._draw()

    def _draw(self) -> None:
        console, total = self._console, self._console.asker.total
        if self._tools is None:
            tools = console.offered
            self._tools = f"{count(len(tools), 'tool')}, {short(sum(map(tool_tokens, tools)))} tokens"
        parts = [
            clickable(Content.styled(one_line(console.model_name) or "no model yet", "bold $primary"), "switch_model"),
            *(Content.styled(one_line(text), "$warning") for text in self._activities.values()),
            clickable(Content.styled(self._turns.activity, "$warning"), "cancel"),
            clickable(Content(one_line(f"role {console.role_name}")), "switch_role"),
            clickable(Content(self._tools), "run_tool"),
        ]
        if total.input_tokens or total.output_tokens:
            parts.append(Content(f"{short(total.input_tokens)} in, {short(total.output_tokens)} out"))
        if total.cost:
            parts.append(Content(f"${total.cost:.4f}"))
        self._line.update(Content(" · ").join([part for part in parts if part.plain]), layout=False)
