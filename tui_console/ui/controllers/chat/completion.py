"""Completes `/tool key=value` as it is typed."""

import json
import re
from dataclasses import dataclass

from textual.content import Content
from textual.widgets import Static

from tui_console.base.text import one_line
from tui_console.console.console import Console
from tui_console.console.describe import summary, type_name
from tui_console.console.diff import shared_start
from tui_console.tools import schema
from tui_console.tools.events import Event
from tui_console.tools.tool import Json
from tui_console.tools.toolbox import UnknownToolError
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.functions import short_names
from tui_console.ui.controllers.settings.models import ModelActions
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.events import CompletionAsked, Edited
from tui_console.ui.panes.composer import Composer

SHOWN = 7


@dataclass(frozen=True)
class Candidate:
    line: str
    """The whole input, once completed."""
    label: str
    detail: str = ""


class Completion(Controller):
    def __init__(
        self, console: Console, tasks: Tasks, composer: Composer, choices: Static, models: ModelActions
    ) -> None:
        self._console = console
        self._tasks = tasks
        self._models = models
        self._composer = composer
        self._choices = choices
        self._candidates: list[Candidate] = []
        self._at: int | None = None
        """The candidate that is in the input, while Tab goes through them."""

    def on_event(self, event: Event) -> None:
        if isinstance(event, Edited | CompletionAsked):
            self._refresh()
        if isinstance(event, CompletionAsked) and self._candidates:
            self._complete()

    def _refresh(self) -> None:
        text = self._composer.text
        if self._at is None or self._candidates[self._at].line != text:
            self._candidates = self._find(text)
            self._at = None
        first = max(0, (self._at or 0) - SHOWN + 1)
        lines = [
            Content.assemble(
                (f" {one_line(candidate.label)} ", "reverse $primary" if number == self._at else "$primary"),
                (f" {one_line(candidate.detail)}", "$muted"),
            )
            for number, candidate in enumerate(self._candidates[first : first + SHOWN], first)
        ]
        if more := len(self._candidates[first + SHOWN :]):
            lines.append(Content.styled(f" and {more} more", "$muted"))
        if lines or self._choices.display:
            self._choices.display = bool(lines)
            self._choices.update(Content("\n").join(lines))

    def _complete(self) -> None:
        lines = [candidate.line for candidate in self._candidates]
        shared = lines[0][: shared_start(min(lines), max(lines))]
        if self._at is None and len(shared) > len(self._composer.text):
            self._composer.put(shared)
        else:
            self._at = 0 if self._at is None else (self._at + 1) % len(self._candidates)
            self._composer.put(self._candidates[self._at].line)

    def _find(self, text: str) -> list[Candidate]:
        if not text.startswith("/") or "\n" in text or len(text) > 1000:
            return []
        name, space, _ = text[1:].partition(" ")
        prompts = {key: prompt for key, (_, prompt) in self._console.servers.prompts.items()}
        if not space:
            return _names(
                name, self._tool_names() | {key: f"prompt: {each.description}" for key, each in prompts.items()}
            )
        try:
            return _arguments(text, prompts[name].schema if name in prompts else self._schema_of(name))
        except UnknownToolError:
            return []

    def _tool_names(self) -> dict[str, str]:
        """Each name with its summary: the user's tools, then the short names, then the bundled tools."""
        toolbox = self._console.toolbox
        own = {tool.id: tool for tool in toolbox.tools if not toolbox.sources[tool.source].bundled}
        short = short_names(self._console)
        bundled = {tool.id: tool for tool in toolbox.tools if tool.id not in own and tool not in short.values()}
        return {name: summary(tool) for name, tool in (own | short | bundled).items()}

    def _schema_of(self, name: str) -> Json:
        tool = short_names(self._console).get(name) or self._console.toolbox.find(name)
        if tool.id != "console.switch_model":
            return tool.schema
        if not self._models.known:
            self._tasks.soon(self._list_models, 0)
        return {"properties": {"name": {"type": "string", "examples": self._models.known}}}

    async def _list_models(self) -> None:
        await self._models.names()
        self._refresh()


def _names(typed: str, summaries: dict[str, str]) -> list[Candidate]:
    found = [name for name in summaries if typed.lower() in name.lower()]
    found = [name for name in found if re.search(rf"(?i)(^|\.){re.escape(typed)}", name)] or found
    found.sort(key=lambda name: not name.startswith(typed))
    return [Candidate(f"/{name} ", name, summaries[name]) for name in found]


def _arguments(text: str, root: Json) -> list[Candidate]:
    head, _, word = text.rpartition(" ")
    key, equals, start = word.partition("=")
    fields, needed = schema.properties(root, root), schema.required(root)
    if equals:
        return _values(f"{head} {key}=", start, fields.get(key), root)
    if (
        len(fields) == 1
        and " " not in head
        and (values := _values(f"{head} ", word, next(iter(fields.values())), root))
    ):
        return values  # the only argument needs no key
    return [
        Candidate(
            f"{head} {name}=",
            f"{name}=",
            f"{type_name(field, root)}{', required' if name in needed else ''}  {field.get('description', '')}",
        )
        for name, field in fields.items()
        if name.startswith(key) and f" {name}=" not in head
    ]


def _values(before: str, start: str, field: Json | None, root: Json) -> list[Candidate]:
    values = [each if isinstance(each, str) else json.dumps(each) for each in schema.suggestions(field, root)]
    found = [value for value in values if value.lower().startswith(start.lower())]
    found = found or [value for value in values if f"/{start.lower()}" in value.lower()]
    return [Candidate(f"{before}{value} ", value) for value in found]
