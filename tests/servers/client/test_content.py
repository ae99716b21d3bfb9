"""The results of tools."""

import base64

import pytest

from tests.servers.support import scripted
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
