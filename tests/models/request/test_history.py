"""Whatever happens in a chat, every provider takes the history that results."""

import asyncio
import itertools
from contextlib import ExitStack

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.endpoints import (
    Answer,
    AnthropicEndpoint,
    Failure,
    GeminiEndpoint,
    LlamaCppEndpoint,
    MistralEndpoint,
    OllamaEndpoint,
    OpenAIEndpoint,
)
from tests.models.bench import TIME, WEATHER, make_tool, shared_loop

pytestmark = shared_loop
SLOW, CLEAR, WIPE = make_tool("lab.slow"), make_tool("lab.clear"), make_tool("lab.wipe", needs_approval=True)
TOOLS = [WEATHER, TIME, SLOW, CLEAR, WIPE]
PROVIDERS = [OpenAIEndpoint, AnthropicEndpoint, GeminiEndpoint, OllamaEndpoint, MistralEndpoint, LlamaCppEndpoint]

names = st.sampled_from(["get_time", "get_weather", "slow", "clear", "wipe", "Made.up"])
"""A call that works, is invalid, is cancelled, clears the history, is denied, or names no tool."""
endings = st.sampled_from(["answer", "cancel at once", "cancel midway", "cut", "fail", "empty"])
steps = st.one_of(
    st.tuples(st.just("turn"), st.lists(names, max_size=3), endings),
    st.tuples(st.just("turn"), st.lists(names, min_size=1, max_size=3), endings),
    st.tuples(st.just("switch"), st.sampled_from([*PROVIDERS, "builtin"]), st.sampled_from([{}, {"max_turns": 2}])),
    st.tuples(st.just("offer"), st.sampled_from([[], TOOLS[:2], TOOLS])),
    st.tuples(st.sampled_from(["clear", "take_back"])),
)
ENDINGS = {
    "answer": Answer("Done.", reasoning="So."),
    "cancel at once": Answer("Never seen.", pause_after=0),
    "cancel midway": Answer("One two three four five six.", pause_after=4),
    "cut": Answer("One two three four five six.", cut_after=4),
    "fail": Failure(400, "No."),
    "empty": Answer(""),
}


class Story:
    def __init__(self, chat, endpoints):
        self.chat, self.endpoints, self.slow_started = chat, endpoints, False
        chat.results = {SLOW.id: self._never_end, CLEAR.id: self.clear}

    async def _never_end(self):
        self.slow_started = True
        await asyncio.Event().wait()

    async def turn(self, calls, ending):
        endpoint, self.slow_started = self.endpoint, False
        endpoint.script.clear()
        endpoint.paused.clear()
        if calls and isinstance(endpoint, LlamaCppEndpoint):
            endpoint.add(f"<tool_call>{calls[0]}()</tool_call>")
        elif calls:
            endpoint.add(Answer(calls=[(name, {}) for name in calls], reasoning="Hm."))
        endpoint.add(ENDINGS[ending])
        await self.chat.interrupt("what time is it?", lambda: self.slow_started or endpoint.paused.is_set())
        endpoint.script.clear()

    async def switch(self, provider, more):
        if provider == "builtin":
            self.chat.switch(None, name="builtin")
        else:
            self.endpoint = self.endpoints[provider]
            self.chat.switch(self.endpoint, retries=0, **more)

    async def offer(self, tools):
        self.chat.offer(tools)

    async def clear(self):
        self.chat.chat.clear_history()
        return "Cleared."

    async def take_back(self):
        await self.chat.chat.take_back()


async def test_any_mix_of_calls_cancels_denials_clears_and_switches_leaves_a_legal_history(bench):
    loop, judges = asyncio.get_running_loop(), itertools.cycle(PROVIDERS)

    async def play(first, script, endpoints):
        story = Story(bench(tools=TOOLS), endpoints)
        for name, *arguments in [("switch", first, {}), *script, ("switch", next(judges), {})]:
            await getattr(story, name)(*arguments)
        assert (await story.chat.ask()).answer == "OK."
        assert not [refusal for endpoint in endpoints.values() for refusal in endpoint.refusals]
        history = story.chat.chat.conversation.history
        assert [call.id for m in history for call in m.calls] == [m.call_id for m in history if m.role == "tool"]

    @settings(max_examples=24)
    @given(st.sampled_from(PROVIDERS), st.lists(steps, min_size=3, max_size=8))
    def check(first, script):
        with ExitStack() as stack:
            endpoints = {provider: stack.enter_context(provider()) for provider in PROVIDERS}
            asyncio.run_coroutine_threadsafe(play(first, script, endpoints), loop).result()

    await asyncio.to_thread(check)
