"""The `[model]` and `[roles.NAME]` tables."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, StringConstraints

from tui_console.config.tables.section import Section

_NOT_OPTIONS = ("model", "messages", "tools", "stream", "api_base", "base_url", "api_key")


def check_address(text: str) -> str:
    if text and not re.fullmatch(r"(?i)https?://[^\s/]+\S*", text):
        raise ValueError("should be an address such as http://127.0.0.1:8080/v1")
    return text


def check_key(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("holds a character that no key has, perhaps an invisible one; paste it again")
    return text


def _check_options(options: dict[str, Any]) -> dict[str, Any]:
    for key in options.keys() & _NOT_OPTIONS:
        raise ValueError(f"{key!r} cannot be set here; the model's name, api_base and api_key go under [model]")
    return options


Word = Annotated[str, StringConstraints(strip_whitespace=True)]


class ModelSettings(Section):
    name: Word = "auto"
    api_base: Annotated[Word, AfterValidator(check_address)] | None = None
    api_key: Annotated[Word, AfterValidator(check_key)] | None = None
    tool_calling: Literal["auto", "native", "prompt"] = "auto"
    system_message: str | None = None
    max_rounds: PositiveInt = 30
    max_tools: PositiveInt | None = None
    embeddings: str = "auto"
    """ "auto" for MiniLM from huggingface.co, "off", a folder, or a litellm model."""

    temperature: Annotated[float, Field(ge=0)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    seed: int | None = None
    max_tokens: PositiveInt | None = None
    reasoning_effort: str | None = None
    options: Annotated[dict[str, Any], AfterValidator(_check_options)] = Field(default_factory=dict)
    """Passed to litellm as they are, for the configured model's provider only."""

    num_ctx: PositiveInt | None = None
    """The context window in tokens. Ollama is asked for it; for any provider, the history is trimmed to fit it."""
    vision: bool | None = None
    """Whether the model is sent images. By default, it is if its server or litellm says that it sees."""
    max_turns: PositiveInt | None = None
    max_result_chars: PositiveInt = 50_000
    timeout: PositiveFloat = 600
    retries: NonNegativeInt = 2

    @property
    def asked_window(self) -> int | None:
        return self.num_ctx or self.options.get("num_ctx")


class RoleSettings(Section):
    tools: list[str] | None = None
    """Sources and tool ids; all tools when left out."""
    system_message: str | None = None
    model: Word | None = None
