"""`list`."""

import argparse

from tui_console.cli.headless import headless_console, settle
from tui_console.cli.output import show, show_json
from tui_console.config.options import Options
from tui_console.console.describe import describe_source


async def list_command(args: argparse.Namespace, options: Options) -> int:
    async with headless_console(args, options) as console:
        well = await settle(console)
        if args.snapshot or args.check:
            from tui_console.cli.checks import guard_surface

            return guard_surface(args, console) if well else 1
        offered = {tool.id for tool in console.offered}
        sources = {
            source: [tool for tool in source.tools if tool.id in offered]
            for _, source in sorted(console.toolbox.sources.items())
        }
        if args.json:
            entries = [
                {
                    "name": source.name,
                    "kind": source.kind,
                    "state": source.state,
                    "error": str(source.failure) if source.failure else None,
                    "tools": [{"name": t.name, "description": t.description, "schema": t.schema} for t in tools],
                }
                for source, tools in sources.items()
            ]
            show_json({"sources": entries})
        else:
            show("\n".join(describe_source(source, tools, details=True) for source, tools in sources.items()))
    return 0 if well else 1
