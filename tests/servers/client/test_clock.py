"""Timeouts, progress and cancellation."""

import asyncio

from tests.servers.support import scripted
from tests.support import until
from tui_console.tools.call import Progress


async def test_progress_shows_and_puts_off_the_timeout(connect):
    console, _ = await connect(scripted(timeout=2, start_timeout=60))
    call = await console.toolbox.call("work", {"steps": 25, "pause": 0.1})
    assert (call.result.text, call.progress) == ("finished", Progress(25, 25, "step 25"))


async def test_a_silent_call_times_out_and_the_server_is_told(connect):
    console, server = await connect(scripted(timeout=1, start_timeout=60))
    assert (
        await console.toolbox.call("hang", {})
    ).error == "Timed out: the server gave no answer for 1 s. The call may have run."
    await until(lambda: "told to stop" in server.logs)


async def test_cancelling_reaches_the_server(connect):
    console, server = await connect(scripted())
    call = console.toolbox.begin("hang", {})
    running = asyncio.create_task(console.toolbox.run(call))
    await until(lambda: "hanging" in call.logs)
    running.cancel()
    await until(lambda: "told to stop" in server.logs)
    assert call.state == "cancelled"
    assert call.frames[-1].summary == "notifications/cancelled"
