"""Puts a streamed answer together, and passes its text on in batches."""

import time
from asyncio import get_running_loop
from collections.abc import Callable
from typing import Any, Literal

from tui_console.models.llm.messages import ChatAnswer, Event, NativeCall
from tui_console.tools.tool import Json

BATCH_SECONDS = 0.02


class Batches:
    """Joins pieces that arrive in quick succession, since each message costs the screen's process some time."""

    def __init__(self, emit: Callable[[Event], None]) -> None:
        self._emit = emit
        self._kind: Literal["text", "reasoning"] = "text"
        self._due = 0.0
        self._pieces: list[str] = []

    def add(self, kind: Literal["text", "reasoning"], piece: str) -> None:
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
            self._emit((self._kind, text))
            self._due = time.monotonic() + BATCH_SECONDS
        self._pieces.clear()


class Assembly:
    def __init__(self, batches: Batches, tools: list[Json]) -> None:
        self._offered = {tool["function"]["name"] for tool in tools}
        self._batches = batches
        self._reasoning: list[str] = []
        self._calls: list[NativeCall] = []
        self._at_index: dict[int, NativeCall] = {}
        self._blocks: list[Json] = []
        self._characters = 0
        self._breaks: list[tuple[int, int, int]] = []
        """The thinking blocks, characters and calls so far, at each place where thinking or text comes late."""
        self._extras: Json = {}
        self._finish = ""
        self._usage: Any = None
        self.native_finish = ""
        """The provider's own word for why the answer ended."""

    def add(self, chunk: Any) -> None:
        self._usage = chunk.model_extra.get("usage") or self._usage
        for choice in chunk.choices[:1]:
            self._finish = choice.finish_reason or self._finish
            if own := choice.model_extra.get("provider_specific_fields"):
                self.native_finish = own.get("native_finish_reason", "")
            delta = vars(choice.delta) | (choice.delta.model_extra or {})
            if reasoning := delta.get("reasoning_content"):
                self._reasoning.append(reasoning)
                self._batches.add("reasoning", reasoning)
            for block in delta.get("thinking_blocks") or ():
                self._add_block(block)
            if text := delta.get("content") or delta.get("refusal"):
                self._break_after(text=False)
                self._characters += len(text)
                self._batches.add("text", text)
            for call in delta.get("tool_calls") or ():
                self._add_call(call)
            for key in ("reasoning_items", "reasoning_details"):
                if delta.get(key):
                    self._extras.setdefault(key, []).extend(delta[key])
            if signatures := (delta.get("provider_specific_fields") or {}).get("thought_signatures"):
                self._extras["provider_specific_fields"] = {"thought_signatures": signatures}

    def result(self) -> ChatAnswer:
        extras = dict(self._extras)
        if blocks := [block for block in self._blocks if block.get("signature") or block.get("data")]:
            extras["thinking_blocks"] = blocks
        elif self._reasoning:
            extras["reasoning_content"] = "".join(self._reasoning)
        if blocks and self._breaks:
            extras["breaks"] = self._breaks
        usage = self._usage
        counts = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
        cost = getattr(usage, "cost", None) or 0.0
        return ChatAnswer(calls=self._calls, extras=extras, finish=self._finish, usage=(*counts, cost))

    def _break_after(self, text: bool) -> None:
        """Start another part of the message where something comes out of the order of thinking, text and calls."""
        _, characters, calls = self._breaks[-1] if self._breaks else (0, 0, 0)
        if len(self._calls) > calls or (text and self._characters > characters):
            self._breaks.append((len(self._blocks), self._characters, len(self._calls)))

    def _add_call(self, piece: Any) -> None:
        """Add a piece of a call.

        Some servers give every call the index 0, so a new id starts a new call, as does a second name.
        """
        call, name = self._at_index.get(piece.index), piece.function and piece.function.name
        if call and name and call["id"] and piece.id in (None, "", call["id"]) and not call["arguments"]:
            joined = name if name.startswith(call["name"]) else call["name"] + name  # a name may come in pieces
            if joined in self._offered or call["name"] not in self._offered:
                call["name"], name = joined, None
        if call is None or (piece.id != call["id"] if piece.id and call["id"] else name and call["name"]):
            call = self._at_index[piece.index] = NativeCall(id="", name="", arguments="", extras={})
            self._calls.append(call)
        call["id"] = call["id"] or piece.id or ""
        call["name"] = call["name"] or name or ""
        call["arguments"] += (piece.function and piece.function.arguments) or ""
        for key in ("provider_specific_fields", "extra_content"):
            if value := getattr(piece, key, None):
                call["extras"][key] = value

    def _add_block(self, piece: Json) -> None:
        """Add a piece of a thinking block. Its signature ends the block."""
        last = self._blocks[-1] if self._blocks else {}
        if piece.get("type") == "thinking" == last.get("type") and not last.get("signature"):
            last["thinking"] = (last.get("thinking") or "") + (piece.get("thinking") or "")
            last["signature"] = piece.get("signature")
        elif any(piece.get(key) for key in ("thinking", "signature", "data")):
            self._break_after(text=True)
            self._blocks.append({key: value for key, value in piece.items() if key not in ("index", "text_offset")})
