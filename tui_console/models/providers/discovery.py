"""What a model server says about itself. Nothing here sends a chat request."""

import asyncio
import json
import re
from dataclasses import dataclass, replace
from typing import Any

from tui_console.tools.tool import Json

TIMEOUT = 5.0
MAX_ANSWER = 16 * 1024 * 1024
SMALLEST_DEFAULT = 4096
"""Ollama's default window grows with the video memory, and /api/show does not tell it."""


@dataclass(frozen=True)
class Abilities:
    """None where nobody has said."""

    tools: bool | None = None
    vision: bool | None = None
    context: int | None = None
    default_context: int | None = None
    """For Ollama, the window that a request gets unless it asks for more."""


async def compatible_models(base: str, key: str | None) -> list[str]:
    return _chat_models((await _fetch(f"{base.rstrip('/')}/models", key)).get("data"), "id")


async def ollama_models(base: str, key: str | None) -> list[str]:
    """The newest first."""
    return _chat_models((await _fetch(f"{_root(base)}/api/tags", key)).get("models"), "name")


async def ollama_abilities(base: str, key: str | None, model: str) -> Abilities:
    shown = await _fetch(f"{_root(base)}/api/show", key, {"model": model})
    can = shown.get("capabilities")
    lengths = [value for name, value in _table(shown, "model_info").items() if name.endswith(".context_length")]
    own = re.search(r"(?m)^num_ctx\s+(\d+)", str(shown.get("parameters")))
    tools, vision = ("tools" in can, "vision" in can) if isinstance(can, list) else (None, None)
    context = _count(lengths[0]) if lengths else None
    if shown.get("remote_host"):  # a cloud model always has its whole window
        return Abilities(tools, vision, context, context)
    return Abilities(tools, vision, context, int(own[1]) if own else SMALLEST_DEFAULT)


async def compatible_abilities(base: str, key: str | None, model: str) -> Abilities:
    """llama.cpp and Ollama have pages of their own for this; any other server says nothing."""
    props, ollama = await asyncio.gather(*(_fetch(f"{_root(base)}/{page}", key) for page in ("props", "api/version")))
    if "version" in ollama and not props and (said := await ollama_abilities(base, key, model)).context:
        return replace(said, context=said.default_context)  # its OpenAI format has no way to ask for more
    return Abilities(
        tools=_table(props, "chat_template_caps").get("supports_tools"),
        vision=_table(props, "modalities").get("vision"),
        context=_count(_table(props, "default_generation_settings").get("n_ctx")),
    )


def _root(base: str) -> str:
    return re.sub(r"(/v1|/api(/chat)?)?/*$", "", base, count=1)


def _table(data: Json, key: str) -> Json:
    return data[key] if isinstance(data.get(key), dict) else {}


def _count(value: Any) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


def _chat_models(entries: Any, key: str) -> list[str]:
    named = (
        [entry for entry in entries if isinstance(entry, dict) and key in entry] if isinstance(entries, list) else []
    )
    return [str(e[key]) for e in named if not re.search("(?i)embed|rerank|bert$", f"{e[key]} {_family(e)}")]


def _family(entry: Json) -> Any:
    return _table(entry, "details").get("family", "-")


def _is_loopback(url: str) -> bool:
    return bool(re.match(r"(?i)\w+://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(/|$)", url))


async def _fetch(url: str, key: str | None, body: Json | None = None) -> Json:
    """The JSON object at `url`, or an empty one."""
    return await asyncio.to_thread(_fetch_now, url, key, body)


def _fetch_now(url: str, key: str | None, body: Json | None) -> Json:
    import http.client
    import urllib.request

    try:
        request = urllib.request.Request(url, json.dumps(body).encode() if body else None)
        request.add_header("Content-Type", "application/json")
        if key:
            request.add_header("Authorization", f"Bearer {key}")
        opener = urllib.request.OpenerDirector()  # the usual one loads certificates even for plain HTTP
        opener.add_handler(urllib.request.ProxyHandler({} if _is_loopback(url) else None))
        opener.add_handler(urllib.request.HTTPSHandler() if request.type == "https" else urllib.request.HTTPHandler())
        opener.add_handler(urllib.request.UnknownHandler())
        with opener.open(request, timeout=TIMEOUT) as response:
            answer = json.loads(response.read(MAX_ANSWER)) if response.status == 200 else {}
    except (OSError, ValueError, RecursionError, http.client.HTTPException):
        return {}
    return answer if isinstance(answer, dict) else {}
