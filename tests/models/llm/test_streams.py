"""Odd streams, bad arguments and failures."""

import asyncio
import itertools
import json

import psutil
import pytest

from tests.endpoints import (
    Answer,
    AnthropicEndpoint,
    Failure,
    GeminiEndpoint,
    GroqEndpoint,
    OllamaEndpoint,
    OpenAIEndpoint,
    Raw,
)
from tests.endpoints.endpoint import Whole
from tests.endpoints.openai import LlamaCppEndpoint, call_chunk, chunk
from tests.models.bench import Bench, make_tool, shared_loop
from tests.support import until
from tui_console.chat.events import Streamed
from tui_console.models.llm.launch import ModelProcess
from tui_console.models.protocol import Reasoning

pytestmark = shared_loop
each_provider = pytest.mark.parametrize("provider", [OpenAIEndpoint, AnthropicEndpoint, GeminiEndpoint, OllamaEndpoint])
NAME = "weather__get_weather"
AT_ONCE = {"Retry-After": "0"}
MISCALLED = {"code": "tool_use_failed", "failed_generation": "<function=get_time"}


@pytest.mark.parametrize("ids", [("a", "b"), (None, None)])
async def test_two_calls_at_index_0_then_stop_and_a_chunk_with_no_choices(bench, ids):
    events = [
        chunk({}) | {"choices": []},
        call_chunk(0, ids[0], NAME, '{"city": '),
        call_chunk(0, ids[0], None, '"Oslo"}'),
        call_chunk(0, ids[1], NAME, '{"city": "Rome"}'),
        chunk({}, "stop"),
    ]
    with OpenAIEndpoint(Raw(events)) as endpoint:
        turn = await bench(endpoint).ask()
    assert [(call.arguments["city"], call.ok) for call in turn.calls] == [("Oslo", True), ("Rome", True)]


@pytest.mark.parametrize("names", [(NAME[:9], NAME[9:]), (NAME, NAME), (NAME[:9], NAME)])
async def test_a_name_that_comes_in_pieces_or_twice_is_one_call(bench, names):
    events = [call_chunk(0, "a", names[0]), call_chunk(0, None, names[1], '{"city": "Oslo"}'), chunk({}, "tool_calls")]
    with OpenAIEndpoint(Raw(events)) as endpoint:
        chat = bench(endpoint)
        turn = await chat.ask()
    assert [(call.tool, call.ok) for call in turn.calls] == [("weather.get_weather", True)]


async def test_a_second_call_with_no_id_is_not_taken_for_the_rest_of_a_name(bench):
    events = [call_chunk(0, "a", "system__get_time"), call_chunk(0, None, NAME, '{"city": "Oslo"}'), chunk({}, "stop")]
    with OpenAIEndpoint(Raw(events)) as endpoint:
        turn = await bench(endpoint).ask()
    assert [call.tool for call in turn.calls] == ["system.get_time", "weather.get_weather"]


async def test_a_server_that_was_still_loading_is_asked_again_what_it_can_do(bench):
    with LlamaCppEndpoint(Failure(503, "Loading model"), tools=True) as endpoint:
        chat = bench(endpoint, retries=0)
        assert "Loading model" in (await chat.say("hello")).error
        endpoint.tools = False
        await chat.ask()
    assert "tools" not in endpoint.requests[-1]


async def test_a_server_that_cannot_stream_is_asked_for_whole_answers(bench):
    def whole(**message):
        choice = {"index": 0, "message": {"role": "assistant"} | message, "finish_reason": "stop"}
        return Whole(json.dumps(chunk({}) | {"object": "chat.completion", "choices": [choice]}))

    function = {"name": NAME, "arguments": '{"city": "Oslo"}'}
    call = whole(tool_calls=[{"id": "a", "type": "function", "function": function}])
    with OpenAIEndpoint(call, call, whole(content="Rain.")) as endpoint:
        chat = bench(endpoint)
        assert (await chat.ask()).answer == "Rain."
    assert chat.ran == [("weather.get_weather", {"city": "Oslo"})]
    assert [bool(body.get("stream")) for body in endpoint.requests] == [True, False, False]


@pytest.mark.parametrize(("status", "words"), [(200, "is a web page"), (403, "titled 'Sign in & retry'")])
async def test_a_web_page_in_place_of_an_answer_is_named(bench, status, words):
    page = "<!DOCTYPE html>\n<html><head><title>Sign in &amp;\n retry</title></head><body></body></html>"
    with OpenAIEndpoint(default=Whole(page, "text/html; charset=utf-8", status)) as endpoint:
        assert words in (await bench(endpoint).say("hello")).error
    assert len(endpoint.requests) == 1


async def test_interleaved_calls_that_share_an_id_stay_apart(bench):
    starts = [call_chunk(index, "same", NAME, '{"city": ') for index in (0, 1)]
    ends = [call_chunk(1, arguments='"Rome"}'), call_chunk(0, arguments='"Oslo"}'), chunk({}, "tool_calls")]
    with OpenAIEndpoint(Raw(starts + ends)) as endpoint:
        turn = await bench(endpoint).ask()
    assert [(call.arguments["city"], call.ok) for call in turn.calls] == [("Oslo", True), ("Rome", True)]


@pytest.mark.parametrize(
    ("written", "finish", "ran"),
    [
        ("", None, {}),
        ("null", None, {}),
        ('"{\\"n\\": 4}"', None, {"n": 4}),
        ('{"filter": "{\\"a\\": 1}"}', None, {"filter": {"a": 1}}),
        ('{"n": 4', None, None),
        ("", "length", None),
        ("[4]", None, None),
        pytest.param("[" * 5000, None, None, id="nested"),
    ],
)
async def test_arguments_are_read_but_never_guessed(bench, written, finish, ran):
    tool = make_tool("db.query", schema={"properties": {"n": {"type": "integer"}, "filter": {"type": "object"}}})
    with OpenAIEndpoint(Answer(calls=[("query", written)], finish=finish)) as endpoint:
        chat = bench(endpoint, [tool])
        await chat.ask()
    assert chat.ran == ([] if ran is None else [("db.query", ran)])
    assert ("Not run" in endpoint.requests[-1]["messages"][-1]["content"]) == (ran is None)


async def test_reasoning_in_think_tags_is_kept_apart_from_the_answer(bench):
    events = [chunk({"content": piece}) for piece in ("<th", "ink>Is 1 < 2", "?</th", "ink>\n\n", "Yes, <think> so.")]
    with OpenAIEndpoint(Raw([*events, chunk({}, "stop")])) as endpoint:
        chat = bench(endpoint)
        turn = await chat.ask()
    assert (chat.streamed(Reasoning), turn.answer) == ("Is 1 < 2?", "Yes, <think> so.")


async def test_text_shows_while_the_stream_is_open_and_a_long_answer_arrives_whole(bench):
    text = " ".join(f"word{number}" for number in range(1000))
    with OpenAIEndpoint(Answer(text, pause_after=4)) as endpoint:
        chat = bench(endpoint)
        turn = asyncio.create_task(chat.ask())
        await until(lambda: chat.streamed() == "word0 word1 word2", timeout=120)
        endpoint.resume.set()
        assert (await turn).answer == chat.streamed() == text
    assert sum(isinstance(event, Streamed) for event in chat.seen) < 1000


@each_provider
async def test_a_refused_key_gives_the_providers_own_words_and_is_not_retried(bench, provider):
    with provider(Failure(401, "Incorrect API key provided: made-up-12345.")) as endpoint:
        chat = bench(endpoint, api_key="made-up-12345")
        turn = await chat.say("hello")
    assert turn.error.endswith("failed (HTTP 401): Incorrect API key provided: [secret].")
    assert len(endpoint.requests) == 1
    assert chat.chat.conversation.last_said.text == "hello"


@each_provider
async def test_a_busy_provider_is_retried_twice_and_no_more(bench, provider):
    busy, broken = Failure(429, "Slow down.", AT_ONCE), Failure(500, "Sorry, we broke.", AT_ONCE)
    with provider(busy, broken, "There.", default=broken) as endpoint:
        chat = bench(endpoint)
        assert (await chat.ask()).answer == "There."
        assert (await chat.say("again")).error.endswith("(HTTP 500): Sorry, we broke.")
    assert len(endpoint.requests) == 6
    assert "Slow down. Trying again in 0 s." in chat.notes


@pytest.mark.parametrize(
    ("provider", "failure", "note"),
    [
        (GeminiEndpoint, Failure(429, "Quota.", details={"details": [{"retryDelay": "0.01s"}]}), "again in 0.01 s"),
        (GeminiEndpoint, Answer(finish="MALFORMED_FUNCTION_CALL"), "a call that its provider could not read"),
        (OpenAIEndpoint, Failure(429, "Slow.", {"retry-after-ms": "20"}), "again in 0.02 s"),
        (OpenAIEndpoint, Failure(503, "Busy.", {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}), "again in 0 s"),
        (GroqEndpoint, Failure(429, "Limit reached. Please try again in 30ms."), "again in 0.03 s"),
        (GroqEndpoint, Failure(400, "Failed.", AT_ONCE, MISCALLED), "Failed. The model wrote: <function=get_time"),
        (GroqEndpoint, Raw([{"error": MISCALLED | {"message": "Failed."}}]), "The model wrote: <function=get_time"),
        (OpenAIEndpoint, Raw([{"error": {"code": 429, "message": "Retry in 1ms."}}]), "(HTTP 429): Retry in 1ms."),
    ],
)
async def test_what_an_errors_body_says_is_waited_for_retried_and_shown(bench, provider, failure, note):
    with provider(failure, "There.") as endpoint:
        chat = bench(endpoint)
        assert (await chat.ask()).answer == "There."
    assert note in chat.notes


@pytest.mark.parametrize(
    "error", [{"message": "Out of credit.", "code": 402}, {"message": "Out of credit."}, "Out of credit."]
)
async def test_an_error_that_comes_with_http_200_is_shown(bench, error):
    with OpenAIEndpoint(default=Whole(json.dumps({"error": error}))) as endpoint:
        assert "Out of credit." in (await bench(endpoint, retries=0).say("hello")).error
        without_v1 = bench(endpoint, api_base=endpoint.url.removesuffix("/v1"))
        assert ("with its /v1?" in (await without_v1.say("hello")).error) == ("code" not in error)


async def test_a_long_retry_after_is_not_waited_for(bench):
    with OpenAIEndpoint(Failure(429, "Come back tomorrow.", {"Retry-After": "86400"})) as endpoint:
        assert "Come back tomorrow." in (await bench(endpoint).say("hello")).error
    assert len(endpoint.requests) == 1


@each_provider
async def test_a_stream_cut_halfway_is_an_error_that_runs_nothing_and_keeps_the_text(bench, provider):
    with provider(Answer("one two three four five six", [("get_time", {})], cut_after=5)) as endpoint:
        chat = bench(endpoint)
        assert "broke off" in (await chat.say("count")).error
        assert chat.chat.conversation.history[-1].text.startswith("one two three")
        await chat.ask("go on")
    assert (len(endpoint.requests), chat.ran) == (2, [])


async def test_a_cancel_hangs_up_on_the_provider(bench):
    endless = Raw(chunk({"content": f"{number} "}) for number in itertools.count())
    with OpenAIEndpoint(endless) as endpoint:
        chat = bench(endpoint)
        await chat.interrupt("count", chat.streamed)
        await until(endpoint.hung_up.is_set, timeout=120)
        assert (await chat.ask()).answer == "OK."


async def test_a_server_that_is_down_or_silent_is_named(bench, closed_port):
    address = f"http://127.0.0.1:{closed_port}/v1"
    assert f"{address} failed: The connection" in (await bench(name="m", api_base=address, retries=0).say("hi")).error
    with OpenAIEndpoint(Answer("Late.", pause_after=0)) as endpoint:
        assert "No answer came in time" in (await bench(endpoint, timeout=0.3).say("hi")).error


async def test_an_answer_cut_off_by_max_tokens_says_so(bench):
    with OpenAIEndpoint(Answer("Once upon a", finish="length")) as endpoint:
        chat = bench(endpoint)
        await chat.ask()
    assert "cut off" in chat.told[0] and chat.exchanges[0].reply.cut_off


async def test_a_killed_model_process_fails_that_turn_and_starts_again(bench, litellm_process):
    with OpenAIEndpoint(Answer("Never seen.", pause_after=0), "Back again.") as endpoint:
        chat = bench(endpoint)
        turn = asyncio.create_task(chat.say("hello"))
        await until(endpoint.paused.is_set, timeout=120)
        litellm_process.child.kill()
        assert "starts again with the next message" in (await turn).error
        assert (await chat.ask()).answer == "Back again."


async def test_the_model_process_ends_with_its_pipe_and_never_starts_for_builtin():
    chat = Bench(process := ModelProcess(), name="builtin")
    await chat.ask("what time is it?")
    assert process.child is None
    child = process.launch()
    child.stdin.close()
    assert await asyncio.wait_for(child.wait(), 120) == 0
    assert not psutil.pid_exists(child.pid)
    process.kill()
