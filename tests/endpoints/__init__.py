"""Scriptable model servers on loopback. Each speaks one provider's format, and refuses what that provider refuses.

    with OpenAIEndpoint(Answer(calls=[("get_weather", {"city": "Oslo"})]), "It rains.") as endpoint:
        console = await open_console(model=endpoint.model, api_base=endpoint.url)
        await console.chat.say("is it raining in Oslo?")
    assert endpoint.requests[-1]["messages"][-1]["role"] == "tool"

A step of the script is a text, an Answer, a Failure, or a function from the request's body to one of those. `add`
appends steps; when none is left, `default` answers. A call names its tool by any end of the name that was offered.
Leaving the block fails the test if a request was refused.
"""

from tests.endpoints.anthropic import AnthropicEndpoint
from tests.endpoints.endpoint import Answer, Failure, Raw
from tests.endpoints.gemini import GeminiEndpoint
from tests.endpoints.ollama import OllamaEndpoint
from tests.endpoints.openai import (
    CerebrasEndpoint,
    DeepSeekEndpoint,
    GroqEndpoint,
    LlamaCppEndpoint,
    MistralEndpoint,
    OpenAIEndpoint,
)
from tests.endpoints.responses import ResponsesEndpoint

__all__ = [
    "Answer",
    "AnthropicEndpoint",
    "CerebrasEndpoint",
    "DeepSeekEndpoint",
    "Failure",
    "GeminiEndpoint",
    "GroqEndpoint",
    "LlamaCppEndpoint",
    "MistralEndpoint",
    "OllamaEndpoint",
    "OpenAIEndpoint",
    "Raw",
    "ResponsesEndpoint",
]
