"""The rows of the Plugins and MCP Servers panes."""

from pathlib import Path

from rich.text import Text
from textual.strip import Strip

from tui_console.base.text import one_line
from tui_console.servers.client.catalog import Resource, ServerPrompt, Template
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Location, Tool
from tui_console.ui.lines.blocks import Block, Paragraph, spread
from tui_console.ui.look import Look

Member = Tool | Resource | Template | ServerPrompt
MARKS = {
    "starting": ("◌", "muted"),
    "ready": ("●", "success"),
    "failed": ("✗", "error"),
    "reconnecting": ("↻", "warning"),
    "off": ("○", "muted"),
}
KINDS = {Resource: "resource", Template: "template", ServerPrompt: "prompt"}


class SourceRow(Block):
    """A source, or with `member` one of its tools, resources or prompts."""

    selectable = True

    def __init__(self, source: ToolSource, member: Member | None = None, remark: str = "", flagged: bool = False):
        """A row is `flagged` where lint has a finding."""
        self.source, self.member, self.remark, self.flagged = source, member, remark, flagged
        self.unfolded = False

    @property
    def key(self) -> tuple[str, type, str]:
        """The same across reloads."""
        return self.source.name, type(self.member), getattr(self.member, "uri", getattr(self.member, "name", ""))

    @property
    def location(self) -> Location | None:
        failure = self.source.failure
        own = self.member.location if isinstance(self.member, Tool) else None
        return own or (failure and failure.location) or self.source.location

    def draw(self, width: int, look: Look) -> list[Strip]:
        source, flag = self.source, Text("△ " * self.flagged, "warning")
        if self.member:
            name = Text(f"    {one_line(self.member.name)}", "muted" if self.remark == "off" else "")
            return [spread(name, flag + Text(self.remark or KINDS.get(type(self.member), ""), "muted"), width, look)]
        sign, style = MARKS[source.state]
        arrow = "▾" if self.unfolded else "▸" if source.tools else " "
        left = Text.assemble((f"{arrow} ", "muted"), (f"{sign} ", style), one_line(source.name))
        lines = [spread(left, flag + Text(self.remark, "muted" if source.state == "ready" else style), width, look)]
        for text, style in self._notes():
            lines += Paragraph(one_line(text, 3 * (width - 6)), style, "    ").draw(width, look)[:3]
        return lines

    def _notes(self) -> list[tuple[str, str]]:
        source, failure = self.source, self.source.failure
        link = " ".join(str(source.facts.get(key, "")) for key in ("transport", "revision")).strip()
        place = f"{Path(failure.location.path).name}:{failure.location.line} " if failure and failure.location else ""
        notes = [
            (link if source.state == "ready" else "", "muted"),
            (source.status, "warning"),
            (place + failure.message if failure else "", "error"),
            (f"↻ {source.change}" if source.change and source.state == "ready" else "", "accent"),
        ]
        return [note for note in notes if note[0]]
