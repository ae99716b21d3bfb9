"""Most default names are litellm's aliases, which the providers themselves would refuse."""

import pytest

from tests.endpoints import AnthropicEndpoint, OpenAIEndpoint
from tests.models.bench import shared_loop
from tui_console.models.providers.known import KEYED

pytestmark = shared_loop


@pytest.mark.parametrize(
    "name", ["openai", "anthropic", "deepseek", "xai", "together_ai", "moonshot", "dashscope", "zai"]
)
async def test_an_alias_reaches_the_provider_as_a_real_name(bench, name):
    with AnthropicEndpoint() if name == "anthropic" else OpenAIEndpoint() as endpoint:
        await bench(endpoint, name=f"{name}/{KEYED[name].default_model}").ask()
    assert "latest" not in endpoint.requests[0]["model"]
