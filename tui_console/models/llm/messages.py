"""What the console and litellm's process say to each other."""

from typing import Literal, TypedDict, final

from tui_console.tools.tool import Json

SAMPLING = ("temperature", "top_p", "seed", "reasoning_effort")
"""The settings that are left out for a model that does not take them."""

FailureKind = Literal["rate_limit", "passing", "bad_call", "too_long", "no_tools", "no_stream", "lasting"]
"""The first three may go well on another try. With "bad_call", the server could not read its own model's call."""

Event = tuple[Literal["text", "reasoning", "note"], str] | tuple[Literal["sent"], Json]
"""What arrives ahead of a chat request's answer."""


class Names(TypedDict):
    providers: list[str]
    guesses: dict[str, str]
    """The provider of each name in question that has no prefix."""


class ModelQuery(TypedDict):
    provider: str
    model: str
    base_model: str | None
    """The model behind a deployment's name."""
    base: str | None
    key: str | None
    is_compatible: bool
    load_timeout: float | None
    """How long its server may take to load it, which tells its window. With None, it is not loaded."""
    env: dict[str, str]


class LitellmRequest(TypedDict):
    arguments: Json
    env: dict[str, str]
    """All that litellm may read of the environment."""


class Failure(TypedDict):
    kind: FailureKind
    message: str
    status: int | None
    retry_after: float | None
    field: str | None
    """The field of the request that the provider does not take, if that is the cause."""


@final
class Failed(TypedDict):
    failure: Failure


class NativeCall(TypedDict):
    id: str
    name: str
    arguments: str
    extras: Json


@final
class ChatAnswer(TypedDict):
    calls: list[NativeCall]
    extras: Json
    """What the provider wants back with this message."""
    finish: str
    usage: tuple[int, int, float]
    """Tokens in, tokens out and dollars."""
