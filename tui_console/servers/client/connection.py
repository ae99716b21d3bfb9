"""One connection to a server. Importing this loads the mcp library, which is slow."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from mcp import Client, InvalidUriTemplate, MCPError, UriTemplate, UrlElicitationRequiredError, types
from mcp.client import IncomingMessage
from mcp.client.subscriptions import SubscriptionLost
from pydantic import TypeAdapter

from tui_console.base import paths
from tui_console.servers.client import content
from tui_console.servers.client.answers import Answers
from tui_console.servers.client.catalog import Catalog, ServerError, SetupError
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.failures import innermost, library_log
from tui_console.servers.client.handshake import Attempt, Peer, attempts
from tui_console.servers.client.listing import PROMPTS, RESOURCES, TEMPLATES, TOOLS, Kind, Listing
from tui_console.servers.client.wire import tapped
from tui_console.tools.call import Call, Progress
from tui_console.tools.tool import Failure, Json, Result, Tool

T = TypeVar("T")

SIDE_LIST_TIMEOUT = 10.0
"""The longest that a list of resources or prompts may hold up the tools."""
_CHANGES: dict[type, tuple[Kind, ...]] = {
    types.ToolListChangedNotification: (TOOLS,),
    types.PromptListChangedNotification: (PROMPTS,),
    types.ResourceListChangedNotification: (RESOURCES, TEMPLATES),
}


class Connection:
    """Every request raises ServerError and nothing else."""

    client: Client
    transport: str

    def __init__(
        self,
        link: ConnectionContext,
        peer: Peer,
        tools_only: bool,
        on_listed: Callable[["Connection"], None],
        on_updated: Callable[[str], None],
    ) -> None:
        self.link, self.listing = link, Listing(link)
        self._peer = peer
        self._tools_only, self._on_listed, self._on_updated = tools_only, on_listed, on_updated
        self._answers = Answers(link)
        self._stateless = self._connected = False
        self._kinds = [TOOLS]
        self._stale: set[Kind] = set()
        self._refreshing = asyncio.Lock()
        self._listening: dict[str | None, asyncio.Task[None]] = {}

    @property
    def catalog(self) -> Catalog:
        client, listing = self.client, self.listing
        facts: Json = {"transport": self.transport, "revision": client.protocol_version}
        facts["capabilities"] = client.server_capabilities.model_dump(by_alias=True, exclude_none=True)
        if about := client.server_info:
            facts |= {"server": f"{about.name} {about.version}".strip(), "version": about.version}
        left_out = [f"{name} ({why})" for faults in listing.left_out.values() for name, why in faults.items()]
        return replace(
            listing.catalog,
            description=(about and (about.description or about.title)) or "",
            instructions=client.instructions or "",
            facts=facts,
            listed=listing.listed,
            misdeclared=listing.misdeclared_tools,
            failure=Failure(f"Left out as malformed: {'; '.join(left_out[:10])}") if left_out else None,
        )

    async def request(self, method: str, params: Json) -> Json:
        request = types.Request[Json, str](method=method, params=params)
        return dict(await self._ask(lambda _: self.client.session.send_request(request, TypeAdapter[Any](Json))))

    async def run(self) -> None:
        """Connect, list, and stay connected until cancelled. A failure ends the link."""
        errors: list[ServerError] = []
        with library_log(self.link):
            for attempt in attempts(self._peer, self.link.settings.protocol):
                try:
                    await self._hold(attempt)
                except Exception as error:
                    errors.append(self._peer.explain(error))
                    if self._connected or self.link.ended.done() or isinstance(errors[-1], SetupError):
                        self.link.end(errors[-1])
                        return
                    self.link.note(f"{attempt.transport}, {attempt.revision}: {errors[-1]}")
        pinned = self.link.settings.protocol
        cause = errors[0].failure
        self.link.end(
            errors[0]
            if pinned == "auto"
            else ServerError(f'No connection with protocol = "{pinned}". {cause.message}', cause.detail)
        )

    async def call_tool(self, tool: Tool, arguments: Json, call: Call) -> Result:
        async def request(wind: Callable[[], None]) -> types.CallToolResult:
            async def on_progress(progress: float, total: float | None, message: str | None) -> None:
                wind()
                self.link.source.report(call, Progress(progress, total, message or ""))

            return await self.client.call_tool(tool.name, arguments, progress_callback=on_progress)

        self.link.may_have_changes |= not tool.is_read_only
        with self.link.running(call):
            answer = await self._ask(request)
            if answer.structured_content == {}:
                answer.structured_content = self.link.set_aside.get(call, {})
        async with self._refreshing:  # a tool that this call added can be called next
            pass
        if answer.structured_content is None:
            return content.tool_result(answer, tool.output_schema)
        return await asyncio.to_thread(content.tool_result, answer, tool.output_schema)  # checking much data is slow

    async def read(self, uri: str, arguments: Json | None) -> Result:
        with suppress(InvalidUriTemplate):
            uri = uri if arguments is None else UriTemplate.parse(uri).expand(_as_text(arguments))
        return content.combine((await self._ask(lambda _: self.client.read_resource(uri))).contents)

    async def get_prompt(self, name: str, arguments: Json) -> list[tuple[str, str]]:
        answer = await self._ask(lambda _: self.client.get_prompt(name, _as_text(arguments)))
        return [(message.role, content.message_text(message.content)) for message in answer.messages]

    async def complete(self, name: str, is_prompt: bool, argument: str, prefix: str, known: Json) -> list[str]:
        if self.client.server_capabilities.completions is None:
            return []
        about = types.PromptReference(name=name) if is_prompt else types.ResourceTemplateReference(uri=name)
        asked = {"name": argument, "value": prefix}
        return (
            await self._ask(lambda _: self.client.complete(about, asked, _as_text(known) or None))
        ).completion.values

    async def subscribe(self, uri: str, on: bool) -> None:
        offered = self.client.server_capabilities.resources
        if not (offered and offered.subscribe):
            raise ServerError(f"{self.link.source.name} does not offer subscriptions.")
        if not self._stateless:
            kind = types.SubscribeRequest if on else types.UnsubscribeRequest
            request = kind.model_validate({"params": {"uri": uri}})
            await self._ask(lambda _: self.client.session.send_request(request, types.EmptyResult))
        elif on and uri not in self._listening:
            await self._ask(lambda _: self._listen(uri, resource_subscriptions=[uri]))
        elif not on and uri in self._listening:
            self._listening.pop(uri).cancel()

    async def _hold(self, attempt: Attempt) -> None:
        client = Client(
            tapped(attempt.open(), self.link),
            mode="auto" if attempt.stateless else "legacy",
            client_info=types.Implementation(name=paths.APP, version="0.1.0"),
            middleware=[attempt.insist, self.listing.sift],
            cache=None,
            validate_tool_results=False,
            log_level="debug",
            message_handler=self._hear,
            sampling_callback=self._answers.sample,
            elicitation_callback=self._answers.elicit,
            list_roots_callback=self._answers.roots,
        )
        self.transport, self._stateless = attempt.transport, attempt.stateless
        async with client:
            self.client, self._connected = client, True
            try:
                async with self._refreshing:
                    await self._list_all()
                self._on_listed(self)
                await asyncio.Future()
            finally:
                for task in self._listening.values():
                    task.cancel()

    async def _list_all(self) -> None:
        offers = self.client.server_capabilities
        if not self._tools_only:
            self._kinds += [
                *([PROMPTS] if offers.prompts else []),
                *([RESOURCES, TEMPLATES] if offers.resources else []),
            ]
        changing = {
            f"{name}_list_changed": True
            for name in ("tools", "prompts", "resources")
            if getattr(getattr(offers, name), "list_changed", False)
        }
        if self._stateless and changing and not self._tools_only:
            await self._try("subscriptions/listen", self._listen(None, **changing))
        steps = [self._fetch(kind) for kind in self._kinds if kind is not TOOLS]
        if offers.logging and not self._stateless:
            level = types.SetLevelRequest(params=types.SetLevelRequestParams(level="debug"))
            steps.append(self._try("logging/setLevel", self.client.session.send_request(level, types.EmptyResult)))
        async with asyncio.TaskGroup() as group:
            for step in steps:
                group.create_task(step)
            try:
                await self.listing.fetch(self.client, TOOLS)
            except MCPError as error:
                if offers.tools or error.code != types.METHOD_NOT_FOUND:
                    raise

    async def _fetch(self, kind: Kind) -> None:
        await self._try(kind.method, self.listing.fetch(self.client, kind))

    async def _try(self, method: str, step: Coroutine[Any, Any, object]) -> None:
        """A request that the connection can do without."""
        try:
            async with self.link.clock.limit(min(SIDE_LIST_TIMEOUT, self.link.settings.timeout / 2)):
                await step
        except Exception as error:
            self.link.log(f"{method} failed: {self._peer.explain(error)}")

    async def _listen(self, key: str | None, **wanted: Any) -> None:
        """Keep a stream of changes open, and return once the server has agreed. Its events reach `_hear`."""
        agreed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._listening[key] = asyncio.create_task(self._follow(wanted, agreed))
        try:
            await agreed
        except BaseException:
            self._listening.pop(key).cancel()
            raise

    async def _follow(self, wanted: Json, agreed: asyncio.Future[None]) -> None:
        try:
            while True:
                async with self.client.listen(**wanted) as events:
                    if agreed.done():
                        await self._refresh(self._kinds)  # what changed while nothing listened
                    else:
                        agreed.set_result(None)
                    with suppress(SubscriptionLost):
                        async for _ in events:
                            pass
                await asyncio.sleep(1)
        except Exception as error:
            if agreed.done():
                self.link.end(self._peer.explain(error))
            else:
                agreed.set_exception(error)

    async def _hear(self, message: IncomingMessage) -> None:
        match message:
            case types.LoggingMessageNotification(params=entry):
                text = entry.data if isinstance(entry.data, str) else json.dumps(entry.data, ensure_ascii=False)
                self.link.log(f"{entry.level}: {f'{entry.logger}: ' if entry.logger else ''}{text}")
            case types.ResourceUpdatedNotification(params=update):
                self._on_updated(update.uri)
            case _ if self._connected and not self._tools_only:
                await self._refresh(_CHANGES.get(type(message), ()))

    async def _refresh(self, kinds: Iterable[Kind]) -> None:
        """However many changes are announced during one fetch, one more fetch follows."""
        if not (kinds := set(kinds) - self._stale):
            return
        self._stale |= kinds
        async with self._refreshing:
            self._stale -= kinds
            await asyncio.gather(*map(self._fetch, kinds))
            self._on_listed(self)
            if self._stale:
                await asyncio.sleep(0.1)  # a server may announce a change with every listing

    async def _ask(self, request: Callable[[Callable[[], None]], Awaitable[T]]) -> T:
        """`request` is given the function that puts off its timeout."""
        try:
            async with self.link.clock.limit(self.link.settings.timeout) as wind:
                return await request(wind)
        except Exception as error:
            cause = innermost(error)
            if isinstance(cause, MCPError) and cause.code == types.URL_ELICITATION_REQUIRED:
                with suppress(ValueError):
                    for page in UrlElicitationRequiredError.from_error(cause.error).elicitations:
                        await self._answers.visit(page)
            raise self._peer.explain(error) from error


def _as_text(arguments: Json) -> dict[str, str]:
    return {name: v if isinstance(v, str) else json.dumps(v) for name, v in arguments.items() if v is not None}
