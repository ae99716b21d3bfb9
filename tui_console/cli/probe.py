"""The `probe` command."""

import argparse

from tui_console.base.errors import UserError
from tui_console.checks.findings import as_text
from tui_console.checks.probe.plan import Plan
from tui_console.checks.probe.run import probe
from tui_console.cli.headless import require_trust
from tui_console.cli.output import show, show_json, show_status, warn
from tui_console.config.options import Options


async def probe_command(args: argparse.Namespace, options: Options) -> int:
    require_trust(options)
    if args.inputs < 1 or not args.timeout > 0:
        raise UserError("--inputs and --timeout should be above 0.")
    plan = Plan(args.names, args.yes, args.seed, args.inputs, args.timeout, args.save)
    try:
        report = await probe(options, plan, lambda text: show_status(f"Probing {text}…"))
    finally:
        show_status("")
    if args.json:
        show_json(report.to_json())
    else:
        if overview := report.overview():
            show("\n".join([*overview, ""]))
        if report.has_evidence:
            show(as_text(report.findings, report.checked))
    if report.skipped:
        warn("To probe what was skipped, name it and add --yes. It is then called with made-up values.")
    if not report.has_evidence:
        warn("Nothing was probed. Give your tools with --plugin, --mcp or --trust, and mark those that only read.")
    return int(not report.has_evidence or any(finding.severity == "error" for finding in report.findings))
