"""Holds what a probe found and how long each tool took, and gives that as text or JSON."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tui_console.base.text import count, duration
from tui_console.checks.findings import Finding
from tui_console.tools.call import Call
from tui_console.tools.tool import Json


@dataclass
class ToolReport:
    tool: str
    findings: list[Finding] = field(default_factory=list)
    failed_calls: dict[Finding, Call] = field(default_factory=dict)
    """The call behind each finding that has arguments."""
    calls: int = 0
    results: int = 0
    """How many calls gave a result. With none, only the tool's refusals were tested."""
    times: list[float] = field(default_factory=list)
    """The milliseconds of each valid call that was answered."""
    cut_short: str = ""
    """Why it did not get all its inputs."""

    @property
    def median_ms(self) -> float | None:
        return round(statistics.median(self.times), 1) if self.times else None

    @property
    def p95_ms(self) -> float | None:
        return round(sorted(self.times)[len(self.times) * 95 // 100], 1) if self.times else None


@dataclass
class ServerReport:
    server: str
    revisions: list[str] = field(default_factory=list)
    """Those that it speaks, each of which was checked."""
    findings: list[Finding] = field(default_factory=list)
    is_plugin: bool = False
    """It was loaded as a plugin, and so is started in one revision only."""


@dataclass
class Report:
    seed: int
    tools: list[ToolReport] = field(default_factory=list)
    servers: list[ServerReport] = field(default_factory=list)
    not_started: list[Finding] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    saved: list[Path] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        parts: Iterable[ServerReport | ToolReport] = (*self.servers, *self.tools)
        return [*self.not_started, *(finding for part in parts for finding in part.findings)]

    @property
    def has_evidence(self) -> bool:
        """Whether anything was tried. A probe that tried nothing has not passed."""
        return bool(self.tools or self.servers or self.not_started)

    @property
    def checked(self) -> str:
        """Say what was probed, as in "3 tools and 1 server"."""
        tools = f"{count(len(self.tools), 'tool')} ({count(sum(tool.calls for tool in self.tools), 'call')})"
        return f"{tools} and {count(len(self.servers), 'server')}" if self.servers else tools

    def overview(self) -> list[str]:
        """Give a line for each server, each tool, each reason for skipping, and each saved scenario."""
        lines = []
        for server in self.servers:
            hint = ". For its other revisions, give its command with --mcp." if server.is_plugin else ""
            lines.append(f"{server.server}: protocol checked in {', '.join(server.revisions)}{hint}")
        width = max((len(tool.tool) for tool in self.tools), default=0)
        for tool in self.tools:
            parts = [count(tool.calls, "call"), f"{tool.results} with a result"]
            if tool.median_ms is not None and tool.p95_ms is not None:
                parts += [f"median {duration(tool.median_ms)}", f"p95 {duration(tool.p95_ms)}"]
            if tool.cut_short:
                parts.append(f"stopped early, since {tool.cut_short}")
            lines.append(f"{tool.tool:{width}}  {', '.join(parts)}")
        if any(not tool.results and not tool.findings for tool in self.tools):
            lines.append(
                "A tool with no result refused every input. Save one good call as a test, and probe starts there."
            )
        for reason in dict.fromkeys(self.skipped.values()):
            lines.append(f"Skipped, {reason}: {', '.join(name for name, why in self.skipped.items() if why == reason)}")
        return [*lines, *(f"Saved {path}" for path in self.saved)]

    def to_json(self) -> Json:
        figures = ("tool", "calls", "results", "median_ms", "p95_ms")
        return {
            "findings": [finding.to_json() for finding in self.findings],
            "tools": [{name: getattr(tool, name) for name in figures} for tool in self.tools],
            "servers": [{"server": server.server, "revisions": server.revisions} for server in self.servers],
            "skipped": [{"tool": name, "reason": reason} for name, reason in self.skipped.items()],
            "saved": [str(path) for path in self.saved],
            "seed": self.seed,
        }
