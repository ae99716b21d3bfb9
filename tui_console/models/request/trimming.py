"""Fits a copy of the history into a model's context window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tui_console.models.providers.rules import IMAGE_TYPES, MAX_IMAGE, estimate_tokens
from tui_console.tools.messages import Message

KEPT_AFTER_TRIM = 0.75
"""A trim frees some room, so that the start of the prompt, and the provider's cache of it, lasts a few turns."""
IMAGE_TOKENS = 1000
SHORTEST_RESULT = 400


@dataclass(frozen=True)
class Trimmed:
    messages: list[Message]
    tokens: int
    turns: int
    dropped: int
    """How many of the oldest turns are left out."""
    capped: int
    """How many of the newest results were cut."""


def trim(history: Sequence[Message], budget: int | None, max_turns: int | None, cap: int, vision: bool) -> Trimmed:
    """Drops whole turns, oldest first, and never the last. Results are cut to `cap` characters, or to fit."""
    turns: list[list[Message]] = []
    for message in history:
        if message.role == "user" or not turns:
            turns.append([])
        turns[-1].append(message)
    skipped = max(0, len(turns) - max_turns) if max_turns else 0
    fitted = [_fit(turn, budget, cap, vision, turn is turns[-1]) for turn in turns[skipped:]]
    first = total = 0
    for index, (_, size) in enumerate(fitted):
        total += size
        if budget is not None and total > budget:
            while first < index and total > budget * KEPT_AFTER_TRIM:
                total, first = total - fitted[first][1], first + 1
    messages = [message for turn, _ in fitted[first:] for message in turn]
    capped = 0
    for original, copy in zip(reversed(history), reversed(messages), strict=False):
        if original.role != "tool":
            break
        capped += not copy.text.startswith(original.text)
    return Trimmed(messages, total, len(turns) - skipped - first, skipped + first, capped)


def _fit(turn: list[Message], budget: int | None, cap: int, vision: bool, latest: bool) -> tuple[list[Message], int]:
    while True:
        # A result's image is shown in its own turn only, so one that a provider refuses cannot block the chat.
        fitted = [_fit_message(message, cap, vision and (latest or message.role == "user")) for message in turn]
        size = sum(map(_tokens, fitted))
        if budget is None or size <= budget or cap <= SHORTEST_RESULT:
            return fitted, size
        cap = max(SHORTEST_RESULT, cap * 2 // 3)


def _fit_message(message: Message, cap: int, show_images: bool) -> Message:
    text = message.text
    if message.role == "tool" and len(text) > cap:
        head, tail = text[: cap - cap // 5], text[len(text) - cap // 5 :]
        text = (
            f"{head}\n[Truncated: {len(text) - cap:,} of this result's {len(text):,} characters are left out.]\n{tail}"
        )
    shown = tuple(i for i in message.images if show_images and i.mime in IMAGE_TYPES and len(i.data) <= MAX_IMAGE)
    for image in message.images:
        seen = "attached" if image in shown else "which the user can see, but you cannot"
        text += f"\n[An image ({image.mime}), {seen}.]"
    return message if text is message.text else replace(message, text=text, images=shown)


def _tokens(message: Message) -> int:
    calls = sum(estimate_tokens([call.tool, call.arguments]) for call in message.calls)
    thoughts = estimate_tokens(message.reasoning) if message.extras else 0
    return 4 + estimate_tokens(message.text) + calls + thoughts + IMAGE_TOKENS * len(message.images)
