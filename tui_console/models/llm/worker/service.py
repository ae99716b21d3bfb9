"""What the console can ask of litellm."""

import asyncio
import datetime
import json
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import asdict
from functools import partial
from typing import Any

import litellm
from litellm.integrations.custom_logger import CustomLogger

from tui_console.models.llm.messages import SAMPLING, ChatAnswer, Event, Failed, LitellmRequest, ModelQuery, Names
from tui_console.models.llm.worker import environment
from tui_console.models.llm.worker.assembly import Assembly, Batches
from tui_console.models.llm.worker.failures import describe_failure, plain_failure, unfinished
from tui_console.models.llm.worker.internals import Stream, defer_tokenizer
from tui_console.models.providers import discovery
from tui_console.models.providers.discovery import Abilities
from tui_console.models.providers.known import OLLAMA
from tui_console.tools.tool import Json

Emit = Callable[[Event], None]

CLAUDE_HOSTS = ("anthropic", "bedrock", "vertex_ai", "azure_ai")
_on_sent: ContextVar[Emit] = ContextVar("on_sent")


class Tap(CustomLogger):
    """Tells the request that is being served what litellm sends for it. Headers, and so keys, are left out."""

    def log_pre_api_call(self, model: Any, messages: Any, kwargs: Any) -> None:
        body, emit = kwargs.get("additional_args", {}).get("complete_input_dict"), _on_sent.get(None)
        if body and emit:
            body = json.loads(body if isinstance(body, str | bytes) else json.dumps(body, default=str))
            body.pop("extra_headers", None)
            body.update(body.pop("extra_body", {}))
            emit(("sent", body))


litellm.input_callback = [Tap()]
litellm.suppress_debug_info = True
litellm.disable_token_counter = True  # loading its tokenizer would delay the first answer, and take 45 MB
litellm.drop_params = True
litellm.enable_anthropic_prompt_caching = True
defer_tokenizer()


async def warm_up() -> None:
    """Build what the first request would, with an answer that litellm makes up itself."""
    arguments = {"model": "openai/none", "messages": [{"role": "user", "content": "."}], "mock_response": "."}
    with suppress(Exception):
        async for _ in await litellm.acompletion(**arguments, api_key="none", stream=True):
            pass


async def providers(names: list[str], emit: Emit) -> Names:
    guesses = {}
    for name in names:
        if "/" not in name:
            with suppress(litellm.exceptions.BadRequestError):
                guesses[name] = litellm.get_llm_provider(name)[1]
    return Names(providers=[str(getattr(each, "value", each)) for each in litellm.provider_list], guesses=guesses)


async def describe(query: ModelQuery, emit: Emit) -> Json:
    """Give a model's Abilities: what its server says, and else what litellm knows."""
    provider, model = query["provider"], query["model"]
    environment.apply(query["env"])
    server = discovery.Server(query["base"] or "", query["key"], query["env"])
    if provider == OLLAMA:
        return asdict(await asyncio.to_thread(server.ollama_abilities, model, query["load_timeout"]))
    said = Abilities()
    if query["is_compatible"]:
        said = await asyncio.to_thread(server.compatible_abilities, model, query["load_timeout"])
    info = _listed(provider, query["base_model"] or model)
    supported = litellm.get_supported_openai_params(model, provider)
    takes_tools = False if supported is not None and "tools" not in supported else None
    return asdict(said.over(Abilities(takes_tools, info.get("supports_vision"), info.get("max_input_tokens"))))


async def catalog(names: list[str], emit: Emit) -> dict[str, str]:
    """List the current chat models of these providers, each with its price and window."""
    today, found = datetime.date.today().isoformat(), {}
    for name, info in litellm.model_cost.items():
        provider = info.get("litellm_provider")
        current = str(info.get("deprecation_date", today)) >= today and not name.startswith("ft:")
        if provider in names and info.get("mode") == "chat" and current:
            prices = [info.get(f"{side}_cost_per_token", 0) * 1e6 for side in ("input", "output")]
            facts = [provider, f"{info['max_input_tokens'] // 1000}k tokens" if info.get("max_input_tokens") else ""]
            facts.append("${:g} in, ${:g} out per million".format(*prices) if any(prices) else "")
            found[f"{provider}/{name.removeprefix(provider + '/')}"] = " · ".join(filter(None, facts))
    return dict(sorted(found.items()))


async def chat(request: LitellmRequest, emit: Emit) -> ChatAnswer | Failed:
    arguments = _prepare(request)
    batches = Batches(emit)
    assembly = Assembly(batches, arguments.get("tools", []))
    _on_sent.set(emit)
    stream = None
    try:
        stream = Stream(await litellm.acompletion(**_thinking(arguments) | arguments, stream=True))
        if dropped := _dropped(arguments):
            emit(("note", f"This model does not take {' or '.join(dropped)}, so that is left out."))
        await stream.read(assembly.add)
    except Exception as error:
        return Failed(failure=describe_failure(error, stream.content_type if stream else ""))
    finally:
        batches.flush()
    if not stream.is_finished:
        return Failed(failure=unfinished(stream.content_type))
    if assembly.native_finish == "MALFORMED_FUNCTION_CALL":
        return Failed(failure=plain_failure("bad_call", "The model wrote a call that its provider could not read."))
    return assembly.result()


async def embed(request: LitellmRequest, emit: Emit) -> list[list[float]] | Failed:
    arguments = _prepare(request)
    arguments["model"] = arguments["model"].replace("ollama_chat/", "ollama/", 1)
    try:
        response = await litellm.aembedding(**arguments)
    except Exception as error:
        return Failed(failure=describe_failure(error))
    return [item["embedding"] for item in sorted(response.data, key=lambda item: item["index"])]


def _listed(provider: str, model: str) -> Json:
    """Give a model's entry in litellm's list, or an empty one."""
    return litellm.model_cost.get(f"{provider}/{model}") or litellm.model_cost.get(model) or {}


def _thinking(arguments: Json) -> Json:
    """Ask for a summary from a Claude that thinks unasked, as it would show nothing. That costs nothing more."""
    provider, _, model = arguments["model"].partition("/")
    info = _listed(provider, model)
    thinks = info.get("supports_adaptive_thinking") and (
        info.get("thinking_on_by_default") or info.get("thinking_always_on")
    )
    if provider in CLAUDE_HOSTS and thinks and "reasoning_effort" not in arguments:
        return {"thinking": {"type": "adaptive", "display": "summarized"}}
    return {}


def _dropped(arguments: Json) -> list[str]:
    """List the sampling settings that make no difference to what litellm sends this model."""
    provider, _, model = arguments["model"].partition("/")
    sent = partial(
        litellm.get_optional_params, model=model, custom_llm_provider=provider, base_model=arguments.get("base_model")
    )
    return [name for name in SAMPLING if name in arguments and sent(**{name: arguments[name]}) == sent()]


def _prepare(request: LitellmRequest) -> Json:
    environment.apply(request["env"])
    # Half a surrogate pair, as in a file name that is not UTF-8, could not be sent, then or in any later request.
    arguments: Json = json.loads(json.dumps(request["arguments"], ensure_ascii=False).encode(errors="replace"))
    return environment.certificates(request["env"], arguments["api_base"]) | arguments


METHODS = {method.__name__: method for method in (providers, describe, catalog, chat, embed)}
