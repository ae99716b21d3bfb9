"""What the benchmarks share."""

import os
import socket
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path

from tui_console.secrets.settings import without_secrets


@contextmanager
def scratch() -> Iterator[Path]:
    """Work in an empty folder, with a home of its own, no keys and no Ollama. Only the model cache is shared."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as root, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        home, work = Path(root, "home"), Path(root, "work")
        home.mkdir()
        work.mkdir()
        models = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
        kept = {k: v for k, v in without_secrets(before).items() if not k.startswith(("XDG_", "PYTHONDONTWRITE"))}
        os.environ.clear()
        os.environ.update(kept, HOME=str(home), HF_HOME=models, OLLAMA_HOST=f"127.0.0.1:{closed.getsockname()[1]}")
        try:
            with chdir(work):
                yield work
        finally:
            os.environ.clear()
            os.environ.update(before)


def p99(samples: Sequence[float]) -> float:
    return statistics.quantiles(samples, n=100, method="inclusive")[-1]


def show(label: str, value: float, unit: str) -> None:
    print(f"{label:<64}{value:>10.2f} {unit}", flush=True)
