"""The process that litellm runs in. Quick to import, so that it can start before anything else does."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import cast

from tui_console.base.errors import UserError
from tui_console.base.files import read_toml
from tui_console.config import trust
from tui_console.config.options import Options
from tui_console.config.variables import expand, read_environment
from tui_console.models.llm.messages import ChatAnswer, Event, Failed, LitellmRequest, ModelQuery, Names
from tui_console.models.providers.known import QUIET, keyed_model
from tui_console.process.on_demand import OnDemandProcess
from tui_console.secrets.settings import without_secrets
from tui_console.tools.tool import Json


class ModelProcess(OnDemandProcess):
    """Each method is answered by the function of its name in worker/service.py, or raises ProcessError."""

    def __init__(self) -> None:
        super().__init__("The model's process", "tui_console.models.llm.worker", _environment)

    async def providers(self, names: list[str]) -> Names:
        return cast(Names, await self.request("providers", names))

    async def describe(self, query: ModelQuery) -> Json:
        return cast(Json, await self.request("describe", query))

    async def catalog(self, providers: list[str]) -> dict[str, str]:
        return cast(dict[str, str], await self.request("catalog", providers))

    async def chat(self, request: LitellmRequest, on_event: Callable[[Event], None]) -> ChatAnswer | Failed:
        return cast(ChatAnswer | Failed, await self.request("chat", request, on_event))

    async def embed(self, request: LitellmRequest) -> list[list[float]] | Failed:
        return cast(list[list[float]] | Failed, await self.request("embed", request))


def _environment() -> dict[str, str]:
    return without_secrets(os.environ) | QUIET | {"PYDANTIC_DISABLE_PLUGINS": "1"}


def prelaunch(options: Options) -> ModelProcess:
    """Make the process, and start it at once if a provider will evidently be used."""
    process = ModelProcess()
    with suppress(UserError, AttributeError, OSError):  # bad settings are reported once they are read in full
        if _uses_provider(options):
            process.launch()
    return process


def _uses_provider(options: Options) -> bool:
    name = options.model
    if name in (None, "auto"):
        path, env = trust.config_path(options), read_environment(options)
        tables = read_toml(path) if path.exists() else {}
        model, role = tables.get("model", {}), tables.get("roles", {}).get(options.role, {})
        name = name or expand(role.get("model") or model.get("name", "auto"), env, "model.name")
        if name == "auto":
            return bool(options.api_base or model.get("api_base") or keyed_model(env))
    return name != "builtin"
