"""Puts a streamed answer together, and passes its text on in batches."""

import time
from asyncio import get_running_loop
from typing import Any

from tui_console.process.channel import Emit
from tui_console.tools.tool import Json

BATCH_SECONDS = 0.02
OPEN, CLOSE = "<think>", "</think>"


class Batches:
    """Joins pieces that arrive in quick succession, since each message costs the screen's process some time."""

    def __init__(self, emit: Emit) -> None:
        self._emit, self._kind, self._due = emit, "text", 0.0
        self._pieces: list[str] = []

    def add(self, kind: str, piece: str) -> None:
        if kind != self._kind:
            self.flush()
            self._kind = kind
        self._pieces.append(piece)
        if time.monotonic() >= self._due:  # a stream that never has to wait keeps the timer from firing
            self.flush()
        elif len(self._pieces) == 1:
            get_running_loop().call_later(BATCH_SECONDS, self.flush)

    def flush(self) -> None:
        if text := "".join(self._pieces):
            self._emit([self._kind, text])
            self._due = time.monotonic() + BATCH_SECONDS
        self._pieces.clear()


class ThinkTags:
    """Local models often begin their text with their reasoning, in tags."""

    def __init__(self, batches: Batches) -> None:
        self._batches, self._state, self._held = batches, "start", ""

    def add(self, piece: str) -> None:
        self._held += piece
        if self._state == "start":
            start = self._held.lstrip()
            if start.startswith(OPEN):
                self._state, self._held = "reasoning", start.removeprefix(OPEN)
            elif not OPEN.startswith(start):
                self._state = "text"
        if self._state == "reasoning":
            thought, closed, rest = self._held.partition(CLOSE)
            cut = len(thought) if closed else max(0, len(thought) - len(CLOSE))
            self._batches.add("reasoning", thought[:cut])
            self._state, self._held = ("after", rest) if closed else ("reasoning", thought[cut:])
        if self._state == "after":
            self._held = self._held.lstrip()
            self._state = "text" if self._held else "after"
        if self._state == "text":
            self.end()

    def end(self) -> None:
        self._batches.add("reasoning" if self._state == "reasoning" else "text", self._held)
        self._held = ""


class Assembly:
    def __init__(self, emit: Emit, tools: list[Json]) -> None:
        self._offered = {tool["function"]["name"] for tool in tools}
        self._batches = Batches(emit)
        self._text = ThinkTags(self._batches)
        self._reasoning: list[str] = []
        self._calls: list[Json] = []
        self._at_index: dict[int, Json] = {}
        self._blocks: list[Json] = []
        self._extras: Json = {}
        self._finish = ""
        self.usage: Any = None

    def add(self, chunk: Any) -> None:
        self.usage = chunk.model_extra.get("usage") or self.usage
        for choice in chunk.choices[:1]:
            self._finish = choice.finish_reason or self._finish
            delta = vars(choice.delta) | (choice.delta.model_extra or {})
            if reasoning := delta.get("reasoning_content"):
                self._reasoning.append(reasoning)
                self._batches.add("reasoning", reasoning)
            if text := delta.get("content") or delta.get("refusal"):
                self._text.add(text)
            for call in delta.get("tool_calls") or ():
                self._add_call(call)
            for block in delta.get("thinking_blocks") or ():
                self._add_block(block)
            for key in ("reasoning_items", "reasoning_details"):
                if delta.get(key):
                    self._extras.setdefault(key, []).extend(delta[key])
            if signatures := (delta.get("provider_specific_fields") or {}).get("thought_signatures"):
                self._extras["provider_specific_fields"] = {"thought_signatures": signatures}

    def end(self) -> None:
        self._text.end()
        self._batches.flush()

    def result(self) -> Json:
        blocks = [block for block in self._blocks if block.get("signature") or block.get("data")]
        extras = self._extras | ({"thinking_blocks": blocks} if blocks else {})
        if self._reasoning and not self._blocks:
            extras["reasoning_content"] = "".join(self._reasoning)
        calls = [call | {"arguments": "".join(call["arguments"])} for call in self._calls]
        return {"calls": calls, "extras": extras, "finish": self._finish}

    def _add_call(self, piece: Any) -> None:
        """Some servers give every call the index 0, so a new id starts a new call, as does a second name."""
        call, name = self._at_index.get(piece.index), piece.function and piece.function.name
        if call and name and call["id"] and piece.id in (None, "", call["id"]) and not any(call["arguments"]):
            joined = name if name.startswith(call["name"]) else call["name"] + name  # a name may come in pieces
            if joined in self._offered or call["name"] not in self._offered:
                call["name"], name = joined, None
        if call is None or (piece.id != call["id"] if piece.id and call["id"] else name and call["name"]):
            call = self._at_index[piece.index] = {"id": "", "name": "", "arguments": [], "extras": {}}
            self._calls.append(call)
        call["id"], call["name"] = call["id"] or piece.id or "", call["name"] or name or ""
        call["arguments"].append((piece.function and piece.function.arguments) or "")
        for key in ("provider_specific_fields", "extra_content"):
            if value := getattr(piece, key, None):
                call["extras"][key] = value

    def _add_block(self, piece: Json) -> None:
        """A thinking block comes in pieces, and its signature ends it."""
        last = self._blocks[-1] if self._blocks else {}
        if piece.get("type") != "thinking" or last.get("type") != "thinking" or last.get("signature"):
            self._blocks.append(dict(piece))
        else:
            last["thinking"] = (last.get("thinking") or "") + (piece.get("thinking") or "")
            last["signature"] = piece.get("signature")
