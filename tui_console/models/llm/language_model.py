"""A model behind litellm, which calls tools natively where it can and through its prompt where it cannot."""

from collections.abc import Callable

from tui_console.config.config import Config
from tui_console.models.llm import native, prompted
from tui_console.models.llm.client import LlmClient, RefusalError
from tui_console.models.llm.context import ReplyContext
from tui_console.models.protocol import Delta, Note, Reply, Request
from tui_console.models.providers.rules import rules_for
from tui_console.models.request.names import ToolNames
from tui_console.models.request.offer import Offer, shortlist
from tui_console.models.request.window import Window
from tui_console.ranking.ranker import Ranker


class LanguageModel:
    def __init__(self, connection: LlmClient, config: Config, ranker: Ranker) -> None:
        self._connection, self._config, self._ranker = connection, config, ranker
        self._window: Window | None = None
        self._prompted = config.model.tool_calling == "prompt"

    @property
    def name(self) -> str:
        return self._connection.name

    async def reply(self, request: Request, emit: Callable[[Delta], None]) -> Reply:
        route, window = await self._connection.route(), await self._meet(emit)
        rules = rules_for(route.provider, route.model, route.compatible)
        tools = await shortlist(request, self._config.model.max_tools, rules, self._ranker, emit)
        while True:
            by_prompt = self._prompted and bool(tools)
            offer = Offer(tools, ToolNames(request.tools, short=by_prompt), rules)
            exchange = ReplyContext(self._connection, window, request, offer, emit)
            try:
                return await (prompted.reply(exchange) if by_prompt else native.reply(exchange))
            except RefusalError as refusal:
                if refusal.kind == "too_long" and await window.shrink(request.messages, exchange.history_tokens):
                    continue
                if not (refusal.kind == "no_tools" and tools and self._turn_to_prompt(emit)):
                    raise

    async def _meet(self, emit: Callable[[Delta], None]) -> Window:
        if self._window is None or self._connection.was_down:
            abilities = await self._connection.abilities()
            if self._window is None or abilities.context:
                self._window = Window(self._config.model, abilities)
            if abilities.tools is False:
                self._turn_to_prompt(emit)
        return self._window

    def _turn_to_prompt(self, emit: Callable[[Delta], None]) -> bool:
        if self._prompted or self._config.model.tool_calling != "auto":
            return False
        self._prompted = True
        emit(Note(f"{self.name} has no native tool calling, so the tools are described in its prompt.", tell=True))
        return True
