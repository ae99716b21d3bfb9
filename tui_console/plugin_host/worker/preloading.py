"""Imports a plugin's libraries ahead of its next save, and notices when that would change what the plugin sees."""

import os
import sys
import sysconfig
import threading
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from importlib import import_module
from pathlib import Path
from types import FrameType
from typing import Any

from tui_console.base.authors import is_authors
from tui_console.plugin_host.worker.protocol import PRELOAD_VARIABLE, Imports

MIN_MODULES = 150
"""Fewer new modules than this import too quickly to be worth the memory of a process that waits."""


class Preloader:
    """Imports the modules that the console has named. Once the worker loads its plugin, it notes which are missing."""

    def __init__(self) -> None:
        self._modules = os.environ.pop(PRELOAD_VARIABLE, "").split()
        self._variables_read: set[str] = set()
        self._packages = _last_install()
        self._import_all()
        self._has_threads = threading.active_count() > 1
        self._environment = dict(os.environ)
        self._imported: list[str] = []
        self._ready_made = len(sys.modules)

    def begin(self) -> None:
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> None:
        """Note each import that no other library's import brings along."""
        frame: FrameType | None = sys._getframe()
        while frame and not (frame.f_code.co_name == "<module>" and _is_library(frame.f_globals)):
            frame = frame.f_back
        if not frame:
            self._imported.append(name)

    def report(self, own: set[str]) -> Imports:
        """Say what to preload next time. The packages in `own` hold plugins, and are always imported afresh."""
        modules = {name: sys.modules[name] for name in self._imported if name in sys.modules}
        new = [name for name, module in modules.items() if _is_library(vars(module))]
        new = [name for name in new if name.partition(".")[0] not in own]
        is_slow = len(sys.modules) - self._ready_made >= MIN_MODULES
        is_stale = self._has_threads or self._packages != _last_install() or self._were_misled()
        return Imports([*self._modules, *new] if is_slow else self._modules, bool(self._modules) and is_stale)

    def _import_all(self) -> None:
        if not self._modules:
            return
        kind, read = type(os.environ), self._variables_read

        class Watched(kind):  # type: ignore[valid-type, misc]
            def __getitem__(self, name: str) -> Any:
                read.add(name)
                return super().__getitem__(name)

        os.environ.__class__ = Watched
        with redirect_stdout(sys.stderr):
            for name in self._modules:
                with suppress(Exception):  # the plugin's own import will meet the error, and report it
                    import_module(name)
        os.environ.__class__ = kind

    def _were_misled(self) -> bool:
        """Tell whether the plugin has set a variable, as with load_dotenv(), that a library had looked at before."""
        changed = {name for name, _ in os.environ.items() ^ self._environment.items()}
        prefixes = tuple({name.partition(".")[0].upper() for name in self._modules})  # such settings are read in bulk
        return any(name in self._variables_read or name.startswith(prefixes) for name in changed)


def _is_library(names: dict[str, Any]) -> bool:
    """Tell a library by its module's globals. The author's modules and the worker's script are none."""
    file = names.get("__file__")
    return isinstance(file, str) and not is_authors(file) and names.get("__name__") != "__main__"


def _last_install() -> float:
    with suppress(OSError):
        return Path(sysconfig.get_path("purelib")).stat().st_mtime
    return 0
