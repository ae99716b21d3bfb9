"""Tunes the garbage collector. Loading a library makes many lasting objects and no garbage, so it need not look."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

FOR_THE_SCREEN = (2_000, 10, 100)
"""Frequent, short collections, so that none is felt."""
FOR_A_COMMAND = (500_000,)
"""More new objects between two collections than start-up makes."""
FOR_STREAMS = (50_000,)
"""A stream keeps every chunk, and the collector would walk them over and over."""


def pause() -> None:
    gc.disable()


def resume(thresholds: tuple[int, ...] = ()) -> None:
    """Collect again, but never look at the objects that exist now."""
    if thresholds:
        gc.set_threshold(*thresholds)
    keep_existing()
    gc.enable()


def keep_existing() -> None:
    """Exempt the objects that exist now, which also keeps a forked child from copying their pages."""
    gc.freeze()


@contextmanager
def paused() -> Iterator[None]:
    """Make lasting objects without collections. Where the collector is already paused, it stays so."""
    was_running = gc.isenabled()
    pause()
    try:
        yield
    finally:
        if was_running:
            resume()
