"""The author's own modules that a Python or JavaScript server imports, as far as its text tells."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tui_console.config.targets import SCRIPTS

MAX_FILES, MAX_CHARACTERS = 300, 100_000
_PYTHON = re.compile(r"(?m)^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^)]{0,2000}|[\w., \t]+)")
_JAVASCRIPT = re.compile(r"""(?:from|import|require)[ (]*["'](\.\.?/[^"'\n\0]{1,200})["']""")
_INSTALLED = {"node_modules", "site-packages"}


def imported_by(scripts: Iterable[Path]) -> list[Path]:
    """These scripts, and what they import, directly or not."""
    found = {script: script.parent for script in scripts if script.name.endswith(SCRIPTS)}
    queue = [script for script in found if _INSTALLED.isdisjoint(script.parts)]
    for file in queue:
        with suppress(OSError), file.open(encoding="utf-8", errors="replace") as source:
            text = source.read(MAX_CHARACTERS)
            for path in _of_python(file, text, found[file]) if file.suffix == ".py" else _of_javascript(file, text):
                if len(found) < MAX_FILES and path not in found and path.is_file():
                    found[path] = found[file]
                    queue.append(path)
    return list(found)


def _of_python(file: Path, text: str, root: Path) -> Iterator[Path]:
    for dots, package, names in _PYTHON.findall(text):
        for name in re.findall(r"[\w.]+", names):
            place = file.joinpath(*[".."] * len(dots)).resolve() if dots else root
            for part in filter(None, f"{package}.{name}".split(".")):
                place /= part
                yield from (place.with_suffix(".py"), place / "__init__.py")


def _of_javascript(file: Path, text: str) -> Iterator[Path]:
    """TypeScript imports `./a.ts` as `./a.js`."""
    for name in _JAVASCRIPT.findall(text):
        spellings = (name, f"{name}.js", f"{name}.ts", f"{name}/index.js", re.sub(r"js$", "ts", name))
        yield from ((file.parent / each).resolve() for each in spellings if each.endswith(SCRIPTS))
