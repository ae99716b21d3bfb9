"""Models with no tool calling of their own."""

import asyncio
import json

import pytest

from tests.endpoints import Answer, Failure, LlamaCppEndpoint, OllamaEndpoint, OpenAIEndpoint
from tests.models.bench import TIME, WEATHER, make_tool, shared_loop
from tests.support import until

pytestmark = shared_loop
OSLO = '<tool_call>[{"name": "get_weather", "arguments": {"city": "Oslo"}}]</tool_call>'
RAN = [("weather.get_weather", {"city": "Oslo"})]


def last_said(endpoint, number=-1):
    return endpoint.requests[number]["messages"][-1]["content"]


@pytest.mark.parametrize("server", [LlamaCppEndpoint, OllamaEndpoint])
async def test_a_server_that_says_it_has_no_tools_is_prompted_with_no_probe(bench, server):
    with server(f"Let me look.\n{OSLO}", "It rains.", tools=False) as endpoint:
        chat = bench(endpoint)
        turn = await chat.ask()
    assert (chat.ran, turn.answer, chat.streamed()) == (RAN, "It rains.", "Let me look.It rains.")
    assert len(endpoint.requests) == 2
    assert "Get the weather in a city." in endpoint.requests[0]["messages"][0]["content"]
    assert "get_weather ran with" in last_said(endpoint)
    assert "The request was: go" in last_said(endpoint)
    assert "no native tool calling" in chat.told[0]


async def test_ollama_is_recognised_behind_its_openai_address(bench):
    class Compatible(OpenAIEndpoint):
        def page(self, path, body):
            return {"version": "0.12.0"} if path == "/api/version" else ollama.page(path, body)

    with OllamaEndpoint(tools=False) as ollama, Compatible(OSLO) as endpoint:
        chat = bench(endpoint)
        await chat.ask("word " * 4000)
    assert chat.ran == RAN and "tools" not in endpoint.requests[0]
    assert "overflows the window of 4,096" in chat.told[1]


@pytest.mark.parametrize(
    "refusal",
    [
        Failure(400, "registry.ollama.ai/library/gemma3:1b does not support tools"),
        Failure(500, "tools param requires --jinja flag"),
        Failure(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        Failure(404, "No endpoints found that support tool use."),
        Failure(400, "Function calling is not enabled for this model"),
    ],
)
async def test_an_unknown_model_is_native_until_its_server_refuses_tools(bench, refusal):
    with OpenAIEndpoint(refusal, OSLO) as endpoint:
        chat = bench(endpoint)
        await chat.ask()
        await chat.ask()
    assert ["tools" in request for request in endpoint.requests] == [True, False, False, False]
    assert chat.ran == RAN


@pytest.mark.parametrize(
    ("setting", "message"),
    [("native", "This model does not support tools"), ("auto", "Invalid schema for function 'f': not supported")],
)
async def test_native_stays_native_when_asked_for_or_after_another_error(bench, setting, message):
    with OpenAIEndpoint(Failure(400, message)) as endpoint:
        assert message in (await bench(endpoint, tool_calling=setting).say("hi")).error


async def test_mistakes_are_fed_back_outside_the_real_history(bench):
    mistakes = [
        "<tool_call>hm, the weather</tool_call>",
        OSLO.replace("get_weather", "get_wether"),
        "get_weather(town='Oslo')",
    ]
    with LlamaCppEndpoint(*mistakes, 'GetWeather(City: "Oslo")', 'finish(answer="It rains.")') as endpoint:
        chat = bench(endpoint)
        turn = await chat.ask()
    for number, hint in enumerate(["could not be read", "nearest are: get_weather", "'city' is a required property"]):
        assert hint in last_said(endpoint, number + 1)
    assert (chat.ran, turn.answer, chat.streamed()) == (RAN, "It rains.", "It rains.")
    assert len(endpoint.requests[-1]["messages"]) == 4
    assert turn.usage.output_tokens == 50


async def test_five_bad_tries_end_the_turn(bench):
    with LlamaCppEndpoint(default="get_weather()") as endpoint:
        turn = await bench(endpoint).say("hi")
    assert "5 tries" in turn.error and "'city' is a required property" in turn.error
    assert len(endpoint.requests) == 5


async def test_null_stands_for_an_optional_argument_that_is_left_out(bench):
    with LlamaCppEndpoint("top(limit=None)") as endpoint:
        chat = bench(endpoint, [make_tool("ps.top", schema={"properties": {"limit": {"type": "integer"}}})])
        await chat.ask()
    assert chat.ran == [("ps.top", {})]


async def test_a_call_in_reasoning_with_no_opening_tag_is_not_run(bench):
    with LlamaCppEndpoint(f"I must not\nget_time()\nhere.\n</think>\n{OSLO}", "It rains.") as endpoint:
        chat = bench(endpoint)
        await chat.ask()
    assert (chat.ran, chat.streamed()) == (RAN, "It rains.")


async def test_a_call_that_was_cut_off_is_not_run(bench):
    with LlamaCppEndpoint(Answer(OSLO.partition("}]")[0], finish="length")) as endpoint:
        chat = bench(endpoint)
        await chat.ask()
    assert not chat.ran and "breaks off" in last_said(endpoint)


async def test_a_repeated_call_runs_once_and_the_turn_ends(bench):
    with LlamaCppEndpoint(default=OSLO) as endpoint:
        chat = bench(endpoint)
        turn = await chat.ask()
        assert (chat.ran, turn.answer) == (RAN, 'get_weather ran with {"city": "Oslo"}')
        assert "already made this call" in last_said(endpoint)
        await chat.ask("and now?")
    assert chat.ran == RAN * 2


async def test_a_model_that_insists_may_look_again_after_another_call(bench):
    with LlamaCppEndpoint(OSLO, "get_time()", OSLO, OSLO) as endpoint:
        chat = bench(endpoint)
        await chat.ask()
    assert "already made this call" in last_said(endpoint, 3)
    assert [tool for tool, _ in chat.ran] == [WEATHER.id, TIME.id, WEATHER.id]


async def test_approval_works_as_with_any_model(bench):
    with LlamaCppEndpoint("wipe()") as endpoint:
        turn = await bench(endpoint, [make_tool("disk.wipe", needs_approval=True)]).ask()
    assert turn.calls[0].state == "denied" and "did not allow" in last_said(endpoint)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ('I checked 15\nfinish(answer="5")', "I checked 15\n\n5"),
        ('It rains.\nfinish("It rains.")', "It rains."),
        ("finish(answer=0)", "0"),
        ("finish(It is 1,250 euros, sir.)", "It is 1,250 euros, sir."),
        ('{"action": "Final Answer", "action_input": "Noon."}', "Noon."),
        ("```java\nvoid quit() {\n    finish();\n}\n```\nDone.",) * 2,
    ],
)
async def test_finish_gives_its_answer_whole(bench, text, answer):
    with LlamaCppEndpoint(text) as endpoint:
        assert (await bench(endpoint).ask()).answer == answer


async def test_a_tool_named_finish_is_still_a_tool(bench):
    with LlamaCppEndpoint("job__finish()", 'finish("All done.")') as endpoint:
        chat = bench(endpoint, [make_tool("job.finish")])
        assert (await chat.ask()).answer == "All done."
    assert chat.ran == [("job.finish", {})]


async def test_plain_text_streams_and_keeps_its_code_and_json(bench):
    text = f'Call get_weather(city="x") like so:\n```json\n{json.dumps({"name": "Ann"})}\n```\nprint(1)\nThat is all.'
    with LlamaCppEndpoint(Answer(text, pause_after=5)) as endpoint:
        chat = bench(endpoint, [WEATHER, TIME])
        turn = asyncio.create_task(chat.ask())
        await until(lambda: chat.streamed().endswith("so:"), timeout=120)
        endpoint.resume.set()
        assert (await turn).answer == chat.streamed() == text
    assert not chat.ran
