"""Somebody else's program as our child: it gets time to end by itself, and never outlives us."""

import asyncio
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tui_console.process.child import Child, kill_group

TERMINATE_GRACE = 1.0


class Program(Child):
    """Raises OSError if it cannot start."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str], cwd: Path) -> None:
        super().__init__(command, env, cwd)
        self._guard = _guard(self.pid)
        self._status.add_done_callback(lambda _: self._dismiss_guard() if self.takes_group_along else None)

    async def stop(self, grace: float) -> None:
        """Give it `grace` seconds to end, then ask its whole tree to, then kill what is left."""
        import psutil

        tree: list[psutil.Process] = []
        try:
            with suppress(psutil.Error):
                if not self.has_ended:
                    root = psutil.Process(self.pid)
                    tree = [root, *root.children(recursive=True)]
            with suppress(TimeoutError):
                async with asyncio.timeout(grace):  # in Python 3.11, wait_for can swallow a cancellation
                    await self.wait()
                return
            self.takes_group_along = False  # a wrapper ends sooner than the server behind it
            for process in tree:
                with suppress(psutil.Error):
                    process.terminate()
            deadline = time.monotonic() + TERMINATE_GRACE
            while any(map(_is_alive, tree)) and time.monotonic() < deadline:
                await asyncio.sleep(0.002)
        finally:
            for process in tree:
                with suppress(psutil.Error):
                    process.kill()
            self.kill()
            if not self.takes_group_along:
                kill_group(self.pid)
                self._dismiss_guard()

    def _dismiss_guard(self) -> None:
        if self._guard and self._guard.returncode is None:
            with self._guard:
                self._guard.kill()


def _is_alive(process: Any) -> bool:
    import psutil

    with suppress(psutil.Error):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def _guard(group: int) -> "subprocess.Popen[bytes] | None":
    """Start a shell that ends a process group if we are killed, which closes the pipe that it reads."""
    if sys.platform == "win32":
        return None
    command = ["/bin/sh", "-c", 'read _; kill -s KILL -- "-$0"', str(group)]
    nowhere = subprocess.DEVNULL
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, env={}, start_new_session=True
    )
