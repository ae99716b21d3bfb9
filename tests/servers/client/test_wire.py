"""The log of frames and of messages."""

import asyncio

from tests.servers.support import scripted


async def test_each_call_has_its_own_frames_with_timing(connect):
    console, server = await connect(scripted())
    calls = await asyncio.gather(*(console.toolbox.call("work", {"steps": n, "pause": 0.01}) for n in (1, 2)))
    for steps, call in enumerate(calls, 1):
        assert [frame.direction for frame in call.frames] == ["sent", *["received"] * (steps + 1)]
        assert call.frames[0].body["params"]["arguments"]["steps"] == steps
        assert call.frames[-1].summary.startswith("result for tools/call work #")
        assert call.frames[-1].ms > 0
    assert [frame.summary for frame in server.frames][:2] == ["initialize #1", "result for initialize #1"]


async def test_a_frame_keeps_the_start_of_a_long_array_and_the_result_all_of_it(connect):
    console, _ = await connect(scripted())
    call = await console.toolbox.call("counted", {"count": list(range(1500))})
    assert len(call.result.data["count"]) == 1500
    assert call.frames[-1].body["result"]["structuredContent"]["count"][-2:] == [999, "… (500 more items)"]


async def test_a_frame_keeps_the_start_of_a_huge_text_and_the_result_all_of_it(connect):
    console, _ = await connect(scripted())
    call = await console.toolbox.call("echo", {"text": "x" * 100_000})
    assert len(call.result.text) == 100_000
    assert call.frames[-1].body["result"]["content"][0]["text"].endswith("x… (67,232 more characters)")


async def test_a_flood_of_log_messages_arrives_whole_and_so_does_the_result(connect):
    console, _ = await connect(scripted())
    call = await console.toolbox.call("flood", {"lines": 3000})
    assert (call.result.text, len(call.logs)) == ("done", 3000)
    assert sum(frame.summary == "notifications/message" for frame in call.frames) == 1000
