"""Finding the messages in what a server wrote."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tui_console.servers.client.messages import decode

RESULT = {"jsonrpc": "2.0", "id": 1, "result": {"text": "a"}}


@pytest.mark.parametrize(
    ("line", "result", "flaw"),
    [
        (rb'{"jsonrpc": "2.0", "id": 1, "result": {"text": "cut \ud83d"}}', {"text": "cut �"}, "half a character"),
        (rb'{"jsonrpc": "2.0", "id": 1, "result": {"text": "\ude00\ud83d\ude00"}}', {"text": "�😀"}, "half a"),
        (b'{"jsonrpc": "2.0", "id": 1, "result": {"text": "bl\xe5"}}', {"text": "bl�"}, "not in UTF-8"),
        (b'{"jsonrpc": "2.0", "id": 1, "result": {"mean": NaN}}', {"mean": None}, "NaN is not JSON"),
        (b'{"jsonrpc": "2.0", "id": 1, "result": {"text": "a\tb"}}', {"text": "a\tb"}, "control character"),
        (b'{"jsonrpc": "2.0", "id": 1, "result": {}, "error": null}', {}, '"error": null'),
        (b'{"id": 1, "result": {}}', {}, 'lacks "jsonrpc"'),
        (b'[{"jsonrpc": "2.0", "id": 1, "result": {}}]', {}, "wrapped in an array"),
    ],
)
def test_a_flawed_message_is_kept_and_its_flaw_named(line, result, flaw):
    [message], [named], stray = decode(line)
    assert (message["result"], stray) == (result, "")
    assert flaw in named


@pytest.mark.parametrize(
    "line", ["Listening...", '{"level": "info", "id": 3, "result": "ok"}', "[1, 2]", "[" * 100_000]
)
def test_what_is_no_message_is_stray(line):
    assert decode(line) == ([], (), line)


@pytest.mark.parametrize("before", ["50% done", "\ufeff"])
def test_a_message_is_found_behind_other_text(before):
    assert decode((before + json.dumps(RESULT)).encode()) == ([RESULT], (), before)


@given(st.text(st.sampled_from('\\ud83de0😀\n"')), st.booleans())
def test_a_sound_text_is_never_changed(text, is_escaped):
    message = RESULT | {"result": {"text": text}}
    assert decode(json.dumps(message, ensure_ascii=is_escaped).encode()) == ([message], (), "")


@given(st.text(st.sampled_from(["\\", "u", "d", "\ud83d", "\ude00"])))
def test_whatever_arrives_can_be_written_as_utf8(text):
    [message] = decode(json.dumps(RESULT | {"result": {"text": text}})).messages
    assert message["result"]["text"] == text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
