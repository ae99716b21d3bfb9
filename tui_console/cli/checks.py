"""`test`, `lint`, and `list` with `--snapshot` or `--check`."""

import argparse
import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import TYPE_CHECKING

from tui_console.base.text import count
from tui_console.checks.findings import Finding, lines, totals
from tui_console.cli.headless import headless_console, settle
from tui_console.cli.output import show, show_json, warn
from tui_console.config.options import Options

if TYPE_CHECKING:
    from tui_console.console.console import Console


def test_command(args: argparse.Namespace, options: Options) -> int:
    from tui_console.checks.scenarios.pytest.launcher import run_pytest
    from tui_console.checks.scenarios.running.options import RunOptions

    switches = {
        name: getattr(args, name) for name in ("live", "update", "accept", "repeat", "strict", "min_pass", "jobs")
    }
    plan = RunOptions(options, models=args.model, **switches)
    if args.yes:
        warn("--yes has no effect here: a scenario approves only the calls that it lists.")
    for name in {"SIGTERM", "SIGHUP"}.intersection(dir(signal)):
        signal.signal(getattr(signal, name), signal.default_int_handler)
    with redirect_stdout(sys.stderr if args.json else sys.stdout):
        status, report = run_pytest(plan, args.paths, args.junit, args.keyword, args.workers)
    if args.json:
        show_json(report.to_json() | {"passed": status == 0})
    return status


async def lint_command(args: argparse.Namespace, options: Options) -> int:
    async with headless_console(args, options) as console:
        from tui_console.checks.lint.rules import lint

        well = await settle(console)
        findings, checked = await lint(console), len(console.offered)
    show_findings(findings, count(checked, "tool"), args.json)
    return int(not well or any(args.strict or finding.severity == "error" for finding in findings))


def show_findings(findings: Sequence[Finding], checked: str, as_json: bool) -> None:
    """Prints findings, and their totals in what was `checked`, such as "3 tools"."""
    if as_json:
        show_json({"findings": [finding.to_json() for finding in findings]})
    else:
        show("\n".join([*lines(findings), f"{totals(findings)} in {checked}."]))


def guard_surface(args: argparse.Namespace, console: "Console") -> int:
    from tui_console.checks import snapshots

    tools = snapshots.surface(console)
    if args.snapshot:
        snapshots.write_snapshot(args.snapshot, tools)
        result, text = {"tools": sorted(tools)}, f"Wrote {count(len(tools), 'tool')} to {args.snapshot}."
    else:
        result = asdict(snapshots.compare(snapshots.read_snapshot(args.check), tools))
        news = "; ".join(
            f"{verb} {', '.join(result[verb])}" for verb in ("added", "removed", "changed") if result[verb]
        )
        text = f"{result['diff']}\n\nThe tools differ from {args.check}: {news}. To accept that, use --snapshot."
        text = text if news else f"{count(len(tools), 'tool')}, as in {args.check}."
    if args.json:
        show_json(result)
    else:
        show(text)
    return int(bool(result.get("diff")))
