"""The status line."""

from textual.content import Content

from tui_console.base.text import count, one_line
from tui_console.chat.events import ExchangeEnded, TurnEnded, TurnStarted
from tui_console.console.events import SettingsChanged
from tui_console.models.providers.rules import tool_tokens
from tui_console.tools.events import Activity, Event, SourceChanged
from tui_console.ui.controllers.part import Part

FLASH_SECONDS = 2.5


def short(number: int) -> str:
    return f"{number / 1000:.1f}k" if number >= 1000 else str(number)


class Status(Part):
    def set_up(self) -> None:
        self._activities: dict[str, str] = {}
        self._tools: str | None = None

    def on_event(self, event: Event) -> None:
        if isinstance(event, Activity):
            self._activities[event.key] = event.text
        elif isinstance(event, SourceChanged | SettingsChanged):
            self._tools = None
        elif not isinstance(event, TurnStarted | TurnEnded | ExchangeEnded):
            return
        self.update()

    def update(self) -> None:
        self.desk.soon(self._draw)

    def flash(self, text: str) -> None:
        self._activities["flash"] = text
        self.update()
        self.desk.soon(self._end_flash, FLASH_SECONDS)

    def _end_flash(self) -> None:
        self._activities["flash"] = ""
        self.update()

    def _draw(self) -> None:
        console, total = self.console, self.console.asker.total
        if self._tools is None:
            tools = console.offered
            self._tools = f"{count(len(tools), 'tool')}, {short(sum(map(tool_tokens, tools)))} tokens"
        facts = [f"role {console.role_name}", self._tools]
        if total.input_tokens or total.output_tokens:
            facts.append(f"{short(total.input_tokens)} in, {short(total.output_tokens)} out")
        if total.cost:
            facts.append(f"${total.cost:.4f}")
        busy = [one_line(text) for text in (*self._activities.values(), self.desk.talk.activity) if text]
        line = Content(" · ").join(
            [
                Content.styled(one_line(console.model_name) or "no model yet", "bold $primary"),
                *(Content.styled(text, "$warning") for text in busy),
                *(Content(one_line(fact)) for fact in facts),
            ]
        )
        self.bench.status.update(line, layout=False)
