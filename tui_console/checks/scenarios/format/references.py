"""Writes the paths of plugins so that they hold from another folder."""

import os
import re
from pathlib import Path

from tui_console.base.paths import resolve_path


def _split(reference: str, base: Path) -> tuple[Path | None, str]:
    """Gives the file or folder that a `--plugin` value names, if it names one, and its `:member`."""
    member = re.search(r":[^\W\d][\w.]*(?:\(\))?$", reference)
    suffix = member[0] if member and not (base / reference).exists() else ""
    code = reference.removesuffix(suffix)
    path = resolve_path(code, base)
    is_module = all(map(str.isidentifier, code.split("."))) and not code.endswith((".py", ".zip"))
    return None if is_module and not path.exists() else path.resolve(), suffix


def anchored(reference: str, base: Path) -> str:
    """Makes a `--plugin` value mean the same from any folder."""
    path, member = _split(reference, base)
    return f"{path}{member}" if path else reference


def relocated(reference: str, base: Path, folder: Path) -> str:
    """Rewrites a `--plugin` value that was given in `base`, as a file in `folder` has to write it."""
    path, member = _split(reference, base)
    return relative(path, folder) + member if path else reference


def relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()
