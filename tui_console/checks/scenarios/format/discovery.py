"""Finding scenarios, and the folder that each one runs in."""

import os
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.checks import SUFFIX
from tui_console.config import trust
from tui_console.config.options import Options

PASSED_OVER = (".*", "*.egg", "__pycache__", "build", "dist", "node_modules", "venv")
"""Folders that are not searched, beside virtual environments."""


def find(paths: Sequence[Path], suffix: str = SUFFIX) -> list[Path]:
    """Finds the scenarios among these files and under these folders. Raises UserError if a path gives none."""
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist")
        inside = under(path, suffix) if path.is_dir() else [file for file in [path] if _ends_with(file, suffix)]
        if not inside:
            raise UserError(f"Found no {suffix.split('.')[1]} in {path}. Such a file's name ends with {suffix}.")
        found += inside
    return list(dict.fromkeys(found))


def under(top: Path, suffix: str = SUFFIX) -> list[Path]:
    found = []
    for folder, folders, files in os.walk(top):
        folders[:] = [name for name in folders if not _is_passed_over(Path(folder, name))]
        found += [Path(folder, name) for name in files if _ends_with(Path(name), suffix)]
    return sorted(found)


def _ends_with(path: Path, suffix: str) -> bool:
    return path.name.lower().endswith(suffix)


def _is_passed_over(folder: Path) -> bool:
    is_environment = any(os.path.lexists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta/history"))
    return is_environment or any(fnmatch(folder.name, pattern) for pattern in PASSED_OVER)


def project_folder(start: Path, working: Path) -> Path:
    """Finds the nearest folder from `start` up that has our config.toml or a plugins/ folder, else the working folder.

    The result gets trusted, so the search never leaves the project that holds `start`.
    """
    start, working = start.resolve(), working.resolve()
    above = [start, *start.parents]
    fallback = working if working in above else None
    root = next((folder for folder in above if _is_project(folder)), None)
    top = max(above.index(folder) for folder in (start, fallback, root) if folder)
    return next(filter(_has_sources, above[: top + 1]), fallback or root or start)


def _is_project(folder: Path) -> bool:
    return (folder / ".git").exists() or (folder / "pyproject.toml").exists()


def _has_sources(folder: Path) -> bool:
    return (folder / "plugins").is_dir() or trust.config_path(Options(folder, trust=True)).parent == folder
