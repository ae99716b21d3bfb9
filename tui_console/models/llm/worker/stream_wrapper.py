"""Lets litellm keep up with a fast server. It spends far longer on a chunk than it takes to read one."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from typing import Any


async def join_backlog(upstream: Any) -> AsyncIterator[Any]:
    """The chunks of an OpenAI stream, where those that are already waiting and hold only text are joined into one."""
    waiting: deque[Any] = deque()
    arrived = asyncio.Event()

    async def read() -> None:
        async for chunk in upstream:
            waiting.append(chunk)
            arrived.set()

    reader = asyncio.create_task(read())
    reader.add_done_callback(lambda _: arrived.set())
    try:
        while waiting or not reader.done():
            if waiting:
                yield _take(waiting)
            else:
                arrived.clear()
                await arrived.wait()
        await reader
    finally:
        reader.cancel()
        await asyncio.gather(reader, return_exceptions=True)
        await upstream.close()


def _take(waiting: deque[Any]) -> Any:
    first = waiting.popleft()
    if pieces := _text(first):
        while waiting and (more := _text(waiting[0])):
            pieces += more
            waiting.popleft()
        first.choices[0].delta.content = "".join(pieces)
    return first


def _text(chunk: Any) -> list[str]:
    """Its one piece of text, if that is all that it holds."""
    if chunk.usage or len(chunk.choices or ()) != 1 or chunk.choices[0].finish_reason:
        return []
    delta = chunk.choices[0].delta
    plain = delta and isinstance(delta.content, str) and not (delta.tool_calls or delta.function_call or delta.refusal)
    return [delta.content] if plain and not any(delta.model_extra.values()) else []
