"""The real embedding model, for tests that need it: import `minilm` and take it as a fixture."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

CACHE = Path(sys.prefix, "huggingface", "hub")
ONLINE = dict(os.environ)
"""The environment from before the tests scrub it, with the user's proxy."""

FETCH = "from tui_console.ranking.embedding_worker import cached, download; print(cached() or download(lambda _: None))"


@cache
def model_folder():
    env = ONLINE | {"HF_HUB_CACHE": str(CACHE), "HF_HUB_DISABLE_TELEMETRY": "1", "PYTHONUTF8": "1"}
    done = subprocess.run([sys.executable, "-c", FETCH], env=env, capture_output=True, encoding="utf-8", timeout=300)
    return Path(done.stdout.strip()) if done.returncode == 0 else None


@pytest.fixture
def minilm(folder, monkeypatch):
    """Puts MiniLM in the cache that the console reads, and gives its folder."""
    if model_folder() is None:
        pytest.skip("MiniLM cannot be downloaded here")
    monkeypatch.setenv("HF_HUB_CACHE", str(CACHE))
    return model_folder()
