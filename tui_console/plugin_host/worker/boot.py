"""Starts a worker. Its interpreter may have neither this package nor pydantic installed.

Arguments: a JSON object that gives the folder of each package to borrow, a mode, and the mode's descriptors.
"""

import gc
import json
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder


class Borrowed:
    """Finds a few named packages in another environment, and nothing else of it."""

    def __init__(self, folders: dict[str, str]) -> None:
        self._folders = folders

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [self._folders[name]]) if name in self._folders else None


if __name__ == "__mp_main__":  # a process that the plugin started with multiprocessing, which has no arguments
    sys.meta_path.insert(0, Borrowed(json.loads(os.environ.get("TUICONSOLE_BORROWED", "{}"))))
elif __name__ == "__main__":
    gc.disable()
    os.environ["TUICONSOLE_BORROWED"] = sys.argv[1]
    sys.meta_path.insert(0, Borrowed(json.loads(sys.argv[1])))
    from tui_console.plugin_host.worker.main import main

    main(sys.argv[2], [int(word) for word in sys.argv[3:]])
