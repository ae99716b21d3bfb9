"""Answers a client's requests to list and call the user's plugins."""

import asyncio
import secrets
from collections.abc import Callable
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from tui_console.base.errors import suggestion
from tui_console.servers.serve.client_user import ClientUser, Question
from tui_console.servers.serve.job import Job
from tui_console.servers.serve.tool_list import definitions, served_tools
from tui_console.tools.call import Progress
from tui_console.tools.tool import Json, Result
from tui_console.tools.toolbox import Toolbox

PATIENCE = 600.0
"""How many seconds a call waits for a stateless client to come back with its user's answer."""
_YES_OR_NO: Json = {"type": "object", "properties": {}}

Context = ServerRequestContext[Any]


class Handlers:
    """`log` takes each line that a call printed, and those of its traceback."""

    def __init__(self, toolbox: Toolbox, user: ClientUser, log: Callable[[str], None]) -> None:
        self._log = log
        self._toolbox = toolbox
        self._user = user
        self._waiting: dict[str, tuple[Job, Question]] = {}

    async def list_tools(self, ctx: Context, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": definitions(await served_tools(self._toolbox))})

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
        result = job.call.result
        assert result
        for line in [*job.call.logs, *(result.failure.detail.splitlines() if result.failure else ())]:
            self._log(line)
        return _as_mcp(result)

    async def _begin(self, params: types.CallToolRequestParams) -> Job:
        tools = await served_tools(self._toolbox)
        if params.name not in tools:
            raise MCPError(
                types.INVALID_PARAMS, f"There is no tool named {params.name!r}.{suggestion(params.name, tools)}"
            )
        return Job(self._toolbox, self._user, tools[params.name], params.arguments or {})

    def _suspend(self, job: Job, question: Question) -> types.InputRequiredResult:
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

    def _resume(self, params: types.CallToolRequestParams) -> Job:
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


def _as_mcp(result: Result) -> types.CallToolResult:
    if result.failure:
        return types.CallToolResult(content=[types.TextContent(text=result.failure.message)], is_error=True)
    blocks: list[types.ContentBlock] = [types.TextContent(text=result.text)] if result.text or not result.images else []
    blocks += [types.ImageContent(mime_type=image.mime, data=image.data) for image in result.images]
    return types.CallToolResult(
        content=blocks, structured_content=result.data if isinstance(result.data, dict) else None
    )
