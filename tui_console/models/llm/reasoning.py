"""Takes a model's reasoning out of its text, where the server has left it there."""

import re
from collections.abc import Callable
from typing import NamedTuple

from tui_console.models.llm.written.quoting import first_unquoted
from tui_console.models.protocol import Delta, Reasoning, Text

TAGS = {
    "<think>": "</think>",  # Qwen, DeepSeek, GLM, MiniMax and most others
    "[THINK]": "[/THINK]",  # Mistral
    "<|channel|>analysis<|message|>": "<|end|>",  # gpt-oss
    "<|channel>thought": "<channel|>",  # Gemma
    "◁think▷": "◁/think▷",  # Kimi
    "<seed:think>": "</seed:think>",
    "<|START_THINKING|>": "<|END_THINKING|>",  # Command
    "<thinking>": "</thinking>",  # Nova
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",  # gpt-oss on Bedrock
}
"""What opens reasoning at the start of an answer, and what closes it."""
LONE_ENDS = r"</(?:\w+:)?think>|\[/THINK\]|◁/think▷|<channel\|>|assistantfinal|(?=assistantcommentary to=)"
"""The ends of reasoning whose start is in the chat template, or among the special tokens that a server drops."""
HEADERS = ("<|channel|>final<|message|>", "<|channel|>commentary<|message|>", "<|START_RESPONSE|>")
"""What stands before an answer, and is no part of it."""
ROLE = "<|start|>assistant"

_START = re.compile(rf"\s*(?:{re.escape(ROLE)})?({'|'.join(map(re.escape, (*TAGS, *HEADERS)))})")
_TRAILER = re.compile(r"<\|(?:return|end|END_RESPONSE)\|>\s*\Z")
_CALL_TAG = re.compile(r"<(/?)(?:tool_call|function|parameter|arg_value)\b")
_LONGEST_END = max(map(len, TAGS.values()))


class Parts(NamedTuple):
    reasoning: str
    text: str
    starts_in_thought: bool = False
    """Its reasoning had no opening tag."""


class ReasoningSplitter:
    """Passes an answer on as it streams, with its reasoning apart. What it got wrong, it replaces at the end."""

    def __init__(self, emit: Callable[[Delta], None], starts_in_thought: bool) -> None:
        """`starts_in_thought` says that the model's last answer did so."""
        self._emit = emit
        self._opening = "<think>" if starts_in_thought else ""
        self._written: list[str] = []
        self._given: list[str] = []
        """The reasoning that came in a field of its own."""
        self._shown_thought = ""
        self._shown_text: list[str] = []

    @property
    def has_text(self) -> bool:
        return bool(self._written)

    @property
    def has_reasoning(self) -> bool:
        return bool(self._given)

    def add_reasoning(self, piece: str) -> None:
        self._given.append(piece)
        self._emit(Reasoning(piece))

    def add_text(self, piece: str) -> None:
        self._written.append(piece)
        if not self._shown_text:
            thought, piece = _leading(self._opening + "".join(self._written))
            if any(start.startswith(piece.strip().removeprefix(ROLE)) for start in (ROLE, *TAGS, *HEADERS)):
                thought, piece = thought[:-_LONGEST_END], ""  # it may be half a tag
            if more := thought[len(self._shown_thought) :]:
                self._shown_thought += more
                self._emit(Reasoning(more))
        if piece:
            self._shown_text.append(piece)
            self._emit(Text(piece))

    def end(self, is_cut_off: bool) -> Parts:
        written, given, shown = "".join(self._written), "".join(self._given), "".join(self._shown_text)
        parts = split(written, has_own_reasoning=bool(given))
        if is_cut_off and self._opening and not parts.starts_in_thought:
            parts = Parts(written, "", True)
        if not parts.text.startswith(shown):
            shown = ""
            self._emit(Text("", replaces=True))
        if not parts.reasoning.startswith(self._shown_thought):
            self._emit(Reasoning(given + parts.reasoning, replaces=True))
        elif rest := parts.reasoning[len(self._shown_thought) :]:
            self._emit(Reasoning(rest))
        if rest := parts.text[len(shown) :]:
            self._emit(Text(rest))
        return parts._replace(reasoning=given + parts.reasoning)


def split(written: str, has_own_reasoning: bool = False) -> Parts:
    """Split a whole answer. Where the server has given reasoning apart, only a stray end at the start counts."""
    thought, text = _leading(written)
    if text != written:
        return Parts(thought, _TRAILER.sub("", text))
    end = first_unquoted(LONE_ENDS, written)
    if end is None:
        return Parts("", written)
    thought, text = written[: end.start()], written[end.end() :]
    is_in_a_call = (tag := _CALL_TAG.search(text)) and tag[1]
    if is_in_a_call or "<think>" in thought or (has_own_reasoning and thought.strip()):
        return Parts("", written)
    return Parts(thought, text.lstrip(), starts_in_thought=bool(thought.strip()))


def _leading(written: str) -> tuple[str, str]:
    """Split the tagged reasoning at the start of a text from the rest."""
    thoughts = []
    position = 0
    while start := _START.match(written, position):
        position = start.end()
        if closer := TAGS.get(start[1]):
            end = written.find(closer, position)
            end = len(written) if end < 0 else end
            thoughts.append(written[position:end])
            position = end + len(closer)
    return "".join(thoughts), written[position:].lstrip() if position else written
