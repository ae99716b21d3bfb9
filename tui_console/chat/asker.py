"""The one path that every request to a model takes."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from tui_console.chat.events import Exchange, ExchangeEnded, ExchangeStarted, ExchangeUpdated, Streamed
from tui_console.models.protocol import Delta, Model, ModelError, Note, Sent, Text
from tui_console.secrets.masking import Secrets
from tui_console.tools.events import Events, Notice
from tui_console.tools.messages import Message, Reply, Request, Usage


class Asker:
    def __init__(self, events: Events, secrets: Secrets, model: Callable[[], Awaitable[Model]]) -> None:
        self.model = model
        self.total = Usage()
        self._events = events
        self._secrets = secrets
        self._masked_parts: dict[int, tuple[Any, Any]] = {}
        """The last request's messages and tools with their masked copies, by `id`."""
        self._masked_version = secrets.version

    async def ask(
        self, request: Request, exchange: Exchange, as_said: Callable[[Message], Message] = lambda message: message
    ) -> Reply:
        """Ask the current model, filling in `exchange` on the way. Raises ModelError.

        `as_said` restores a masked message, so that a model keeps the password that it was told to use.
        """
        model = await self.model()
        exchange.model = model.name
        exchange.started = time.time()
        request = replace(request, system=self._secrets.mask(request.system, "model"))
        self._events.emit(ExchangeStarted(exchange, request))
        request = replace(request, messages=[as_said(message) for message in request.messages])
        start = time.perf_counter()
        exchange.state = "running"
        try:
            if model.name != "builtin":  # that one runs here, and hands a tool what the user typed
                request = await self._masked(request)
            reply = await model.reply(request, lambda delta: self._take(delta, exchange))
        except ModelError as error:
            exchange.state = "failed"
            exchange.error = self._secrets.mask(str(error))
            error.args = (exchange.error,)
            raise error from None
        except asyncio.CancelledError:
            exchange.state = "cancelled"
            raise
        else:
            exchange.state = "ok"
            exchange.reply = reply
            exchange.streamed = []
            self.total += reply.usage
            return reply
        finally:
            exchange.ms = (time.perf_counter() - start) * 1000
            self._events.emit(ExchangeEnded(exchange))

    async def _masked(self, request: Request) -> Request:
        """Mask each message and tool once, not in every round. That can take long, so a thread does it."""
        parts: list[Any] = [*request.messages, *request.tools]
        version = self._secrets.version
        known = self._masked_parts if version == self._masked_version else {}

        def mask_all() -> dict[int, tuple[Any, Any]]:
            return {id(part): known.get(id(part)) or (part, self._secrets.mask(part, "model")) for part in parts}

        by_id = await asyncio.to_thread(mask_all)
        self._masked_parts = by_id
        self._masked_version = version
        masked = [by_id[id(part)][1] for part in parts]
        return replace(request, messages=masked[: len(request.messages)], tools=masked[len(request.messages) :])

    def _take(self, delta: Delta, exchange: Exchange) -> None:
        if isinstance(delta, Sent):
            exchange.sent = self._secrets.mask(delta) if self._secrets.has_told else delta
        elif isinstance(delta, Note):
            exchange.notes.append(self._secrets.mask(delta.text))
            if delta.tell:
                self._events.emit(Notice(exchange.notes[-1]))
        else:
            if isinstance(delta, Text):
                if delta.replaces:
                    exchange.streamed.clear()
                exchange.streamed.append(delta.text)
            self._events.emit(Streamed(exchange, delta))
            return
        self._events.emit(ExchangeUpdated(exchange))
