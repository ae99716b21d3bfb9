"""All our use of litellm's undocumented parts: its stream wrapper and its tokenizer. A test names each part."""

import asyncio
import importlib
import json
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

import litellm
import openai


class _UnloadedTokenizer:
    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module("litellm.litellm_core_utils.default_encoding").encoding, name)


def defer_tokenizer() -> None:
    """Put off loading the tokenizer, which takes 0.3 s and 50 MB. For most providers, litellm never uses it."""
    litellm.main.encoding = _UnloadedTokenizer()  # type: ignore[assignment]


class ErrorBodyError(Exception):
    """The server sent this error with HTTP 200."""


class Stream:
    def __init__(self, wrapper: Any) -> None:
        self._wrapper = wrapper
        self._response: Any = None
        self.content_type = ""
        """Known only for an answer in OpenAI's format."""
        if isinstance(upstream := wrapper.completion_stream, openai.AsyncStream):
            self._response = upstream.response
            self.content_type = upstream.response.headers.get("content-type", "")
            self._wrapper = litellm.CustomStreamWrapper(
                _join_backlog(upstream),
                wrapper.model,
                wrapper.logging_obj,
                wrapper.custom_llm_provider,
                wrapper.stream_options,
            )

    async def read(self, on_chunk: Callable[[Any], None]) -> None:
        try:
            if self.content_type.startswith("application/json"):
                with suppress(ValueError, AttributeError):
                    if json.loads(await self._response.aread()).get("error"):
                        raise ErrorBodyError(self._response.text)
            async for chunk in self._wrapper:
                on_chunk(chunk)
        finally:
            await self._wrapper.aclose()

    @property
    def is_finished(self) -> bool:
        """Whether the provider ended it. litellm makes up an end for one that broke off."""
        return bool(self._wrapper.received_finish_reason or self._wrapper.intermittent_finish_reason)


async def _join_backlog(upstream: Any) -> AsyncIterator[Any]:
    """Join the waiting chunks that hold only text, since litellm spends far longer on one than it takes to read it."""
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
    """Give a chunk's one piece of text, if that is all that it holds."""
    if chunk.usage or len(chunk.choices or ()) != 1 or chunk.choices[0].finish_reason:
        return []
    delta = chunk.choices[0].delta
    plain = delta and isinstance(delta.content, str) and not (delta.tool_calls or delta.function_call or delta.refusal)
    return [delta.content] if plain and not any(delta.model_extra.values()) else []
