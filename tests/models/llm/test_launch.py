"""What happens before any settings are read in full."""

import subprocess
import sys

import pytest

from tests.support import write
from tui_console.config.config import Config
from tui_console.config.options import Options
from tui_console.models.llm.launch import prelaunch
from tui_console.models.providers.known import ollama_address


@pytest.mark.parametrize(
    ("options", "config", "key", "launched"),
    [
        ({}, "", "", False),
        ({}, "", "made-up", True),
        ({"model": "builtin"}, "", "made-up", False),
        ({}, "[model]\nname = 'builtin'", "made-up", False),
        ({"role": "offline"}, "[roles.offline]\nmodel = 'builtin'", "made-up", False),
        ({}, "[model]\nname = '${MODEL:-openai/m}'", "", True),
        ({"api_base": "http://127.0.0.1:1"}, "", "", True),
        ({}, "[model\nbroken", "", False),
    ],
)
def test_litellm_starts_early_only_for_a_provider(monkeypatch, options, config, key, launched):
    write("config.toml", config)
    monkeypatch.setenv("GROQ_API_KEY", key)
    process = prelaunch(Options(trust=True, **options))
    assert (process.child is not None) == launched
    process.kill()


def test_the_consoles_own_process_imports_nothing_heavy():
    def imports(module):
        code = f"import sys, tui_console.models.{module}; print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert not imports("llm.launch") & {"pydantic", "litellm", "textual"}
    assert not imports("selector") & {"litellm", "openai", "httpx", "httpx2", "numpy", "jsonschema"}


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("[::1]", "http://[::1]:11434"),
        ("::1", "http://[::1]:11434"),
        ("[::]:8000", "http://[::1]:8000"),
        ("gpu.test", "http://gpu.test:11434"),
        ("ollama.com", "https://ollama.com"),
        ("http://0.0.0.0:8000/llm", "http://127.0.0.1:8000/llm"),
        ("https://ollama.test/", "https://ollama.test"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(host, address):
    assert ollama_address({"OLLAMA_HOST": host}) == address


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("api_base = 'localhost:8080'", "model.api_base: should be an address"),
        ("api_key = 'made\u00a0up'", "model.api_key: holds a character"),
        ("options = { api_key = 'k' }", "'api_key' cannot be set here"),
        ("temprature = 1", "Did you mean 'temperature'"),
    ],
)
def test_a_bad_model_setting_names_its_cause(line, cause):
    write("config.toml", f"[model]\n{line}")
    assert cause in Config(Options(trust=True)).problems[0]
