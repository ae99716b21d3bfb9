"""Loads litellm, and serves the console until it hangs up."""

import asyncio
import importlib
import os
import sys
from types import ModuleType
from typing import Any

import truststore

from tui_console.base import collector
from tui_console.process.channel import Channel, Emit, claim_stdio


def load() -> ModuleType:
    collector.pause()
    truststore.inject_into_ssl()  # litellm would trust only its own list of authorities, and not the system's
    if sys.version_info >= (3, 15):  # most of what litellm imports is never used
        sys.set_lazy_imports("all")
    service = importlib.import_module("tui_console.models.llm.worker.service")
    collector.resume(collector.FOR_STREAMS)
    return service


async def serve() -> None:
    asked = asyncio.Event()

    async def handle(method: str, params: Any, emit: Emit) -> Any:
        asked.set()
        service = await asyncio.shield(loading)
        return await service.METHODS[method](params, emit)

    async def start() -> ModuleType:
        service = await asyncio.to_thread(load)  # in a thread, so that a hang-up is noticed meanwhile
        if not asked.is_set():
            await service.warm_up()
        return service

    channel = Channel(*claim_stdio(), handle)
    loading = asyncio.create_task(start())
    await channel.closed
    os._exit(0)


asyncio.run(serve())
