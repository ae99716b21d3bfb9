"""Turns an exception into the Failure that a plugin's author wants to read."""

import importlib
import inspect
import traceback
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tui_console.api.tools import ToolError
from tui_console.base.authors import is_authors
from tui_console.plugin_host.worker.protocol import PluginError
from tui_console.tools.tool import Failure, Location

_OURS = (str(Path(__file__).parent), "<frozen importlib", importlib.__file__)


def locate(code: Any) -> Location | None:
    """Find where a function, class or module is defined."""
    code = inspect.unwrap(code)
    try:
        if hasattr(code, "__code__"):
            return Location(code.__code__.co_filename, code.__code__.co_firstlineno)
        path = inspect.getfile(code)
        lines = Path(path).read_text(encoding="utf-8", errors="replace").split("\n")
    except (TypeError, OSError):
        return None
    openings = (f"class {code.__name__}:", f"class {code.__name__}(")  # inspect would parse the whole file for this
    return Location(path, next((n for n, line in enumerate(lines, 1) if line.startswith(openings)), 1))


def explain(error: BaseException, near: Location | None = None) -> Failure:
    """Describe an exception. `near` is its location if no line of the author's is in the traceback."""
    if isinstance(error, PluginError):
        return error.failure
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_OURS)]
    home = str(Path(near.path).parent) if near else None  # counts as the author's even among installed libraries
    own = [frame for frame in report.stack if is_authors(frame.filename) or str(Path(frame.filename).parent) == home]
    location = Location(own[-1].filename, own[-1].lineno or 1) if own else near
    if isinstance(error, ToolError):
        return Failure(str(error), location=location)
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename and Path(error.filename).is_file():
        message, location = f"{type(error).__name__}: {error.msg}", Location(error.filename, error.lineno or 1)
    elif left_debugger(error):
        message = "The debugger quit. For breakpoint(), run `tuiconsole call TOOL --debug`."
    elif isinstance(error, SystemExit):
        message = f"SystemExit: the plugin called exit({error.code!r})"
    elif isinstance(error, EOFError) and "reading a line" in message:
        message += ". A plugin has no keyboard: use ctx.confirm, or run `tuiconsole call TOOL --debug`."
    elif isinstance(error, ModuleNotFoundError):
        message += ". If it is a library, declare it as a dependency or set `python` in the plugin's table."
    return Failure(message, "".join(report.format()).rstrip(), location, "exception")


def left_debugger(error: BaseException) -> bool:
    """Tell whether the user quit pdb, which raises BdbQuit, and from Python 3.14 on, SystemExit."""
    modules = [frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)]
    return type(error).__name__ == "BdbQuit" or (isinstance(error, SystemExit) and modules[-1:] == ["pdb"])


def list_faults(error: ValidationError) -> str:
    """List each place and what is wrong there, without the values, which may be secret."""
    faults = [(".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors()[:10]]
    return "; ".join(f"{place}: {message}" if place else message for place, message in faults)
