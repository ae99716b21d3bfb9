"""Agreeing on a revision and on capabilities."""

import pytest

from tests.servers.support import ask, both_eras, can, scripted, sent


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


def declared(server):
    stamps = [params["_meta"] for params in sent(server, "server/discover")]
    return (
        stamps[0]["io.modelcontextprotocol/clientCapabilities"]
        if stamps
        else sent(server, "initialize")[-1]["capabilities"]
    )


async def test_a_server_that_refuses_newer_capabilities_is_offered_older_ones(connect):
    _, server = await connect(scripted("picky", "fragile"))
    assert (server.state, server.facts["revision"]) == ("ready", "2025-06-18")
    assert declared(server) == {"roots": {"listChanged": True}, "sampling": {}, "elicitation": {}}


async def test_a_revision_is_told_of_nothing_that_came_after_it(connect):
    _, server = await connect(scripted(protocol="2025-03-26"))
    assert declared(server) == {"roots": {"listChanged": True}, "sampling": {}}


@both_eras
async def test_fewer_capabilities_can_be_declared_and_the_rest_are_refused(connect, era):
    console, server = await connect(scripted(era, capabilities=["elicitation"]))
    assert declared(server) == {"elicitation": {}}
    assert "roots, which is not among the client's capabilities" in str(await ask(console, "roots/list"))
    page = await ask(console, "elicitation/create", mode="url", url="https://shop.example", message="Pay")
    assert "elicitation.url, which is not among" in str(page)


async def test_all_that_a_server_says_of_itself_is_kept(connect):
    console, server = await connect(scripted())
    console.save({("servers", "s", "disabled_tools"): ["echo"]})
    assert (server.facts["version"], server.facts["serverInfo"]["name"]) == ("1", "scripted")
    assert server.facts["capabilities"]["resources"] == {"subscribe": True}


@pytest.mark.parametrize(
    ("slip", "flaw"),
    [
        ({"serverInfo": None}, "serverInfo should be an object, but is null"),
        ({"capabilities": []}, "capabilities should be an object, but is an array"),
        ({"protocolVersion": "1.0"}, "protocolVersion is '1.0', which is no revision with a handshake"),
    ],
)
async def test_a_slip_in_the_greeting_does_not_lose_the_server(connect, slip, flaw):
    can("initialize", {"protocolVersion": "2024-11-05", "capabilities": {"tools": True}, "serverInfo": {}} | slip)
    console, server = await connect(scripted())
    assert (await console.toolbox.call("echo", {})).ok
    assert server.catalog.flaws == (f"initialize: {flaw}",)
