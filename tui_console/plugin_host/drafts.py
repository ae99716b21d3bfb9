"""Makes a file or a folder appear only once it is whole."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Give a place to write to, and afterwards rename it to `path`. Raises OSError."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".", ignore_cleanup_errors=True) as scratch:
        draft = Path(scratch, path.name)
        yield draft
        try:
            draft.replace(path)
        except OSError:
            if not (draft.is_dir() and path.is_dir()):  # else another console was quicker
                raise
