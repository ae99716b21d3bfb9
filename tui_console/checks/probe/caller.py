"""Makes calls that may never end, and brings the source back after each that did not."""

import asyncio
import time
from contextlib import suppress

import psutil

from tui_console.tools.call import Call
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Json, Result, Tool
from tui_console.tools.toolbox import Toolbox

LOOK_EVERY = 0.2
MAX_GROWTH = 1 << 30
"""A call is stopped once its process has taken this many more bytes, before the machine runs out of them."""


class SourceDownError(Exception):
    """The source cannot be started again."""


async def call_within(toolbox: Toolbox, tool: Tool, arguments: Json, seconds: float) -> Call:
    """Send the arguments as they are. A call that has to be stopped fails as a timeout. Raises SourceDownError."""
    source = toolbox.sources[tool.source]
    await ensure_up(toolbox, source)
    call = toolbox.begin(tool.id, arguments, is_unchecked=True)
    running = asyncio.create_task(toolbox.run(call))
    try:
        reason = await _reason_to_stop(running, seconds)
    finally:
        running.cancel()
    if reason:
        await asyncio.wait([running])
        call.result = Result.failed(reason, kind="timeout")
        await source.restart()
    return call


async def ensure_up(toolbox: Toolbox, source: ToolSource) -> None:
    """Wait for a source that is coming back, and start one that the supervisor has given up on."""
    if source.state != "ready":
        await toolbox.until(lambda: source.state != "starting")
    if source.state != "ready":
        await source.restart()
    if source.state != "ready":
        raise SourceDownError(f"It does not start again: {source.failure}")


async def _reason_to_stop(running: asyncio.Task[Call], seconds: float) -> str | None:
    deadline = time.monotonic() + seconds
    at_first: dict[int, int] = {}
    while not (await asyncio.wait([running], timeout=min(LOOK_EVERY, seconds)))[0]:
        if time.monotonic() >= deadline:
            return f"No answer within {seconds:g} s."
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                size = child.memory_info().rss
                if size - at_first.setdefault(child.pid, size) > MAX_GROWTH:
                    return f"Stopped, since it had taken over {MAX_GROWTH >> 30} GB of memory and not answered."
    return None
