"""Finds the model that a name stands for, and what else the user could choose."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from tui_console.base.errors import UserError, suggestion
from tui_console.config.config import Config
from tui_console.config.tables.model import check_address, check_key
from tui_console.models.builtin.model import BuiltinModel
from tui_console.models.llm.client import LlmClient, ask
from tui_console.models.llm.language_model import LanguageModel
from tui_console.models.llm.launch import ModelProcess
from tui_console.models.protocol import Model, ModelError
from tui_console.models.providers.discovery import Listed, Server
from tui_console.models.providers.known import COMPATIBLE, KEYED, OLLAMA, PROVIDERS, keyed_model, ollama_address
from tui_console.models.providers.routing import DIRECT, configured, prefix
from tui_console.ranking.embeddings import Embedder
from tui_console.ranking.ranker import Ranker
from tui_console.tools.events import Events
from tui_console.tools.host import HostError


@dataclass(frozen=True)
class Choice:
    name: str
    detail: str


class ModelSelector:
    def __init__(self, config: Config, events: Events, interactive: bool, process: ModelProcess | None = None) -> None:
        self._config = config
        self.process = process or ModelProcess()
        self.embedder = Embedder(config, events, wait=not interactive, remote=self._embed)
        self.ranker = Ranker(self.embedder)
        self._builtin = BuiltinModel(self.ranker)
        self._models: dict[str, Model] = {}
        self._made_with = (config.model, dict(config.env))

    async def get(self, name: str | None = None) -> Model:
        """Give the model of this name at once; litellm loads in the background."""
        self.sync()
        name = (name or self._config.options.model or self._config.model.name).strip() or "auto"
        if name == "builtin":
            return self._builtin
        if name not in self._models:
            model = await self.get(await self._choose()) if name == "auto" else self._connect(name)
            self._models.setdefault(name, model)
        return self._models[name]

    async def verify(self, name: str) -> None:
        """Raise ModelError for a name that cannot be used."""
        if isinstance(model := await self.get(name), LanguageModel):
            await model.verify()

    def sync(self) -> None:
        """Forget the models, if the settings that they were made with have changed."""
        if self._made_with != (now := (self._config.model, dict(self._config.env))):
            self._made_with = now
            self._models.clear()

    async def choices(self) -> list[Choice]:
        groups = await asyncio.gather(self._endpoint_choices(), self._ollama_choices(), self._keyed_choices())
        found = [Choice("builtin", "matches sentences to tools; not a language model")]
        return list({choice.name: choice for group in (found, *groups) for choice in group}.values())

    def can_be_saved(self, name: str) -> bool:
        """Tell whether saving this choice keeps the configured address, key and options from another provider."""
        endpoint = configured(self._config)
        is_bound = {"api_base", "api_key", "options"} & set(self._config.raw.get("model", {}))
        home = prefix(endpoint.model) or ("openai" if endpoint.base else None)
        is_at_home = prefix(name) == home and not name.endswith(DIRECT)
        return not self._config.options.api_base and (is_at_home or not is_bound)

    async def try_out(self, provider: str, key: str, name: str = "", api_base: str = "") -> None:
        """Check, before `set_up`, that a server which is to name the model lists one. Raises UserError."""
        needs_listing = provider == COMPATIBLE and api_base.strip().startswith("http") and not name.strip()
        if needs_listing:
            try:
                await _listing(Server(api_base.strip(), key.strip(), self._config.env), "openai")
            except ModelError as error:
                raise UserError(f"{error} Check the address and the key, or give the model's name.") from error

    def set_up(self, provider: str, key: str, name: str = "", api_base: str = "") -> str:
        """Save a provider's key in .env, and return the name of the model to switch to. Raises UserError."""
        key, name, api_base = key.strip(), name.strip(), api_base.strip()
        if provider not in PROVIDERS:
            raise UserError(f"There is no provider {provider!r}.{suggestion(provider, PROVIDERS)}")
        for what, check, value in (("The key", check_key, key), ("api_base", check_address, api_base)):
            try:
                check(value)
            except ValueError as error:
                raise UserError(f"{what} {error}.") from error
        if provider == COMPATIBLE or (api_base and not KEYED[provider].address_variables):
            return self._set_up_endpoint("openai" if provider == COMPATIBLE else provider, key, name, api_base)
        known = KEYED[provider]
        name = name.removeprefix(f"{provider}/") or known.default_model
        if not key:
            raise UserError(f"{provider} needs a key.")
        values = {known.keys[0]: key}
        if known.address_variables:
            if not (name and api_base):
                raise UserError(f"{provider} needs the endpoint as api_base, and the deployment as the name.")
            values |= {known.address_variables[0]: api_base, known.model_variables[0]: name}
        for variable, value in values.items():  # all or none, or a key would go to the other set-up's address
            self._config.check_savable(variable, value)
        for variable, value in values.items():
            self._config.save_secret(variable, value, is_secret=variable == known.keys[0])
        return self._direct(f"{provider}/{name}")

    async def close(self) -> None:
        self.process.kill()
        await self.embedder.close()

    def _connect(self, name: str) -> Model:
        try:
            check_address(self._config.options.api_base or "")
        except ValueError as error:
            raise ModelError(f"--api-base {error}.") from error
        self.process.launch()
        return LanguageModel(LlmClient(name, self._config, self.process), self._config, self.ranker)

    async def _embed(self, model: str, texts: Sequence[str]) -> list[list[float]]:
        try:
            return await LlmClient(model, self._config, self.process).embed(texts)
        except ModelError as error:
            raise HostError(str(error)) from error

    async def _choose(self) -> str:
        if configured(self._config).base:
            try:
                return (await self._endpoint_models())[0].name
            except ModelError as error:
                raise ModelError(f"{error} Check the server and api_key, or name a model with --model.") from error
        if self._config.model.api_key:
            raise ModelError("[model] has an api_key, but not whose it is. Set name or api_base beside it.")
        if name := keyed_model(self._config.env):
            return name
        return next((f"{OLLAMA}/{model.name}" for model in await self._ollama_models() if model.is_local), "builtin")

    def _endpoint_provider(self) -> str:
        first = prefix(configured(self._config).model)
        return first if first in KEYED or first == OLLAMA else "openai"

    def _direct(self, name: str) -> str:
        return name + DIRECT if configured(self._config).base and prefix(name) == self._endpoint_provider() else name

    async def _endpoint_models(self) -> list[Choice]:
        endpoint, provider = configured(self._config), self._endpoint_provider()
        if prefix(endpoint.model) not in ("", provider):  # only litellm knows whether that is a provider
            provider = (await LlmClient(endpoint.model, self._config, self.process).route()).provider
        served = await _listing(Server(endpoint.base or "", endpoint.key, self._config.env), provider)
        return [Choice(f"{provider}/{model.name}", self._config.secrets.mask(endpoint.base or "")) for model in served]

    async def _endpoint_choices(self) -> list[Choice]:
        with suppress(ModelError):
            return await self._endpoint_models() if configured(self._config).base else []
        return []

    async def _ollama_models(self) -> list[Listed]:
        env = self._config.env
        with suppress(ModelError):
            return await _listing(Server(ollama_address(env), env.get("OLLAMA_API_KEY"), env), OLLAMA)
        return []

    async def _ollama_choices(self) -> list[Choice]:
        return [
            Choice(self._direct(f"{OLLAMA}/{model.name}"), "Ollama" if model.is_local else "Ollama's cloud")
            for model in await self._ollama_models()
        ]

    async def _keyed_choices(self) -> list[Choice]:
        defaults = {name: model for name, provider in KEYED.items() if (model := provider.model(self._config.env))}
        listed = [name for name in defaults if not KEYED[name].address_variables]
        details = await ask(self.process.catalog(listed)) if listed else {}
        details = {model: name for name, model in defaults.items()} | details
        return [Choice(self._direct(name), detail) for name, detail in details.items()]

    def _set_up_endpoint(self, provider: str, key: str, name: str, api_base: str) -> str:
        if not api_base:
            raise UserError("An OpenAI-compatible server needs its address as api_base.")
        if self._config.options.api_base not in (None, api_base):
            raise UserError("--api-base is in force for this run. Start again without it to set up another server.")
        if self._config.model.options and self._config.model.api_base != api_base:
            raise UserError("[model] has options, which may hold another server's key. Remove them from config.toml.")
        name = name.removeprefix(f"{provider}/") or ("" if provider == "openai" else KEYED[provider].default_model)
        name = f"{provider}/{name}" if name else "auto"
        reference = self._config.save_secret("TUICONSOLE_API_KEY", key) if key else None
        self._config.save({("model", "name"): name, ("model", "api_base"): api_base, ("model", "api_key"): reference})
        return name


async def _listing(server: Server, provider: str) -> list[Listed]:
    """List a server's models. Raises ModelError, also if it has none."""
    try:
        models = await asyncio.to_thread(server.ollama_models if provider == OLLAMA else server.compatible_models)
    except ModelError as error:
        raise ModelError(f"{server.base} lists no models: {error}.") from error
    if not models:
        raise ModelError(f"{server.base} lists no models.")
    return models
