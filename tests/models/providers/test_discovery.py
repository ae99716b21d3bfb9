"""What servers say of a model that litellm does not know."""

import json

import pytest

from tests.endpoints import Answer, OpenAIEndpoint
from tests.models.bench import TIME, shared_loop
from tui_console.tools.tool import Image, Result

pytestmark = shared_loop
PIXELS = "iVBORw0KGgoAAAAN"
LM_STUDIO = {"key": "scripted", "loaded_instances": [{"id": "scripted", "config": {"context_length": 1000}}]}
LLAMA_CPP = {"default_generation_settings": {"n_ctx": 1000}, "modalities": {"vision": True}}
OPENROUTER = {"id": "scripted", "context_length": 1000, "architecture": {"input_modalities": ["text", "image"]}}


@pytest.mark.parametrize(
    ("pages", "settings"),
    [
        ({"/v1/models": {"data": [{"id": "scripted", "max_model_len": 1000}]}}, {"vision": True}),
        ({"/v1/models": {"data": [OPENROUTER]}}, {"name": "hosted_vllm/scripted"}),
        (
            {
                "/props": {"error": "Unexpected"},
                "/api/v1/models": {"models": [LM_STUDIO | {"capabilities": {"vision": True}}]},
            },
            {},
        ),
        ({"/props": {"role": "router"}, "/props?model=scripted": LLAMA_CPP}, {}),
        ({}, {"vision": True, "num_ctx": 1000}),
    ],
)
async def test_the_window_and_sight_come_from_the_server_or_the_settings(bench, pages, settings):
    with OpenAIEndpoint("OK.", Answer(calls=[("get_time", {})])) as endpoint:
        endpoint.page = lambda path, body: pages.get(path)
        chat = bench(endpoint, **settings)
        chat.results[TIME.id] = Result(images=(Image("image/png", PIXELS),))
        await chat.ask("word " * 1000)
        await chat.ask()
    assert "word" not in json.dumps(endpoint.requests[1]) and PIXELS in json.dumps(endpoint.requests[2])


async def test_an_image_for_an_unknown_model_names_the_setting(bench):
    with OpenAIEndpoint(Answer(calls=[("get_time", {})])) as endpoint:
        chat = bench(endpoint)
        chat.results[TIME.id] = Result(images=(Image("image/png", PIXELS),))
        await chat.ask()
    assert "set vision = true" in chat.told[0] and PIXELS not in json.dumps(endpoint.requests)
