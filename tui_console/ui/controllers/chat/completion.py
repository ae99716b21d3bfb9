"""Completes `/tool key=value` as it is typed."""

import json
import os
import re
from dataclasses import dataclass

from textual.content import Content
from textual.widgets import Static

from tui_console.base.text import one_line
from tui_console.console.console import Console
from tui_console.console.describe import summary, type_name
from tui_console.tools import schema
from tui_console.tools.events import Event
from tui_console.tools.tool import Json
from tui_console.tools.toolbox import UnknownToolError
from tui_console.ui.controllers.controller import Controller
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
    def __init__(self, console: Console, composer: Composer, choices: Static) -> None:
        self._console = console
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
        shared = os.path.commonprefix([candidate.line for candidate in self._candidates])  # noqa: RUF071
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
            names = {tool.id: summary(tool) for tool in self._console.toolbox.tools}
            names |= {key: f"prompt: {prompt.description}" for key, prompt in prompts.items()}
            found = [key for key in names if name.lower() in key.lower()]
            found = [key for key in found if re.search(rf"(?i)(^|\.){re.escape(name)}", key)] or found
            found.sort(key=lambda key: not key.startswith(name))
            return [Candidate(f"/{key} ", key, names[key]) for key in found]
        try:
            return _arguments(
                text, prompts[name].schema if name in prompts else self._console.toolbox.find(name).schema
            )
        except UnknownToolError:
            return []


def _arguments(text: str, root: Json) -> list[Candidate]:
    head, _, word = text.rpartition(" ")
    key, equals, start = word.partition("=")
    fields, needed = schema.properties(root, root), schema.required(root)
    if equals:
        values = [v if isinstance(v, str) else json.dumps(v) for v in schema.suggestions(fields.get(key), root)]
        return [Candidate(f"{head} {key}={v} ", v) for v in values if v.lower().startswith(start.lower())]
    return [
        Candidate(
            f"{head} {name}=",
            f"{name}=",
            f"{type_name(field, root)}{', required' if name in needed else ''}  {field.get('description', '')}",
        )
        for name, field in fields.items()
        if name.startswith(key) and f" {name}=" not in head
    ]
