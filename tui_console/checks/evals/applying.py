"""Puts a new description into its author's source, in any language."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.base.files import MAX_BYTES, replace_content, saving
from tui_console.base.watcher import SKIPPED, walk
from tui_console.checks.evals.improving import Rewrite
from tui_console.checks.evals.suite import SourceError, Suite, prepare
from tui_console.checks.functions import all_functions
from tui_console.checks.scenarios.running.consoles import Consoles
from tui_console.config.options import Options


async def apply(rewrite: Rewrite, suite: Suite, given: Options) -> Path:
    """Edit the one place where the old text stands, and check that the tool then has the new. Raises UserError."""
    path, before, (start, end) = _find(rewrite, suite)
    _write(path, before[:start] + rewrite.text.encode() + before[end:])
    consoles, is_taken_up = Consoles(keep=0, functions=all_functions), False
    try:
        with suppress(UserError, SourceError):
            tools = (await prepare(suite.eval, given, consoles)).tools
            is_taken_up = any((tool.id, tool.description.strip()) == (rewrite.tool.id, rewrite.text) for tool in tools)
    finally:
        if not is_taken_up:
            _write(path, before)
        await consoles.close()
    if not is_taken_up:
        raise UserError(f"editing {path} did not give the tool that description, so the edit was undone")
    return path


def _find(rewrite: Rewrite, suite: Suite) -> tuple[Path, bytes, tuple[int, int]]:
    tool = rewrite.tool
    if not tool.description.strip():
        raise UserError("it has no description to replace")
    pattern = _as_written(tool.description)
    own = [Path(tool.location.path)] if tool.location else []
    for paths in (own, suite.code.get(tool.source, ())):
        places = [
            (path, content, found.span()) for path, content in _contents(paths) for found in pattern.finditer(content)
        ]
        if len(places) > 1:
            raise UserError(f"its old text stands {len(places)} times in the source")
        if places:
            return places[0]
    raise UserError("its old text does not stand whole in a file of yours")


def _as_written(text: str) -> re.Pattern[bytes]:
    """Make a pattern for a text in source code: wrapped and indented in any way, and with its quotes escaped or not."""
    words = (re.sub(r"""["'`]""", r"\\\\?\g<0>", re.escape(word)) for word in text.split())
    return re.compile((r"(?<!\w)" + r"(?:\s|\\[nt])+".join(words) + r"(?!\w)").encode(errors="replace"))


def _contents(paths: Iterable[Path]) -> Iterable[tuple[Path, bytes]]:
    """Read each file at or under these paths, but for those of installed packages."""
    for path in {found.resolve() for top in paths for found in walk(top)}:
        with suppress(OSError):
            if SKIPPED.isdisjoint(path.parts) and path.is_file() and path.stat().st_size <= MAX_BYTES:
                yield path, path.read_bytes()


def _write(path: Path, content: bytes) -> None:
    with saving(path):
        replace_content(path, content)
