"""Keeps a server's lists up to date, as one catalog."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable

from mcp import types
from mcp.types.version import LATEST_MODERN_VERSION

from tui_console.servers.client.catalog import Catalog
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.fields import Fields
from tui_console.servers.client.handshake import TASKS_EXTENSION
from tui_console.servers.client.lists import pages
from tui_console.servers.client.lists.pages import PROMPTS, RESOURCES, TEMPLATES, TOOLS, Kind, Listing
from tui_console.servers.client.session import Session
from tui_console.servers.errors import ServerError
from tui_console.tools.tool import Failure, Json

SIDE_TIMEOUT = 10.0
"""The longest that a request which the connection can do without may hold up the tools."""
PAUSE = 0.1
"""Seconds between two fetches in a row, since a server may announce a change with every listing."""


class ListTracker:
    """`on_change` is called after each fetch but the first."""

    def __init__(
        self, context: ConnectionContext, session: Session, tools_only: bool, on_change: Callable[[], None]
    ) -> None:
        self._context = context
        self._session = session
        self._on_change = on_change
        self.listings = {kind: Listing() for kind in (TOOLS, PROMPTS, RESOURCES, TEMPLATES)}
        others = {PROMPTS: "prompts", RESOURCES: "resources", TEMPLATES: "resources"}
        self.kinds = [TOOLS, *(kind for kind, name in others.items() if session.offers(name) and not tools_only)]
        self._stale: set[Kind] = set()
        self._refreshing: asyncio.Task[None] | None = None
        self._fetching = asyncio.Lock()

    async def fetch_all(self) -> None:
        async with self._fetching, asyncio.TaskGroup() as group:
            for kind in self.kinds[1:]:
                group.create_task(attempt(self._context, kind.method, self._fetch(kind)))
            try:
                await self._fetch(TOOLS)
            except ServerError as error:
                if self._session.offers("tools") or error.code != types.METHOD_NOT_FOUND:
                    raise

    def refresh(self, kinds: Iterable[Kind]) -> None:
        """Fetch these again soon. However many changes are announced during one fetch, one more fetch follows."""
        self._stale.update(kind for kind in kinds if kind in self.kinds)
        if self._stale and not (self._refreshing and not self._refreshing.done()):
            self._refreshing = asyncio.create_task(self._refresh())

    def refresh_expired(self) -> None:
        self.refresh(kind for kind, listed in self.listings.items() if listed.expires <= time.monotonic())

    async def settled(self) -> None:
        """Wait for the fetch that is under way or about to begin."""
        await asyncio.sleep(0)
        async with self._fetching:
            pass

    def close(self) -> None:
        if self._refreshing:
            self._refreshing.cancel()

    def catalog(self) -> Catalog:
        session = self._session
        listings = self.listings
        about = Fields(session.server_info)
        left_out = [f"{name} ({why})" for listed in listings.values() for name, why in listed.left_out.items()]
        flaws = [f"{'server/discover' if session.is_stateless else 'initialize'}: {flaw}" for flaw in session.flaws]
        for kind, listed in listings.items():
            flaws += _flaws(kind, listed, with_entries=kind is not TOOLS)
        return Catalog(
            tools=tuple(listings[TOOLS].entries.values()),
            resources=tuple(listings[RESOURCES].entries.values()),
            templates=tuple(listings[TEMPLATES].entries.values()),
            prompts=tuple(listings[PROMPTS].entries.values()),
            description=about.get("description", str) or about.get("title", str),
            instructions=session.instructions,
            facts=self._facts(about),
            listed={kind.key: listed.sent for kind, listed in listings.items()},
            misdeclared=listings[TOOLS].mended | listings[TOOLS].left_out,
            flaws=tuple(flaws),
            failure=Failure(f"Left out as malformed: {'; '.join(left_out[:10])}") if left_out else None,
            better_revision=LATEST_MODERN_VERSION if self._has_stranded_tasks() else None,
        )

    def _has_stranded_tasks(self) -> bool:
        """Tell whether a tool must be a task, on a server that has only stateless tasks, as FastMCP does."""
        session = self._session
        if session.is_stateless or session.offers("tasks") or not session.offers("extensions", TASKS_EXTENSION):
            return False
        return (
            "tasks" in self._context.settings.capabilities and "required" in self.listings[TOOLS].task_support.values()
        )

    def _facts(self, about: Fields) -> Json:
        facts: Json = {"transport": self._session.transport, "revision": self._session.revision}
        if about.data:
            version = about.get("version", str)
            facts |= {"server": f"{about.get('name', str)} {version}".strip(), "version": version}
        return facts | {"serverInfo": about.data, "capabilities": self._session.capabilities}

    async def _refresh(self) -> None:
        while self._stale:
            async with self._fetching:
                kinds, self._stale = self._stale, set()
                await asyncio.gather(*(attempt(self._context, kind.method, self._fetch(kind)) for kind in kinds))
                self._on_change()
                if self._stale:
                    await asyncio.sleep(PAUSE)

    async def _fetch(self, kind: Kind) -> None:
        known = set(_flaws(kind, self.listings[kind]))
        self.listings[kind] = await pages.fetch(self._session, kind, self._context.source.name)
        for flaw in _flaws(kind, self.listings[kind]):
            if flaw not in known:
                self._context.log(flaw)


async def attempt(context: ConnectionContext, method: str, request: Awaitable[object]) -> None:
    """Make a request that the connection can do without."""
    try:
        async with context.clock.limit(min(SIDE_TIMEOUT, context.settings.timeout / 2)):
            await request
    except ServerError as error:
        context.log(f"{method} failed: {error}")


def _flaws(kind: Kind, listed: Listing, with_entries: bool = True) -> list[str]:
    flaws = list(dict.fromkeys(listed.flaws))
    if with_entries:
        flaws += [f"{name}: {flaw}" for name, flaw in listed.mended.items()]
        flaws += [f"left out {name} ({why})" for name, why in listed.left_out.items()]
    return [f"{kind.method}: {flaw}" for flaw in flaws]
