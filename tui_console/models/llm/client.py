"""Requests to one model through litellm's process, with bounded retries."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urlsplit

from tui_console.config.config import Config
from tui_console.models.llm.launch import ModelProcess
from tui_console.models.llm.messages import (
    SAMPLING,
    ChatAnswer,
    Event,
    Failure,
    FailureKind,
    LitellmRequest,
    ModelQuery,
    NativeCall,
)
from tui_console.models.llm.reasoning import ReasoningSplitter
from tui_console.models.protocol import Delta, ModelError, Note, Sent
from tui_console.models.providers.discovery import Abilities
from tui_console.models.providers.routing import DIRECT, Catalog, Route, configured, route
from tui_console.models.providers.rules import estimate_tokens
from tui_console.process.on_demand import ProcessError
from tui_console.tools.messages import Usage
from tui_console.tools.tool import Json

T = TypeVar("T")

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 60.0
"""Enough for a limit that is counted by the minute."""
WORTH_RETRYING = ("rate_limit", "passing", "bad_call")
DEPLOYMENT_HINT = (
    """If the deployment's name is not its model's, set options = { base_model = "azure/MODEL" } under [model]."""
)


class RefusalError(ModelError):
    """A request came to nothing, for a reason that its caller may be able to mend."""

    def __init__(self, message: str, kind: FailureKind, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after


@dataclass(frozen=True)
class Completion:
    text: str
    reasoning: str
    calls: list[NativeCall]
    extras: Json
    finish: str
    usage: Usage

    @property
    def cut_off(self) -> bool:
        return self.finish in ("length", "content_filter")


class LlmClient:
    def __init__(self, name: str, config: Config, process: ModelProcess) -> None:
        self.name = name
        self.was_down = False
        """Whether a request has found the server away or loading since it was asked for its abilities."""
        self._config = config
        self._process = process
        self._catalog: Catalog | None = None
        self._streams = True
        self._refused_fields: set[str] = set()
        self._starts_in_thought = False

    async def route(self) -> Route:
        if self._catalog is None:
            names = [self.name.removesuffix(DIRECT), configured(self._config).model]
            self._catalog = Catalog(**await ask(self._process.providers(names)))
        return route(self.name, self._config, self._catalog)

    async def abilities(self) -> Abilities:
        settings, to = self._config.model, await self.route()
        self.was_down = False
        query = ModelQuery(
            provider=to.provider,
            model=to.model,
            base_model=to.options.get("base_model"),
            base=to.base,
            key=to.key,
            is_compatible=to.compatible,
            load_timeout=None if settings.asked_window else settings.timeout,
            env=to.env,
        )
        return Abilities(**await ask(self._process.describe(query)))

    async def complete(
        self, body: Json, tool_tokens: dict[str, int], emit: Callable[[Delta], None], **defaults: float
    ) -> Completion:
        """Ask for one answer. The user's settings beat `defaults`."""
        settings, to = self._config.model, await self.route()
        chosen = {key: value for key in (*SAMPLING, "max_tokens") if (value := getattr(settings, key)) is not None}
        ours = {"timeout": settings.timeout, "max_retries": 0, "stream_options": {"include_usage": True}}
        splitter = ReasoningSplitter(emit, self._starts_in_thought)

        def on_event(event: Event) -> None:
            if event[0] == "sent":
                emit(Sent(event[1], tool_tokens))
            elif event[0] == "note":
                emit(Note(f"{event[1]} {DEPLOYMENT_HINT}" if to.hides_model else event[1]))
            elif event[0] == "text":
                splitter.add_text(event[1])
            else:
                splitter.add_reasoning(event[1])

        arguments = defaults | chosen | ours | to.options | body | to.target()
        try:
            answer = await self._chat(arguments, to, on_event, splitter, emit)
        except ModelError:
            splitter.end(is_cut_off=True)
            raise
        reasoning, text, self._starts_in_thought = splitter.end(is_cut_off=answer["finish"] == "length")
        usage = Usage(*answer["usage"])
        if not (usage.input_tokens or usage.output_tokens):  # many local servers report none
            usage = Usage(estimate_tokens(body), estimate_tokens([text, reasoning, answer["calls"]]))
        return Completion(text, reasoning, answer["calls"], answer["extras"], answer["finish"], usage)

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        to = await self.route()
        arguments = to.target() | {"input": list(texts), "timeout": self._config.model.timeout}
        answer = await ask(self._process.embed(LitellmRequest(arguments=arguments, env=to.env)))
        if isinstance(answer, list):
            return answer
        raise ModelError(self._explain(answer["failure"], to))

    async def _chat(
        self,
        arguments: Json,
        to: Route,
        on_event: Callable[[Event], None],
        splitter: ReasoningSplitter,
        emit: Callable[[Delta], None],
    ) -> ChatAnswer:
        """Try until there is an answer: without what the server refuses, or after a pause. Never once text has come."""
        streams, retries = self._streams, 0
        while True:
            sent = _without(self._refused_fields, arguments if streams else {"fake_stream": True} | arguments)
            answer = await ask(self._process.chat(LitellmRequest(arguments=sent, env=to.env), on_event))
            if "failure" not in answer:
                break
            failure = answer["failure"]
            kind, message = failure["kind"], self._explain(failure, to)
            if splitter.has_text or (splitter.has_reasoning and kind != "bad_call"):
                raise ModelError(message)
            if kind == "no_stream" and streams:
                streams = False
                continue
            if (field := failure["field"]) and _without({field}, sent) != sent:
                self._refused_fields.add(field)
                fate = "sent as max_completion_tokens" if field == "max_tokens" else "left out"
                emit(Note(f"This model does not take {field}, so that is {fate}."))
                continue
            self.was_down |= kind == "passing"
            pause = FIRST_PAUSE * 2**retries if failure["retry_after"] is None else failure["retry_after"]
            if kind not in WORTH_RETRYING or retries >= self._config.model.retries or pause > LONGEST_PAUSE:
                raise RefusalError(message, kind, failure["retry_after"])
            emit(Note(f"{message} Trying again in {pause:.3g} s.", tell=pause > 2))
            await asyncio.sleep(pause)
            retries += 1
        if self._streams and not streams:
            self._streams = False
            emit(Note(f"{self.name} does not stream, so each answer shows once it is complete.", tell=True))
        return answer

    def _explain(self, failure: Failure, to: Route) -> str:
        what = f"{self.name} at {to.base}" if to.base else self.name
        status = failure["status"]
        message = f"{what} failed{f' (HTTP {status})' if status else ''}: {failure['message']}"
        if status in (401, 403) and to.custom and not to.key:
            message += " No key was sent: set api_key under [model]."
        elif (
            to.compatible
            and status in (None, 404)
            and failure["kind"] == "lasting"
            and not urlsplit(to.base or "").path.strip("/")
        ):
            message += " Is that the API's address, with its /v1?"
        elif status == 400 and to.hides_model:
            message += f" {DEPLOYMENT_HINT}"
        return message


async def ask(request: Awaitable[T]) -> T:
    """Wait for the answer of litellm's process. Raises ModelError."""
    try:
        return await request
    except (ProcessError, OSError) as error:
        raise ModelError(str(error)) from error


def _without(fields: set[str], arguments: Json) -> Json:
    """Copy a request without these fields, be they its own, its messages' or its tools'."""
    if not fields:
        return arguments

    def rest(table: Json) -> Json:
        return {key: value for key, value in table.items() if key not in fields}

    kept = rest(arguments) | {"messages": list(map(rest, arguments["messages"]))}
    if "tools" in arguments:
        kept["tools"] = [tool | {"function": rest(tool["function"])} for tool in arguments["tools"]]
    if "max_tokens" in fields & arguments.keys():
        kept["max_completion_tokens"] = arguments["max_tokens"]
    return kept
