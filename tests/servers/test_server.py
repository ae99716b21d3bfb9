"""A server as a source: its resources, its prompts, and what its failures say."""

import pytest

from tests.servers.support import SCRIPT, both_eras, scripted
from tests.support import until
from tui_console.servers.client.catalog import Resource, ServerError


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
