"""Tool definitions and histories that providers are known to refuse."""

import json
from dataclasses import replace

import pytest

from tests.endpoints import (
    Answer,
    AnthropicEndpoint,
    CerebrasEndpoint,
    DeepSeekEndpoint,
    Failure,
    GeminiEndpoint,
    GroqEndpoint,
    LlamaCppEndpoint,
    MistralEndpoint,
    OllamaEndpoint,
    OpenAIEndpoint,
    ResponsesEndpoint,
)
from tests.models.bench import TIME, WEATHER, make_tool, shared_loop
from tui_console.chat import records
from tui_console.models.protocol import Reasoning
from tui_console.tools.tool import Image, Result

pytestmark = shared_loop
PROVIDERS = [OpenAIEndpoint, AnthropicEndpoint, GeminiEndpoint, OllamaEndpoint, MistralEndpoint, ResponsesEndpoint]
each_provider = pytest.mark.parametrize("provider", PROVIDERS)
OSLO = ("get_weather", {"city": "Oslo"})
NODE = {"type": "object", "properties": {"children": {"type": "array", "items": {"$ref": "#/$defs/Node"}}}}
AWKWARD = [
    make_tool("a.either", schema={"anyOf": [{"properties": {k: {"type": "string"}}, "required": [k]} for k in "xy"]}),
    make_tool("a.tree", schema={"$ref": "#/$defs/Node", "$defs": {"Node": NODE}}),
    make_tool("a.empty", "", schema={}),
    make_tool("a.loose", items="array", maybe={"type": ["integer", "null"]}, free="object", anything={}),
    make_tool(
        "a.narrow",
        "words" * 205,
        kind={"const": 3},
        size={"type": "integer", "exclusiveMinimum": 0, "maximum": 9},
        code={"type": "string", "pattern": "[A-Z]+", "format": "uri"},
        notes={"type": "array", "items": {"type": "string", "maxLength": 50000, "pattern": "^\\d+$"}},
        tags={"type": "object", "additionalProperties": {"type": "string"}},
    ),
    make_tool(f"{'s' * 35}.{'t' * 35}"),
    make_tool("9 db.files.read"),
    make_tool("db.get-row"),
    make_tool("db.get_row"),
]


@each_provider
async def test_a_turn_streams_reasons_calls_two_tools_and_counts_tokens(bench, provider):
    with provider(Answer("Looking.", [OSLO, ("get_time", {})], reasoning="Two things."), "It rains.") as endpoint:
        chat = bench(endpoint)
        turn = await chat.ask()
    assert turn.answer == "It rains."
    assert [(call.tool, call.ok) for call in turn.calls] == [("weather.get_weather", True), ("system.get_time", True)]
    assert dict(chat.ran) == {"weather.get_weather": {"city": "Oslo"}, "system.get_time": {}}
    assert (chat.streamed(), chat.streamed(Reasoning)) == ("Looking.It rains.", "Two things.")
    assert (turn.usage.input_tokens, turn.usage.output_tokens) == (200, 20)
    assert (turn.usage.cost > 0) == (provider not in (OpenAIEndpoint, OllamaEndpoint))
    assert "get_weather ran with" in json.dumps(endpoint.requests[-1])
    sent = chat.exchanges[-1].sent
    assert sent.body | {"stream": True} == endpoint.requests[-1] | {"stream": True}
    assert sent.tool_tokens.keys() == {WEATHER.id, TIME.id}


@pytest.mark.parametrize("provider", [*PROVIDERS, lambda: LlamaCppEndpoint(tools=True)])
async def test_awkward_schemas_and_names_are_adapted_visibly(bench, provider):
    with provider() as endpoint:
        chat = bench(endpoint, AWKWARD)
        await chat.ask()
    assert len(endpoint.offered(endpoint.requests[0])) == len(AWKWARD)
    for change in (
        "a.either: the root made a plain object",
        "references inlined",
        "items: items added",
        "sent as db__",
    ):
        assert change in chat.notes
    takes_all = provider in (AnthropicEndpoint, GeminiEndpoint, OllamaEndpoint, MistralEndpoint)
    assert ("description cut to 1,024" in chat.notes) != takes_all


async def test_openai_itself_gets_a_long_description_whole(bench, monkeypatch):
    with OpenAIEndpoint() as endpoint:
        endpoint.max_description = 2000
        monkeypatch.setenv("OPENAI_API_KEY", "made-up")
        monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
        await bench(tools=[make_tool("a.wordy", "words" * 400)], name="openai/scripted").ask()
    assert endpoint.requests[0]["tools"][0]["function"]["description"] == "words" * 400


@pytest.mark.parametrize("provider", [GeminiEndpoint, OllamaEndpoint])
async def test_a_constraint_that_moved_into_the_description_is_still_enforced(bench, provider):
    with provider(Answer(calls=[("order", {"size": 0})])) as endpoint:
        chat = bench(endpoint, [make_tool("shop.order", size={"type": "integer", "exclusiveMinimum": 0})])
        turn = await chat.ask()
    assert "(exclusiveMinimum: 0)" in json.dumps(endpoint.requests[0])
    assert (turn.calls[0].state, chat.ran) == ("invalid", [])


async def test_every_alias_leads_back_to_its_own_tool(bench):
    tools = AWKWARD[-4:]
    with OpenAIEndpoint() as endpoint:
        endpoint.add(lambda body: Answer(calls=[(name, {}) for name in endpoint.offered(body)]))
        chat = bench(endpoint, tools)
        await chat.ask()
    assert sorted(tool_id for tool_id, _ in chat.ran) == sorted(tool.id for tool in tools)


@each_provider
async def test_a_property_with_brackets_is_aliased_and_restored(bench, provider):
    with provider(Answer(calls=[("search", {"sort_by": "date"})])) as endpoint:
        chat = bench(endpoint, [make_tool("crm.search", **{"sort[by]": "string"})])
        await chat.ask()
    assert chat.ran == [("crm.search", {"sort[by]": "date"})]
    assert "sent as sort_by" in chat.notes


MANY = [make_tool(f"big.tool_{number}", f"Handle item {number}.") for number in range(128)]


async def test_past_128_tools_the_best_are_offered_and_the_rest_named(bench):
    with OpenAIEndpoint() as endpoint:
        chat = bench(endpoint, [*MANY, WEATHER])
        await chat.ask("get the weather in Oslo")
        await chat.ask("奥斯陆在下雨吗")
    for request in endpoint.requests:
        assert len(request["tools"]) == 128
        assert "weather__get_weather" in endpoint.offered(request)
    assert "Offered 128 of 129 tools. Left out: big.tool_" in chat.notes
    assert "none could be ranked" in chat.told[0]


async def test_gemini_is_offered_up_to_512_tools(bench):
    with GeminiEndpoint() as endpoint:
        await bench(endpoint, [make_tool(f"big.tool_{number}") for number in range(513)]).ask()
    assert len(endpoint.offered(endpoint.requests[0])) == 512


async def test_max_tools_shortlists_but_hides_nothing_without_a_clue(bench):
    with OpenAIEndpoint(Answer(calls=[OSLO])) as endpoint:
        chat = bench(endpoint, [*MANY[:20], WEATHER, TIME], max_tools=3)
        for sentence in ("get the weather in Oslo", "handle item 7 and item 8 and item 9", "奥斯陆在下雨吗"):
            await chat.ask(sentence)
    first, _, follow_up, chinese = map(endpoint.offered, endpoint.requests)
    assert len(first) == len(follow_up) == 3
    assert "weather__get_weather" in first and "weather__get_weather" in follow_up
    assert len(chinese) == 22


@pytest.mark.parametrize(("settings", "offered"), [({}, 5), ({"max_tools": 100}, 21)])
async def test_a_small_model_gets_a_shortlist_with_short_names_and_examples(bench, settings, offered):
    with OllamaEndpoint(Answer(calls=[OSLO]), parameters=350e6) as ollama:
        chat = bench(ollama, [*MANY[:20], replace(WEATHER, examples=("is it warm in Lima?",))], **settings)
        await chat.ask("get the weather in Oslo")
    descriptions = {tool["function"]["name"]: tool["function"]["description"] for tool in ollama.requests[0]["tools"]}
    assert len(descriptions) == offered and descriptions["get_weather"].endswith("is it warm in Lima?")
    assert chat.ran == [("weather.get_weather", {"city": "Oslo"})]


@pytest.mark.parametrize(("parameters", "first"), [(350e6, "get_weather"), (8e9, "big__tool_0")])
async def test_only_a_small_model_gets_the_best_tool_first(bench, parameters, first):
    with OllamaEndpoint(parameters=parameters) as ollama:
        await bench(ollama, [*MANY[:20], replace(WEATHER, source="big")], max_tools=5).ask("get the weather in Oslo")
    assert ollama.offered(ollama.requests[0])[0] == first


async def test_the_tool_that_was_last_used_never_takes_the_place_of_the_best(bench):
    tools = [*MANY[:20], make_tool("big.get_time", "Get the time."), make_tool("big.weather", "Get the weather.")]
    with OpenAIEndpoint(Answer(calls=[("tool_19", {})])) as endpoint:
        chat = bench(endpoint, tools, max_tools=3)
        await chat.ask("handle item 19")
        await chat.ask("get the weather")
    assert {"big__tool_19", "big__weather"} <= set(endpoint.offered(endpoint.requests[-1]))


@pytest.mark.parametrize(("parameters", "is_read_only", "runs"), [(350e6, True, 1), (350e6, False, 0), (8e9, True, 0)])
async def test_a_small_models_arguments_for_a_reading_tool_with_none_are_left_out(
    bench, parameters, is_read_only, runs
):
    tool = replace(TIME, schema=TIME.schema | {"additionalProperties": False}, is_read_only=is_read_only)
    with OllamaEndpoint(Answer(calls=[("get_time", {"type": "date"})]), parameters=parameters) as ollama:
        chat = bench(ollama, [tool])
        await chat.ask()
    assert chat.ran == [(tool.id, {})] * runs and chat.notes.count("takes no arguments") == runs


async def reopen(chat):
    lines = [json.dumps(record).encode() for record in map(records.to_record, chat.seen) if record]
    await chat.chat.open(records.replay(lines)[0])


@pytest.mark.parametrize(
    ("provider", "kept"),
    [
        (OpenAIEndpoint, lambda _: '"reasoning_content": "Let me check."'),
        (CerebrasEndpoint, lambda _: '"reasoning": "Let me check."'),
        (DeepSeekEndpoint, lambda _: '"reasoning_content": "Let me check."'),
        (MistralEndpoint, lambda _: '"text": "Let me check."'),
        (OllamaEndpoint, lambda _: '"thinking": "Let me check."'),
        (AnthropicEndpoint, lambda _: '"thinking": "Let me check."'),
        (ResponsesEndpoint, lambda _: '"encrypted_content": "sealed-thought"'),
        (GeminiEndpoint, lambda endpoint: endpoint.signatures[0]),
    ],
)
async def test_reasoning_is_replayed_unchanged_also_after_save_and_load(bench, provider, kept):
    with provider(Answer(calls=[OSLO], reasoning="Let me check.")) as endpoint:
        chat = bench(endpoint)
        await chat.ask()
        await reopen(chat)
        await chat.ask("and now?")
    assert [kept(endpoint) in json.dumps(request) for request in endpoint.requests] == [False, True, True]


async def test_groq_is_not_sent_its_reasoning(bench):
    with GroqEndpoint(Answer(calls=[OSLO], reasoning="Let me check.")) as endpoint:
        chat = bench(endpoint)
        await chat.ask()
    assert chat.streamed(Reasoning) == "Let me check." and "Let me check." not in json.dumps(endpoint.requests)


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("reasoning_content", "messages.2.assistant.reasoning_content: property 'reasoning_content' is unsupported"),
        ("reasoning_content", "Extra inputs are not permitted, field: 'messages[2].reasoning_content'"),
        ("stream_options", "Unrecognized request argument supplied: stream_options"),
        ("temperature", "Unsupported value: 'temperature' does not support 0.2 with this model."),
        ("max_tokens", "Unsupported parameter: 'max_tokens' is not supported with this model."),
    ],
)
async def test_a_field_that_an_unknown_server_refuses_is_not_sent_again(bench, field, message):
    def answer(body):
        return Failure(400, message) if f'"{field}"' in json.dumps(body) else Answer("Yes.", reasoning="Hm.")

    with OpenAIEndpoint(default=answer) as endpoint:
        chat = bench(endpoint, temperature=0.2, max_tokens=50)
        for _ in range(3):
            await chat.ask()
    assert len(endpoint.requests) == 4 and f"does not take {field}" in chat.notes
    assert 50 in endpoint.requests[-1].values()


async def test_claudes_thinking_between_calls_goes_back_in_its_order(bench):
    last = Answer("That is all.", reasoning="Third.")
    answer = Answer(
        "First this.", [OSLO], "First.", then=Answer(calls=[("get_time", {})], reasoning="Next.", then=last)
    )
    with AnthropicEndpoint(answer) as claude:
        chat = bench(claude)
        await chat.ask()
        await reopen(chat)
        await chat.ask("and now?")
    order = [block["type"] for block in claude.requests[-1]["messages"][1]["content"]]
    assert order == ["thinking", "text", "tool_use", "thinking", "tool_use", "thinking", "text"]


@pytest.mark.parametrize(("model", "is_shown"), [("claude-sonnet-latest", True), ("claude-haiku-4-5", False)])
async def test_claude_caches_its_prompt_and_shows_the_thinking_that_it_does_anyway(bench, model, is_shown):
    with AnthropicEndpoint() as claude:
        await bench(claude, name=f"anthropic/{model}").ask()
    body = claude.requests[0]
    assert "cache_control" in body["system"][-1] and "cache_control" in body["messages"][-1]["content"][-1]
    assert body.get("thinking") == ({"type": "adaptive", "display": "summarized"} if is_shown else None)


async def test_the_chat_goes_on_when_tools_or_the_system_message_change_after_thinking(bench):
    with AnthropicEndpoint(
        default=lambda body: Answer("Yes.", reasoning=f"Thought {len(body['messages'])}.")
    ) as claude:
        chat = bench(claude)
        await chat.ask()
        chat.offer([WEATHER])
        await chat.ask()
        await chat.ask()
        chat.switch(claude, system_message="Be brief.")
        await chat.ask()
    thoughts = [[n for n in (1, 3, 5) if f"Thought {n}." in json.dumps(request)] for request in claude.requests]
    assert thoughts == [[], [], [3], []]
    assert "Earlier thinking is left out" in chat.notes


async def test_a_chat_passes_from_each_provider_to_the_next(bench):
    chat = bench()
    for provider in [*PROVIDERS, DeepSeekEndpoint, GroqEndpoint, LlamaCppEndpoint, AnthropicEndpoint, OpenAIEndpoint]:
        with provider(Answer(calls=[OSLO, OSLO], reasoning="Hm.") if provider in PROVIDERS else "Hi.") as endpoint:
            chat.switch(endpoint)
            await chat.ask()
    assert sum(message["role"] == "tool" for message in endpoint.requests[-1]["messages"]) == len(chat.ran) == 16


@each_provider
async def test_an_invented_tool_gets_near_names_and_a_legal_replay(bench, provider):
    with provider(Answer(calls=[("Weather.get weathr", {})])) as endpoint:
        turn = await bench(endpoint).ask()
    assert "The nearest are: weather__get_weather, system__get_time." in turn.calls[0].error
    assert "The nearest are" in json.dumps(endpoint.requests[-1])


@each_provider
async def test_the_chat_goes_on_with_every_tool_switched_off(bench, provider):
    with provider(Answer(calls=[OSLO])) as endpoint:
        chat = bench(endpoint)
        await chat.ask()
        chat.offer([])
        await chat.ask()
    assert not endpoint.offered(endpoint.requests[-1])
    assert "get_weather ran with" in json.dumps(endpoint.requests[-1])


@each_provider
async def test_a_cancel_before_the_first_token_leaves_no_blank_message(bench, provider):
    with provider(Answer("Never seen.", pause_after=0)) as endpoint:
        chat = bench(endpoint)
        await chat.interrupt("first", endpoint.paused.is_set)
        await chat.ask("second")
    assert r"first\n\nsecond" in json.dumps(endpoint.requests[-1])


@each_provider
async def test_empty_results_and_broken_characters_are_sent_legally(bench, provider):
    with provider(Answer(calls=[OSLO, ("get_time", {})])) as endpoint:
        chat = bench(endpoint)
        chat.results = {WEATHER.id: "", TIME.id: "caf\udce9.txt"}
        await chat.ask()
    assert "no output" in json.dumps(endpoint.requests[-1]) and "caf?.txt" in json.dumps(endpoint.requests[-1])


@pytest.mark.parametrize(("provider", "sees"), [(AnthropicEndpoint, 1), (GeminiEndpoint, 1), (OllamaEndpoint, 0)])
async def test_an_image_goes_to_models_that_see_and_is_named_to_the_others(bench, provider, sees):
    with provider(Answer(calls=[OSLO, ("get_time", {})])) as endpoint:
        chat = bench(endpoint)
        chat.results[WEATHER.id] = Result(images=(Image("image/png", "iVBORw0KGgoAAAAN"),))
        await chat.ask()
        await chat.ask()
    assert [json.dumps(request).count("iVBORw0KGgoAAAAN") for request in endpoint.requests] == [0, sees, 0]
    assert "An image (image/png)" in json.dumps(endpoint.requests[1])
