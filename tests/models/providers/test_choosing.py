"""Which model answers, and where keys go."""

import json
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.base.tls import private_certificate
from tests.endpoints import (
    AnthropicEndpoint,
    Failure,
    GeminiEndpoint,
    GroqEndpoint,
    MistralEndpoint,
    OllamaEndpoint,
    OpenAIEndpoint,
    ResponsesEndpoint,
)
from tests.models.bench import shared_loop
from tests.support import write
from tui_console.base.errors import UserError
from tui_console.models.protocol import ModelError
from tui_console.models.providers.known import KEY_VARIABLES, KEYED

pytestmark = shared_loop
PROVIDERS = [OpenAIEndpoint, AnthropicEndpoint, GeminiEndpoint, OllamaEndpoint, MistralEndpoint]
AZURE = {
    "AZURE_OPENAI_API_KEY": "made-up-azure-key",
    "AZURE_OPENAI_ENDPOINT": "http://127.0.0.1:1",
    "AZURE_OPENAI_CHATCOMPLETION_DEPLOYMENT": "my-deployment",
}


def dotenv(**variables):
    write(".env", "".join(f"{name}={value}\n" for name, value in variables.items()))


@pytest.mark.parametrize(
    ("variables", "name"),
    [
        ({}, "builtin"),
        ({"OPENAI_API_KEY": ""}, "builtin"),
        ({"AZURE_OPENAI_API_KEY": "k"}, "builtin"),
        ({"OPENAI_API_KEY": "k", "GEMINI_API_KEY": "k"}, "openai/gpt-mini-latest"),
        ({"OPENAI_API_KEY": "k", "OPENAI_CHATCOMPLETION_DEPLOYMENT": "gpt-5.5"}, "openai/gpt-5.5"),
        (AZURE, "azure/my-deployment"),
        ({"ANTHROPIC_API_KEY": "k"}, "anthropic/claude-sonnet-latest"),
        ({"GOOGLE_API_KEY": "k"}, "gemini/gemini-flash-latest"),
    ],
)
async def test_auto_takes_the_first_key_that_is_set(bench, variables, name):
    dotenv(**variables)
    assert (await bench().models.get()).name == name


async def test_auto_takes_ollamas_newest_chat_model_when_no_key_is_set(bench, monkeypatch):
    with OllamaEndpoint("Hello.") as ollama:
        monkeypatch.setenv("OLLAMA_HOST", ollama.url.removeprefix("http://"))
        assert (await bench(options={"top_k": 5}).ask()).answer == "Hello."
    assert (ollama.requests[0]["model"], ollama.requests[0]["options"]["top_k"]) == ("llama3.2:latest", 5)


async def test_auto_takes_a_local_model_that_can_call_tools(bench, monkeypatch):
    with OllamaEndpoint() as ollama:
        monkeypatch.setenv("OLLAMA_HOST", ollama.url)
        others = {"flux:latest": ["image"], "glm:cloud": ["completion", "tools"]}
        names = []
        for local in ({"gemma3:1b": ["completion"], "qwen3:8b": None}, {"gemma3:1b": ["completion"]}, {}):
            ollama.models = others | local
            names.append((await bench().models.get()).name)
    assert names == ["ollama_chat/qwen3:8b", "ollama_chat/gemma3:1b", "builtin"]


async def test_auto_takes_the_first_model_of_an_api_base_or_says_that_there_is_none(bench, closed_port):
    dotenv(OPENAI_API_KEY="made-up-openai-key")
    with OpenAIEndpoint() as endpoint:
        await bench(cli={"api_base": endpoint.url}).ask()
    assert endpoint.requests[0]["model"] == "scripted"
    assert "lists no models" in (await bench(api_base=f"http://127.0.0.1:{closed_port}").say("hi")).error


async def test_azures_variables_reach_its_deployment(bench):
    with OpenAIEndpoint() as endpoint:
        dotenv(**AZURE | {"AZURE_OPENAI_ENDPOINT": endpoint.url.removesuffix("v1")})
        await bench().ask()
    assert endpoint.headers[-1]["path"].startswith("/openai/deployments/my-deployment/chat/completions")
    assert endpoint.headers[-1]["api-key"] == "made-up-azure-key"


async def test_an_azure_deployment_of_another_name_names_the_setting_that_tells_its_model(bench):
    with OpenAIEndpoint() as endpoint:
        dotenv(**AZURE | {"AZURE_OPENAI_ENDPOINT": endpoint.url, "AZURE_OPENAI_API_VERSION": "2025-04-01-preview"})
        unknown = bench(reasoning_effort="low")
        await unknown.ask()
        told = bench(reasoning_effort="low", max_tokens=50, options={"base_model": "azure/gpt-5"})
        await told.ask()
    assert "base_model" in unknown.notes and "base_model" not in told.notes
    assert endpoint.requests[-1].items() >= {"reasoning_effort": "low", "max_completion_tokens": 50}.items()
    assert endpoint.headers[-1]["path"].endswith("api-version=2025-04-01-preview")


async def test_mistrals_address_variable_is_followed(bench):
    with MistralEndpoint("Bonjour.") as endpoint:
        dotenv(MISTRAL_API_KEY="made-up-key", MISTRAL_API_BASE=endpoint.url)
        assert (await bench(name="mistral/mistral-small-latest").ask()).answer == "Bonjour."


async def test_a_private_authority_is_named_until_dotenv_trusts_it(bench, folder, monkeypatch):
    for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(variable, raising=False)
    tls = private_certificate(folder)
    with ExitStack() as stack:
        endpoints = [
            stack.enter_context(provider(tls=tls)) for provider in (*PROVIDERS, GroqEndpoint, ResponsesEndpoint)
        ]
        ways = [(endpoints[0], "auto"), *((endpoint, endpoint.model) for endpoint in endpoints)]
        for endpoint, name in ways:
            assert "certificate is not trusted" in (await bench(endpoint, name=name, retries=0).say("hi")).error
        dotenv(SSL_CERT_DIR="certs")
        for endpoint, name in ways:
            await bench(endpoint, name=name).ask()


@pytest.mark.parametrize("name", ["smollm2", "Qwen/Qwen3-8B", "claude-sonnet-5"])
async def test_with_an_api_base_a_name_with_no_provider_is_openai_compatible(bench, name):
    with OpenAIEndpoint() as endpoint:
        await bench(endpoint, name=name, api_key="made-up-own-key").ask()
    assert endpoint.requests[0]["model"] == name
    assert endpoint.headers[-1]["authorization"] == "Bearer made-up-own-key"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"name": "smollm2"}, "No provider is known for the model 'smollm2'"),
        ({"name": "groq/some-model"}, "Set GROQ_API_KEY"),
        ({"name": "claude-sonnet-5"}, "Set ANTHROPIC_API_KEY"),
        ({"api_key": "made-up-key"}, "not whose it is"),
        ({"name": "m", "cli": {"api_base": "localhost:8080"}}, "--api-base should be an address"),
    ],
)
async def test_a_model_that_cannot_be_reached_names_the_cause(bench, settings, cause):
    assert cause in (await bench(**settings).say("hi")).error
    with pytest.raises(ModelError, match=cause):
        await bench(**settings).models.verify(settings.get("name", "auto"))


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_no_key_from_the_environment_goes_to_a_custom_api_base(bench, provider):
    planted = dict.fromkeys([*KEY_VARIABLES, "OLLAMA_API_KEY", "ANTHROPIC_AUTH_TOKEN"], "made-up-planted-key")
    with OpenAIEndpoint() as real, provider(Failure(401, "Who are you?")) as custom:
        dotenv(**planted, OPENAI_BASE_URL=real.url)
        chat = bench(custom)
        chat.chosen = "openai/gpt-mini-latest@direct"
        await chat.ask()
        chat.chosen = None
        assert "set api_key" in (await chat.say("hi")).error
        await chat.models.choices()
    assert real.headers[-1]["authorization"] == "Bearer made-up-planted-key"
    assert "planted" not in json.dumps([custom.headers, custom.requests])


async def test_a_key_pasted_with_an_invisible_character_is_named(bench):
    with OpenAIEndpoint() as endpoint:
        dotenv(OPENAI_API_KEY="made-up\u200b-key", OPENAI_BASE_URL=endpoint.url)
        assert "OPENAI_API_KEY holds a character that no key has" in (await bench().say("hi")).error


async def test_the_configured_address_key_and_options_do_not_follow_a_switch_to_another_provider(bench):
    with OpenAIEndpoint() as local, AnthropicEndpoint() as claude:
        dotenv(ANTHROPIC_API_KEY="made-up-claude-key", ANTHROPIC_API_BASE=claude.url)
        chat = bench(local, api_key="made-up-own-key", options={"min_p": 0.1}, max_tokens=77)
        for chat.chosen in ("openai/other", "anthropic/claude-sonnet-latest"):
            await chat.ask()
    assert [(body["model"], body["min_p"]) for body in local.requests] == [("other", 0.1)]
    assert claude.headers[0]["x-api-key"] == "made-up-claude-key"
    assert claude.requests[0]["max_tokens"] == 77 and "min_p" not in claude.requests[0]


async def test_the_configured_key_does_not_go_to_another_address_from_the_command_line(bench):
    with OpenAIEndpoint() as configured, OpenAIEndpoint() as other:
        await bench(configured, api_key="made-up-own-key", cli={"api_base": other.url}).ask()
    assert not configured.headers and "own-key" not in json.dumps(other.headers)


async def test_sampling_settings_and_options_pass_through(bench):
    sampling = {"temperature": 0.2, "top_p": 0.9, "seed": 7, "max_tokens": 50, "reasoning_effort": "low"}
    with OpenAIEndpoint() as endpoint:
        chat = bench(endpoint, **sampling, options={"top_k": 5, "extra_headers": {"X-Team": "blue"}})
        await chat.ask()
    assert endpoint.requests[0].items() >= (sampling | {"top_k": 5}).items()
    assert endpoint.headers[-1]["x-team"] == "blue"
    assert chat.exchanges[0].sent.body == endpoint.requests[0]


async def test_a_setting_that_the_model_does_not_take_is_left_out_visibly(bench):
    with AnthropicEndpoint() as claude:
        chat = bench(claude, seed=7)
        await chat.ask()
    assert "seed" not in claude.requests[0] and "does not take seed" in chat.notes


async def test_a_proxy_is_not_used_for_loopback(bench):
    with OpenAIEndpoint() as proxy, OpenAIEndpoint() as endpoint:
        dotenv(HTTP_PROXY=proxy.url, http_proxy=proxy.url)
        await bench(endpoint).ask()
    assert not proxy.headers


async def test_the_picker_lists_the_endpoint_ollama_and_the_providers_with_keys(bench, monkeypatch):
    dotenv(OPENAI_API_KEY="made-up-key", ANTHROPIC_API_KEY="made-up-key")
    with OpenAIEndpoint() as endpoint, OllamaEndpoint() as ollama:
        monkeypatch.setenv("OLLAMA_HOST", ollama.url)
        choices = {choice.name: choice.detail for choice in await bench(endpoint).models.choices()}
    local = ["builtin", "openai/scripted", "openai/other", "ollama_chat/llama3.2:latest", "ollama_chat/gemma3:1b"]
    assert list(choices)[:7] == [*local, "openai/gpt-mini-latest@direct", "anthropic/claude-sonnet-latest"]
    assert "per million" in choices["anthropic/claude-sonnet-latest"]
    assert not [name for name in choices if name.startswith("gemini") or "embed" in name]


async def test_an_endpoints_models_keep_the_prefix_that_it_was_configured_with(bench):
    with OpenAIEndpoint() as endpoint:
        chat = bench(endpoint, name="hosted_vllm/scripted")
        chat.chosen = (await chat.models.choices())[-1].name
        await chat.ask()
    assert (chat.chosen, endpoint.requests[0]["model"]) == ("hosted_vllm/other", "other")


async def test_setting_up_a_provider_puts_its_key_in_dotenv_only(bench):
    with AnthropicEndpoint("Hello.") as claude:
        dotenv(ANTHROPIC_API_BASE=claude.url)
        chat = bench()
        chat.chosen = chat.models.set_up("anthropic", " made-up-new-key\n")
        assert (await chat.ask()).answer == "Hello."
    assert claude.headers[0]["x-api-key"] == "made-up-new-key"
    assert "made-up-new-key" in Path(".env").read_text() and "new-key" not in Path("config.toml").read_text()


async def test_setting_up_a_compatible_server_lasts_and_leaves_other_keys_alone(bench):
    dotenv(OPENAI_API_KEY="made-up-openai-key")
    with OpenAIEndpoint() as endpoint:
        chat = bench()
        chat.chosen = chat.models.set_up("openai-compatible", "made-up-new-key", api_base=endpoint.url)
        chat.config.reload()
        await chat.ask()
    assert endpoint.headers[-1]["authorization"] == "Bearer made-up-new-key"
    assert chat.config.env["OPENAI_API_KEY"] == "made-up-openai-key"
    assert "new-key" not in Path("config.toml").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("antropic", "key"), "Did you mean 'anthropic'"),
        (("openai", ""), "needs a key"),
        (("openai", "key\u200b"), "invisible"),
        (("azure", "key"), "needs the endpoint"),
        (("openai-compatible", "key"), "needs its address"),
        (("openai-compatible", "key", "m", "localhost:80"), "should be an address"),
    ],
)
async def test_a_bad_set_up_names_the_cause_and_saves_nothing(bench, arguments, cause):
    with pytest.raises(UserError, match=cause):
        bench().models.set_up(*arguments)
    assert not Path(".env").exists()


@pytest.mark.parametrize("variable", [KEYED["azure"].keys[0], KEYED["azure"].address_variables[0]])
async def test_a_set_up_that_the_environment_would_partly_beat_saves_nothing(bench, monkeypatch, variable):
    monkeypatch.setenv(variable, "made-up-older")
    with pytest.raises(UserError, match=f"{variable} is set in your environment"):
        bench().models.set_up("azure", "made-up-newer", "deployment", "http://127.0.0.1:1")
    assert not Path(".env").exists()


async def test_embeddings_come_from_a_litellm_model(bench):
    with OpenAIEndpoint() as endpoint:
        first, second = await bench(endpoint, embeddings="openai/embedder").models.embedder.embed(["aaa", "uuu"])
    assert [first[0], second[4]] == pytest.approx([1, 1], abs=0.01)
