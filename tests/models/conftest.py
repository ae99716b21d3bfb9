"""These tests go through the real litellm. They share its process, and so its event loop."""

import pytest

from tests.models.bench import Bench
from tui_console.models.llm.launch import ModelProcess


@pytest.fixture(scope="session")
def litellm_process():
    process = ModelProcess()
    yield process
    process.kill()


@pytest.fixture
def bench(litellm_process):
    """`bench(endpoint, tools, temperature=0)` is a chat with that endpoint, under those `[model]` settings."""
    return lambda *args, **settings: Bench(litellm_process, *args, **settings)
