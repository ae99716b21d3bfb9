"""Loads the mcp library, which is slow to import, without holding up the event loop."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module

from tui_console.base import collector

_LOCAL = ("tui_console.servers.client.connection",)
"""What every connection needs."""
_LATER = ("tui_console.tools.schema.faults", "psutil")
"""What the first call and the stop need. These load while the server works on the handshake."""
_REMOTE = ("tui_console.servers.transports.http",)


class Library:
    def __init__(self) -> None:
        self._loading: dict[tuple[str, ...], asyncio.Task[None]] = {}

    async def load(self, remote: bool) -> None:
        for modules in (_LOCAL, _REMOTE) if remote else (_LOCAL,):
            await asyncio.shield(self._begin(modules))
        self._begin(_LATER)

    def _begin(self, modules: tuple[str, ...]) -> asyncio.Task[None]:
        if modules not in self._loading:
            self._loading[modules] = asyncio.create_task(asyncio.to_thread(_import, modules))
        return self._loading[modules]


def _import(modules: tuple[str, ...]) -> None:
    """Import with the collector off, since the library's many lasting objects would make it stall the loop."""
    with collector.paused() if modules[0] not in sys.modules else nullcontext():
        with _lazy_library() if modules is _LOCAL else nullcontext():
            for module in modules:
                import_module(module)
        if modules is _LOCAL:
            import anyio

            anyio.run(anyio.sleep, 0)  # its backend would otherwise be imported on the loop, at its first use


@contextmanager
def _lazy_library() -> Iterator[None]:
    """On Python 3.15, put off the parts of mcp that a client never uses. Any import of it loads them all."""
    if sys.version_info >= (3, 15):
        mode, chosen = sys.get_lazy_imports(), sys.get_lazy_imports_filter()
        sys.set_lazy_imports_filter(lambda importer, *_: str(importer).partition(".")[0] in ("mcp", "mcp_types"))
        sys.set_lazy_imports("all")
        try:
            yield
        finally:
            sys.set_lazy_imports(mode)
            sys.set_lazy_imports_filter(chosen)
    else:
        yield
