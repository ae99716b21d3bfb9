"""What native and prompted tool calling both work with, for one reply."""

from collections.abc import Callable
from dataclasses import dataclass

from tui_console.models.llm.client import Completion, LlmClient
from tui_console.models.protocol import Delta, Note
from tui_console.models.request.offer import Offer
from tui_console.models.request.window import Window
from tui_console.tools.messages import Message, Request
from tui_console.tools.tool import Json


@dataclass
class ReplyContext:
    client: LlmClient
    window: Window
    request: Request
    offer: Offer
    emit: Callable[[Delta], None]
    history_tokens: int = 0

    async def fit(self, fixed_tokens: int) -> tuple[list[Message], Json]:
        """Give the part of the history that fits, and the options to send with it."""
        trimmed, options = await self.window.fit(self.request.messages, fixed_tokens, self.emit)
        self.history_tokens = trimmed.tokens
        return trimmed.messages, options | ({"max_tokens": self.request.max_tokens} if self.request.max_tokens else {})

    def remark(self, completion: Completion) -> None:
        """Say so if an answer did not end by itself."""
        if completion.finish == "length":
            self.emit(Note("The answer was cut off at the limit of tokens (max_tokens).", tell=True))
        elif completion.finish == "content_filter":
            self.emit(Note("The provider's content filter stopped the answer.", tell=True))
