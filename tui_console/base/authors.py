"""Tells the author's own files from those of libraries, of a language's runtime and of the console."""

import os
import re
import sysconfig
from pathlib import Path

_INSTALLED = re.compile(
    r"[/\\](?:site-packages|dist-packages|node_modules|lib(?:64)?[/\\]python3\.\d+t?|(?i:python[\d.]*)[/\\]Lib)[/\\]"
)
_NOT_THEIRS = (sysconfig.get_path("stdlib") + os.sep, str(Path(__file__).parents[1]) + os.sep, "<")


def is_authors(path: str) -> bool:
    """Tell whether a file is somebody's work in progress. It may belong to another process's interpreter."""
    return not path.startswith(_NOT_THEIRS) and not _INSTALLED.search(path)
