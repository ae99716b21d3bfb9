"""A server's lists."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.servers.support import both_eras, can, scripted, sent
from tests.support import until
from tui_console.servers.client.fields import Fields
from tui_console.servers.client.lists import definitions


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


def entry(name, **fields):
    return {"name": name, "inputSchema": {"type": "object"}, **fields}


def names(server):
    return [tool.name for tool in server.tools]


@pytest.mark.parametrize(
    ("fields", "flaw"),
    [
        ({"outputSchema": {}}, "outputSchema is empty"),
        ({"outputSchema": None}, "outputSchema should be an object, but is null"),
        ({"description": None}, "description should be a string, but is null"),
        ({"annotations": []}, "annotations should be an object, but is an array"),
        ({"inputSchema": None}, "inputSchema should be an object, but is null"),
        ({"inputSchema": []}, "inputSchema should be an object, but is an array"),
        ({"inputSchema": '{"type": "object"}'}, "inputSchema should be an object, but is a string"),
        ({"inputSchema": {"type": ["object", "null"]}}, 'inputSchema lacks "type": "object"'),
        ({"inputSchema": {"type": "object", "properties": []}}, "inputSchema.properties should be an object"),
        ({"inputSchema": {"type": "object", "required": None}}, "inputSchema.required should be an array"),
    ],
)
def test_a_slip_does_not_lose_the_tool(fields, flaw):
    read = Fields(entry("find") | fields, [])
    tool = definitions.tool(read, "s")
    assert (tool.description, tool.schema["type"], tool.output_schema) == ("", "object", None)
    assert read.flaws[0].startswith(flaw)


KEYS = st.sampled_from(
    ["inputSchema", "outputSchema", "_meta", "ui", "visibility", "type", "required", "arguments", "name", "uriTemplate"]
)
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | KEYS | st.just("{a"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(st.dictionaries(KEYS, ANYTHING))
def test_any_entry_is_read_or_refused_with_a_reason(fields):
    for convert in (definitions.tool, definitions.prompt, definitions.template):
        with suppress(definitions.MalformedError):
            assert convert(Fields({"name": "a", "uriTemplate": "a"} | fields), "s").schema["type"] == "object"


def test_only_a_true_hint_spares_a_tool_the_approval():
    tool = definitions.tool(Fields(entry("find", annotations={"readOnlyHint": "true"}), []), "s")
    assert (tool.needs_approval, tool.is_read_only, tool.annotations) == (True, False, {"readOnlyHint": "true"})


async def test_a_tool_for_an_app_alone_is_not_for_models(connect):
    apps = [entry("poll", _meta={"ui": {"visibility": ["app"]}}), entry("map", _meta={"ui/resourceUri": "ui://map"})]
    can("tools/list", {"tools": apps})
    _, server = await connect(scripted())
    assert [tool.is_for_models for tool in server.tools] == [False, True]
    assert server.tools[1].meta["ui"] == {"resourceUri": "ui://map"}


async def test_two_tools_with_one_name_and_a_bad_header_mark_are_named(connect):
    marked = {"type": "object", "properties": {"a": {"type": "array", "x-mcp-header": "A"}}}
    tools = [entry("find", description="first"), entry("find"), entry("route", inputSchema=marked)]
    can("tools/list", {"tools": tools})
    _, server = await connect(scripted("stateless"))
    assert (names(server), server.tools[0].description) == (["find", "route"], "first")
    assert server.misdeclared["find"] == "two tools have this name; the first is used"
    assert "x-mcp-header is only permitted on" in server.misdeclared["route"]
    assert "tools/list: find: two tools have this name; the first is used" in server.logs
    assert server.catalog.listed["tools"] == tools


FIRST = {"tools": [entry("a")], "nextCursor": ""}


@pytest.mark.parametrize(
    ("second", "listed", "flaws"),
    [
        ({"tools": [entry("b")]}, ["a", "b"], ()),
        (FIRST, ["a"], ('tools/list: nextCursor is "" on the last page',)),
        (
            {"error": {"code": -32602, "message": "Bad cursor"}},
            ["a"],
            ('tools/list: nextCursor is "" on the last page',),
        ),
    ],
)
async def test_an_empty_cursor_is_followed_whatever_the_server_means_by_it(connect, second, listed, flaws):
    can("tools/list", FIRST, second)
    _, server = await connect(scripted())
    assert (names(server), server.catalog.flaws, server.misdeclared) == (listed, flaws, {})


async def test_a_list_whose_time_has_run_out_is_fetched_again(connect):
    console, server = await connect(scripted("stateless"))
    can("tools/list", {"tools": [entry("give")], "ttlMs": 0})
    await console.toolbox.call("give", {"content": []})
    await until(lambda: names(server) == ["give"])
    can("tools/list", {"tools": [entry("give"), entry("echo")], "ttlMs": 60_000})
    assert (await console.toolbox.call("echo", {"text": "new"})).result.text == "new"
    fetches = len(sent(server, "tools/list"))
    await console.toolbox.refresh()
    assert len(sent(server, "tools/list")) == fetches


async def test_a_change_of_hints_alone_reaches_the_tool(connect):
    can("tools/list", {"tools": [entry("grow")]}, {"tools": [entry("grow", annotations={"idempotentHint": True})]})
    console, server = await connect(scripted())
    await console.toolbox.call("grow", {})
    assert server.tools[0].annotations == {"idempotentHint": True}
