"""Asks a server to tell of changes, and merges a flood of updates to a resource into a few."""

import asyncio
import itertools
from collections.abc import Callable

from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY

from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.fields import Fields
from tui_console.servers.client.session import Session
from tui_console.servers.errors import ServerError
from tui_console.tools.tool import Json

FIRST_QUIET, LONGEST_QUIET = 1.0, 600.0
"""After an update is announced, further ones wait. While they keep coming, the wait doubles up to the longest."""
REOPEN_DELAY = 1.0


class Subscriptions:
    """`on_updated` hears of the subscribed resources. `on_gap` is called when changes may have been missed."""

    def __init__(
        self,
        context: ConnectionContext,
        session: Session,
        on_updated: Callable[[str], None],
        on_gap: Callable[[], None],
    ) -> None:
        self._context = context
        self._session = session
        self._on_updated = on_updated
        self._on_gap = on_gap
        self._uris: set[str] = set()
        self._streams: dict[str | None, asyncio.Task[None]] = {}
        """In the stateless revision: the stream of each resource, and under None that of the lists."""
        self._acknowledged: dict[str, asyncio.Future[None]] = {}
        self._numbers = itertools.count(1)
        self._quiet: dict[str, asyncio.TimerHandle] = {}
        self._held_back: set[str] = set()

    async def follow_lists(self) -> None:
        """Ask a stateless server to tell of changed lists, which it otherwise does not."""
        lists = [name for name in ("tools", "prompts", "resources") if self._session.offers(name, "listChanged")]
        if lists:
            await self._listen(None, {f"{name}ListChanged": True for name in lists})

    async def subscribe(self, uri: str) -> None:
        self._uris.add(uri)  # the first update may overtake the answer
        try:
            if not self._session.is_stateless:
                await self._session.request("resources/subscribe", {"uri": uri})
            elif uri not in self._streams:
                await self._listen(uri, {"resourceSubscriptions": [uri]})
        except BaseException:
            self._uris.discard(uri)
            raise

    async def unsubscribe(self, uri: str) -> None:
        self._uris.discard(uri)
        self._held_back.discard(uri)
        if not self._session.is_stateless:
            await self._session.request("resources/unsubscribe", {"uri": uri})
        elif uri in self._streams:
            self._streams.pop(uri).cancel()

    def acknowledge(self, params: Fields) -> None:
        waiting = self._acknowledged.get(params.within("_meta").get(SUBSCRIPTION_ID_META_KEY, str))
        if waiting and not waiting.done():
            waiting.set_result(None)

    def take_update(self, updated: str) -> None:
        """Announce an update, or hold it back. It may name a part of the resource that was subscribed to."""
        for uri in self._uris:
            if updated == uri or updated.startswith((f"{uri.rstrip('/')}/", f"{uri}#", f"{uri}?")):
                if uri in self._quiet:
                    self._held_back.add(uri)
                else:
                    self._announce(uri, FIRST_QUIET)

    def close(self) -> None:
        for stream in self._streams.values():
            stream.cancel()
        for timer in self._quiet.values():
            timer.cancel()

    def _announce(self, uri: str, quiet: float) -> None:
        def end_quiet() -> None:
            del self._quiet[uri]
            if uri in self._held_back:
                self._held_back.remove(uri)
                self._announce(uri, min(2 * quiet, LONGEST_QUIET))

        self._quiet[uri] = asyncio.get_running_loop().call_later(quiet, end_quiet)
        self._on_updated(uri)

    async def _listen(self, key: str | None, wanted: Json) -> None:
        """Keep a stream open, and return once the server has agreed to it."""
        agreed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._streams[key] = asyncio.create_task(self._keep_open(wanted, agreed))
        try:
            await agreed
        except BaseException:
            self._streams.pop(key).cancel()
            raise

    async def _keep_open(self, wanted: Json, agreed: asyncio.Future[None]) -> None:
        """Open a stream again whenever it ends, unless it fails before it is acknowledged."""
        acknowledged = agreed
        while True:
            number = f"listen-{next(self._numbers)}"
            self._acknowledged[number] = acknowledged
            try:
                await self._session.request("subscriptions/listen", {"notifications": wanted}, number=number)
            except ServerError as error:
                if not agreed.done():
                    return agreed.set_exception(error)
                if not acknowledged.done():
                    return self._context.end(error)
            finally:
                del self._acknowledged[number]
            if not agreed.done():
                agreed.set_result(None)
            await asyncio.sleep(REOPEN_DELAY)
            acknowledged = asyncio.get_running_loop().create_future()
            acknowledged.add_done_callback(lambda _: self._on_gap())
