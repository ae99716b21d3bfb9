"""Tool calling through the provider's own fields."""

import asyncio
import json

from tui_console.models.llm.context import ReplyContext
from tui_console.models.protocol import Message, Note, Reply, ToolRequest
from tui_console.models.providers.rules import estimate_tokens
from tui_console.models.request.history import NativeHistory, as_text
from tui_console.models.request.offer import Offer
from tui_console.tools.call import new_id
from tui_console.tools.schema import MAX_DEPTH, depth
from tui_console.tools.tool import Json


async def reply(exchange: ReplyContext) -> Reply:
    offer, emit, system, name = exchange.offer, exchange.emit, exchange.request.system, exchange.connection.name
    tools, tool_tokens = await asyncio.to_thread(_definitions, offer)
    if changes := offer.changes():
        emit(Note("\n".join(["Adapted for this provider:", *changes])))
    history, body = await exchange.fit(estimate_tokens(system) + sum(tool_tokens.values()))
    transcript = await asyncio.to_thread(NativeHistory, system, history, offer, tools, name)
    if transcript.stale_thoughts:
        emit(Note("Earlier thinking is left out, as the tools, system message or history before it have changed."))
    if tools:
        body |= {"messages": transcript.messages, "tools": tools}
    elif any(message.calls for message in history):  # Bedrock refuses past calls where no tool is defined
        body |= {"messages": (await asyncio.to_thread(as_text, system, history, offer)).messages}
    else:
        body |= {"messages": transcript.messages}
    completion = await exchange.connection.complete(body, tool_tokens, emit)
    exchange.remark(completion)
    calls: dict[str, ToolRequest] = {}
    for call in completion.calls:
        call_id = call["id"] if call["id"] and call["id"] not in calls else new_id()
        calls[call_id] = _read_call(call_id, call, offer, completion.cut_off and call is completion.calls[-1])
    extras = completion.extras
    if "thinking_blocks" in extras and "claude" in name.lower():
        extras = extras | {"prefix": transcript.prefix()}
    message = Message(
        "assistant", completion.text, tuple(calls.values()), reasoning=completion.reasoning, extras=extras, model=name
    )
    return Reply(message, completion.usage, completion.cut_off)


def _definitions(offer: Offer) -> tuple[list[Json], dict[str, int]]:
    tools = {tool.id: {"type": "function", "function": offer.definition(tool)} for tool in offer.tools}
    return list(tools.values()), {tool_id: estimate_tokens(sent) for tool_id, sent in tools.items()}


def _read_call(call_id: str, call: Json, offer: Offer, cut_off: bool) -> ToolRequest:
    tool, text = offer.names.find(call["name"]), call["arguments"].strip()
    arguments, problem = {}, None
    try:
        arguments = _decode(text if text or cut_off else "{}")
    except (ValueError, RecursionError) as error:
        problem = f"Not run: the arguments are cut off or are not a valid JSON object ({error}): {text[:200]}"
    if tool:
        arguments = offer.adapted(tool).restore(arguments)
    return ToolRequest(call_id, tool.id if tool else call["name"], arguments, problem, call["extras"])


def _decode(text: str) -> Json:
    value = json.loads(text, strict=False, parse_constant=str)
    if isinstance(value, str):  # some servers encode the object twice
        value = json.loads(value or "{}", strict=False, parse_constant=str)
    if not isinstance(value, dict | None):
        raise ValueError("it is no object")
    if depth(value) > MAX_DEPTH:
        raise ValueError(f"nested more than {MAX_DEPTH} levels deep")
    return value or {}
