"""Carries out `serve`, `resource` and `prompt`."""

import argparse
import asyncio
from contextlib import closing
from dataclasses import asdict
from typing import Any

from tui_console.base.errors import UserError
from tui_console.base.text import one_line
from tui_console.cli.headless import headless_console, settle
from tui_console.cli.output import show, show_json, show_result, warn
from tui_console.config.options import Options
from tui_console.servers.errors import ServerError
from tui_console.tools import typed
from tui_console.tools.events import Event, SourceChanged


async def serve_command(args: argparse.Namespace, options: Options) -> int:
    from tui_console.servers.serve.client_user import ClientUser

    user = ClientUser()
    async with headless_console(args, options, user=None if args.yes else user, watch=True) as console:
        console.servers.switch_off()  # before any has started; one of them may be this very command
        from tui_console.servers.proxy.capture import Capture
        from tui_console.servers.serve.stdio_server import serve
        from tui_console.servers.serve.tool_list import served

        def report_failure(event: Event) -> None:
            source = console.toolbox.sources.get(event.name) if isinstance(event, SourceChanged) else None
            if source and source.failure and source in served(console.toolbox):
                warn(f"{source.name}: {source.failure}\n{source.failure.detail}".rstrip())

        async def report() -> None:
            await console.toolbox.settle()
            for name in console.toolbox.sources:
                report_failure(SourceChanged(name))
            console.events.subscribe(report_failure)
            for problem in console.check_names():
                warn(problem)
            if not served(console.toolbox):
                warn("No plugins to serve. Add one with --plugin or --trust, or name a bundled one with --only.")

        reporting = asyncio.create_task(report())
        with closing(Capture({"kind": "serve"}, console.config.secrets, args.capture)) as capture:
            await serve(console.toolbox, user, capture)
        reporting.cancel()
    return 0


async def resource_command(args: argparse.Namespace, options: Options) -> int:
    async with headless_console(args, options) as console:
        well = await settle(console)
        if args.uri is None:
            servers = console.servers.ready
            rows = {
                kind: [(s.name, entry) for s in servers for entry in getattr(s, kind)]
                for kind in ("resources", "templates")
            }
            _show_lists(rows, args.json)
            return 0 if well else 1
        try:
            result = await console.servers.owner_of(args.uri).read(args.uri)
        except ServerError as error:
            return _fail(error, {"uri": args.uri}, args.json)
    if args.json:
        images = [asdict(image) for image in result.images]
        mime = next((block["mimeType"] for block in result.blocks if block.get("mimeType")), None)
        shown = {"result": result.text, "images": images, "mimeType": mime, "contents": result.blocks}
        show_json({"uri": args.uri, "ok": True, **shown, "flaws": result.flaws, "error": None})
    else:
        for flaw in result.flaws:
            warn(f"{args.uri}: {flaw}")
        show_result(result)
    return 0


async def prompt_command(args: argparse.Namespace, options: Options) -> int:
    pairs = typed.split_words(args.pairs)
    async with headless_console(args, options) as console:
        well = await settle(console)
        if args.name is None:
            _show_lists(
                {"prompts": [(s.name, prompt) for s in console.servers.ready for prompt in s.prompts]}, args.json
            )
            return 0 if well else 1
        try:
            server, prompt = console.servers.find_prompt(args.name)
            arguments = typed.to_arguments(pairs, prompt.schema)
            if missing := [name for name in prompt.schema["required"] if name not in arguments]:
                raise UserError(f"{prompt.name} needs {' '.join(f'{name}=VALUE' for name in missing)}")
            messages = await server.get_prompt(prompt.name, arguments)
        except ServerError as error:
            return _fail(error, {"prompt": args.name}, args.json)
    if args.json:
        listed = [{"role": role, "text": text} for role, text in messages]
        show_json({"prompt": f"{server.name}.{prompt.name}", "ok": True, "messages": listed, "error": None})
    else:
        show("\n\n".join(f"{role}: {text}" for role, text in messages))
    return 0


def _show_lists(lists: dict[str, list[tuple[str, Any]]], as_json: bool) -> None:
    if as_json:
        show_json({kind: [{"server": name, **asdict(entry)} for name, entry in rows] for kind, rows in lists.items()})
        return
    for kind, rows in lists.items():
        for server, entry in rows:
            if kind == "prompts":
                label = f"{server}.{entry.name}({', '.join(entry.schema['properties'])})"
            else:
                label = f"{server}  {entry.uri}"
            show(f"{label}  {one_line(entry.description or entry.name, 100)}")


def _fail(error: ServerError, about: dict[str, str], as_json: bool) -> int:
    if as_json:
        show_json({**about, "ok": False, "error": str(error)})
    else:
        warn(f"{error.failure.detail}\n{error}".lstrip("\n"))
    return 1
