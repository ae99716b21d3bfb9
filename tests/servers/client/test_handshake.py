"""Agreeing on a revision and on capabilities."""

from tests.servers.support import scripted


async def test_an_old_server_is_never_sent_the_probe_that_would_kill_it(connect):
    _, server = await connect(scripted("fragile", system_message="Count in boxes."))
    assert (server.facts["transport"], server.facts["revision"]) == ("stdio", "2025-11-25")
    assert server.instructions == "Count in boxes.\n\nBe brief."


async def test_a_stateless_server_connects_by_default(connect):
    console, server = await connect(scripted("stateless"))
    assert server.facts["revision"] == "2026-07-28"
    assert (await console.toolbox.call("echo", {"text": "hi"})).result.text == "hi"


async def test_the_revision_can_be_switched(connect):
    console, server = await connect(scripted())
    console.save({("servers", "s", "protocol"): "2025-03-26"})
    await console.toolbox.settle()
    assert server.facts["revision"] == "2025-03-26"
    console.save({("servers", "s", "protocol"): "2026-07-28"})
    await console.toolbox.settle()
    assert 'No connection with protocol = "2026-07-28". Method not found' in server.failure.message
