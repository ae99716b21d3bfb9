"""Runs a probe from start to end, and reports on it."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.base.text import count, duration
from tui_console.checks.findings import Finding
from tui_console.checks.probe.consoles import probing_console
from tui_console.checks.probe.plan import Plan, is_elsewhere, select
from tui_console.checks.probe.server_probe import ServerProbe, ServerReport
from tui_console.checks.probe.shapes import ordinary, shape_of
from tui_console.checks.probe.starts import starts_for, tested_calls
from tui_console.checks.probe.tool_probe import ToolProbe, ToolReport
from tui_console.config.config import Config
from tui_console.config.options import Options
from tui_console.config.tables.server import ServerSettings
from tui_console.console.console import Console
from tui_console.servers.server import Server
from tui_console.tools.tool import Json, Tool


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
        lines = [f"{server.server}: protocol checked in {', '.join(server.revisions)}" for server in self.servers]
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


async def probe(options: Options, plan: Plan, on_progress: Callable[[str], object]) -> Report:
    """Probe the tools, and then the servers' protocol. Raises UserError."""

    def changes(settings: ServerSettings) -> Json:
        if is_elsewhere(settings) and not plan.targets:
            return {"enabled": False}
        return {"command": None} if settings.url and plan.is_beside_a_console else {}

    report = Report(plan.seed)
    began = time.monotonic()
    async with probing_console(_narrowed(options, plan), changes) as console:
        start_timeout = plan.timeout / 2 + 5 * (time.monotonic() - began)
        if wrong := console.check_names():
            raise UserError("\n".join(wrong))
        selection = select(console.toolbox, plan)
        report.skipped = selection.skipped
        for source in selection.sources:
            if source.state != "ready" and (failure := source.failure):
                finding = Finding(source.name, "start", "error", failure.message, location=failure.location)
                report.not_started.append(finding)
        servers = [source for source in selection.sources if isinstance(source, Server) and source.state == "ready"]
        tested = tested_calls(options.folder)
        for number, tool in enumerate(selection.tools, 1):
            on_progress(f"{tool.id} ({number} of {len(selection.tools)})")
            starts = starts_for(tool, console.toolbox.sources[tool.source], tested, options.folder)
            report.tools.append(await ToolProbe(console.toolbox, tool, plan).run(starts))
        if plan.save:
            report.saved = [_save(console, finding, plan) for finding in report.findings if _is_savable(finding)]
    sound = [tool for tool, probed in zip(selection.tools, report.tools, strict=True) if _is_sound(probed)]
    for server in servers:
        on_progress(f"the protocol of {server.name}")
        call = _harmless_call([tool for tool in sound if tool.source == server.name and tool.is_read_only])
        report.servers.append(await ServerProbe(options, server, plan.timeout, start_timeout, call).run())
    return report


def _narrowed(options: Options, plan: Plan) -> Options:
    """Start only the sources that are named, where the config shows that the names are sources."""
    config = Config(options)
    names = list(dict.fromkeys(target.partition(".")[0] for target in plan.targets))
    are_sources = names and all(name in config.servers or name in config.plugins for name in names)
    return replace(options, only=names) if are_sources else options


def _is_sound(report: ToolReport) -> bool:
    return not any(finding.rule in ("crash", "hang", "slow") for finding in report.findings)


def _harmless_call(tools: list[Tool]) -> Json | None:
    calls = ({"name": tool.name, "arguments": ordinary(shape_of(tool.schema, tool.schema))} for tool in tools)
    return next(calls, None)


def _is_savable(finding: Finding) -> bool:
    return finding.arguments is not None and (finding.severity == "error" or finding.rule == "accepts-invalid")


def _save(console: Console, finding: Finding, plan: Plan) -> Path:
    """Write a scenario that fails until the fault is mended. The same fault always gets the same file."""
    from tui_console.checks.scenarios.recording.saving import path_for as path_for
    from tui_console.checks.scenarios.recording.saving import save_steps

    digest = hashlib.sha256(json.dumps(finding.arguments, sort_keys=True).encode()).hexdigest()[:6]
    tool = "".join(letter if letter.isalnum() or letter == "_" else "-" for letter in finding.tool)[:60]
    name = f"probe-{tool}-{finding.rule}-{digest}"
    if (path := path_for(name, console.config.options.folder)).exists():
        return path
    step: Json = {"call": finding.tool, "arguments": finding.arguments}
    step |= {"error": True} if finding.rule == "accepts-invalid" else {"may_refuse": True}
    if finding.rule == "hang":
        step["max_ms"] = plan.timeout * 1000
    return save_steps(console, name, [step], description=f"Found by probe: {finding.message}")
