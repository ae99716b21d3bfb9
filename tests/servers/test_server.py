"""A server as a source: its resources, its prompts, and what its failures say."""

import asyncio

import psutil
import pytest

from tests.servers.support import SCRIPT, about, both_eras, can, scripted
from tests.support import until
from tui_console.servers.client.catalog import Resource
from tui_console.servers.errors import ServerError


async def test_a_failed_call_has_the_servers_traceback_beside_it(connect):
    console, _ = await connect(scripted())
    call = await console.toolbox.call("fail", {})
    assert (call.state, call.error) == ("failed", "the tool failed")
    await until(lambda: "KeyError: 'sku'" in call.logs)


@both_eras
async def test_resources_and_templates(connect, era):
    _, server = await connect(scripted(era))
    [template] = server.templates
    assert server.resources == (Resource("notes://index", "index", "All notes."),)
    assert (list(template.schema["properties"]), template.schema["required"]) == (["name", "page"], ["name"])
    assert (await server.read("notes://index")).text == "the text of notes://index"
    assert (await server.read(template.uri, {"name": "a/b c"})).text == "the text of notes://by/a%2Fb%20c"
    assert await server.complete(template.uri, "name", "sh") == ["shopping"]
    with pytest.raises(ServerError, match="'name' is a required property"):
        await server.read(template.uri, {})
    with pytest.raises(ServerError, match="Method not found"):
        await server.read("other://thing")


@both_eras
async def test_prompts_with_completion(connect, era):
    _, server = await connect(scripted(era))
    [prompt] = server.prompts
    assert prompt.schema["properties"]["city"] == {"type": "string", "description": "Where to."}
    assert await server.complete("trip", "city", "Os") == ["Oslo", "Osaka"]
    assert await server.get_prompt("trip", {"city": "Oslo"}) == [("user", "Plan a trip to Oslo.")]
    with pytest.raises(ServerError, match="'city' is a required property"):
        await server.get_prompt("trip", {})


async def test_the_script_is_what_an_editor_opens(connect):
    _, server = await connect(scripted())
    assert server.location.path == str(SCRIPT)


async def test_each_failure_has_its_kind(connect):
    console, _ = await connect(scripted())

    async def kind(tool, **arguments):
        return (await console.toolbox.call(tool, arguments)).result.failure.kind

    assert await kind("give", content=[], isError=True) == "refused"
    assert await kind("counted", count="many") == "protocol"
    assert (
        await kind("give", content=[{"type": "text", "text": "Error executing tool give"}], isError=True) == "exception"
    )
    assert await kind("die") == "crash"
    can("tools/call", {"error": {"code": -32603, "message": "Oops"}}, {"error": {"code": -32602, "message": "No"}})
    assert [await kind("echo"), await kind("echo")] == ["exception", "protocol"]


async def test_any_request_can_be_sent_as_it_is(connect):
    _, server = await connect(scripted("greet"))
    assert (await server.request("resources/list", {}))["resources"][0]["uri"] == "notes://index"
    with pytest.raises(ServerError) as refusal:
        await server.request("no/such", {})
    assert (refusal.value.code, server.stray_output) == (-32601, ["Welcome to my server!"])


async def test_a_crash_is_not_blamed_on_an_earlier_call(connect):
    console, server = await connect(scripted())
    await console.toolbox.call("fail", {})
    await until(lambda: "KeyError: 'sku'" in server.logs)
    pid = (await about(console))["pid"]
    call = console.toolbox.begin("hang", {})
    running = asyncio.create_task(console.toolbox.run(call))
    await until(lambda: "hanging" in call.logs)
    psutil.Process(pid).kill()
    assert "It said: hanging" in (await running).error
