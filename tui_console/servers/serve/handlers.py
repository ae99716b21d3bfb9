"""Offers the user's plugins as an MCP server over stdio."""

import asyncio
import io
import math
import re
import secrets
import sys
from collections import Counter
from importlib.metadata import version
from typing import Any, cast

import anyio
from mcp import MCPError, stdio_server, types
from mcp.server import Server, ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from tui_console.base import paths
from tui_console.base.errors import suggestion
from tui_console.base.text import printable
from tui_console.process.channel import claim_stdio
from tui_console.process.pipes import read_lines
from tui_console.servers.client.context import MAX_FRAME
from tui_console.servers.serve.client_user import ClientUser, Question
from tui_console.tools.call import Call, Progress
from tui_console.tools.events import CallUpdated, Event
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Json, Tool
from tui_console.tools.toolbox import Toolbox

PATIENCE = 600.0
"""How many seconds a call waits for a stateless client to come back with its user's answer."""
_YES_OR_NO: Json = {"type": "object", "properties": {}}

Context = ServerRequestContext[Any]


def served(toolbox: Toolbox) -> list[ToolSource]:
    """The user's own plugins, and the bundled ones that `--only` names."""
    named = set(toolbox.config.options.only) - {"console"}
    plugins = [source for _, source in sorted(toolbox.sources.items()) if source.kind == "plugin"]
    return [source for source in plugins if source.name in named or not (source.bundled or source.name == "console")]


async def serve(toolbox: Toolbox, user: ClientUser) -> None:
    """Returns when the client closes our input."""
    handlers = _Handlers(toolbox, user)
    server = Server(
        paths.APP, version=version(paths.APP), on_list_tools=handlers.list_tools, on_call_tool=handlers.call_tool
    )
    reader, writer = claim_stdio()
    deliver, lines = anyio.create_memory_object_stream[str](math.inf)  # the library's own reader cannot be cancelled
    reading = read_lines(reader, lambda line: deliver.send_nowait(line.decode(errors="replace")), MAX_FRAME)
    reading.add_done_callback(lambda _: deliver.close())
    output = anyio.wrap_file(io.TextIOWrapper(writer, encoding="utf-8", newline="\n"))
    async with stdio_server(cast(Any, lines), output) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


class _Job:
    """A running call. Its question may outlast the request that began it."""

    def __init__(self, toolbox: Toolbox, user: ClientUser, tool: Tool, arguments: Json) -> None:
        self.call = toolbox.begin(tool.id, arguments)
        self.news: asyncio.Queue[Question | Progress | None] = asyncio.Queue()
        """What the client should hear next; None is the end."""
        self._progress: Progress | None = None
        self.task = asyncio.create_task(self._run(toolbox, user))

    async def _run(self, toolbox: Toolbox, user: ClientUser) -> None:
        unsubscribe = toolbox.events.subscribe(self._notice)
        try:
            with user.asking(self.call, self.news.put_nowait):
                await toolbox.run(self.call)
        finally:
            unsubscribe()
            self.news.put_nowait(None)

    def _notice(self, event: Event) -> None:
        if isinstance(event, CallUpdated) and event.call is self.call and self.call.progress != self._progress:
            self._progress = self.call.progress
            self.news.put_nowait(self._progress)


class _Handlers:
    def __init__(self, toolbox: Toolbox, user: ClientUser) -> None:
        self._toolbox, self._user = toolbox, user
        self._waiting: dict[str, tuple[_Job, Question]] = {}

    async def list_tools(self, ctx: Context, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_describe(name, tool) for name, tool in (await self._tools()).items()])

    async def call_tool(
        self, ctx: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        job = self._resume(params) if params.request_state else await self._begin(params)
        try:
            while news := await job.news.get():
                if isinstance(news, Progress):
                    await ctx.session.report_progress(news.done, news.total, news.message or None)
                elif not _can_elicit(ctx):
                    news.reply(False)
                elif ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
                    return self._suspend(job, news)
                else:
                    news.reply(await _elicit(ctx, news.text))
        except asyncio.CancelledError:
            job.task.cancel()
            raise
        return _result(job.call)

    async def _tools(self) -> dict[str, Tool]:
        """Each under its bare name where that is unique; many clients refuse a name with a dot."""
        await self._toolbox.until(lambda: all(source.state != "starting" for source in served(self._toolbox)))
        tools = [tool for source in served(self._toolbox) for tool in self._toolbox.tools_of(source)]
        uses = Counter(tool.name for tool in tools)
        return {tool.name if uses[tool.name] == 1 else re.sub(r"[^\w-]", "_", tool.id): tool for tool in tools}

    async def _begin(self, params: types.CallToolRequestParams) -> _Job:
        tools = await self._tools()
        if params.name not in tools:
            raise MCPError(
                types.INVALID_PARAMS, f"There is no tool named {params.name!r}.{suggestion(params.name, tools)}"
            )
        return _Job(self._toolbox, self._user, tools[params.name], params.arguments or {})

    def _suspend(self, job: _Job, question: Question) -> types.InputRequiredResult:
        def give_up() -> None:
            if self._waiting.pop(state, None):
                job.task.cancel()

        state = secrets.token_urlsafe()
        self._waiting[state] = job, question
        asyncio.get_running_loop().call_later(PATIENCE, give_up)
        form = types.ElicitRequestFormParams(message=question.text, requested_schema=_YES_OR_NO)
        return types.InputRequiredResult(
            input_requests={"confirm": types.ElicitRequest(params=form)}, request_state=state
        )

    def _resume(self, params: types.CallToolRequestParams) -> _Job:
        if params.request_state not in self._waiting:
            raise MCPError(types.INVALID_PARAMS, "That call is no longer waiting for an answer.")
        job, question = self._waiting.pop(params.request_state)
        answer = (params.input_responses or {}).get("confirm")
        question.reply(isinstance(answer, types.ElicitResult) and answer.action == "accept")
        return job


def _can_elicit(ctx: Context) -> bool:
    modes = ctx.session.client_capabilities.elicitation if ctx.session.client_capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


async def _elicit(ctx: Context, question: str) -> bool:
    try:
        return (await ctx.session.elicit_form(question, _YES_OR_NO, ctx.request_id)).action == "accept"
    except (MCPError, ValueError):
        return False


def _describe(name: str, tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(destructive_hint=tool.needs_approval)
    return types.Tool(name=name, description=tool.description, input_schema=tool.schema, annotations=hints)


def _result(call: Call) -> types.CallToolResult:
    assert call.result
    result = call.result
    for line in [*call.logs, *(result.failure.detail.splitlines() if result.failure else ())]:
        print(printable(line), file=sys.stderr)
    if result.failure:
        return types.CallToolResult(content=[types.TextContent(text=result.failure.message)], is_error=True)
    blocks: list[types.ContentBlock] = [types.TextContent(text=result.text)] if result.text or not result.images else []
    blocks += [types.ImageContent(mime_type=image.mime, data=image.data) for image in result.images]
    return types.CallToolResult(
        content=blocks, structured_content=result.data if isinstance(result.data, dict) else None
    )
