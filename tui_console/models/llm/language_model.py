"""A model behind litellm, which calls tools natively where it can and through its prompt where it cannot."""

import asyncio
from collections.abc import Callable

from tui_console.config.config import Config
from tui_console.models.llm import native, prompted
from tui_console.models.llm.client import LlmClient, RefusalError
from tui_console.models.llm.context import ReplyContext
from tui_console.models.protocol import Delta, Note
from tui_console.models.providers.discovery import Abilities
from tui_console.models.providers.rules import rules_for
from tui_console.models.request.offer import Offer, shortlist
from tui_console.models.request.window import Window
from tui_console.ranking.ranker import Ranker
from tui_console.tools.messages import Reply, Request

SMALL = 1_500_000_000
"""A model with fewer parameters loses its way among many tools, so it gets a shortlist, the best first."""
SMALL_SHORTLIST = 5


class LanguageModel:
    def __init__(self, client: LlmClient, config: Config, ranker: Ranker) -> None:
        self._client = client
        self._config = config
        self._ranker = ranker
        self._window: Window | None = None
        self._asking_abilities = asyncio.Lock()
        self._abilities = Abilities()
        self._prompted = config.model.tool_calling == "prompt"

    @property
    def name(self) -> str:
        return self._client.name

    async def verify(self) -> None:
        """Raise ModelError if it has no known provider, or no key. No request is sent."""
        await self._client.route()

    async def reply(self, request: Request, emit: Callable[[Delta], None]) -> Reply:
        route, window = await self._client.route(), await self._learn_abilities()
        rules = rules_for(route.provider, route.model, route.compatible)
        if request.tools and self._abilities.tools is False:
            self._turn_to_prompt(emit)
        is_small = (self._abilities.parameters or SMALL) < SMALL
        wanted = self._config.model.max_tools or (SMALL_SHORTLIST if is_small else None)
        tools = await shortlist(request, wanted, rules, self._ranker, emit)
        if not is_small:  # in their own order, the same tools make the same prompt, which can be cached
            chosen = {tool.id for tool in tools}
            tools = [tool for tool in request.tools if tool.id in chosen]
        while True:
            by_prompt = self._prompted and bool(tools)
            offer = Offer(tools, request.tools, rules, is_weak=by_prompt or is_small)
            context = ReplyContext(self._client, window, request, offer, emit)
            try:
                return await (prompted.reply(context) if by_prompt else native.reply(context))
            except RefusalError as refusal:
                if refusal.kind == "too_long" and await window.shrink(request.messages, context.history_tokens):
                    continue
                if refusal.kind == "no_tools" and tools and not by_prompt:
                    self._turn_to_prompt(emit)
                    if self._prompted:
                        continue
                raise

    async def _learn_abilities(self) -> Window:
        """Ask what the model can do: at first, and again after its server was down."""
        async with self._asking_abilities:
            if self._window is None or self._client.was_down:
                abilities = await self._client.abilities()
                if self._window is None or abilities.context:
                    self._window = Window(self._config.model, abilities)
                self._abilities = abilities.over(self._abilities)
            return self._window

    def _turn_to_prompt(self, emit: Callable[[Delta], None]) -> None:
        if not self._prompted and self._config.model.tool_calling == "auto":
            self._prompted = True
            emit(Note(f"{self.name} has no native tool calling, so the tools are described in its prompt.", tell=True))
