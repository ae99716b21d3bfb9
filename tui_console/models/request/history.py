"""The history in the chat format that litellm takes, in a shape that strict providers accept."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tui_console.models.request.names import call_ids, digest
from tui_console.models.request.offer import Offer
from tui_console.tools.messages import Message
from tui_console.tools.tool import Image, Json

NO_OUTPUT = "Done, with no output."
NO_REASONING = " "
"""The least that a provider takes where it insists on reasoning."""


class History:
    """Messages in which no role speaks twice in a row, none is blank, and the user speaks first."""

    def __init__(self, system: str) -> None:
        self.messages: list[Json] = [{"role": "system", "content": system}] if system.strip() else []

    @property
    def last_role(self) -> str:
        return str(self.messages[-1]["role"]) if self.messages else "system"

    def say(self, role: str, text: str, images: Sequence[Image] = ()) -> None:
        parts: list[Json] = [{"type": "text", "text": text}] if text.strip() else []
        parts += [{"type": "image_url", "image_url": {"url": f"data:{i.mime};base64,{i.data}"}} for i in images]
        if parts:
            self._add(role, parts)

    def call(self, text: str, calls: list[Json]) -> None:
        self._add("assistant", [{"type": "text", "text": text}] if text.strip() else [])
        self.messages[-1]["tool_calls"] = calls

    def _add(self, role: str, parts: list[Json]) -> None:
        if role == "assistant" and self.last_role == "system":
            self.say("user", "(The chat starts here.)")
        if role == self.last_role:
            before = self.messages.pop()["content"]
            parts = [*(before if isinstance(before, list) else [{"type": "text", "text": before}]), *parts]
        plain = all(part["type"] == "text" for part in parts)
        content = "\n\n".join(part["text"] for part in parts) if plain else parts
        self.messages.append({"role": role, "content": content or None})


class NativeHistory(History):
    """With calls and results in the provider's own fields, and what this model asked to have back."""

    def __init__(self, system: str, history: Sequence[Message], offer: Offer, tools: list[Json], model: str) -> None:
        super().__init__(system)
        self.stale_thoughts = 0
        self._offer = offer
        self._model = model
        self._prefix = digest(json.dumps(tools), 16)
        self._hashed = 0
        ids = iter(call_ids(((c.id, m.model == model) for m in history for c in m.calls), offer.rules.call_id))
        waiting: list[str] = []
        images: list[Image] = []
        for message in history:
            if message.role == "assistant":
                waiting = [next(ids) for _ in message.calls]
                self._assistant(message, waiting)
            elif message.role == "user":
                self._user(message.text, message.images)
            else:
                self.messages.append({"role": "tool", "tool_call_id": waiting.pop(0), "content": result_text(message)})
                images += message.images
                if images and not waiting:  # most providers take images only from the user
                    self._user("The images from those results:", images)
                    images = []

    def prefix(self) -> str:
        """Give a digest of the tools and the messages so far. Claude's thinking is valid only after the same ones."""
        for message in self.messages[self._hashed :]:
            self._prefix = digest(self._prefix + json.dumps(message, sort_keys=True), 16)
        self._hashed = len(self.messages)
        return self._prefix

    def _user(self, text: str, images: Sequence[Image]) -> None:
        if self.last_role == "tool" and self._offer.rules.answers_results:
            self.say("assistant", "(No answer yet.)")
        self.say("user", text, images)

    def _assistant(self, message: Message, ids: list[str]) -> None:
        if not (message.calls or message.text.strip()):
            return
        own = message.model == self._model
        extras = dict(message.extras) if own else {}
        if (prefix := extras.pop("prefix", None)) and prefix != self.prefix():
            self.stale_thoughts += 1
            extras = {}
        calls = []
        for call, call_id in zip(message.calls, ids, strict=True):
            name, arguments = self._offer.outgoing(call)
            function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
            calls.append({"id": call_id, "type": "function", "function": function} | (call.extras if own else {}))
        if calls:
            self.call(message.text, calls)
        else:
            self.say("assistant", message.text)
        rules, breaks = self._offer.rules, extras.pop("breaks", None)
        reasoning = extras.pop("reasoning_content", NO_REASONING if rules.needs_reasoning else None)
        if reasoning and rules.reasoning_field:
            extras[rules.reasoning_field] = reasoning
        self.messages[-1] |= extras
        if breaks and rules.joins_turns:
            self.messages[-1:] = _in_written_order(self.messages[-1], breaks)


def _in_written_order(message: Json, breaks: list[list[int]]) -> Iterator[Json]:
    """Cut a message where thinking or text came late. litellm joins the parts into one turn, in their order."""
    wholes = (message["thinking_blocks"], message["content"] or "", message.get("tool_calls", []))
    for starts, ends in pairwise([[0, 0, 0], *breaks, list(map(len, wholes))]):
        blocks, text, calls = (whole[start:end] for whole, start, end in zip(wholes, starts, ends, strict=True))
        part = {"thinking_blocks": blocks, "content": text if text.strip() else None, "tool_calls": calls}
        yield {"role": "assistant"} | {key: value or None for key, value in part.items()}


def result_text(message: Message) -> str:
    text = message.text if message.text.strip() else NO_OUTPUT
    return f"Error: {text}" if message.failed and not text.startswith("Error") else text


def as_text(system: str, history: Sequence[Message], offer: Offer) -> History:
    """Write calls and results out as text, for a model that is offered no tools of the native kind."""
    transcript = History(system)
    for message in history:
        if message.role == "tool":
            transcript.say("user", f"<tool_response>\n{result_text(message)}\n</tool_response>", message.images)
        else:
            calls = [write_call(*offer.outgoing(call)) for call in message.calls]
            transcript.say(message.role, "\n".join(filter(None, [message.text, *calls])), message.images)
    return transcript


def write_call(name: str, arguments: Json) -> str:
    return f"<tool_call>{json.dumps([{'name': name, 'arguments': arguments}], ensure_ascii=False)}</tool_call>"
