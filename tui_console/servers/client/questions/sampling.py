"""Answers a server's request for a model's reply: from the current model, or with none, from the user."""

from dataclasses import replace

from tui_console.base.text import brief
from tui_console.servers.client import content
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.fields import Fields
from tui_console.servers.client.lists import definitions
from tui_console.servers.errors import ServerError
from tui_console.tools.call import Call, new_id
from tui_console.tools.host import HostError
from tui_console.tools.messages import Message, Reply, Request, ToolRequest
from tui_console.tools.tool import Json

USER_REFUSED = -1
"""The error code that the specification uses for it."""
NO_REPLY = (
    "Nobody typed a reply, and otherwise sampling needs a language model. "
    "Set a provider's key, start Ollama, or pass --model."
)
MUST_CALL = "Answer with a call of one of the tools."


async def sample(context: ConnectionContext, params: Fields, call: Call | None) -> Json:
    """Give the result for `sampling/createMessage`. Raises ServerError."""
    name = context.source.name
    try:
        request = _request(params, name)
        model = await context.host.chosen_model()
        if model == "builtin":
            return _result(await _typed_reply(context, request), "user", name)
        question = f"{name} wants to send this to {model}:\n\n{_describe(request)}"
        if not await context.host.confirm(question, call, every_time=True):
            raise ServerError("The user did not allow this sampling request.", kind="refused", code=USER_REFUSED)
        return _result(await context.host.ask_model(request, call), model, name)
    except (HostError, definitions.MalformedError) as error:
        raise ServerError(f"Cannot sample: {error}") from error


def _request(params: Fields, source: str) -> Request:
    choice = params.within("toolChoice").get("mode", str)
    tools = [] if choice == "none" else [definitions.tool(entry, source) for entry in params.each("tools")]
    system = [params.get("systemPrompt", str), MUST_CALL if tools and choice == "required" else ""]
    messages = [message for sent in params.each("messages") for message in _messages(sent, source)]
    limit = params.value("maxTokens")
    max_tokens = limit if isinstance(limit, int) else None
    return Request("\n\n".join(filter(None, system)), messages, tools, max_tokens)


def _messages(sent: Fields, source: str) -> list[Message]:
    """Convert a message. It may hold several tool results, each of which is a message for a model."""
    results, calls, rest = [], [], []
    for block in sent.each("content"):
        match block.get("type", str):
            case "tool_result":
                result = content.tool_result(block.data, None)
                message = Message("tool", result.text, images=result.images, failed=bool(result.failure))
                results.append(replace(message, call_id=block.get("toolUseId", str)))
            case "tool_use":
                calls.append(
                    ToolRequest(block.get("id", str), f"{source}.{block.get('name', str)}", block.get("input", dict))
                )
            case _:
                rest.append(block)
    if results and not rest:
        return results
    said = content.combine(rest)
    message = Message("user", said.text, tuple(calls), images=said.images)
    return [*results, replace(message, role="assistant") if sent.get("role", str) == "assistant" else message]


def _describe(request: Request) -> str:
    lines = [f"system: {request.system}"] if request.system else []
    for message in request.messages:
        calls = [f"[calls {use.tool} {brief(use.arguments)}]" for use in message.calls]
        parts = [message.text, *(f"[{image.mime}]" for image in message.images), *calls]
        lines.append(f"{message.role}: {' '.join(filter(None, parts))}")
    if request.tools:
        lines.append(f"tools: {', '.join(tool.name for tool in request.tools)}")
    return "\n".join(lines)


async def _typed_reply(context: ConnectionContext, request: Request) -> Reply:
    """Let the user play the model. An empty form is no reply, so nobody answers for an absent user."""
    fields: Json = {"reply": {"type": "string", "description": "What the model says."}}
    if request.tools:
        names = [tool.name for tool in request.tools]
        fields["tool"] = {"type": "string", "enum": names, "description": "A tool that the model calls."}
        fields["arguments"] = {"type": "object", "additionalProperties": True, "description": "That call's arguments."}
    schema = {"type": "object", "properties": fields, "required": [] if request.tools else ["reply"]}
    message = f"There is no language model to answer this, so type its reply:\n\n{_describe(request)}"
    answer = await context.host.elicit(context.source.name, message, schema)
    typed = Fields((answer.content or {}) if answer.action == "accept" else {})
    reply, tool = typed.get("reply", str), typed.get("tool", str)
    if not (reply or tool):
        raise ServerError(NO_REPLY, kind="refused", code=USER_REFUSED)
    calls = (ToolRequest(new_id(), f"{context.source.name}.{tool}", typed.get("arguments", dict)),) if tool else ()
    return Reply(Message("assistant", reply, calls))


def _result(reply: Reply, model: str, source: str) -> Json:
    text = {"type": "text", "text": reply.message.text}
    calls = [call for call in reply.message.calls if not call.problem]
    if not calls:
        reason = "maxTokens" if reply.cut_off else "endTurn"
        return {"role": "assistant", "content": text, "model": model, "stopReason": reason}
    uses = [
        {"type": "tool_use", "id": use.id, "name": use.tool.removeprefix(f"{source}."), "input": use.arguments}
        for use in calls
    ]
    blocks = [text, *uses] if reply.message.text else uses
    return {"role": "assistant", "content": blocks, "model": model, "stopReason": "toolUse"}
