"""Where a model's requests go, and with which key. A key only ever goes to the address that it was given for."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from tui_console.config.config import Config
from tui_console.config.tables.model import check_key
from tui_console.models.protocol import ModelError
from tui_console.models.providers.known import KEY_VARIABLES, KEYED, OLLAMA, QUIET, keyed_model, ollama_address
from tui_console.secrets.settings import without_secrets
from tui_console.tools.tool import Json

DIRECT = "@direct"
"""Ends the name of a model that is wanted from its provider, although `api_base` serves names like it."""
PLACEHOLDER = "no-key"
COMPATIBLE_PREFIXES = ("openai", "openai_like", "llamafile", "hosted_vllm", "lm_studio")


@dataclass(frozen=True)
class Endpoint:
    """The address and key that the user configured, and the model that they were given for."""

    model: str
    base: str | None
    key: str | None = field(repr=False)


def configured(config: Config) -> Endpoint:
    settings, options = config.model, config.options
    name, base, key = settings.name or "auto", settings.api_base or None, settings.api_key or None
    if options.api_base and options.api_base.rstrip("/") != (base or "").rstrip("/"):
        spoken_for = base or (name != "auto" and options.model not in (None, name))
        is_providers = key in {config.env.get(variable) for variable in KEY_VARIABLES}
        base, key = options.api_base, None if spoken_for or is_providers else key
    if options.model and (options.api_base or name in ("auto", "builtin")):
        name = options.model
    if name == "auto" and not base:
        name, key = keyed_model(config.env) or f"{OLLAMA}/", None  # nothing says whose key it is
    return Endpoint(name, base, key)


def prefix(name: str) -> str:
    """Give what stands before the first slash. Ollama's tool calls work only through litellm's `ollama_chat`."""
    first, slash, _ = name.partition("/")
    return "" if not slash else OLLAMA if first == "ollama" else first


@dataclass(frozen=True)
class Catalog:
    """What litellm knows of names."""

    providers: Collection[str]
    guesses: dict[str, str]
    """The provider of each name in question that has no prefix."""

    def split(self, name: str, custom: bool) -> tuple[str, str]:
        """Split a name into the provider, or nothing, and that provider's own name for the model."""
        if prefix(name) in self.providers:
            return prefix(name), name.partition("/")[2]
        return "openai" if custom else self.guesses.get(name, ""), name


@dataclass(frozen=True)
class Route:
    provider: str
    model: str
    base: str | None
    key: str | None = field(repr=False)
    custom: bool
    """The address is the configured `api_base`."""
    options: Json = field(repr=False)
    env: dict[str, str] = field(repr=False)
    """What litellm may read. It falls back on one provider's key for another, so it never gets those."""

    @property
    def compatible(self) -> bool:
        """Whether this is a server of the user's that speaks OpenAI's format."""
        return self.custom and self.provider in COMPATIBLE_PREFIXES

    @property
    def hides_model(self) -> bool:
        """Whether this is a deployment whose name does not tell litellm which model it is."""
        is_told = "base_model" in self.options or re.search(r"gpt-?\d|^o\d", self.model)
        return self.provider == "azure" and not is_told

    def target(self) -> Json:
        """Give the arguments that tell litellm where to go."""
        key = self.key or (PLACEHOLDER if self.custom else None)
        return {"model": f"{self.provider}/{self.model}", "api_base": self.base, "api_key": key}


def route(name: str, config: Config, catalog: Catalog) -> Route:
    endpoint, env = configured(config), config.env
    direct, name = name.endswith(DIRECT), name.removesuffix(DIRECT)
    custom = bool(endpoint.base) and not direct
    provider, model = catalog.split(name, custom)
    if not provider:
        raise ModelError(
            f"No provider is known for the model {name!r}. Put the provider first, as in 'ollama/{name}', "
            "or set api_base for an OpenAI-compatible server."
        )
    at_home = not direct and provider == catalog.split(endpoint.model, custom)[0]
    options = config.model.options if at_home else {}
    if known := KEYED.get(provider):
        options = known.options(env) | options
    if at_home and custom:
        return Route(provider, model, endpoint.base, endpoint.key, True, options, _readable(without_secrets(env)))
    base, key = None, endpoint.key if at_home else None
    if provider == OLLAMA:
        base, key = ollama_address(env), key or env.get("OLLAMA_API_KEY")
    elif known:
        base, key = known.address(env), key or known.key(env)
        if not key and not any(env.get(variable) for variable in known.other_logins):
            raise ModelError(f"{name} needs a key. Set {known.keys[0]}, in the environment or in .env.")
        try:
            check_key(key or "")
        except ValueError as error:
            raise ModelError(f"{known.keys[0]} {error}.") from error
        if known.address_variables and not base:
            raise ModelError(f"{name} needs an address. Set {known.address_variables[0]}, or api_base.")
    return Route(provider, model, base, key, False, options, _readable(env))


def _readable(env: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in KEY_VARIABLES and name.isidentifier()} | QUIET
