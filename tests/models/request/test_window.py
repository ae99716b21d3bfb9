"""Long histories and large results."""

import json

import pytest

from tests.endpoints import Answer, Failure, OllamaEndpoint, OpenAIEndpoint
from tests.models.bench import TIME, make_tool, shared_loop

pytestmark = shared_loop
CALL = Answer(calls=[("get_time", {})])
PAGE = "lorem ipsum " * 150


def said(request):
    return [message["content"].split()[0] for message in request["messages"] if message["role"] == "user"]


async def test_a_long_history_is_trimmed_by_whole_turns_and_the_user_is_told(bench):
    with OpenAIEndpoint(*[CALL, "Done."] * 6) as endpoint:
        chat = bench(endpoint, num_ctx=3000)
        for number in range(6):
            await chat.ask(f"{number} {PAGE}")
    last = endpoint.requests[-1]
    assert said(last) in (["4", "5"], ["3", "4", "5"])
    assert last["messages"][1]["role"] == "user"
    assert "no longer sent to the model" in chat.told[0] and len(chat.told) < 4
    assert len(chat.chat.conversation.history) == 24


async def test_max_turns_keeps_the_latest_turns_and_says_so_once(bench):
    with OpenAIEndpoint() as endpoint:
        chat = bench(endpoint, max_turns=2)
        for word in "abcd":
            await chat.ask(word)
    assert said(endpoint.requests[-1]) == ["c", "d"]
    assert chat.told == ["The oldest turn is no longer sent to the model, to fit max_turns."]


async def test_an_unknown_window_is_learned_from_the_providers_refusal(bench):
    refusal = Failure(400, "This model's maximum context length is 2048 tokens.")
    with OpenAIEndpoint(default=lambda body: refusal if len(json.dumps(body)) > 7000 else "OK.") as endpoint:
        chat = bench(endpoint)
        for number in range(5):
            await chat.ask(f"{number} {PAGE}")
        assert "maximum context length is 2048" in (await chat.say(PAGE * 5)).error
        await chat.ask("short")
    assert "no longer sent" in chat.told[0]


@pytest.mark.parametrize(
    ("provider", "message"),
    [
        ("xai", "This model's maximum prompt length is 2048 but the request contains 2500 tokens."),
        ("groq", "Please reduce the length of the messages or completion."),
        ("moonshot", "Your request exceeded model token limit: 2048"),
        ("dashscope", "Range of input length should be [1, 2048]"),
    ],
)
async def test_each_providers_words_for_too_long_shorten_the_history(bench, provider, message):
    with OpenAIEndpoint("OK.", Failure(400, message)) as endpoint:
        chat = bench(endpoint, name=f"{provider}/scripted")
        await chat.ask(f"first {PAGE}")
        await chat.ask("second")
    assert said(endpoint.requests[-1]) == ["second"]


async def test_the_model_gets_a_capped_copy_of_a_2_mb_result(bench):
    with OpenAIEndpoint(CALL) as endpoint:
        chat = bench(endpoint)
        chat.results[TIME.id] = f"first {'x' * 2_000_000} last"
        turn = await chat.ask()
    copy = endpoint.requests[-1]["messages"][-1]["content"]
    assert len(copy) < 51_000 and copy.startswith("first") and copy.endswith("last") and "Truncated" in copy
    assert len(turn.calls[0].result.text) == 2_000_011
    assert "shortened copy" in chat.notes


WORDY = [make_tool(f"big.tool_{number}", "word " * 200) for number in range(20)]


async def test_ollama_is_asked_for_room_when_the_prompt_overflows_its_default(bench):
    with OllamaEndpoint() as ollama:
        chat = bench(ollama)
        await chat.ask()
        chat.offer(WORDY)
        await chat.ask()
        await chat.ask()
    assert [request["options"].get("num_ctx") for request in ollama.requests] == [4096, 16384, 16384]
    assert len(chat.told) == 1 and "overflows Ollama's default window of 4,096" in chat.told[0]


async def test_num_ctx_is_passed_to_ollama_and_an_overflow_is_named(bench):
    with OllamaEndpoint() as ollama:
        chat = bench(ollama, WORDY, num_ctx=2048)
        await chat.ask()
    assert ollama.requests[0]["options"]["num_ctx"] == 2048
    assert "overflows the window of 2,048. Raise num_ctx" in chat.told[0]


async def test_an_ollama_cloud_model_has_its_whole_window(bench):
    with OllamaEndpoint() as ollama:
        chat = bench(ollama, name="ollama/glm:cloud")
        await chat.ask(f"first {PAGE * 80}")
        await chat.ask("second")
    assert said(ollama.requests[-1]) == ["first", "second"]
    assert "num_ctx" not in ollama.requests[-1]["options"] and not chat.told


@pytest.mark.parametrize(("default", "loaded"), [(262144, {}), (4096, {"llama3.2:latest": 262144})])
async def test_ollama_keeps_the_window_that_it_has(bench, default, loaded):
    with OllamaEndpoint(window=default) as ollama:
        ollama.loaded = dict(loaded)
        chat = bench(ollama, WORDY)
        await chat.ask(f"first {PAGE * 80}")
        await chat.ask("second")
    assert said(ollama.requests[-1]) == ["first", "second"]
    assert ollama.loaded == {"llama3.2:latest": 262144} and not chat.told


@pytest.mark.parametrize(
    ("failure", "is_trimmed"),
    [
        (Failure(413, "Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested 9000"), True),
        (Failure(413, "Payload Too Large"), True),
        (Failure(429, "Request too large for gpt on tokens per min (TPM): Limit 30000, Requested 34000."), True),
        (
            Failure(
                400,
                "Invalid 'tools[0].function.description': string too long. Expected a string with maximum "
                "length 1024, but got a string with length 1100 instead.",
            ),
            False,
        ),
    ],
)
async def test_only_a_refusal_of_the_whole_size_shortens_the_history(bench, failure, is_trimmed):
    with OpenAIEndpoint("OK.", failure) as endpoint:
        chat = bench(endpoint, name="groq/scripted" if failure.status == 413 else "openai/scripted")
        await chat.ask(f"first {PAGE}")
        turn = await chat.say("second")
    assert said(endpoint.requests[-1]) == (["second"] if is_trimmed else ["first", "second"])
    assert (turn.error is None) == is_trimmed
