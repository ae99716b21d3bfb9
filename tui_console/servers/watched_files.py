"""Knows which files a local server is made of, and which changes to them call for a restart."""

import glob
import math
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from itertools import pairwise, takewhile
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.base.paths import resolve_path
from tui_console.config.targets import SCRIPTS
from tui_console.sources.imports import imported_by

_PATH = re.compile(r"(?!~\w)[^\x00-\x1f]{1,250}")
"""An argument that may be a path, rather than a piece of code."""


class WatchedFiles:
    def __init__(self, words: Sequence[str], cwd: Path, watch: Sequence[Path] | None, is_built: bool = False) -> None:
        """`words` is the command line. `watch` has the user's own patterns, and if empty turns watching off."""
        self._scripts: list[Path] = []
        if words and (watch is None or (watch and not is_built)):
            self._scripts = _scripts(words[0], words[1:], cwd)
        self._patterns = [*(watch or ()), *self._scripts]
        self._is_built = is_built
        self.paths = [_root(pattern) for pattern in self._patterns]
        """The files and folders that the entry names."""
        self._built = (0.0, 0.0)
        self._edited: set[Path] = set()
        self._outputs: set[Path] = set()

    def with_imports(self) -> list[Path]:
        """List the paths to watch, with the modules that the scripts import, unless those are a build's output."""
        found = [] if self._is_built else imported_by(self._scripts)
        self._patterns = list(dict.fromkeys([*self._patterns, *found]))
        return [_root(pattern) for pattern in self._patterns]

    def drop_stale_bytecode(self) -> None:
        """Delete what Python compiled about when its source was saved. It misses a second save within one second."""
        packages = [script.parent for script in self._scripts if script.name == "*.py"]
        modules = {*imported_by(self._scripts), *self._edited, *self._outputs}
        for file in modules.union(*(package.rglob("*.py") for package in packages)):
            for compiled in file.parent.glob(f"__pycache__/{glob.escape(file.stem)}.*.pyc"):
                with suppress(OSError):
                    if compiled.stat().st_mtime < file.stat().st_ctime + 2:
                        compiled.unlink()

    @contextmanager
    def building(self) -> Iterator[None]:
        started = time.time() - 0.01  # a file's time can lag the clock by a tick
        earlier, ended = self._built
        self._built = (
            earlier if started - ended < 1 else started,
            math.inf,
        )  # the last build's changes may be unreported
        try:
            yield
        finally:
            self._built = (self._built[0], time.time())

    def need_restart(self, changed: set[Path]) -> bool:
        """Tell whether to restart. A file that only changes during builds is their output, and counts once."""
        changed = {file for file in changed if any(_matches(file, pattern) for pattern in self._patterns)}
        by_build = {file for file in changed - self._edited if self._changed_in_build(file)}
        news = changed - (by_build & self._outputs)
        self._edited |= changed - by_build
        self._outputs |= by_build
        return bool(news)

    def _changed_in_build(self, file: Path) -> bool:
        try:
            return self._built[0] <= file.stat().st_mtime <= self._built[1]
        except OSError:
            return file in self._outputs


def _scripts(command: str, args: Sequence[str], cwd: Path) -> list[Path]:
    """List the program if it is given by its path, each script among the arguments, and the modules that they name."""
    options = {option: value for option, value in pairwise(args) if _PATH.fullmatch(value)}
    folder = resolve_path(options.get("--directory", "."), cwd)
    found = [resolve_path(command, cwd)] if "/" in command or os.sep in command else []
    files = [re.sub(r"(?<=\.py):\w+$", "", word) for word in args]  # as in `fastmcp run server.py:mcp`
    found += [resolve_path(word, folder) for word in files if word.endswith(SCRIPTS) and _PATH.fullmatch(word)]
    entry_points = _entry_points(folder)
    references = [entry_points.get(word, word) for word in (Path(command).stem, *args)]  # as in `uvicorn shop.web:app`
    modules = [match[1] for text in references if (match := re.fullmatch(r"(\w{1,99})[\w.]*:[\w.]+", str(text)))]
    if (module := options.get("-m", "").partition(".")[0]).isidentifier():
        found += [folder / f"{module}.py", folder / module / "*.py"]
        modules.append(module)
    places = [home / name / "*.py" for name in modules for home in (folder, folder / "src")]
    places += [place.parent.with_suffix(".py") for place in places]
    return list(dict.fromkeys([*found, *(place for place in places if os.path.exists(_root(place)))]))  # noqa: PTH110


def _entry_points(folder: Path) -> dict[str, object]:
    """Read the commands that a Python project installs, as in `uv run shop`."""
    with suppress(UserError, KeyError, TypeError, ValueError):
        if os.path.exists(project := folder / "pyproject.toml"):  # noqa: PTH110
            from tui_console.base.files import read_toml  # which the proxy otherwise starts without

            return dict(read_toml(project)["project"]["scripts"])
    return {}


def _root(pattern: Path) -> Path:
    return Path(*takewhile(lambda part: "*" not in part and "?" not in part, pattern.parts))


def _matches(file: Path, pattern: Path) -> bool:
    root = _root(pattern)
    rest = pattern.relative_to(root).as_posix().replace("**/", "")
    if not file.is_relative_to(root):
        return False
    return root == pattern or any(fnmatch(file.relative_to(root).as_posix(), form) for form in (rest, f"*/{rest}"))
