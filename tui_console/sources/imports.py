"""Finds the author's own modules that a Python or JavaScript file imports, as far as its text tells."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tui_console.base.authors import is_authors
from tui_console.config.targets import SCRIPTS

MAX_FILES, MAX_CHARACTERS = 300, 100_000
_NOT_CODE = re.compile(r"""(?s)#[^\n]*|(\"\"\"|\'\'\').*?\1|(["'])(?:\\.|[^\n\\])*?\2""")
_PYTHON = re.compile(
    r"(?m)(?:^|[;:])[ \t]*(?:lazy[ \t]+)?(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import\b[ \t]*(\([^)]{0,2000}|[\w.,* \t]+)"
)
_JAVASCRIPT = re.compile(r"""(?:from|import|require)[ (]*["'](\.\.?/[^"'\n\0]{1,200})["']""")


def imported_by(scripts: Iterable[Path]) -> list[Path]:
    """List these scripts, and what they import, directly or not."""
    found = {script: script.parent for script in scripts if script.name.endswith(SCRIPTS)}
    queue = [script for script in found if is_authors(str(script))]
    for file in queue:
        with suppress(OSError), file.open(encoding="utf-8", errors="replace") as source:
            text = source.read(MAX_CHARACTERS)
            for path in _of_python(file, text, found[file]) if file.suffix == ".py" else _of_javascript(file, text):
                if len(found) < MAX_FILES and path not in found and path.is_file():
                    found[path] = found[file]
                    queue.append(path)
    return list(found)


def python_imports(text: str) -> Iterator[tuple[int, list[str]]]:
    """Find each import's leading dots and the parts of its name. The text need not parse, or suit this Python."""
    for dots, package, names in _PYTHON.findall(_NOT_CODE.sub("", text).replace("\\\n", " ")):
        for name in re.findall(r"([\w.*]+)(?:\s+as\s+\w+)?", names):
            yield len(dots), [part for part in f"{package}.{name}".split(".") if part.isidentifier()]


def _of_python(file: Path, text: str, root: Path) -> Iterator[Path]:
    for dots, parts in python_imports(text):
        place = file.joinpath(*[".."] * dots).resolve() if dots else root
        for part in parts:
            place /= part
            yield from (place.with_suffix(".py"), place / "__init__.py")


def _of_javascript(file: Path, text: str) -> Iterator[Path]:
    """Yield the files that an import may mean. TypeScript imports `./a.ts` as `./a.js`."""
    for name in _JAVASCRIPT.findall(text):
        spellings = (name, f"{name}.js", f"{name}.ts", f"{name}/index.js", re.sub(r"js$", "ts", name))
        yield from ((file.parent / each).resolve() for each in spellings if each.endswith(SCRIPTS))
