"""The one path that every request to a model takes."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from tui_console.chat.events import Exchange, ExchangeEnded, ExchangeStarted, ExchangeUpdated, Streamed
from tui_console.models.protocol import Delta, Model, ModelError, Note, Reply, Request, Sent, Text, Usage
from tui_console.secrets.masking import Secrets
from tui_console.tools.events import Events, Notice


class Asker:
    def __init__(self, events: Events, secrets: Secrets, model: Callable[[], Awaitable[Model]]) -> None:
        self.model = model
        self.total = Usage()
        self._events, self._secrets = events, secrets

    async def ask(self, request: Request, exchange: Exchange) -> Reply:
        """Ask the current model, filling in `exchange` on the way. Raises ModelError."""
        model = await self.model()
        exchange.model, exchange.started = model.name, time.time()
        request = replace(request, system=self._secrets.mask(request.system))
        self._events.emit(ExchangeStarted(exchange, request))
        start = time.perf_counter()
        exchange.state = "running"
        try:
            reply = await model.reply(request, lambda delta: self._take(delta, exchange))
        except ModelError as error:
            exchange.state, exchange.error = "failed", self._secrets.mask(str(error))
            raise ModelError(exchange.error) from None
        except asyncio.CancelledError:
            exchange.state = "cancelled"
            raise
        else:
            exchange.state, exchange.reply, exchange.streamed = "ok", reply, []
            self.total += reply.usage
            return reply
        finally:
            exchange.ms = (time.perf_counter() - start) * 1000
            self._events.emit(ExchangeEnded(exchange))

    def _take(self, delta: Delta, exchange: Exchange) -> None:
        if isinstance(delta, Sent):
            exchange.sent = delta
        elif isinstance(delta, Note):
            exchange.notes.append(self._secrets.mask(delta.text))
            if delta.tell:
                self._events.emit(Notice(exchange.notes[-1]))
        else:
            if isinstance(delta, Text):
                exchange.streamed.append(delta.text)
            self._events.emit(Streamed(exchange, delta))
            return
        self._events.emit(ExchangeUpdated(exchange))
