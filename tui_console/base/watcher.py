"""Tells when files change. One watcher serves the whole console."""

import asyncio
import os
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SKIPPED = {"__pycache__", "node_modules", "site-packages", "venv"}
"""Inside a watched folder, these are passed over, and so is whatever starts with a dot or ends in a tilde."""

Stamps = dict[Path, tuple[int, int, int]]


@dataclass
class _Subscription:
    paths: frozenset[Path]
    on_change: Callable[[set[Path]], object]
    stamps: Stamps
    folders: set[Path]

    def concerns(self, changed: set[Path], lineage: set[Path]) -> bool:
        """Whether one of the paths is, holds, or lies inside one of ours."""
        return not (self._places.isdisjoint(lineage) and self._lineage.isdisjoint(changed))

    def __post_init__(self) -> None:
        self._places = {place for path in self.paths for place in (path.resolve(), path.parent.resolve() / path.name)}
        self._lineage = _lineage(self._places)


class Watcher:
    """Watches files. An event only prompts a look at them, so saves by rename and missed events need no care."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self._subscriptions: dict[Hashable, _Subscription] = {}
        self._folders: set[Path] = set()
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    def watch(self, key: Hashable, paths: Iterable[Path], on_change: Callable[[set[Path]], object]) -> None:
        """Call `on_change` on the event loop with the files that were added, changed or removed.

        A path is a file or a whole folder, and need not exist yet. The same key replaces an earlier subscription,
        and a change that the earlier one had not yet reported is not lost.
        """
        if not self.enabled:
            return
        wanted, earlier = frozenset(paths), self._subscriptions.get(key)
        stamps, folders = _survey(wanted)
        if earlier:
            stamps |= {path: stamp for path, stamp in earlier.stamps.items() if path in stamps}
        self._subscriptions[key] = _Subscription(wanted, on_change, stamps, folders)
        asyncio.get_running_loop().call_soon(self._arm)

    def forget(self, key: Hashable) -> None:
        self._subscriptions.pop(key, None)

    async def close(self) -> None:
        self.enabled = False
        self._subscriptions.clear()
        self._stop.set()
        for thread in self._threads:
            await asyncio.to_thread(thread.join)

    def _arm(self) -> None:
        folders = {folder for subscription in self._subscriptions.values() for folder in subscription.folders}
        if folders <= self._folders or not self.enabled:
            return
        self._stop.set()
        self._folders = folders
        self._stop = threading.Event()
        arguments = (folders, self._stop, asyncio.get_running_loop())
        thread = threading.Thread(target=self._listen, args=arguments, daemon=True, name="watcher")
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()

    def _listen(
        self, folders: set[Path], stop: threading.Event, loop: asyncio.AbstractEventLoop, poll: bool | None = None
    ) -> None:
        from watchfiles import watch

        batches = watch(
            *folders,
            watch_filter=None,
            debounce=100,
            step=20,
            rust_timeout=100,
            yield_on_timeout=True,
            recursive=False,
            ignore_permission_denied=True,
            force_polling=poll,
            stop_event=stop,
        )
        with suppress(RuntimeError):  # the loop has closed
            try:
                for count, batch in enumerate(batches):
                    paths = {Path(name) for _, name in batch}
                    if count == 0 or paths:  # the first look covers the moment in which nothing was listening
                        loop.call_soon_threadsafe(self._look, paths if count else paths | folders, paths)
            except FileNotFoundError:  # a folder went before it could be watched
                loop.call_soon_threadsafe(self._look, folders, folders)
            except OSError:  # as when the system allows no more watches
                if not poll:
                    self._listen(folders, stop, loop, poll=True)

    def _look(self, touched: set[Path], replaced: set[Path]) -> None:
        self._folders = self._folders - replaced  # a folder that was deleted and made again must be watched anew
        lineage = _lineage(touched)
        for subscription in list(self._subscriptions.values()):
            if subscription.concerns(touched, lineage):
                before = subscription.stamps
                subscription.stamps, subscription.folders = _survey(subscription.paths)
                if changed := {path for path, _ in before.items() ^ subscription.stamps.items()}:
                    subscription.on_change(changed)
        self._arm()


def _lineage(paths: set[Path]) -> set[Path]:
    return paths.union(*(path.parents for path in paths))


def _survey(paths: Iterable[Path]) -> tuple[Stamps, set[Path]]:
    """Give a stamp for each file, and the folders in which a change to any of them would show."""
    stamps: Stamps = {}
    folders: set[Path] = set()
    for path in paths:
        for place in (path.absolute(), path.resolve()):
            folders.add(next(parent for parent in (*place.parents, place) if parent.is_dir()).resolve())
        for entry in walk(path):
            with suppress(OSError):
                if entry.is_dir():
                    folders.add(entry.resolve())
                else:
                    status = entry.stat()
                    stamps[entry] = (status.st_mtime_ns, status.st_size, status.st_ino)
    return stamps, folders


def walk(path: Path) -> Iterator[Path]:
    """Yield a path and all that lies in it, but for what a watcher passes over."""

    def wanted(name: str) -> bool:
        return name not in SKIPPED and not name.startswith(".") and not name.endswith("~")

    yield path
    for root, folders, files in os.walk(path):
        folders[:] = filter(wanted, folders)
        yield from (Path(root, name) for name in (*folders, *filter(wanted, files)))
