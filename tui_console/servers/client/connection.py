"""Holds one connection to a server. Importing this loads the mcp library, which is slow."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Protocol

from mcp import InvalidUriTemplate, UriTemplate, types
from mcp.shared.inbound import mcp_param_headers, x_mcp_header_map

from tui_console.servers.client import content, handshake
from tui_console.servers.client.catalog import Catalog
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.fields import Fields, type_name
from tui_console.servers.client.lists.pages import PROMPTS, RESOURCES, TEMPLATES, TOOLS
from tui_console.servers.client.lists.subscriptions import Subscriptions
from tui_console.servers.client.lists.tracker import ListTracker, attempt
from tui_console.servers.client.questions.answers import Answers
from tui_console.servers.client.questions.rounds import Rounds
from tui_console.servers.client.session import Session
from tui_console.servers.client.tasks import Task, created_task
from tui_console.servers.client.wire import Answer, Transport
from tui_console.servers.errors import BusyError, ServerError, SetupError
from tui_console.tools.call import Call, Progress
from tui_console.tools.tool import Json, Result, Tool

_CHANGED_LISTS = {
    "notifications/tools/list_changed": (TOOLS,),
    "notifications/prompts/list_changed": (PROMPTS,),
    "notifications/resources/list_changed": (RESOURCES, TEMPLATES),
}


class Peer(Protocol):
    """The far end: a child process, or a URL."""

    def transports(self) -> dict[str, Transport]:
        """List the ways to reach it, by name, in the order in which to try them."""

    def close_input(self) -> None:
        """Close its standard input, if it is spoken to through that."""


class Connection:
    """Every request raises ServerError and nothing else."""

    catalog: Catalog
    _session: Session
    _lists: ListTracker
    _subscriptions: Subscriptions

    def __init__(
        self,
        context: ConnectionContext,
        peer: Peer,
        tools_only: bool,
        on_listed: Callable[["Connection"], None],
        on_updated: Callable[[str], None],
    ) -> None:
        self.context = context
        self._peer = peer
        self._tools_only = tools_only
        self._on_listed = on_listed
        self._on_updated = on_updated
        self._answers = Answers(context)
        self._is_connected = False
        self._timeouts: dict[Call, Callable[[], None]] = {}
        """For each running call, the function that puts off its timeout."""

    async def run(self) -> None:
        """Connect, list, and stay connected until cancelled. A failure ends the connection."""
        context = self.context
        errors = []
        for name, transport in self._peer.transports().items():
            refusal = None
            for revision in handshake.revisions(context.settings.protocol, name):
                if refusal and not handshake.is_worth_trying(revision, refusal):
                    continue
                try:
                    await self._stay_connected(name, transport, revision)
                except Exception as error:
                    errors.append(refusal := _explain(error))
                    if self._is_connected or context.ended.done() or isinstance(refusal, SetupError | BusyError):
                        return context.end(refusal)
                    context.note(f"{name}, {revision}: {refusal}")
        if context.settings.protocol == "auto":
            return context.end(errors[0])
        message = f'No connection with protocol = "{context.settings.protocol}". {errors[0]}'
        return context.end(ServerError(message, errors[0].failure.detail))

    async def call_tool(self, tool: Tool, arguments: Json, call: Call) -> Result:
        self.context.may_have_changes |= not tool.is_read_only
        with self.context.running(call):
            try:
                async with self._requesting() as self._timeouts[call]:
                    answer = await self._call(tool, arguments, call)
            finally:
                del self._timeouts[call]
        await self._lists.settled()  # a tool that this call added can be called next
        if not (tool.is_read_only or self._tools_only):
            self._lists.refresh_expired()
        if isinstance(answer.result, dict) and "structuredContent" in answer.result:  # checking much data is slow
            return await asyncio.to_thread(content.tool_result, answer.result, tool.output_schema, answer.flaws)
        return content.tool_result(answer.result, tool.output_schema, answer.flaws)

    async def read(self, uri: str, arguments: Json | None) -> Result:
        with suppress(InvalidUriTemplate):
            uri = uri if arguments is None else UriTemplate.parse(uri).expand(_as_text(arguments))
        return content.resource_result(*await self._ask("resources/read", {"uri": uri}))

    async def get_prompt(self, name: str, arguments: Json) -> list[tuple[str, str]]:
        answer = await self._ask("prompts/get", {"name": name, "arguments": _as_text(arguments)})
        return content.prompt_messages(answer.result)

    async def complete(self, name: str, is_prompt: bool, argument: str, prefix: str, known: Json) -> list[str]:
        if not self._session.offers("completions"):
            return []
        about = {"type": "ref/prompt", "name": name} if is_prompt else {"type": "ref/resource", "uri": name}
        params: Json = {"ref": about, "argument": {"name": argument, "value": prefix}}
        if known:
            params["context"] = {"arguments": _as_text(known)}
        result = Fields((await self._ask("completion/complete", params)).result)
        return [str(value) for value in result.within("completion").get("values", list)]

    async def subscribe(self, uri: str, on: bool) -> None:
        if not self._session.offers("resources", "subscribe"):
            raise ServerError(f"{self.context.source.name} does not offer subscriptions.")
        async with self._requesting():
            await (self._subscriptions.subscribe(uri) if on else self._subscriptions.unsubscribe(uri))

    async def request(self, method: str, params: Json) -> Json:
        """Send any request once, and return its result as the server sent it."""
        async with self._requesting():
            result = (await self._session.request(method, params)).result
        if not isinstance(result, dict):
            message = f"The result of {method} should be an object, but is {type_name(result)}."
            raise ServerError(message, kind="protocol")
        return result

    async def refresh(self) -> None:
        """Fetch again the lists whose time to live has run out."""
        self._lists.refresh_expired()
        await self._lists.settled()

    def close_input(self) -> None:
        self._peer.close_input()

    async def _stay_connected(self, name: str, transport: Transport, revision: str) -> None:
        self._session = session = Session(self.context, name, revision, self._answers.answer, self._hear)
        async with session.opened(transport):
            self._lists = lists = ListTracker(self.context, session, self._tools_only, self._publish)
            self._subscriptions = Subscriptions(
                self.context, session, self._on_updated, lambda: lists.refresh(lists.kinds)
            )
            self._is_connected = True
            try:
                async with asyncio.TaskGroup() as group:
                    if session.offers("logging") and not session.is_stateless:
                        request = session.request("logging/setLevel", {"level": "debug"})
                        group.create_task(attempt(self.context, "logging/setLevel", request))
                    if session.is_stateless and not self._tools_only:
                        await attempt(self.context, "subscriptions/listen", self._subscriptions.follow_lists())
                    await lists.fetch_all()
                self._publish()
                await asyncio.Future()
            finally:
                lists.close()
                self._subscriptions.close()

    def _publish(self) -> None:
        self.catalog = self._lists.catalog()
        self._on_listed(self)

    @asynccontextmanager
    async def _requesting(self) -> AsyncIterator[Callable[[], None]]:
        """Apply the entry's timeout, and yield the function that puts it off."""
        try:
            async with self.context.clock.limit(self.context.settings.timeout) as put_off:
                yield put_off
        except Exception as error:
            raise _explain(error) from None

    async def _ask(self, method: str, params: Json) -> Answer:
        async with self._requesting():
            rounds = Rounds(self._answers, None, self.context.settings.timeout)
            return await rounds.run(lambda added: self._session.request(method, params | added))

    async def _call(self, tool: Tool, arguments: Json, call: Call) -> Answer:
        session = self._session
        timeout = self.context.settings.timeout
        params = {"name": tool.name, "arguments": arguments, "_meta": {"progressToken": call.id}}
        if self._asks_for_a_task(tool):
            params["task"] = {}
        rounds = Rounds(self._answers, call, timeout)
        answer = await rounds.run(lambda added: self._send_call(tool, params | added))
        if state := created_task(Fields(answer.result), session.is_stateless):
            return await Task(session, state, lambda text: self._show_status(call, text), timeout / 2).result(rounds)
        return answer

    async def _send_call(self, tool: Tool, params: Json, is_fresh: bool = False) -> Answer:
        """Send a call, and once more if the server refuses it for headers that follow an outdated schema."""
        is_stateless = self._session.is_stateless
        headers = mcp_param_headers(x_mcp_header_map(tool.schema), params["arguments"]) if is_stateless else {}
        try:
            return await self._session.request("tools/call", params, headers)
        except ServerError as error:
            if error.code != types.HEADER_MISMATCH or is_fresh or not is_stateless:
                raise
        self._lists.refresh([TOOLS])
        await self._lists.settled()
        return await self._send_call(self._lists.listings[TOOLS].entries.get(tool.name, tool), params, is_fresh=True)

    def _asks_for_a_task(self, tool: Tool) -> bool:
        """Tell whether to ask for a task, as a client does in 2025-11-25. A stateless server decides itself."""
        return (
            "tasks" in self.context.settings.capabilities
            and not self._session.is_stateless
            and self._session.offers("tasks", "requests", "tools", "call")
            and self._lists.listings[TOOLS].task_support.get(tool.name) in ("required", "optional")
        )

    def _show_status(self, call: Call, message: str) -> None:
        self._timeouts[call]()
        before = call.progress or Progress(0)
        if message and message != before.message:
            self.context.source.report(call, Progress(before.done, before.total, message))

    def _hear(self, method: str, params: Json, call: Call | None) -> None:
        fields = Fields(params)
        if method == "notifications/message":
            parts = [fields.get("level", str), fields.get("logger", str), fields.get("data", str)]
            self.context.log(": ".join(filter(None, parts)))
        elif method == "notifications/progress" and call in self._timeouts:
            self._timeouts[call]()
            self.context.source.report(call, content.progress(fields))
        elif not self._is_connected:
            return
        elif method == "notifications/resources/updated":
            self._subscriptions.take_update(fields.get("uri", str))
        elif method == "notifications/subscriptions/acknowledged":
            self._subscriptions.acknowledge(fields)
        elif not self._tools_only:
            self._lists.refresh(_CHANGED_LISTS.get(method, ()))


def _explain(error: BaseException) -> ServerError:
    """Give the first error of a group, as one of ours."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error if isinstance(error, ServerError) else ServerError(str(error) or type(error).__name__)


def _as_text(arguments: Json) -> dict[str, str]:
    return {name: v if isinstance(v, str) else json.dumps(v) for name, v in arguments.items() if v is not None}
