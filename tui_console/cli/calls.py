"""`run` and `call`."""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from tui_console.base.errors import UserError
from tui_console.base.text import brief, duration, one_line
from tui_console.cli.headless import headless_console, report_failures, require_trust, settle
from tui_console.cli.output import show, show_json, show_result, warn
from tui_console.config.options import Options
from tui_console.tools import typed
from tui_console.tools.call import Call
from tui_console.tools.events import CallEnded, Event
from tui_console.tools.tool import Json

if TYPE_CHECKING:
    from tui_console.console.console import Console


async def run_command(args: argparse.Namespace, options: Options) -> int:
    from tui_console.models.llm.launch import prelaunch

    if not all(prompt.strip() for prompt in args.prompts):
        raise UserError("a prompt is empty")
    require_trust(options)
    async with headless_console(args, options, process=prelaunch(options)) as console:
        await settle(console)
        if not args.json:
            console.events.subscribe(_narrate)
        for prompt in args.prompts:
            turn = await console.chat.say(prompt)
            if args.json:
                failure = {"error": turn.error} if turn.error else {}
                show_json({"answer": turn.answer, "calls": [call.to_json() for call in turn.calls], **failure})
            if turn.error:
                warn(turn.error)
                return 1
    return 0


def _narrate(event: Event) -> None:
    """Print answers to stdout and calls to stderr. Only a terminal gets a stream, as a model may take text back."""
    from tui_console.chat.events import ExchangeEnded, Streamed
    from tui_console.models.protocol import Text

    match event:
        case Streamed(exchange, Text() as delta) if not exchange.aside and sys.stdout.isatty():
            show(f"\n{delta.text}" if delta.replaces else delta.text, end="")
        case ExchangeEnded(exchange) if not exchange.aside:
            text = exchange.reply.message.text if exchange.reply else "".join(exchange.streamed)
            unseen = "" if sys.stdout.isatty() else text
            show(unseen, end="\n" if text and not text.endswith("\n") else "")
        case CallEnded(call):
            outcome = duration(call.ms) if call.ok else one_line(call.error or "")
            warn("  ".join(filter(None, [f"{'✓' if call.ok else '✗'} {call.tool}", brief(call.arguments), outcome])))


async def call_command(args: argparse.Namespace, options: Options) -> int:
    pairs, given = typed.split_words(args.pairs), _json_arguments(args.args)
    async with headless_console(args, options, wanted=args.tool) as console:
        call = await _call(console, args, pairs, given)
        assert call.result
        unavailable = call.state == "invalid" and not report_failures(console)
    in_detail = set(call.result.failure.detail.splitlines() if call.result.failure and not args.json else ())
    for line in call.logs:
        if line not in in_detail:
            warn(line)
    for flaw in call.result.flaws:
        warn(f"{call.tool}: {flaw}")
    if args.json:
        show_json(call.to_json())
    elif call.result.failure:
        warn(f"{call.result.failure.detail}\n{call.tool}: {call.result.failure.message}".lstrip("\n"))
    else:
        show_result(call.result)
    return 0 if call.ok else 2 if call.state == "invalid" and not unavailable else 1


async def _call(console: "Console", args: argparse.Namespace, pairs: dict[str, str], given: Json) -> Call:
    from tui_console.tools.toolbox import UnknownToolError

    if args.debug:
        console.plugins.debug()
    toolbox = console.toolbox
    try:
        tool = await toolbox.resolve(args.tool)
        if tool.id != args.tool:  # however slowly another source starts, it may have the same bare name
            await toolbox.settle()
            tool = toolbox.find(args.tool)
        arguments = given | typed.to_arguments(pairs, tool.schema, args.unchecked)
    except (UnknownToolError, UserError) as error:
        return toolbox.refuse(toolbox.begin(args.tool, given | pairs), str(error))
    return await toolbox.call(tool.id, arguments, args.unchecked)


def _json_arguments(text: str | None) -> Json:
    try:
        arguments = {} if text is None else json.loads(sys.stdin.buffer.read() if text == "-" else text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"--args is not JSON: {error}") from error
    if not isinstance(arguments, dict):
        raise UserError('--args must be a JSON object, such as {"city": "Oslo"}')
    return arguments
