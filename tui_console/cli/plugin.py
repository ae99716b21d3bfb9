"""Carries out `plugin new`, `pack`, `install` and `remove`."""

import argparse
import hashlib

from tui_console.base.errors import UserError
from tui_console.cli.output import show, show_json, warn
from tui_console.config.options import Options
from tui_console.tools.events import Activity, Event, Notice
from tui_console.tools.tool import Json


async def plugin_command(args: argparse.Namespace, options: Options) -> int:
    """No source is started, so an untrusted folder's config is simply not read."""
    from tui_console.console.console import Console
    from tui_console.console.unattended import Unattended

    if args.vendor and args.action != "pack":
        raise UserError("--vendor goes with `plugin pack`")
    console = Console(options, Unattended(args.yes))
    console.events.subscribe(_tell)
    plugins = console.plugins
    outcome: Json
    try:
        if args.action == "new":
            path = await plugins.new(args.target)
            outcome, text = {"path": str(path)}, f"Wrote {path}\nTry it: tuiconsole call {path.stem}.greet name=Ada"
        elif args.action == "pack":
            path = await plugins.pack(args.target, args.vendor)
            with path.open("rb") as file:
                checksum = hashlib.file_digest(file, "sha256").hexdigest()
            outcome, text = {"path": str(path), "sha256": checksum}, f'Wrote {path}\nsha256 = "{checksum}"'
        elif args.action == "install":
            names = await plugins.install(args.target)
            outcome, text = {"installed": names}, f"Installed {', '.join(names)}."
        else:
            await plugins.remove(args.target)
            outcome, text = {"removed": args.target}, f"Removed {args.target}."
    finally:
        await console.close()
    if args.json:
        show_json(outcome)
    else:
        show(text)
    return 0


def _tell(event: Event) -> None:
    if isinstance(event, Notice | Activity) and event.text:
        warn(event.text)
