"""Lets plugins come from somewhere else, such as a bucket or a company's index."""

from collections.abc import Awaitable, Iterable
from os import PathLike
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from pathlib import Path

Paths = Iterable[str | PathLike[str]]


class PluginProvider(Protocol):
    """Named in a table as `provider = "module:Class"`. The table's `options` are to it what `config` is to a plugin."""

    def fetch(self, cache: "Path") -> Paths | Awaitable[Paths]:
        """Give the files, folders or ZIPs to load. `cache` is this provider's own folder, kept between runs."""
