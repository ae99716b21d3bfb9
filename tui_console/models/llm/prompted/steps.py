"""One step of a prompted model: ask, read its call, and feed mistakes back outside the real history."""

import asyncio
import json
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

from tui_console.base.text import letters
from tui_console.models.llm.client import Completion, RefusalError
from tui_console.models.llm.context import ReplyContext
from tui_console.models.llm.prompted import prompt
from tui_console.models.llm.written.binding import bind, find_tool
from tui_console.models.llm.written.finding import UNDECIDED, find_call, next_start
from tui_console.models.llm.written.prose import Prose
from tui_console.models.llm.written.reading import Written
from tui_console.models.llm.written.syntax import UnreadableCallError
from tui_console.models.protocol import Note
from tui_console.models.providers.rules import estimate_tokens
from tui_console.models.request.history import as_text, result_text, write_call
from tui_console.models.request.offer import Offer
from tui_console.tools import schema
from tui_console.tools.call import new_id
from tui_console.tools.messages import Message, Reply, ToolRequest, Usage

TRIES = 5
FINISH = ("finish", "finished", "finalanswer")


async def reply(context: ReplyContext) -> Reply:
    offer, emit = context.offer, context.emit
    descriptions = await asyncio.to_thread(lambda: {tool.id: prompt.describe(tool, offer) for tool in offer.tools})
    tool_tokens = {tool_id: estimate_tokens(text) for tool_id, text in descriptions.items()}
    system = prompt.system_message(context.request.system, list(descriptions.values()))
    history, options = await context.fit(estimate_tokens(system))
    transcript = await asyncio.to_thread(as_text, system, history, offer)
    if history and history[-1].role == "tool":
        said = next((message.text for message in reversed(history) if message.role == "user"), "")
        transcript.say("user", prompt.REMINDER.format(request=said))
    prose = Prose(emit, partial(next_start, partial(_is_tool, offer=offer)), UNDECIDED)
    usage, reasoning, repeated = Usage(), "", False

    def done(*calls: ToolRequest) -> Reply:
        message = Message("assistant", prose.shown, calls, reasoning=reasoning, model=context.client.name)
        return Reply(message, usage, completion.cut_off)

    for attempt in range(TRIES):
        prose.begin()
        body = options | {"messages": transcript.messages}
        completion = await context.client.complete(body, tool_tokens, prose.feed, temperature=attempt / TRIES)
        usage, reasoning = usage + completion.usage, reasoning + completion.reasoning
        try:
            end, step = await asyncio.to_thread(_read_step, completion, offer)
        except UnreadableCallError as error:
            mistake = f"{error} Write the call again, in this format: {prompt.FORMAT}"
        else:
            earlier = _earlier_result(step, history, repeated) if isinstance(step, ToolRequest) else None
            if earlier is None:
                context.remark(completion)
                prose.show_up_to(completion.text, end)
                if isinstance(step, ToolRequest):
                    return done(step)
                if not f"\n{prose.shown}".endswith(f"\n{step}"):
                    prose.add(step, apart=True)
                if prose.shown:
                    return done()
                mistake = "That was empty. Answer the user in plain text."
            elif repeated:
                emit(Note("The model kept repeating its call, so the call's result stands as the answer.", tell=True))
                prose.add(earlier, apart=True)
                return done()
            else:
                repeated = True
                mistake = prompt.REPEATED.format(result=earlier)
        emit(Note(f"Fed back to the model: {mistake}\nIt wrote: {completion.text[:1000]}"))
        transcript.say("assistant", completion.text)
        transcript.say("user", mistake)
    message = f"{context.client.name} made no usable reply in {TRIES} tries. It was last told: {mistake}"
    raise RefusalError(message, "bad_call")


def _is_tool(name: str, offer: Offer) -> bool:
    return letters(name) in FINISH or find_tool(name, offer) is not None


def _read_step(completion: Completion, offer: Offer) -> tuple[int, ToolRequest | str]:
    """Find where the prose ends, and the call after it, or else the rest of the answer."""
    end, written = find_call(completion.text, lambda name: _is_tool(name, offer))
    if written is None:
        return end, ""
    if completion.cut_off and "</tool_call>" not in completion.text[end:]:
        raise UnreadableCallError("The call breaks off at the limit of tokens.")
    if letters(written.name) in FINISH and not any(offer.names.alias(t.id) == written.name for t in offer.tools):
        return end, _answer(written)
    return end, _request(written, offer)


def _answer(finish: Written) -> str:
    if len(finish.positional) > 1 and finish.source:  # an unquoted sentence with commas
        return finish.source.strip()
    values = [value for value in (*finish.positional, *finish.arguments.values()) if value not in (None, "")]
    return "\n\n".join(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in values)


def _request(written: Written, offer: Offer) -> ToolRequest:
    if not (tool := find_tool(written.name, offer)):
        raise UnreadableCallError(offer.no_such_tool(written.name))
    advice = f"The tool is: {prompt.describe(tool, offer)}"
    try:
        arguments = bind(written, tool, offer)
    except UnreadableCallError as error:
        raise UnreadableCallError(f"{error} {advice}") from error
    arguments, verdict = schema.prepare(arguments, tool.accepted_schema or tool.schema)
    if problems := verdict.problems:
        if not offer.adapted(tool).schema["properties"]:  # told only what is wrong, a small model repeats itself
            advice = f"It takes none. If it is still the tool that you want, write: {write_call(written.name, {})}"
        raise UnreadableCallError(f"Invalid arguments: {'; '.join(problems).rstrip('.')}. {advice}")
    return ToolRequest(new_id(), tool.id, arguments)


def _earlier_result(call: ToolRequest, history: Sequence[Message], insists: bool) -> str | None:
    """Find the result of the same call in this turn.

    A model that insists may make it once more, if others came between.
    """
    turn = list(takewhile(lambda message: message.role != "user", reversed(history)))
    results = {message.call_id: message for message in turn if message.role == "tool"}
    calls = [each for message in turn for each in message.calls]
    same = [each for each in calls if (each.tool, each.arguments) == (call.tool, call.arguments)]
    return result_text(results[same[0].id]) if same and (not insists or same[0] is calls[0] or len(same) > 1) else None
