"""Turns texts into vectors, with the model that `model.embeddings` names."""

import asyncio
import base64
import importlib.util
import os
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from tui_console.base import paths
from tui_console.config.config import Config
from tui_console.process.on_demand import OnDemandProcess, ProcessError
from tui_console.ranking.embedding_worker import EmbedRequest, cached
from tui_console.tools.events import Activity, Events, Notice
from tui_console.tools.host import HostError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[np.float32]"
Remote = Callable[[str, Sequence[str]], Awaitable[list[list[float]]]]

BATCH = 64
IDLE_SECONDS = 60.0
"""After so long without a request the worker ends, and gives back its memory."""
WORKER_ENV = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_XET": "1",  # plain HTTPS, which reports progress evenly and passes proxies
    "OPENBLAS_NUM_THREADS": "1",
}


class Embedder:
    """Embeds with a local model, which runs in a worker, or with a provider's, which `remote` asks."""

    def __init__(self, config: Config, events: Events, wait: bool, remote: Remote) -> None:
        """With `wait`, ranking waits for the model's download, and does not go by words meanwhile."""
        self._config = config
        self._events = events
        self.waits = wait
        self._remote = remote
        self._worker = OnDemandProcess(
            "The embedding process",
            "tui_console.ranking.embedding_worker",
            lambda: config.child_env(WORKER_ENV),
            idle_limit=IDLE_SECONDS,
        )
        self._download: asyncio.Task[object] | None = None
        self._setting = config.model.embeddings
        self._given_up = False
        self._closed = False

    @property
    def setting(self) -> str:
        """Gives `model.embeddings` as it is now. Vectors compare only with those made under the same setting."""
        if self._setting != self._config.model.embeddings:
            self._setting = self._config.model.embeddings
            self._given_up = False
            self._worker.kill()
        return self._setting

    @property
    def is_off(self) -> bool:
        """Tells whether ranking must go by words alone: by the setting, or because the model has failed."""
        return self.setting == "off" or self._given_up

    @property
    def is_on_disk(self) -> bool:
        """Tells whether the model can run here, with neither a download nor a provider."""
        return _has_runtime() and (cached() if self.setting == "auto" else self._folder()) is not None

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """Gives a vector of length 1 for each text. Waits for the download, and tries one again that failed."""
        if not texts:
            return []
        rows: list[list[float]] = (await self._vectors(texts)).tolist()
        self._given_up = False
        return rows

    async def for_ranking(self, texts: Sequence[str], patient: bool = False, keep: bool = False) -> "Vectors | None":
        """Gives the vectors, or None where words alone must serve. Only the `patient` always wait for a download.

        `keep` stores a local model's vectors on disk, so it is not for what the user says.
        """
        if self.is_off:
            return None
        if not (self.waits or patient) and self._setting == "auto" and not cached():
            if self._download is None or self._download.done():
                self._download = asyncio.create_task(self.for_ranking(texts[:1], patient=True))
            return None
        try:
            return await self._vectors(texts, keep)
        except HostError as error:
            if not (self._given_up or self._closed):
                advice = 'Tools are matched by words alone. `model.embeddings` can name another model, or be "off".'
                self._events.emit(Notice(f"{error} {advice}", "warning"))
            self._given_up = True
            return None

    async def close(self) -> None:
        self._closed = True
        self._worker.kill()

    async def _vectors(self, texts: Sequence[str], keep: bool = False) -> Vectors:
        if self.setting == "off":
            raise HostError('Embeddings are switched off: `model.embeddings` is "off".')
        is_local = self._setting == "auto" or self._folder() is not None
        if is_local and not _has_runtime():
            raise HostError("Embeddings need onnxruntime, which has no build for this Python or this system.")
        if is_local and not self._closed:
            self._worker.launch()  # it starts up while numpy is imported here
        await asyncio.to_thread(importlib.import_module, "numpy")
        import numpy as np

        batches = [texts[at : at + BATCH] for at in range(0, len(texts), BATCH)]
        vectors = np.concatenate(
            [await (self._ask_worker(batch, keep) if is_local else self._ask_provider(batch)) for batch in batches]
        )
        unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return unit

    async def _ask_worker(self, texts: Sequence[str], keep: bool) -> Vectors:
        import numpy as np

        if self._closed:
            raise HostError("The console has closed.")
        folder, cache = self._folder(), paths.user_cache() / "vectors-1.sqlite"
        request = EmbedRequest(
            folder=str(folder) if folder else None, texts=list(texts), cache=str(cache) if keep else None
        )
        is_downloading = False

        def show_progress(percent: int) -> None:
            nonlocal is_downloading
            is_downloading = True
            self._events.emit(Activity("embeddings", f"downloading embeddings {percent}%"))

        try:
            data = await self._worker.request("embed", request, show_progress)
        except (ProcessError, OSError) as error:
            self._worker.kill()
            step = "downloaded from huggingface.co" if is_downloading else "loaded"
            raise HostError(
                f"The embedding model could not be {step}: {str(error).splitlines()[0].rstrip('.')}."
            ) from None
        finally:
            if is_downloading:
                self._events.emit(Activity("embeddings", ""))
        return np.frombuffer(base64.b64decode(data), dtype=np.float32).reshape(len(texts), -1)

    async def _ask_provider(self, texts: Sequence[str]) -> Vectors:
        import numpy as np

        masked = [self._config.secrets.mask(text, "model") for text in texts]
        try:
            return np.array(await self._remote(self._setting, masked), dtype=np.float32).reshape(len(texts), -1)
        except (HostError, ValueError) as error:
            raise HostError(f"The embedding model {self._setting} failed: {error}") from None

    def _folder(self) -> Path | None:
        """Gives the folder that the setting names: one that exists, or is written as only a path can be."""
        folder = self._config.path.parent / os.path.expanduser(self._setting)  # noqa: PTH111 - Path's own may raise
        is_path = Path(self._setting).is_absolute() or self._setting.startswith((".", "~"))
        return folder if self._setting not in ("auto", "off") and (is_path or folder.is_dir()) else None


def _has_runtime() -> bool:
    return importlib.util.find_spec("onnxruntime") is not None
