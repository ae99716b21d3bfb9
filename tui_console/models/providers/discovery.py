"""What a model server says about itself. Nothing here sends a chat request. Each method blocks."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote

from tui_console.base import http
from tui_console.base.errors import UserError
from tui_console.models.protocol import ModelError
from tui_console.tools.tool import Json

TIMEOUT = 5.0
MAX_ANSWER = 16 * 1024 * 1024
SMALLEST_DEFAULT = 4096
"""Ollama's window on a machine with little video memory. It is assumed only where the server tells none."""
WINDOW_KEYS = ("max_model_len", "context_window", "context_length", "max_context_length", "max_input_tokens")
"""Where a list of models gives the window: vLLM and SGLang, Groq, OpenRouter and Together, Mistral, LiteLLM."""


@dataclass(frozen=True)
class Abilities:
    """What a model can do. Each is None where nobody has said."""

    tools: bool | None = None
    vision: bool | None = None
    context: int | None = None
    default_context: int | None = None
    """For Ollama, the window that a request gets unless it asks for more."""
    is_loaded: bool = False
    """Ollama has the model in memory with that window, which another client may have asked for."""
    parameters: int | None = None
    """Its size."""

    def over(self, other: "Abilities") -> "Abilities":
        """Fill the gaps in these from `other`."""
        return replace(other, **{key: value for key, value in vars(self).items() if value is not None})


@dataclass(frozen=True)
class Listed:
    name: str
    is_local: bool = True


@dataclass(frozen=True)
class Server:
    base: str
    key: str | None = field(repr=False)
    env: Mapping[str, str] = field(repr=False)

    def compatible_models(self) -> list[Listed]:
        """List the chat models of an OpenAI-compatible server, those that are loaded first. Raises ModelError."""
        entries = _chat_models(self._fetch(f"{self.base.rstrip('/')}/models"), "data", "id")
        entries.sort(key=lambda entry: _table(entry, "status").get("value") != "loaded")
        return [Listed(str(entry["id"])) for entry in entries]

    def ollama_models(self) -> list[Listed]:
        """List Ollama's chat models: local ones first, of those the ones with tools, then the newest.

        Raises ModelError.
        """
        ranked = []
        for entry in _chat_models(self._fetch(f"{self._root}/api/tags"), "models", "name"):
            if "capabilities" not in entry:
                entry |= self._page("api/show", {"model": entry["name"]})
            can = _list(entry, "capabilities") or ["completion"]
            is_local = not (entry.get("remote_host") or re.search(r"[:-]cloud$", str(entry["name"])))
            if "completion" in can:
                ranked.append(((not is_local, "tools" not in can), Listed(str(entry["name"]), is_local)))
        return [model for _, model in sorted(ranked, key=lambda pair: pair[0])]

    def ollama_abilities(self, model: str, load_timeout: float | None, reloads: bool = False) -> Abilities:
        """Ask Ollama about a model, and load it to learn its window. With `reloads`, it first gets its default one."""
        shown = self._page("api/show", {"model": model})
        can = shown.get("capabilities")
        tools, vision = ("tools" in can, "vision" in can) if isinstance(can, list) else (None, None)
        lengths = (value for name, value in _table(shown, "model_info").items() if name.endswith(".context_length"))
        context = _count(next(lengths, None))
        if shown.get("remote_host"):  # a cloud model always has its whole window
            return Abilities(tools, vision, context, context)
        window = None if reloads else self._ollama_window(model)
        if shown and load_timeout and not window:
            self._page("api/generate", {"model": model, "stream": False}, load_timeout)  # with no prompt, it only loads
            window = self._ollama_window(model)
        own = re.search(r"(?m)^num_ctx\s+(\d+)", str(shown.get("parameters")))
        default = window or (int(own[1]) if own else SMALLEST_DEFAULT)
        size = _count(_table(shown, "model_info").get("general.parameter_count"))
        return Abilities(tools, vision, context, default, bool(window), size)

    def compatible_abilities(self, model: str, load_timeout: float | None) -> Abilities:
        """Ask about a model: llama.cpp, Ollama and LM Studio on pages of their own, others in their list of models."""
        if props := self._page("props"):
            if props.get("role") == "router":  # it loads the model before it answers
                props = self._page(f"props?model={quote(model, safe='')}", timeout=load_timeout or TIMEOUT)
            tools = _table(props, "chat_template_caps").get("supports_tools")
            window = _count(_table(props, "default_generation_settings").get("n_ctx"))
            size = _count(_table(self._entry(model), "meta").get("n_params"))
            return Abilities(tools, _table(props, "modalities").get("vision"), window, parameters=size)
        if "version" in self._page("api/version"):
            said = self.ollama_abilities(model, load_timeout, reloads=True)
            if said.context:  # its OpenAI format has no way to ask for a window
                return replace(said, context=said.default_context, is_loaded=False)
        for entry in _entries(self._page("api/v1/models"), "models", "key"):
            if loaded := [each for each in _entries(entry, "loaded_instances", "id") if each["id"] == model]:
                window = _count(_table(loaded[0], "config").get("context_length"))
                return Abilities(None, _table(entry, "capabilities").get("vision"), window)
            if entry["key"] == model:
                return Abilities(None, _table(entry, "capabilities").get("vision"))
        entry = self._entry(model)
        inputs = _list(_table(entry, "architecture"), "input_modalities")
        vision = "image" in inputs if inputs else _table(entry, "capabilities").get("vision")
        return Abilities(None, vision, next(filter(None, (_count(entry.get(key)) for key in WINDOW_KEYS)), None))

    def _entry(self, model: str) -> Json:
        """Find a model's entry in an OpenAI-compatible list, or an empty one."""
        with suppress(ModelError):
            entries = _entries(self._fetch(f"{self.base.rstrip('/')}/models"), "data", "id")
            return next((entry for entry in entries if entry["id"] == model), {})
        return {}

    def _ollama_window(self, model: str) -> int | None:
        names = (model.lower(), f"{model.lower()}:latest")
        loaded = (
            each for each in _entries(self._page("api/ps"), "models", "name") if str(each["name"]).lower() in names
        )
        return _count(next(loaded, {}).get("context_length"))

    @property
    def _root(self) -> str:
        return re.sub(r"(/v1|/api(/chat)?)?/*$", "", self.base, count=1)

    def _page(self, path: str, body: Json | None = None, timeout: float = TIMEOUT) -> Json:
        """Fetch a page that the server may not have, or give an empty object."""
        with suppress(ModelError):
            page = self._fetch(f"{self._root}/{path}", body, timeout)
            return {} if "error" in page else page  # LM Studio answers any path with HTTP 200
        return {}

    def _fetch(self, url: str, body: Json | None = None, timeout: float = TIMEOUT) -> Json:
        """Fetch the JSON object at `url`. Raises ModelError."""
        import httpx2

        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        content = bytearray()
        try:
            with (
                httpx2.Client(**http.options(url, self.env), headers=headers, timeout=timeout) as client,
                client.stream("POST" if body else "GET", url, json=body) as response,
            ):
                if response.status_code != 200:
                    raise ModelError(f"it answers with HTTP {response.status_code}")
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > MAX_ANSWER:
                        raise ModelError(f"its answer is over {MAX_ANSWER >> 20} MB")
            answer = json.loads(content)
        except (httpx2.HTTPError, httpx2.InvalidURL, UserError) as error:
            raise ModelError(http.reason(error)) from error
        except (ValueError, RecursionError) as error:
            raise ModelError("its answer is no JSON") from error
        return answer if isinstance(answer, dict) else {"data": answer}  # Together lists its models bare


def _table(data: Json, key: str) -> Json:
    return data[key] if isinstance(data.get(key), dict) else {}


def _list(data: Json, key: str) -> list[Any]:
    return data[key] if isinstance(data.get(key), list) else []


def _count(value: Any) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


def _entries(page: Json, key: str, name_key: str) -> list[Json]:
    return [entry for entry in _list(page, key) if isinstance(entry, dict) and name_key in entry]


def _chat_models(page: Json, key: str, name_key: str) -> list[Json]:
    def is_for_chat(entry: Json) -> bool:
        family = _table(entry, "details").get("family", "-")
        return not re.search("(?i)embed|rerank|whisper|bert$", f"{entry[name_key]} {family}")

    return list(filter(is_for_chat, _entries(page, key, name_key)))
