"""Runs a probe from start to end, and reports on it."""

import hashlib
import json
import re
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.chat.roles import DEFAULT_ROLE
from tui_console.checks.findings import Finding
from tui_console.checks.probe.consoles import probing_console
from tui_console.checks.probe.plan import Plan, is_elsewhere, select
from tui_console.checks.probe.report import Report, ToolReport
from tui_console.checks.probe.server_probe import ServerProbe
from tui_console.checks.probe.shapes import ordinary, shape_of
from tui_console.checks.probe.starts import starts_for, tested_calls
from tui_console.checks.probe.tool_probe import ToolProbe
from tui_console.checks.scenarios.recording.saving import path_for, save_steps
from tui_console.config.config import Config
from tui_console.config.options import Options
from tui_console.config.tables.server import ServerSettings
from tui_console.console.console import Console
from tui_console.servers.server import Server
from tui_console.tools.call import Call
from tui_console.tools.tool import Json

_NOT_SAVED = ("slow", "large-result")
"""No scenario could fail on these."""


async def probe(options: Options, plan: Plan, on_progress: Callable[[str], object]) -> Report:
    """Probe the tools, and then the servers' protocol. Raises UserError."""

    def changes(settings: ServerSettings) -> Json:
        if is_elsewhere(settings) and not plan.targets:
            return {"enabled": False}
        return {"command": None} if settings.url and plan.is_beside_a_console else {}

    report = Report(plan.seed)
    servers: dict[str, ServerProbe] = {}
    began = time.monotonic()
    async with AsyncExitStack() as cleanup:
        async with probing_console(_narrowed(options, plan), changes) as console:
            start_timeout = plan.timeout / 2 + 5 * (time.monotonic() - began)
            console.switch_role(options.role or DEFAULT_ROLE)
            if wrong := console.check_names():
                raise UserError("\n".join(wrong))
            selection = select(console, plan)
            report.skipped = selection.skipped
            for source in selection.sources:
                if source.state != "ready" and (failure := source.failure):
                    report.not_started.append(Finding(source.name, "start", "error", str(failure)))
                elif isinstance(source, Server):
                    servers[source.name] = ServerProbe(options, source, plan.timeout, start_timeout)
                    cleanup.push_async_callback(servers[source.name].stop)
            tested = tested_calls(options.folder)
            for number, tool in enumerate(selection.tools, 1):
                on_progress(f"{tool.id} ({number} of {len(selection.tools)})")
                starts = starts_for(tool, console.toolbox.sources[tool.source], tested, options.folder)
                report.tools.append(await ToolProbe(console.toolbox, tool, plan).run(starts))
                if tool.source in servers and tool.is_read_only and _always_answers(report.tools[-1]):
                    arguments = ordinary(shape_of(tool.schema, tool.schema))
                    servers[tool.source].begin({"name": tool.name, "arguments": arguments})
            if plan.save:
                failed = (each for probed in report.tools for each in probed.failed_calls.items())
                report.saved = [_save(console, *each) for each in failed if each[0].rule not in _NOT_SAVED]
        for name, server in servers.items():
            on_progress(f"the protocol of {name}")
            report.servers.append(await server.finish())
    return report


def _narrowed(options: Options, plan: Plan) -> Options:
    """Start only the sources that are named, where the config shows that the names are sources."""
    config = Config(options)
    names = list(dict.fromkeys(target.partition(".")[0] for target in plan.targets))
    are_sources = names and all(name in config.servers or name in config.plugins for name in names)
    return replace(options, only=names) if are_sources else options


def _always_answers(report: ToolReport) -> bool:
    return not any(finding.rule in ("crash", "hang", "slow") for finding in report.findings)


def _save(console: Console, finding: Finding, call: Call) -> Path:
    """Write a scenario that fails until the fault is mended. The same fault always gets the same file."""
    digest = hashlib.sha256(json.dumps(finding.arguments, sort_keys=True).encode()).hexdigest()[:6]
    tool = re.sub(r"\W", "-", finding.tool)[:60]
    name = f"probe-{tool}-{finding.rule}-{digest}"
    if (path := path_for(name, console.config.options.folder)).exists():
        return path
    step: Json = {"call": finding.tool, "arguments": finding.arguments}
    step |= {"error": True} if finding.rule == "accepts-invalid" else {"may_refuse": True}
    if finding.rule == "hang":
        step["max_ms"] = max(1000, int(round(call.ms, -3)))  # the time after which it was stopped
    return save_steps(console, name, [step], description=f"Found by probe: {finding.message}")
