"""Updates to resources."""

from tests.servers.support import scripted
from tests.support import until
from tui_console.tools.events import Notice


async def test_a_subscription_tells_of_updates_and_outlasts_a_restart(connect):
    console, server = await connect(scripted())

    async def touch():
        return (await console.toolbox.call("touch", {"uri": "notes://index"})).result.text

    await server.subscribe("notes://index", True)
    await server.restart()
    await until(lambda: sum("result for resources/subscribe" in frame.summary for frame in server.frames) == 2)
    assert await touch() == "True"
    await until(lambda: Notice("s: notes://index was updated.") in console.seen)
    await server.subscribe("notes://index", False)
    assert (await touch(), server.subscribed) == ("False", set())
