"""Requests to one model through litellm's process, with bounded retries."""

import asyncio
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tui_console.config.config import Config
from tui_console.models.llm.launch import ModelProcess, ProcessError
from tui_console.models.protocol import Delta, ModelError, Note, Reasoning, Sent, Text, Usage
from tui_console.models.providers import discovery
from tui_console.models.providers.discovery import Abilities
from tui_console.models.providers.known import OLLAMA
from tui_console.models.providers.routing import DIRECT, Catalog, Route, configured, route
from tui_console.models.providers.rules import estimate_tokens
from tui_console.process.channel import Emit
from tui_console.tools.tool import Json

SAMPLING = ("temperature", "top_p", "seed", "max_tokens", "reasoning_effort")
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 30.0


class RefusalError(ModelError):
    """The provider refused a request before it sent anything. `kind` may be "no_tools" or "too_long"."""

    def __init__(self, message: str, kind: str) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True)
class Completion:
    text: str
    reasoning: str
    calls: list[Json]
    """Each has an id, a name, its arguments as text, and extras."""
    extras: Json
    finish: str
    usage: Usage

    @property
    def cut_off(self) -> bool:
        return self.finish in ("length", "content_filter")


class LlmClient:
    def __init__(self, name: str, config: Config, process: ModelProcess) -> None:
        self.name, self._config, self._process = name, config, process
        self._catalog: Catalog | None = None
        self.was_down = False
        """Whether a request has found the server away or loading since it was asked for its abilities."""
        self._streaming: Json = {}
        """Asks for whole answers, once the server has shown that it cannot stream."""

    async def route(self) -> Route:
        if self._catalog is None:
            names = [self.name.removesuffix(DIRECT), configured(self._config).model]
            self._catalog = Catalog(**await self._ask("providers", names))
        return route(self.name, self._config, self._catalog)

    async def abilities(self) -> Abilities:
        """What the server says of the model, and else what litellm knows of it."""
        to, self.was_down = await self.route(), False
        if to.provider == OLLAMA and to.base:
            return await discovery.ollama_abilities(to.base, to.key, to.model)
        said = Abilities()
        if to.base and to.compatible:
            said = await discovery.compatible_abilities(to.base, to.key, to.model)
        known = Abilities(**await self._ask("describe", {"provider": to.provider, "model": to.model}))
        return replace(known, **{key: value for key, value in vars(said).items() if value is not None})

    async def complete(
        self, body: Json, tool_tokens: dict[str, int], emit: Callable[[Delta], None], **defaults: float
    ) -> Completion:
        """The user's settings beat `defaults`. A passing failure is retried, unless some of the answer has come."""
        settings, to = self._config.model, await self.route()
        sampling = {key: value for key in SAMPLING if (value := getattr(settings, key)) is not None}
        arguments = defaults | sampling | {"timeout": settings.timeout} | to.options | body | to.target()
        parts: dict[str, list[str]] = {"text": [], "reasoning": []}

        def on_event(event: list[Any]) -> None:
            kind, content = event
            if kind == "sent":
                emit(Sent(self._config.secrets.mask_data(content), tool_tokens))
            elif kind == "note":
                emit(Note(content))
            else:
                parts[kind].append(content)
                emit(Text(content) if kind == "text" else Reasoning(content))

        streaming = self._streaming
        for attempt in itertools.count():
            answer = await self._ask("chat", {"arguments": streaming | arguments, "env": to.env}, on_event)
            if "failure" not in answer:
                break
            failure, message = answer["failure"], self._explain(answer["failure"], to)
            if any(parts.values()):
                raise ModelError(message)
            if failure["kind"] == "no_stream" and not streaming:
                streaming = {"fake_stream": True}
                continue
            if streaming and not self._streaming and failure["kind"] == "lasting":
                message += " Is that the API's address, with its /v1?"
            self.was_down |= failure["kind"] == "passing"
            pause = failure["retry_after"] if failure["retry_after"] is not None else FIRST_PAUSE * 2**attempt
            if failure["kind"] != "passing" or attempt >= settings.retries or pause > LONGEST_PAUSE:
                raise RefusalError(message, failure["kind"])
            emit(Note(f"{message} Trying again in {pause:g} s.", tell=pause > 2))
            await asyncio.sleep(pause)
        if streaming and not self._streaming:
            self._streaming = streaming
            emit(Note(f"{self.name} does not stream, so each answer shows once it is complete.", tell=True))
        text, reasoning = "".join(parts["text"]), "".join(parts["reasoning"])
        usage = Usage(*answer["usage"])
        if not (usage.input_tokens or usage.output_tokens):  # many local servers report none
            usage = Usage(estimate_tokens(body), estimate_tokens([text, reasoning, answer["calls"]]))
        return Completion(text, reasoning, answer["calls"], answer["extras"], answer["finish"], usage)

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        to = await self.route()
        arguments = to.target() | {"input": list(texts), "timeout": self._config.model.timeout}
        answer = await self._ask("embed", {"arguments": arguments, "env": to.env})
        if "failure" in answer:
            raise ModelError(self._explain(answer["failure"], to))
        return list(answer["vectors"])

    def _explain(self, failure: Json, to: Route) -> str:
        what = f"{self.name} at {to.base}" if to.base else self.name
        status = f" (HTTP {failure['status']})" if failure["status"] else ""
        hint = " No key was sent: set api_key under [model]." if to.custom and not to.key else ""
        message = f"{what} failed{status}: {failure['message']}{hint if failure['status'] in (401, 403) else ''}"
        return self._config.secrets.mask(message)

    async def _ask(self, method: str, params: Any, on_event: Emit | None = None) -> Any:
        try:
            return await self._process.request(method, params, on_event)
        except (ProcessError, OSError) as error:
            raise ModelError(self._config.secrets.mask(str(error))) from error
