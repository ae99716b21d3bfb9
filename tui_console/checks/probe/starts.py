"""Finds arguments that a tool may accept. Made-up ones often stop at its first check, such as "no such order"."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.checks import SUFFIX
from tui_console.checks.probe.shapes import ordinary, shape_of
from tui_console.checks.scenarios.format.discovery import under
from tui_console.checks.scenarios.format.scenario import ExpectedCall, Step, load
from tui_console.ranking.words import split
from tui_console.servers.server import Server
from tui_console.tools import schema as schemas
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Json, Tool

MAX_STARTS = 10
_PATH_WORDS = {"path", "file", "filename", "filepath", "dir", "directory", "folder"}


def tested_calls(folder: Path) -> list[tuple[str, Json]]:
    """Gather the tool and the arguments of each call that the project's scenarios expect to succeed."""
    paths = [*sorted(folder.glob(f"*{SUFFIX}")), *under(folder / "tests"), *under(folder / "scenarios")]
    calls = []
    for path in paths:
        with suppress(UserError):
            for step in load(path).steps:
                made: list[tuple[str, Step | ExpectedCall]]
                made = [(step.call, step)] if step.call else [(call.tool, call) for call in step.calls or ()]
                calls += [(name, call.arguments or {}) for name, call in made if not (call.error or call.may_refuse)]
    return calls


def starts_for(tool: Tool, source: ToolSource, tested: list[tuple[str, Json]], folder: Path) -> list[Json]:
    """List valid arguments to try, the likeliest first. A tool that may change something gets no real values."""
    if not tool.is_read_only:
        return []
    plain = ordinary(shape_of({"type": "object"} | tool.schema, tool.schema))
    starts = [arguments for name, arguments in tested if name in (tool.id, tool.name)]
    if isinstance(plain, dict):
        places = [name for name, value in plain.items() if isinstance(value, str) and _PATH_WORDS & {*split(name)}]
        starts += [plain | dict.fromkeys(places, path) for path in _real_paths(source, folder) if places]
    return [start for start in starts if not schemas.problems(start, tool.schema)][:MAX_STARTS]


def _real_paths(source: ToolSource, folder: Path) -> Iterator[str]:
    """Yield each folder that a server is given, and the working folder, each followed by a file in it."""
    words = source.entry.settings.args if isinstance(source, Server) and source.entry.settings else []
    for place in [*(folder / word for word in words if word and os.path.isdir(folder / word)), folder]:  # noqa: PTH112
        yield str(place)
        with suppress(OSError):
            files = sorted(path for path in place.glob("[!.]*") if path.suffix in (".md", ".txt", ".csv", ".py"))
            yield from map(str, files[:1])
