"""Native calling with a server that leaves calls, or reasoning, in the text."""

import pytest

from tests.endpoints import Answer, OpenAIEndpoint
from tests.models.bench import make_tool, shared_loop
from tui_console.models.protocol import Reasoning

pytestmark = shared_loop
OSLO = '[TOOL_CALLS]weather__get_weather[ARGS]{"city": "Oslo"}'


async def test_a_call_that_comes_as_text_runs_and_the_inspector_says_how_it_came(bench):
    call = "<function=shop__order>\n<parameter=count>\n2\n</parameter>\n</function>"
    with OpenAIEndpoint(f"Let me order.\n{call}", "Done.") as endpoint:
        chat = bench(endpoint, [make_tool("shop.order", count="integer")])
        await chat.ask()
    assert (chat.ran, chat.streamed()) == ([("shop.order", {"count": 2})], "Let me order.Done.")
    assert "passed this on as text, in the <function=…> form" in chat.notes
    assert endpoint.requests[-1]["messages"][-2]["tool_calls"][0]["function"]["name"] == "shop__order"


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        ("go", Answer(OSLO.replace("get_weather", "wipe"))),
        ("go", Answer(f"So:\n```\n{OSLO}\n```\nThat is all.")),
        ("go", Answer(OSLO, finish="length")),
        (f"repeat this: {OSLO}", Answer(OSLO)),
    ],
)
async def test_markup_that_is_no_call_of_an_offered_tool_stays_the_answer(bench, said, answer):
    with OpenAIEndpoint(answer) as endpoint:
        chat = bench(endpoint)
        turn = await chat.ask(said)
    assert turn.answer == chat.streamed() == answer.text and not turn.calls


@pytest.mark.parametrize(
    "frame",
    [
        "{}\n</think>\n\nNo need.",
        "<|channel|>analysis<|message|>{}\n<|end|><|start|>assistant<|channel|>final<|message|>No need.",
    ],
)
async def test_reasoning_in_the_text_is_folded_and_its_calls_never_run(bench, frame):
    thought = f"I could write\n{OSLO}"
    with OpenAIEndpoint(frame.format(thought)) as endpoint:
        chat = bench(endpoint)
        turn = await chat.ask()
    assert (turn.answer, chat.streamed(), chat.streamed(Reasoning)) == ("No need.", "No need.", f"{thought}\n")
    assert not turn.calls


async def test_a_name_with_a_channel_in_it_is_answered_with_the_offered_names(bench):
    with OpenAIEndpoint(Answer(calls=[("shop__note<|channel|>commentary", {})])) as endpoint:
        await bench(endpoint, [make_tool("shop.note")]).ask()
    told = endpoint.requests[-1]["messages"][-1]["content"]
    assert "The nearest are: shop__note." in told and "shop.note" not in told
