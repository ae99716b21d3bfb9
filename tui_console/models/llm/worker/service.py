"""What the console can ask of litellm."""

import datetime
import json
import os
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

import litellm
import openai
from litellm.integrations.custom_logger import CustomLogger

from tui_console.models.llm.worker.assembly import Assembly
from tui_console.models.llm.worker.failures import describe_failure
from tui_console.models.llm.worker.stream_wrapper import join_backlog
from tui_console.process.channel import Emit
from tui_console.tools.tool import Json

SAMPLING = ("temperature", "top_p", "seed", "reasoning_effort")
_on_sent: ContextVar[Emit] = ContextVar("on_sent")


class Tap(CustomLogger):
    """Tells the request that is being served what litellm sends for it. Headers, and so keys, are left out."""

    def log_pre_api_call(self, model: Any, messages: Any, kwargs: Any) -> None:
        body, emit = kwargs.get("additional_args", {}).get("complete_input_dict"), _on_sent.get(None)
        if body and emit:
            body = json.loads(body if isinstance(body, str | bytes) else json.dumps(body, default=str))
            body.pop("extra_headers", None)
            body.update(body.pop("extra_body", {}))
            emit(["sent", body])


litellm.input_callback = [Tap()]
litellm.suppress_debug_info = True
litellm.disable_token_counter = True  # loading its tokenizer would delay the first answer, and take 45 MB
litellm.drop_params = True
litellm.modify_params = True


async def warm_up() -> None:
    """Build what the first request would, with an answer that litellm makes up itself."""
    arguments = {"model": "openai/none", "messages": [{"role": "user", "content": "."}], "mock_response": "."}
    with suppress(Exception):
        async for _ in await litellm.acompletion(**arguments, api_key="none", stream=True):
            pass


async def providers(names: list[str], emit: Emit) -> Json:
    guesses = {}
    for name in names:
        if "/" not in name:
            with suppress(litellm.exceptions.BadRequestError):
                guesses[name] = litellm.get_llm_provider(name)[1]
    return {"providers": [getattr(each, "value", each) for each in litellm.provider_list], "guesses": guesses}


async def describe(which: Json, emit: Emit) -> Json:
    provider, model = which["provider"], which["model"]
    info = litellm.model_cost.get(f"{provider}/{model}") or litellm.model_cost.get(model) or {}
    supported = litellm.get_supported_openai_params(model, provider)
    return {
        "tools": False if supported is not None and "tools" not in supported else None,
        "vision": info.get("supports_vision"),
        "context": info.get("max_input_tokens"),
    }


async def catalog(names: list[str], emit: Emit) -> dict[str, str]:
    """The current chat models of these providers, each with its price and window."""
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


async def chat(params: Json, emit: Emit) -> Json:
    arguments = _prepare(params)
    assembly = Assembly(emit, arguments.get("tools", []))
    _on_sent.set(emit)
    defaults, content_type = {"stream_options": {"include_usage": True}, "max_retries": 0}, ""
    try:
        stream = await litellm.acompletion(**defaults | arguments, stream=True)
        if dropped := _dropped(arguments):
            emit(["note", f"This model does not take {' or '.join(dropped)}, so that is left out."])
        if isinstance(stream.completion_stream, openai.AsyncStream):
            content_type = stream.completion_stream.response.headers.get("content-type", "")
            stream = _keeping_up(stream)
        try:
            async for chunk in stream:
                assembly.add(chunk)
        finally:
            assembly.end()
            await stream.aclose()
    except Exception as error:
        return {"failure": describe_failure(error, content_type)}
    if not (stream.received_finish_reason or stream.intermittent_finish_reason):
        return {"failure": describe_failure(EOFError(), content_type)}
    return assembly.result() | {"usage": _usage(assembly.usage)}


async def embed(params: Json, emit: Emit) -> Json:
    arguments = _prepare(params)
    arguments["model"] = arguments["model"].replace("ollama_chat/", "ollama/", 1)
    try:
        response = await litellm.aembedding(**arguments)
    except Exception as error:
        return {"failure": describe_failure(error)}
    return {"vectors": [item["embedding"] for item in sorted(response.data, key=lambda item: item["index"])]}


def _keeping_up(stream: Any) -> Any:
    """A stream like litellm's own, but over the joined chunks."""
    return litellm.CustomStreamWrapper(
        join_backlog(stream.completion_stream),
        stream.model,
        stream.logging_obj,
        stream.custom_llm_provider,
        stream.stream_options,
    )


def _dropped(arguments: Json) -> list[str]:
    """The sampling settings that make no difference to what litellm sends this model."""
    provider, _, model = arguments["model"].partition("/")
    sent = partial(litellm.get_optional_params, model=model, custom_llm_provider=provider)
    return [name for name in SAMPLING if name in arguments and sent(**{name: arguments[name]}) == sent()]


def _prepare(params: Json) -> Json:
    _set_environment(params["env"])
    # Half a surrogate pair, as in a file name that is not UTF-8, could not be sent, then or in any later request.
    return dict(json.loads(json.dumps(params["arguments"], ensure_ascii=False).encode(errors="replace")))


def _set_environment(env: dict[str, str]) -> None:
    """litellm reads addresses and logins from the environment, so nothing of an earlier request may stay in it."""
    bypass = env.get("no_proxy") or env.get("NO_PROXY")
    if bypass != "*":
        env |= dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(filter(None, [bypass, "localhost,127.0.0.1,::1"])))
    for name in os.environ.keys() - env.keys():
        del os.environ[name]
    os.environ.update({name: value for name, value in env.items() if os.environ.get(name) != value})


def _usage(usage: Any) -> tuple[int, int, float]:
    if usage is None:
        return 0, 0, 0.0
    return usage.prompt_tokens or 0, usage.completion_tokens or 0, getattr(usage, "cost", None) or 0.0


METHODS = {method.__name__: method for method in (providers, describe, catalog, chat, embed)}
