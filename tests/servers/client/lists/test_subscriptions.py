"""Updates to resources."""

from tests.servers.support import scripted
from tests.support import until
from tui_console.servers.client.lists import subscriptions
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


async def test_a_flood_of_updates_is_merged_and_unasked_ones_stay_in_the_wire_log(connect, monkeypatch):
    monkeypatch.setattr(subscriptions, "FIRST_QUIET", 0.3)
    console, server = await connect(scripted())

    def notices():
        return [event.text for event in console.seen if isinstance(event, Notice)]

    await server.subscribe("notes://index", True)
    await console.toolbox.call("touch", {"uri": "notes://indexes", "times": 1})
    assert (notices(), server.frames[-2].summary) == ([], "notifications/resources/updated")
    await console.toolbox.call("touch", {"uri": "notes://index/page-2", "times": 1000})
    await until(lambda: len(notices()) > 1)
    assert set(notices()) == {"s: notes://index was updated."}
    assert len(notices()) < 6
