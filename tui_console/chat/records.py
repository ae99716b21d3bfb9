"""The format of a saved chat: one JSON object a line, appended as things happen."""

import json
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from tui_console.chat.chat import result_message
from tui_console.chat.conversation import Conversation
from tui_console.chat.events import HistoryCleared, MessageAdded, Reloaded, Rewound, ScreenCleared
from tui_console.secrets.masking import Secrets
from tui_console.tools.call import Call, new_id
from tui_console.tools.events import CallEnded, CallStarted, Event
from tui_console.tools.messages import Message, ToolRequest
from tui_console.tools.tool import Failure, Image, Json, Location, Result
from tui_console.tools.toolbox import INTERRUPTED

VERSION = 1
MARKS: dict[str, Event] = {"history cleared": HistoryCleared(), "screen cleared": ScreenCleared(), "rewound": Rewound()}
_CONTENT = (
    "title",
    "text",
    "reasoning",
    "arguments",
    "problem",
    "extras",
    "data",
    "message",
    "detail",
    "logs",
    "forms",
)
KEPT_LOG_LINES = 200
SLICE = 256 * 1024
LARGEST_DATA = 1_000_000
"""A result with more characters is kept once, as its text."""


def to_record(event: Event) -> Json | None:
    """Make the line that stands for an event, if it is one that a saved chat keeps."""
    match event:
        case MessageAdded(message):
            return {"message": _filled(asdict(message))}
        case CallStarted(call):
            return {"call": {name: getattr(call, name) for name in ("id", "tool", "arguments", "by_model", "started")}}
        case Reloaded():
            return {"reloaded": asdict(event)}
        case CallEnded(call) if call.result:
            ended = {name: getattr(call, name) for name in ("id", "tool", "arguments", "state", "ms")}
            rest = {"logs": list(call.logs)[-KEPT_LOG_LINES:], "asked": call.asked, "declined": call.declined}
            rest["needed_approval"] = call.needed_approval
            return {"ended": ended, "result": _result(call.result), **_filled(rest | {"forms": call.forms})}
    return next(({"mark": name} for name, mark in MARKS.items() if mark == event), None)


def _result(result: Result) -> Json:
    images, failure = [asdict(image) for image in result.images], result.failure and asdict(result.failure)
    kept = {"text": result.text, **_filled({"images": images, "failure": failure, "flaws": result.flaws})}
    if result.data is not None and len(result.text) <= LARGEST_DATA:
        kept["data"] = result.data
    return kept


def masked(record: Json, secrets: Secrets) -> Json:
    """Mask what a user, a model or a tool wrote, and leave the format's own words alone."""

    def walk(key: str, value: Any) -> Any:
        if key in _CONTENT and not (key == "message" and isinstance(value, dict)):
            return secrets.mask(value, "file")
        if isinstance(value, dict):
            return {name: walk(name, item) for name, item in value.items()}
        return [walk(key, item) for item in value] if isinstance(value, list | tuple) and key != "images" else value

    return {name: walk(name, item) for name, item in record.items()}


def large_part(record: Json) -> str | None:
    """Find the key of the part that holds a very long text, if one does."""
    return next((key for key in ("message", "result") if len(record.get(key, {}).get("text", "")) > LARGEST_DATA), None)


def encode(record: Json) -> Iterator[bytes]:
    """Encode a record as a line. A very long text goes in slices, since no other thread runs during one `dumps`."""
    key, gap = large_part(record), new_id()
    text = record[key]["text"] if key else ""
    line = json.dumps(record | {key: record[key] | {"text": gap}} if key else record, separators=(",", ":"))
    head, _, tail = line.partition(gap)
    yield head.encode()
    yield from (json.dumps(text[at : at + SLICE])[1:-1].encode() for at in range(0, len(text), SLICE))
    yield f"{tail}\n".encode()


def _filled(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}


def replay(lines: list[bytes]) -> tuple[Conversation, int]:
    """Rebuild the conversation, and count the lines that could not be read."""
    conversation, calls, damaged = Conversation(), dict[str, Call](), 0
    unanswered: deque[ToolRequest] = deque()
    read = json.JSONDecoder().raw_decode  # twice as quick as `loads` for short lines

    def answer_the_rest() -> None:
        while unanswered:
            conversation.add(result_message(unanswered.popleft(), INTERRUPTED))

    for line in lines:
        try:
            record = read(line.decode())[0]
            if "message" in record:
                message = _message(record["message"])
                if message.role != "tool":
                    answer_the_rest()
                    unanswered.extend(message.calls)
                elif unanswered[0].id == message.call_id:
                    unanswered.popleft()
                else:
                    raise ValueError("a result without its call")
                conversation.add(message)
            elif "call" in record:
                call = Call(**record["call"], sent=record["call"]["arguments"], state="cancelled", result=INTERRUPTED)
                call.is_stored = True
                calls[call.id] = call
                conversation.transcript.append(call)
            elif "ended" in record:
                _finish(calls[record["ended"]["id"]], record)
            elif "reloaded" in record:
                conversation.apply(Reloaded(**record["reloaded"]))
            elif "mark" in record:
                if record["mark"] != "screen cleared":
                    answer_the_rest()
                conversation.apply(MARKS[record["mark"]])
        except (ValueError, LookupError, TypeError):
            damaged += 1
    answer_the_rest()
    return conversation, damaged


def _images(fields: Json) -> tuple[Image, ...]:
    return tuple(Image(**image) for image in fields["images"]) if "images" in fields else ()


def _message(fields: Json) -> Message:
    if "calls" in fields or "images" in fields:
        fields |= {"calls": tuple(ToolRequest(**call) for call in fields.get("calls", ())), "images": _images(fields)}
    return Message(**fields)


def _finish(call: Call, record: Json) -> None:
    ended, result = record["ended"], record["result"]
    call.tool, call.state, call.ms = ended["tool"], ended["state"], ended["ms"]
    call.arguments = call.sent = ended["arguments"]
    failure, flaws = _failure(result.get("failure")), tuple(result.get("flaws", ()))
    call.result = Result(result.get("text", ""), result.get("data"), _images(result), failure, flaws=flaws)
    call.asked, call.declined = "asked" in record, "declined" in record
    call.needed_approval = "needed_approval" in record
    call.forms = record.get("forms", [])
    call.logs.extend(record.get("logs", ()))


def _failure(fields: Any) -> Failure | None:
    if not fields:
        return None
    return Failure(**fields | {"location": fields["location"] and Location(**fields["location"])})
