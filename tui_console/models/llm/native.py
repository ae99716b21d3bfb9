"""Tool calling through the provider's own fields."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import replace

from tui_console.base.nesting import MAX_DEPTH, depth
from tui_console.base.text import brief
from tui_console.models.llm.client import Completion
from tui_console.models.llm.context import ReplyContext
from tui_console.models.llm.messages import NativeCall
from tui_console.models.llm.written import stray
from tui_console.models.llm.written.binding import bind, find_tool
from tui_console.models.llm.written.prose import Prose
from tui_console.models.llm.written.reading import Written
from tui_console.models.llm.written.syntax import UnreadableCallError
from tui_console.models.protocol import Note
from tui_console.models.providers.rules import estimate_tokens
from tui_console.models.request.history import NativeHistory, as_text
from tui_console.models.request.offer import Offer
from tui_console.tools.call import new_id
from tui_console.tools.messages import Message, Reply, ToolRequest
from tui_console.tools.tool import Json


async def reply(context: ReplyContext) -> Reply:
    offer, emit, system, name = context.offer, context.emit, context.request.system, context.client.name
    tools, tool_tokens = await asyncio.to_thread(_definitions, offer)
    if changes := offer.changes():
        emit(Note("\n".join(["Adapted for this provider:", *changes])))
    history, body = await context.fit(estimate_tokens(system) + sum(tool_tokens.values()))
    native = await asyncio.to_thread(NativeHistory, system, history, offer, tools, name)
    if native.stale_thoughts:
        emit(Note("Earlier thinking is left out, as the tools, system message or history before it have changed."))
    if tools:
        body |= {"messages": native.messages, "tools": tools}
    elif any(message.calls for message in history):  # Bedrock refuses past calls where no tool is defined
        body |= {"messages": (await asyncio.to_thread(as_text, system, history, offer)).messages}
    else:
        body |= {"messages": native.messages}
    prose = Prose(emit, stray.next_start, stray.UNDECIDED)
    completion = await context.client.complete(body, tool_tokens, prose.feed if tools else emit)
    context.remark(completion)
    text, calls = completion.text, _read_calls(completion, offer)
    if tools:
        found = None if calls else await asyncio.to_thread(_stray_calls, completion, offer, history)
        if found:
            emit(
                Note(f"The server passed this on as text, in {found.dialect.title} form: {text[found.start :][:1000]}")
            )
            calls = tuple(_request(written, offer) for written in found.calls)
        prose.show_up_to(text, found.start if found else len(text))
        text = prose.shown
    if offer.is_weak:
        calls = tuple(_without_invented_arguments(call, context) for call in calls)
    extras = completion.extras
    if "thinking_blocks" in extras and "claude" in name.lower():
        extras = extras | {"prefix": native.prefix()}
    message = Message("assistant", text, calls, reasoning=completion.reasoning, extras=extras, model=name)
    return Reply(message, completion.usage, completion.cut_off)


def _definitions(offer: Offer) -> tuple[list[Json], dict[str, int]]:
    flag = {"strict": False} if offer.rules.strict_by_default else {}
    tools = {tool.id: {"type": "function", "function": offer.definition(tool) | flag} for tool in offer.tools}
    return list(tools.values()), {tool_id: estimate_tokens(sent) for tool_id, sent in tools.items()}


def _without_invented_arguments(call: ToolRequest, context: ReplyContext) -> ToolRequest:
    """Drop the arguments that a small model makes up for a tool with none, if that tool only reads."""
    tool = context.offer.names.find(call.tool)
    if not (call.arguments and tool and tool.is_read_only and _takes_no_arguments(tool.schema)):
        return call
    context.emit(Note(f"{tool.id} takes no arguments, so the model's are left out: {brief(call.arguments)}"))
    return replace(call, arguments={})


def _takes_no_arguments(schema: Json) -> bool:
    return schema.get("additionalProperties") is False and not (
        schema.get("properties") or schema.get("patternProperties")
    )


def _stray_calls(completion: Completion, offer: Offer, history: Sequence[Message]) -> stray.StrayCalls | None:
    """Find calls in the text.

    Markup is no call if it is cut off, names no tool, or repeats what the user or a tool has said.
    """
    found = None if completion.cut_off else stray.find_calls(completion.text)
    if not found or not any(find_tool(call.name, offer) for call in found.calls):
        return None
    markup = completion.text[found.start :].strip()
    return None if any(markup in message.text for message in history if message.role != "assistant") else found


def _request(written: Written, offer: Offer) -> ToolRequest:
    if not (tool := find_tool(written.name, offer)):
        return ToolRequest(new_id(), written.name, written.arguments, offer.no_such_tool(written.name))
    try:
        return ToolRequest(new_id(), tool.id, bind(written, tool, offer))
    except UnreadableCallError as error:
        return ToolRequest(new_id(), tool.id, {}, f"Not run: {error}")


def _read_calls(completion: Completion, offer: Offer) -> tuple[ToolRequest, ...]:
    calls: dict[str, ToolRequest] = {}
    for call in completion.calls:
        call_id = call["id"] if call["id"] and call["id"] not in calls else new_id()
        calls[call_id] = _read_call(call_id, call, offer, completion.cut_off and call is completion.calls[-1])
    return tuple(calls.values())


def _read_call(call_id: str, call: NativeCall, offer: Offer, cut_off: bool) -> ToolRequest:
    tool, text = offer.names.find(call["name"]), call["arguments"].strip()
    arguments, problem = {}, None
    try:
        arguments = _decode(text if text or cut_off else "{}")
    except (ValueError, RecursionError) as error:
        problem = f"Not run: the arguments are cut off or are not a valid JSON object ({error}): {text[:200]}"
    if tool is None:
        return ToolRequest(call_id, call["name"], arguments, offer.no_such_tool(call["name"]), call["extras"])
    return ToolRequest(call_id, tool.id, offer.adapted(tool).restore(arguments), problem, call["extras"])


def _decode(text: str) -> Json:
    value = json.loads(text, strict=False, parse_constant=str)
    if isinstance(value, str):  # some servers encode the object twice
        value = json.loads(value or "{}", strict=False, parse_constant=str)
    if not isinstance(value, dict | None):
        raise ValueError("it is no object")
    if depth(value) > MAX_DEPTH:
        raise ValueError(f"nested more than {MAX_DEPTH} levels deep")
    return value or {}
