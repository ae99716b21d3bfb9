"""One model's context window: how much history it gets, and what the user is told about the rest."""

import asyncio
from collections.abc import Callable, Sequence

from tui_console.config.tables.model import ModelSettings
from tui_console.models.protocol import Delta, Note
from tui_console.models.providers.discovery import Abilities
from tui_console.models.request.trimming import Trimmed, trim
from tui_console.tools.messages import Message
from tui_console.tools.tool import Json

ANSWER_TOKENS = 4096
"""Kept free for the answer, or a quarter of a small window."""
LARGEST_UNASKED = 32_768
"""Ollama's window is raised up to this by itself; more could exhaust the machine's memory."""


class Window:
    def __init__(self, settings: ModelSettings, abilities: Abilities) -> None:
        self._settings = settings
        self._vision = abilities.vision if settings.vision is None else settings.vision
        self._default = abilities.default_context
        self._asked = settings.asked_window
        self._size = self._asked or abilities.context
        if self._default and not self._asked:
            self._size = max(self._default, min(abilities.context or LARGEST_UNASKED, LARGEST_UNASKED))
        self._kept = self._default if abilities.is_loaded else None
        """The window to ask Ollama for. Without it, Ollama would go back to its default."""
        self._limit: int | None = None
        """A budget for the history, learned from a refusal."""
        self._told = 0

    async def fit(self, history: Sequence[Message], fixed: int, emit: Callable[[Delta], None]) -> tuple[Trimmed, Json]:
        """Choose what to send beside `fixed` tokens of tools and system message, and the options that it needs."""
        budgets = [self._size - self._reserve(self._size) - fixed if self._size else None, self._limit]
        trimmed = await self._trim(history, min((each for each in budgets if each is not None), default=None))
        if trimmed.dropped:
            turns = "The oldest turn is" if trimmed.dropped == 1 else f"The oldest {trimmed.dropped} turns are"
            why = "max_turns" if trimmed.turns == self._settings.max_turns else "its context window"
            news = trimmed.dropped != self._told and not (self._told and why == "max_turns")
            emit(Note(f"{turns} no longer sent to the model, to fit {why}.", tell=news))
            self._told = trimmed.dropped
        if trimmed.capped:
            emit(Note(f"The model gets a shortened copy of {trimmed.capped} of the latest results."))
        if self._vision is None and history and history[-1].images:
            advice = "If it can, set vision = true under [model]."
            emit(Note(f"This model is not known to see, so it got no image. {advice}", tell=True))
        return trimmed, self._options(fixed + trimmed.tokens, emit)

    async def shrink(self, history: Sequence[Message], refused: int) -> bool:
        """Halve the history after a refusal of this many tokens as too long.

        Returns whether the next can be shorter.
        """
        shorter = (await self._trim(history, refused // 2)).tokens < refused
        self._limit = refused // 2 if shorter else None  # if nothing helps, the history was not to blame
        return shorter

    async def _trim(self, history: Sequence[Message], budget: int | None) -> Trimmed:
        settings = self._settings
        return await asyncio.to_thread(
            trim, history, budget, settings.max_turns, settings.max_result_chars, bool(self._vision)
        )

    def _reserve(self, size: int) -> int:
        return min(self._settings.max_tokens or ANSWER_TOKENS, size // 4)

    def _options(self, needed: int, emit: Callable[[Delta], None]) -> Json:
        """Ask Ollama for room, and say when there is none, since it cuts a prompt that overflows without a word."""
        if not (self._default and self._size):
            return {}
        size = self._asked or self._kept or self._default
        if not self._asked and size < self._size and needed + self._reserve(size) > size:
            while size < self._size and needed + self._reserve(size) > size:
                size = self._kept = min(size * 2, self._size)
            overflow = f"about {needed:,} tokens, which overflows Ollama's default window of {self._default:,}"
            emit(Note(f"The prompt is {overflow}, so num_ctx is now {size:,}.", tell=True))
        if needed > size:
            advice = "Raise num_ctx under [model], with a name that starts with ollama/, or offer fewer tools."
            emit(Note(f"The prompt of about {needed:,} tokens overflows the window of {size:,}. {advice}", tell=True))
        return {"num_ctx": size} if self._asked or self._kept else {}
