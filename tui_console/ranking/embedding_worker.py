"""The process that fetches and runs an ONNX embedding model, so that neither can stall the screen or its exit."""

import asyncio
import base64
import os
from pathlib import Path
from typing import TypedDict

from tui_console.process.channel import Channel, Emit, claim_stdio

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
TOKENIZER, WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
WEIGHTS_IN_A_FOLDER = (WEIGHTS, "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
MAX_TOKENS = 256
CONNECT_TIMEOUT = 4.0


def cached() -> Path | None:
    """Finds the model's folder in Hugging Face's cache, by that cache's documented layout."""
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "huggingface")
    hub = Path(os.environ.get("HF_HUB_CACHE") or Path(home, "hub")).expanduser()
    snapshots = hub.glob(f"models--{REPOSITORY.replace('/', '--')}/snapshots/*")
    return next((path for path in snapshots if (path / TOKENIZER).is_file() and (path / WEIGHTS).is_file()), None)


def download(emit: Emit) -> Path:
    """Fetch the model, emitting the percentage done."""
    emit(0)
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from tqdm import tqdm

    class Progress(tqdm):  # type: ignore[misc]
        def display(self, *_: object, **__: object) -> None:
            emit(100 * self.n // self.total if self.total else 0)

    # A download retries for half a minute where there is no network; this request fails at once.
    get_hf_file_metadata(hf_hub_url(REPOSITORY, WEIGHTS), token=False, timeout=CONNECT_TIMEOUT)
    folder = Path(hf_hub_download(REPOSITORY, TOKENIZER, token=False)).parent
    hf_hub_download(REPOSITORY, WEIGHTS, token=False, tqdm_class=Progress)
    return folder


class Encoder:
    """A sentence encoder with mean pooling."""

    def __init__(self, folder: Path) -> None:
        weights = next((folder / name for name in WEIGHTS_IN_A_FOLDER if (folder / name).is_file()), None)
        if weights is None or not (folder / TOKENIZER).is_file():
            raise FileNotFoundError(f"{folder} should hold {TOKENIZER} and one of {', '.join(WEIGHTS_IN_A_FOLDER)}")
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # sentences are too short to gain from more
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        except Exception as error:
            raise ValueError(f"the model in {folder} is damaged: {error}") from error
        files = [(file.resolve(), file.stat().st_mtime_ns) for file in (weights, folder / TOKENIZER)]
        self.identity = f"{files} {MAX_TOKENS}"
        """Changes when the vectors would."""
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def encode(self, text: str) -> bytes:
        """One text at a time: in a batch, quantization would make each vector depend on its neighbours."""
        import numpy as np

        ids = np.array([self._tokenizer.encode(text.encode(errors="replace").decode()).ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {entry.name: known[entry.name] for entry in self._session.get_inputs()})[0]
        return bytes(states.reshape(-1, states.shape[-1]).mean(axis=0).astype(np.float32).tobytes())


class EmbedRequest(TypedDict):
    folder: str | None
    """That of the model; None for MiniLM."""
    texts: list[str]
    cache: str | None
    """The file in which to keep the vectors, if they are to be kept."""


class Worker:
    """Loads the model with the first request. The console starts another worker for another model."""

    def __init__(self) -> None:
        self._encoder: Encoder | None = None

    async def embed(self, method: str, request: EmbedRequest, emit: Emit) -> str:
        """Gives the vectors as float32, in base64."""
        from tui_console.ranking.vector_cache import through_cache

        folder, texts, cache = request["folder"], request["texts"], request["cache"]
        if self._encoder is None:
            self._encoder = Encoder(Path(folder) if folder else cached() or download(emit))
        encode = self._encoder.encode
        rows = through_cache(Path(cache), self._encoder.identity, texts, encode) if cache else map(encode, texts)
        return base64.b64encode(b"".join(rows)).decode()


async def main() -> None:
    await Channel(*claim_stdio(), Worker().embed).closed


if __name__ == "__main__":
    asyncio.run(main())
