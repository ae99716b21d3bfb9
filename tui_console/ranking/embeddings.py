"""Turns texts into vectors, with the model that `model.embeddings` names."""

import asyncio
import base64
import importlib
import os
import sys
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from tui_console.base import paths
from tui_console.config.config import Config
from tui_console.process.channel import Channel, ChannelClosedError, RemoteError
from tui_console.process.child import Child, describe_exit
from tui_console.ranking.embedding_worker import cached
from tui_console.tools.events import Activity, Events, Notice
from tui_console.tools.host import HostError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[np.float32]"
Remote = Callable[[str, Sequence[str]], Awaitable[list[list[float]]]]

BATCH = 64
WORKER_ENV = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_XET": "1",  # plain HTTPS, which reports progress evenly and passes proxies
    "OPENBLAS_NUM_THREADS": "1",
}


class LocalModel:
    """One run of the embedding worker, on a folder, or on MiniLM where there is none."""

    def __init__(self, folder: Path | None, config: Config, events: Events) -> None:
        self._events = events
        command = [sys.executable, "-P", "-m", "tui_console.ranking.embedding_worker"]
        self._child = Child(command, config.child_env(WORKER_ENV))
        self._child.follow_stderr(lambda line: None)
        self._channel = Channel(self._child.stdout, self._child.stdin)
        self.downloading: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.loaded = asyncio.create_task(self._load(folder))
        """Gives why it could not load, or None."""

    async def embed(self, texts: Sequence[str], keep: bool) -> Vectors:
        if problem := await asyncio.shield(self.loaded):
            raise HostError(problem)
        import numpy as np

        cache = str(paths.user_cache() / "vectors-1.sqlite") if keep else None
        data = base64.b64decode(await self._request("embed", {"texts": list(texts), "cache": cache}))
        return np.frombuffer(data, dtype=np.float32).reshape(len(texts), -1)

    def close(self) -> None:
        self._child.kill()

    async def _load(self, folder: Path | None) -> str | None:
        try:
            await self._request("load", str(folder) if folder else None)
        except HostError as error:
            self.close()
            step = "downloaded from huggingface.co" if self.downloading.done() else "loaded"
            return f"The embedding model could not be {step}: {str(error).splitlines()[0].rstrip('.')}."
        finally:
            if self.downloading.done():
                self._events.emit(Activity("embeddings", ""))
        return None

    def _progress(self, percent: int) -> None:
        if not self.downloading.done():
            self.downloading.set_result(None)
        self._events.emit(Activity("embeddings", f"downloading embeddings {percent}%"))

    async def _request(self, method: str, params: object) -> Any:
        try:
            return await self._channel.request(method, params, self._progress)
        except RemoteError as error:
            raise HostError(str(error)) from None
        except ChannelClosedError:
            raise HostError(f"The embedding process {describe_exit(await self._child.wait())}.") from None


class Embedder:
    def __init__(self, config: Config, events: Events, wait: bool, remote: Remote) -> None:
        self._config, self._events, self._wait, self._remote = config, events, wait, remote
        self._local: LocalModel | None = None
        self._setting = config.model.embeddings
        self._given_up = False
        self._closed = False

    @property
    def setting(self) -> str:
        """Vectors compare only with those made under the same setting."""
        if self._setting != self._config.model.embeddings:
            self._setting, self._given_up = self._config.model.embeddings, False
            self._stop()
        return self._setting

    @property
    def is_on_disk(self) -> bool:
        """Whether it needs neither a download nor a provider."""
        return (cached() if self.setting == "auto" else self._folder()) is not None

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """One vector of length 1 for each text. Waits for the download, and tries one again that failed."""
        if not texts:
            return []
        rows: list[list[float]] = (await self._vectors(texts)).tolist()
        self._given_up = False
        return rows

    async def for_ranking(self, texts: Sequence[str], patient: bool = False, keep: bool = False) -> "Vectors | None":
        """The vectors, or None where words alone must serve. On the screen only the `patient` wait for a download.

        `keep` stores a local model's vectors on disk, so it is not for what the user says.
        """
        if self.setting == "off" or self._given_up:
            return None
        try:
            if not (self._wait or patient) and (local := self._start()):
                signs: list[asyncio.Future[Any]] = [local.loaded, local.downloading]
                await asyncio.wait(signs, return_when=asyncio.FIRST_COMPLETED)
                if not local.loaded.done():
                    return None
            return await self._vectors(texts, keep)
        except HostError as error:
            if not (self._given_up or self._closed):
                advice = 'Tools are matched by words alone. `model.embeddings` can name a folder, or be "off".'
                self._events.emit(Notice(f"{error} {advice}", "warning"))
            self._given_up = True
            return None

    async def close(self) -> None:
        self._closed = True
        self._stop()

    async def _vectors(self, texts: Sequence[str], keep: bool = False) -> Vectors:
        if self.setting == "off":
            raise HostError('Embeddings are switched off: `model.embeddings` is "off".')
        local = self._start()
        await asyncio.to_thread(importlib.import_module, "numpy")
        import numpy as np

        embed = partial(local.embed, keep=keep) if local else self._ask_provider
        try:
            vectors = np.concatenate([await embed(texts[at : at + BATCH]) for at in range(0, len(texts), BATCH)])
        except HostError:
            if local is self._local:
                self._stop()
            raise
        unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return unit

    async def _ask_provider(self, texts: Sequence[str]) -> Vectors:
        import numpy as np

        masked = [self._config.secrets.mask(text, "model") for text in texts]
        try:
            return np.array(await self._remote(self._setting, masked), dtype=np.float32).reshape(len(texts), -1)
        except (HostError, ValueError) as error:
            raise HostError(f"The embedding model {self._setting} failed: {error}") from None

    def _start(self) -> LocalModel | None:
        """The worker, or None where the setting names a provider's model."""
        if self._closed:
            raise HostError("The console has closed.")
        if self._local is None and (self._setting == "auto" or self._folder()):
            self._local = LocalModel(self._folder(), self._config, self._events)
        return self._local

    def _folder(self) -> Path | None:
        """The folder that the setting names: one that exists, or is written as only a path can be."""
        folder = self._config.path.parent / os.path.expanduser(self._setting)  # noqa: PTH111 - Path's own may raise
        is_path = Path(self._setting).is_absolute() or self._setting.startswith((".", "~"))
        return folder if self._setting not in ("auto", "off") and (is_path or folder.is_dir()) else None

    def _stop(self) -> None:
        if self._local:
            self._local.close()
        self._local = None
