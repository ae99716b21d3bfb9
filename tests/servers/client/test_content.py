"""The results of tools."""

import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.servers.support import scripted
from tui_console.chat.chat import result_message
from tui_console.servers.client import content
from tui_console.tools.messages import ToolRequest
from tui_console.tools.tool import Image


async def test_results_of_every_kind(connect):
    console, _ = await connect(scripted())
    content = [
        {"type": "text", "text": "one"},
        {"type": "image", "mimeType": "image/png", "data": "AAAA"},
        {"type": "audio", "mimeType": "audio/wav", "data": "AAAAAA=="},
        {"type": "resource_link", "uri": "notes://a", "name": "a"},
        {"type": "resource", "resource": {"uri": "notes://b", "text": "two"}},
        {
            "type": "resource",
            "resource": {"uri": "notes://c", "mimeType": "text/plain", "blob": base64.b64encode(b"three").decode()},
        },
    ]
    result = (await console.toolbox.call("give", {"content": content})).result
    assert result.text == "one\n[audio/wav, 4 bytes]\n[a](notes://a)\ntwo\nthree"
    assert result.images == (Image("image/png", "AAAA"),)
    structured = (await console.toolbox.call("counted", {"count": 2})).result
    assert (structured.text, structured.data) == ('{"count": 2}', {"count": 2})


async def test_a_result_that_breaks_its_schema_fails_but_is_kept(connect):
    console, _ = await connect(scripted())
    call = await console.toolbox.call("counted", {"count": "many"})
    assert "does not fit its outputSchema: count: 'many' is not of type 'integer'" in call.error
    assert call.result.data == {"count": "many"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"jsonrpc": "2.0", "id": ID, "result": {"content": [}}', "not valid JSON-RPC"),
        ('{"jsonrpc": "2.0", "id": ID, "error": {"code": -32602, "message": "No such row"}}', "No such row"),
    ],
)
async def test_a_bad_answer_fails_its_call_at_once_and_no_other(connect, line, cause):
    console, _ = await connect(scripted())
    assert cause in (await console.toolbox.call("raw", {"line": line})).error
    assert (await console.toolbox.call("echo", {})).ok


def text(value, *audience):
    return {"type": "text", "text": value} | ({"annotations": {"audience": list(audience)}} if audience else {})


@pytest.mark.parametrize(
    ("result", "kept", "flaw"),
    [
        ({"structuredContent": {"a": 1}}, '{"a": 1}', "content is missing"),
        ({}, "", "content is missing"),
        ({"temperature": 3}, '{"temperature": 3}', "content is missing"),
        ({"content": None}, "", "content should be an array, but is null"),
        ({"content": "hi"}, "hi", "content should be an array, but is a string"),
        ({"content": text("hi")}, "hi", "content should be an array, but is an object"),
        ({"content": ["hi"]}, "hi", "content.0 should be an object, but is a string"),
        ({"content": [text(7)]}, "7", "content.0.text should be a string, but is a number"),
        ({"content": [text({"a": 1})]}, '{"a": 1}', "content.0.text should be a string, but is an object"),
        ({"content": [{"text": "hi"}]}, "hi", "content.0.type is missing"),
        ({"content": [{"type": "json", "a": 1}]}, '{"type": "json", "a": 1}', "content.0.type is 'json', which"),
        ({"content": [text("hi")], "isError": "false"}, "hi", "isError should be a boolean, but is a string"),
        ({"content": [], "structured_content": [1]}, "[1]", "structuredContent is spelled structured_content"),
        ("hi", "hi", "the result should be an object, but is a string"),
    ],
)
def test_a_slip_does_not_lose_the_result(result, kept, flaw):
    read = content.tool_result(result, None)
    assert (read.text, read.failure) == (kept, None)
    assert read.flaws[0].startswith(flaw)


@pytest.mark.parametrize("mark", [{"isError": "true"}, {"isError": 1}, {"is_error": True}])
def test_a_slip_does_not_turn_an_error_into_a_success(mark):
    assert content.tool_result({"content": [text("no")]} | mark, None).failure.message == "no"


def test_an_image_sent_as_a_data_url_is_an_image():
    read = content.tool_result({"content": [{"type": "image", "data": "data:image/gif;base64,AAAA"}]}, None)
    assert read.images == (Image("image/gif", "AAAA"),)


async def test_half_an_emoji_reaches_the_user_with_its_flaw_and_its_block(connect):
    console, _ = await connect(scripted())
    line = r'{"jsonrpc": "2.0", "id": ID, "result": {"content": [{"type": "text", "text": "cut \ud83d"}]}}'
    call = await console.toolbox.call("raw", {"line": line})
    assert (call.ok, call.result.blocks) == (True, (text("cut �"),))
    assert "half a character" in call.result.flaws[0]


PICTURE = {"type": "image", "mimeType": "image/png", "data": "AAAA", "annotations": {"audience": ["user"]}}


@pytest.mark.parametrize(
    ("result", "read"),
    [
        ({"content": [text("Found 1 row.")], "structuredContent": {"id": 7}}, 'Found 1 row.\n\n{"id": 7}'),
        ({"content": [text("private", "user"), text("a", "user", "assistant"), text("b"), PICTURE]}, "a\nb"),
        ({"content": [text("private", "user")], "structuredContent": {"id": 7}}, '{"id": 7}'),
        ({"content": [text('{"id": 7}', "user")], "structuredContent": {"id": 7}}, '{"id": 7}'),
        ({"content": [text("private", "user")]}, content.ONLY_FOR_THE_USER),
        ({"content": [text("private", "user"), text("no")], "isError": True}, "no"),
    ],
)
def test_a_model_gets_the_text_and_the_data_but_nothing_that_is_for_the_user(result, read):
    shown = content.tool_result(result, None)
    message = result_message(ToolRequest("1", "s.find", {}), shown)
    assert (message.text, message.images) == (read, ())
    assert shown.text.startswith(result["content"][0]["text"])


WORDS = st.sampled_from(["type", "text", "image", "audio", "resource", "resource_link", "data", "blob", "mimeType"])
KEYS = WORDS | st.sampled_from(["content", "contents", "messages", "annotations", "audience", "isError"])
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner)
)


@given(ANYTHING)
def test_any_json_is_read_as_some_result(sent):
    for wrapped in (sent, {"content": [sent], "contents": [sent], "messages": [sent]}):
        assert isinstance(content.tool_result(wrapped, None).text + content.resource_result(wrapped).text, str)
        assert all(isinstance(said, str) for _, said in content.prompt_messages(wrapped))
