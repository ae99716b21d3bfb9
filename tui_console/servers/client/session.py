"""Sends requests and reads their answers, in one revision of the protocol and over one transport.

This uses the library's dispatcher and not its `Client`, which refuses a whole answer for one small flaw.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any

import anyio
from mcp import ConnectionClosedError, MCPError, types
from mcp.shared import inbound
from mcp.shared.dispatcher import CallOptions, DispatchContext
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from tui_console.base import paths
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.fields import Fields, member
from tui_console.servers.client.handshake import declared, supported_revisions
from tui_console.servers.client.wire import Answer, Transport, Wire
from tui_console.servers.errors import BusyError, ServerError, UnansweredError
from tui_console.tools.call import Call
from tui_console.tools.tool import Json

CLIENT_INFO = {"name": paths.APP, "version": paths.VERSION}
MAX_RETRIES = 5
"""How often one request is sent again to a server that says that it is busy."""
_GREETINGS = ("initialize", "server/discover")


class Session:
    """`on_request` answers what the server asks, and raises ServerError to refuse."""

    def __init__(
        self,
        context: ConnectionContext,
        transport: str,
        revision: str,
        on_request: Callable[[str, Json, Call | None], Awaitable[Json]],
        on_notification: Callable[[str, Json, Call | None], None],
    ) -> None:
        self.transport = transport
        self.revision = revision
        self.is_stateless = revision in MODERN_PROTOCOL_VERSIONS
        self.flaws: list[str] = []
        """What is wrong with the server's greeting."""
        self.capabilities: Json = {}
        self.server_info: Json = {}
        self.instructions = ""
        self._context = context
        self._on_request = on_request
        self._declared = declared(context.settings.capabilities, revision)
        self._wire = Wire(context, on_notification)
        self._dispatcher: JSONRPCDispatcher[Any] = JSONRPCDispatcher(self._wire.incoming, self._wire)

    @asynccontextmanager
    async def opened(self, transport: Transport) -> AsyncIterator[None]:
        """Connect, and exchange greetings."""
        async with transport(self._wire) as self._wire.transmit, anyio.create_task_group() as group:
            await group.start(self._dispatcher.run, self._answer, _ignore)
            await (self._discover() if self.is_stateless else self._shake_hands())
            yield
            group.cancel_scope.cancel()

    def offers(self, *path: str) -> bool:
        """Tell whether the server declares a capability, or a part of one."""
        value = member(self.capabilities, *path)
        return value is not None and value is not False

    async def request(
        self, method: str, params: Json, headers: Mapping[str, str] | None = None, number: str | None = None
    ) -> Answer:
        """Send a request, under the id `number` if one is given. Raises ServerError."""
        options: CallOptions = {"headers": self._headers(method, params) | dict(headers or {})}
        options["cancel_on_abandon"] = method not in _GREETINGS
        if number:
            options["request_id"] = number
        patience = self._context.settings.timeout
        for _ in range(MAX_RETRIES):
            outcome = await self._send(method, params, options)
            if not isinstance(outcome, BusyError) or outcome.seconds > patience:
                break
            patience -= outcome.seconds
            self._context.log(f"{method}: the server is busy; waiting {outcome.seconds:g} s")
            with self._context.clock.paused():
                await asyncio.sleep(outcome.seconds)
        if isinstance(outcome, ServerError):
            raise outcome
        return outcome

    async def _send(self, method: str, params: Json, options: CallOptions) -> Answer | ServerError:
        if self.is_stateless:
            stamp = {
                types.PROTOCOL_VERSION_META_KEY: self.revision,
                types.CLIENT_INFO_META_KEY: CLIENT_INFO,
                types.CLIENT_CAPABILITIES_META_KEY: self._declared,
                types.LOG_LEVEL_META_KEY: "debug",
            }
            params = params | {"_meta": stamp | params.get("_meta", {})}
        try:
            response = await self._dispatcher.send_raw_request(method, params, options)
        except ConnectionClosedError:
            return UnansweredError("The connection was lost.")
        outcome: Answer | ServerError = response["outcome"]
        return outcome

    def _headers(self, method: str, params: Json) -> dict[str, str]:
        headers = {} if method == "initialize" else {inbound.MCP_PROTOCOL_VERSION_HEADER: self.revision}
        if self.is_stateless:
            headers[inbound.MCP_METHOD_HEADER] = method
            name = params.get(inbound.NAME_BEARING_METHODS.get(method, "taskId"))
            if isinstance(name, str):
                headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
        return headers

    async def _shake_hands(self) -> None:
        offer = {"protocolVersion": self.revision, "capabilities": self._declared, "clientInfo": CLIENT_INFO}
        greeting = self._read_greeting(await self.request("initialize", offer))
        self.server_info = greeting.get("serverInfo", dict, required=True)
        revision = greeting.get("protocolVersion", str, required=True)
        if revision in HANDSHAKE_PROTOCOL_VERSIONS:
            self.revision = revision
        elif revision:
            greeting.flag("protocolVersion", f"is {revision!r}, which is no revision with a handshake")
        method = "notifications/initialized"
        await self._dispatcher.notify(method, None, {"headers": self._headers(method, {})})

    async def _discover(self) -> None:
        try:
            answer = await self.request("server/discover", {})
        except ServerError as error:  # a server may name the very revision that it has refused
            if self.revision not in supported_revisions(error):
                raise
            answer = await self.request("server/discover", {})
        greeting = self._read_greeting(answer)
        self.server_info = greeting.within("_meta").get(types.SERVER_INFO_META_KEY, dict)
        if self.revision not in (listed := greeting.get("supportedVersions", list)):
            raise ServerError(f"The server speaks {', '.join(map(str, listed)) or 'no revision that it names'}.")

    def _read_greeting(self, answer: Answer) -> Fields:
        if not isinstance(answer.result, dict):
            raise ServerError("The server's greeting is not a JSON object.", kind="protocol")
        self.flaws += answer.flaws
        greeting = Fields(answer.result, self.flaws)
        self.capabilities = greeting.get("capabilities", dict, required=True)
        self.instructions = greeting.get("instructions", str)
        return greeting

    async def _answer(self, request: DispatchContext[Any], method: str, params: Mapping[str, Any] | None) -> Json:
        try:
            return await self._on_request(method, dict(params or {}), self._wire.call_behind(request.request_id))
        except ServerError as error:
            raise MCPError(error.code or types.INTERNAL_ERROR, str(error)) from error


async def _ignore(*_: object) -> None:
    """Do nothing, since the wire has dealt with each notification already."""
