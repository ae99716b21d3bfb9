"""`test`, `lint`, and `list` with `--snapshot` or `--check`."""

import argparse
import signal
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from tui_console.base.errors import UserError
from tui_console.base.text import count
from tui_console.checks.findings import as_text
from tui_console.cli.headless import headless_console, settle
from tui_console.cli.output import show, show_json, warn
from tui_console.config.options import Options
from tui_console.tools.tool import Json

if TYPE_CHECKING:
    from tui_console.console.console import Console


def test_command(args: argparse.Namespace, options: Options) -> int:
    from tui_console.checks.pytest.launcher import run_pytest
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
        from tui_console.checks.lint.linter import lint
        from tui_console.checks.sources import checked_sources, checked_tools

        well = await settle(console)
        if not (well or checked_sources(console)):
            warn("Nothing was checked, since no source of yours started.")
            if args.json:
                show_json({"findings": []})
            return 1
        findings, checked = await lint(console, args.ignore), count(len(checked_tools(console)), "tool")
    if args.json:
        show_json({"findings": [finding.to_json() for finding in findings]})
    else:
        show(as_text(findings, checked))
    return int(not well or any(args.strict or finding.severity == "error" for finding in findings))


def guard_surface(args: argparse.Namespace, console: "Console") -> int:
    from tui_console.checks.snapshots import snapshot
    from tui_console.checks.snapshots.comparing import compare_snapshots

    now = snapshot.take(console)
    if args.breaking and not args.check:
        raise UserError("--breaking goes with --check.")
    if args.snapshot:
        snapshot.write_snapshot(args.snapshot, now)
        names = {section: sorted(entries) for section, entries in now.items()}
        _show_either(names, f"Wrote {snapshot.summary(now)} to {args.snapshot}.", args.json)
        return 0
    stored = snapshot.read_snapshot(args.check)
    if not any(stored.values()):
        raise UserError(f"{args.check} holds nothing to compare with. Write it with --snapshot.")
    found = compare_snapshots(stored, now)
    parts = [f"{snapshot.summary(stored)}, as in {args.check}."]
    if found.changes:
        parts = [] if args.breaking else [found.diff]
        parts += ["\n".join(found.lines()), f"The tools differ from {args.check}: {found.summary()}"]
    _show_either(found.to_json(), "\n\n".join(parts), args.json)
    return int(bool(found.breaking if args.breaking else found.changes))


def _show_either(data: Json, text: str, as_json: bool) -> None:
    if as_json:
        show_json(data)
    else:
        show(text)
