"""The rows of the Plugins and MCP Servers panes."""

import textwrap
from dataclasses import dataclass
from pathlib import Path

from rich.text import Text
from textual.strip import Strip

from tui_console.base.text import one_line
from tui_console.servers.client.catalog import Resource, ServerPrompt, Template
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Location, Tool
from tui_console.ui.lines.blocks import Block, spread
from tui_console.ui.look import Look

MARKS = {
    "starting": ("◌", "muted"),
    "ready": ("●", "success"),
    "failed": ("✗", "error"),
    "reconnecting": ("↻", "warning"),
    "off": ("○", "muted"),
}
NOTE_LINES = 3
ROOMY = 26
"""From this width on, a server's row names its transport."""


@dataclass(frozen=True)
class LeftOut:
    """A tool that its source has, but that cannot be offered."""

    name: str
    description: str
    """Why not, and what cures it."""


Member = Tool | Resource | Template | ServerPrompt | LeftOut
SIGNS: dict[type, tuple[str, str]] = {
    Resource: ("≡", "primary"),
    Template: ("≡", "accent"),
    ServerPrompt: ("»", "primary"),
    LeftOut: ("!", "warning"),
}


@dataclass(eq=False)
class BundledRow(Block):
    """Stands for all the plugins that come with the console."""

    remark: str
    is_dim: bool
    is_unfolded: bool
    selectable = True

    @property
    def key(self) -> object:
        return "bundled"

    def draw(self, width: int, look: Look) -> list[Strip]:
        left = Text.assemble(("▾ " if self.is_unfolded else "▸ ", "muted"), ("bundled", "muted" if self.is_dim else ""))
        return [spread(left, Text(self.remark, "muted"), width, look)]


@dataclass(eq=False)
class SourceRow(Block):
    """A source, or with `member` one of its tools, resources or prompts."""

    source: ToolSource
    member: Member | None = None
    remark: str = ""
    is_flagged: bool = False
    """Lint has a finding."""
    is_dim: bool = False
    """The model is offered none of it."""
    is_unfolded: bool = False
    selectable = True

    @property
    def key(self) -> object:
        member = self.member
        name = member.uri if isinstance(member, Resource | Template) else member.name if member else ""
        return self.source.name, type(member), name

    @property
    def location(self) -> Location | None:
        failure = self.source.failure
        own = self.member.location if isinstance(self.member, Tool) else None
        return own or (failure and failure.location) or self.source.location

    @property
    def folds(self) -> bool:
        return self.source.state == "ready" or bool(self.source.tools)

    def estimate(self, width: int) -> int:
        notes = [] if self.member else self._notes()
        return 1 + sum(min(1 + len(text) // max(width - 6, 1), NOTE_LINES) for text, _ in notes)

    def draw(self, width: int, look: Look) -> list[Strip]:
        source = self.source
        indent = "  " if source.bundled else ""
        flag = ("△ " if self.is_flagged else "", "warning")
        name = (one_line((self.member or source).name), "muted" if self.is_dim else "")
        if self.member:
            right = Text.assemble(flag, (self.remark, "muted"))
            right.rstrip()
            left = Text.assemble(indent, "  ", SIGNS.get(type(self.member), " "), " ", name)
            return [spread(left, right, width, look)]
        sign, style = MARKS[source.state]
        arrow = "  " if not self.folds else "▾ " if self.is_unfolded else "▸ "
        left = Text.assemble(indent, (arrow, "muted"), (f"{sign} ", style), name)
        transport = source.facts.get("transport") if source.state == "ready" and width >= ROOMY else None
        remark = f"{transport} {self.remark:>3}" if transport else f"{self.remark:>2}"
        right = Text.assemble(flag, (remark, "muted" if source.state == "ready" else style))
        lines = [spread(left, right, width, look)]
        room = max(width - len(indent) - 4, 4)
        for text, style in self._notes():
            wrapped = textwrap.wrap(one_line(text), room, max_lines=NOTE_LINES, break_on_hyphens=False, placeholder="…")
            lines += [spread(Text(f"{indent}    {line}", style), Text(), width, look) for line in wrapped]
        return lines

    def _notes(self) -> list[tuple[str, str]]:
        source, failure, is_ready = self.source, self.source.failure, self.source.state == "ready"
        link = " ".join(str(source.facts.get(key, "")) for key in ("transport", "revision")).strip()
        place = f"{Path(failure.location.path).name}:{failure.location.line} " if failure and failure.location else ""
        missing = ", ".join(tool.name for tool in left_out(source))
        notes = [
            (link if is_ready and self.is_unfolded else "", "muted"),
            (source.status, "warning"),
            (place + failure.message if failure else "", "error"),
            (f"not offered: {missing}" if missing and not self.is_unfolded else "", "warning"),
            (f"↻ {source.change}" if source.change and is_ready else "", "accent"),
        ]
        return [note for note in notes if note[0]]


def left_out(source: ToolSource) -> list[LeftOut]:
    kept = {tool.name for tool in source.tools} if source.misdeclared else set()
    tools = [LeftOut(name, why) for name, why in source.misdeclared.items() if name not in kept]
    return tools + [LeftOut(sentence.partition(": ")[0], sentence) for sentence in source.facts.get("skipped", ())]
