"""Opens the user's editor at a line."""

import asyncio
import os
import shlex
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from textual.app import App, SuspendNotSupported

from tui_console.base.errors import UserError
from tui_console.process.child import find_program
from tui_console.tools.tool import Location

IS_WINDOWS = os.name == "nt"


def editor_command(editor: str, location: Location) -> list[str]:
    """The words that open a file at its line, from the value of EDITOR."""
    words = [editor] if _find(editor) else _split(editor)
    path, line, name = str(Path(location.path).absolute()), location.line, PureWindowsPath(words[0]).stem.lower()
    if name in ("code", "code-insiders", "codium", "cursor", "windsurf"):
        place = ["--goto", f"{path}:{line}"]
    elif name in ("subl", "zed", "hx", "helix"):
        place = [f"{path}:{line}"]
    elif name in ("pycharm", "idea", "charm"):
        place = ["--line", str(line), path]
    else:
        place = [path] if name == "notepad" else [f"+{line}", path]
    return [*words, *place]


def _split(command: str) -> list[str]:
    """Quotes group words everywhere, but on Windows a backslash escapes nothing."""
    return shlex.split(command.replace("\\", "\\\\") if IS_WINDOWS else command)


def _find(name: str) -> str | None:
    return find_program(name, os.environ.get("PATH", os.defpath))


@contextmanager
def _interrupts_ignored() -> Iterator[None]:
    """Ctrl+C is for the editor."""
    handler = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


async def open_in_editor(app: App[None], location: Location) -> None:
    editor = (os.environ.get("VISUAL") or os.environ.get("EDITOR") or "").strip()
    if not editor:
        raise UserError(f"Set EDITOR to open {location.path}:{location.line} from here.")
    try:
        command = editor_command(editor, location)
        if not (program := _find(command[0])):
            raise UserError(f"The editor {command[0]!r} was not found. Check EDITOR.")
        # Nothing is drawn meanwhile, but saves still reload and pinned calls rerun.
        with _interrupts_ignored(), app.batch_update(), app.suspend():
            await asyncio.to_thread(subprocess.run, [program, *command[1:]])
        app.refresh(layout=True)
    except (ValueError, SuspendNotSupported) as error:
        raise UserError(f"The editor {editor!r} cannot be run: {error}") from error
