"""The providers that `auto` and the picker know. Any other that litellm knows works by its name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

Env = Mapping[str, str]


@dataclass(frozen=True)
class Provider:
    name: str
    """Its prefix in litellm."""
    keys: tuple[str, ...]
    """The variables that may hold its key. A new key is saved under the first."""
    default_model: str = ""
    model_variables: tuple[str, ...] = ()
    """Variables that name the model to use in place of the default."""
    address_variables: tuple[str, ...] = ()
    """For a provider where each account has an address of its own."""
    other_logins: tuple[str, ...] = ()
    """Variables with which litellm signs in without a key."""
    optional_address: tuple[str, ...] = ()
    """Variables for another address, where litellm does not read them itself."""
    version_variables: tuple[str, ...] = ()
    """Variables that name the version of its API."""

    def key(self, env: Env) -> str | None:
        return _first(env, self.keys)

    def address(self, env: Env) -> str | None:
        return _first(env, self.address_variables + self.optional_address)

    def options(self, env: Env) -> dict[str, str]:
        return {"api_version": version} if (version := _first(env, self.version_variables)) else {}

    def model(self, env: Env) -> str | None:
        """Name the model to start with, if the environment holds all that it needs."""
        model = _first(env, self.model_variables) or self.default_model
        ready = model and self.key(env) and (self.address(env) or not self.address_variables)
        return f"{self.name}/{model}" if ready else None


def _first(env: Env, names: tuple[str, ...]) -> str | None:
    return next((value for name in names if (value := env.get(name, "").strip())), None)


KEYED = {
    provider.name: provider
    for provider in (
        Provider("openai", ("OPENAI_API_KEY",), "gpt-mini-latest", ("OPENAI_CHATCOMPLETION_DEPLOYMENT",)),
        Provider(
            "azure",
            ("AZURE_OPENAI_API_KEY", "AZURE_API_KEY"),
            model_variables=("AZURE_OPENAI_CHATCOMPLETION_DEPLOYMENT", "AZURE_OPENAI_DEPLOYMENT"),
            address_variables=("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"),
            other_logins=("AZURE_AD_TOKEN", "AZURE_OPENAI_AD_TOKEN", "AZURE_CLIENT_ID"),
            version_variables=("AZURE_OPENAI_API_VERSION", "AZURE_API_VERSION", "OPENAI_API_VERSION"),
        ),
        Provider("anthropic", ("ANTHROPIC_API_KEY",), "claude-sonnet-latest", other_logins=("ANTHROPIC_AUTH_TOKEN",)),
        Provider("gemini", ("GEMINI_API_KEY", "GOOGLE_API_KEY"), "gemini-flash-latest"),
        Provider("mistral", ("MISTRAL_API_KEY",), "mistral-small-latest", optional_address=("MISTRAL_API_BASE",)),
        Provider("deepseek", ("DEEPSEEK_API_KEY",), "deepseek-flash-latest"),
        Provider("xai", ("XAI_API_KEY",), "grok-latest"),
        Provider("groq", ("GROQ_API_KEY",), "openai/gpt-oss-120b"),
        Provider("cerebras", ("CEREBRAS_API_KEY",), "gpt-oss-120b"),
        Provider("openrouter", ("OPENROUTER_API_KEY",), "openrouter/auto"),
        Provider("together_ai", ("TOGETHERAI_API_KEY", "TOGETHER_API_KEY"), "glm-latest"),
        Provider("moonshot", ("MOONSHOT_API_KEY",), "kimi-latest"),
        Provider("dashscope", ("DASHSCOPE_API_KEY",), "qwen-flash-latest"),
        Provider("zai", ("ZAI_API_KEY",), "glm-latest"),
    )
}
"""In the order that `auto` tries them."""

QUIET = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_OFFLINE_MODE": "true", "LITELLM_MODE": "PRODUCTION"}
"""Keeps litellm from fetching price lists and tokenizers, and from reading a .env of its own choosing."""
KEY_VARIABLES = frozenset(key for provider in KEYED.values() for key in provider.keys)
OLLAMA = "ollama_chat"
COMPATIBLE = "openai-compatible"
PROVIDERS = (*KEYED, COMPATIBLE)
"""What the user can set up."""


def keyed_model(env: Env) -> str | None:
    """Name the model of the first provider whose key is set."""
    return next((model for provider in KEYED.values() if (model := provider.model(env))), None)


def ollama_address(env: Env) -> str:
    """OLLAMA_HOST as Ollama reads it: the scheme, the host and the port may each be left out."""
    address = (_first(env, ("OLLAMA_API_BASE", "OLLAMA_HOST")) or "").strip("\"'").rstrip("/")
    if address == "ollama.com":
        return "https://ollama.com"
    scheme, _, rest = address.rpartition("://")
    host, slash, path = rest.partition("/")
    if host.count(":") > 1 and not host.startswith("["):
        host = f"[{host}]"
    if not scheme and ":" not in host.rpartition("]")[2]:
        host += ":11434"
    host = re.sub(r"^(0\.0\.0\.0)?(?=:|$)", "127.0.0.1", host.replace("[::]", "[::1]"))
    return f"{scheme or 'http'}://{host}{slash}{path}"
