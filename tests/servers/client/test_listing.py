"""A server's lists."""

from tests.servers.support import both_eras, scripted


async def test_only_a_tool_that_declares_itself_harmless_needs_no_approval(connect):
    _, server = await connect(scripted())
    assert {tool.name for tool in server.tools if not tool.needs_approval} == {"echo", "about"}


@both_eras
async def test_all_pages_are_listed_once_and_a_malformed_tool_is_named(connect, era):
    _, server = await connect(scripted("pages", era))
    names = [tool.name for tool in server.tools]
    assert server.state == "ready"
    assert len(names) == len(set(names))
    assert {"echo", "spawn", "untyped"} <= set(names)
    assert server.failure.message.startswith("Left out as malformed: broken (inputSchema")


async def test_a_tool_added_later_can_be_called_next(connect):
    console, server = await connect(scripted())
    await console.toolbox.call("grow", {})
    assert (await console.toolbox.call("grown", {"text": "new"})).result.text == "new"
    assert server.change == "added grown"


async def test_a_server_without_prompts_list_stays_connected(connect):
    _, server = await connect(scripted("no-prompts"))
    assert (server.state, server.failure, server.prompts) == ("ready", None, ())
    assert "prompts/list failed: Method not found (error -32601)" in server.logs
