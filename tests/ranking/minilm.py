"""The real embedding model, for tests that need it: import `minilm` and take it as a fixture."""

import os
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

CACHE = Path(sys.prefix, "huggingface", "hub")
ONLINE = dict(os.environ)
"""The environment from before the tests scrub it, with the user's proxy."""

HAS_RUNTIME = find_spec("onnxruntime") is not None
NO_RUNTIME = "onnxruntime has no build for this Python or this system"
needs_runtime = pytest.mark.skipif(not HAS_RUNTIME, reason=NO_RUNTIME)

FETCH = "from tui_console.ranking.embedding_worker import cached, download; print(cached() or download(lambda _: None))"


@cache
def fetched():
    env = ONLINE | {"HF_HUB_CACHE": str(CACHE), "HF_HUB_DISABLE_TELEMETRY": "1", "PYTHONUTF8": "1"}
    return subprocess.run([sys.executable, "-c", FETCH], env=env, capture_output=True, encoding="utf-8", timeout=300)


@pytest.fixture
def minilm(folder, monkeypatch):
    """Puts MiniLM in the cache that the console reads, and gives its folder. A failed download fails the test."""
    if not HAS_RUNTIME:
        pytest.skip(NO_RUNTIME)
    if fetched().returncode and ONLINE.get("HF_HUB_OFFLINE") == "1":
        pytest.skip("MiniLM is not on disk, and HF_HUB_OFFLINE forbids its download")
    if fetched().returncode:
        pytest.fail(f"MiniLM was not downloaded. With no network, set HF_HUB_OFFLINE=1.\n{fetched().stderr[-2000:]}")
    monkeypatch.setenv("HF_HUB_CACHE", str(CACHE))
    return Path(fetched().stdout.strip())
