"""`list`."""

import argparse

from tui_console.chat import roles
from tui_console.cli.headless import headless_console, settle
from tui_console.cli.output import show, show_json
from tui_console.config.options import Options
from tui_console.console.describe import describe_source
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Json, Tool

_FACTS = ("transport", "revision", "version", "serverInfo", "capabilities", "skipped")


async def list_command(args: argparse.Namespace, options: Options) -> int:
    async with headless_console(args, options) as console:
        well = await settle(console)
        if args.snapshot or args.check or args.breaking:
            from tui_console.cli.checks import guard_surface

            return guard_surface(args, console) if well else 1
        offered = {tool.id for tool in roles.allowed(console.role, console.toolbox)}
        sources = {
            source: [tool for tool in source.tools if tool.id in offered]
            for _, source in sorted(console.toolbox.sources.items())
        }
        if args.json:
            show_json({"sources": [_source_json(source, tools) for source, tools in sources.items()]})
        else:
            show("\n".join(describe_source(source, tools, details=True) for source, tools in sources.items()))
    return 0 if well else 1


def _source_json(source: ToolSource, tools: list[Tool]) -> Json:
    said = {key: source.facts.get(key) for key in _FACTS} | {"instructions": source.instructions}
    return {
        "name": source.name,
        "kind": source.kind,
        "state": source.state,
        "error": str(source.failure) if source.failure else None,
        "tools": list(map(_tool_json, tools)),
        **{key: value for key, value in (said | {"flaws": source.misdeclared}).items() if value},
    }


def _tool_json(tool: Tool) -> Json:
    said = {"annotations": tool.annotations or None, "outputSchema": tool.output_schema, "_meta": tool.meta or None}
    return {
        "name": tool.name,
        "description": tool.description,
        "schema": tool.schema,
        **{key: value for key, value in said.items() if value is not None},
    }
