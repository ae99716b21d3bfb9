"""Finds plugins in files and folders, and tells their names without running them."""

import ast
import inspect
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.base.paths import resolve_path
from tui_console.plugin_host.worker.protocol import FUNCTIONS, SERVER
from tui_console.tools.tool import Location

MAX_SOURCE = 4 * 1024 * 1024
"""How much of a file is searched for plugins and dependencies."""

_CLASS = re.compile(r"^class\s+([^\W_]\w*Plugin)\b", re.MULTILINE)
_SERVER = re.compile(r"^(\w+) = (?:FastMCP|MCPServer)\b", re.MULTILINE)
_CLASS_NAME = re.compile(r"[A-Z]\w*[a-z]\w*")
_MARKED = re.compile(
    r"^[ \t]*@(?:\w+\.)?(?:tool|tool_plain|function_tool|kernel_function)\b"
    r"|^class \w+\((?:\w+\.)?(?:Base)?Tool\)|^\w+ = (?:StructuredTool|FunctionToolset)\b",
    re.MULTILINE,
)
"""Finds our own mark, and the usual signs of a framework's tools."""
NOT_PLUGINS = re.compile(r"[._].*|test_.*|.*_test\.py|tests?|conftest\.py|setup\.py|venv|node_modules|wheels")


@dataclass(frozen=True)
class Target:
    """One thing to import."""

    code: Path | str
    """A file, a package's folder, or a module's name."""
    members: tuple[str, ...] = ()
    """The classes and functions to offer; empty for all that it defines."""
    search: tuple[Path, ...] = ()
    """Where else its imports are looked for."""
    homes: tuple[Path, ...] = ()
    """The folders whose requirements.txt, wheels/ and favicon.png apply, nearest first."""

    @property
    def stem(self) -> str:
        return identifier(self.code.stem if isinstance(self.code, Path) else self.code.rpartition(".")[2])

    @property
    def files(self) -> list[Path]:
        """List its main file, then the modules of its package that look like plugins."""
        if isinstance(self.code, str):
            return []
        if not self.code.is_dir():
            return [self.code]
        inner = [file for file in _candidates(self.code) if file.suffix == ".py" and _has_plugins(file)]
        return [self.code / "__init__.py", *inner]

    @property
    def location(self) -> Location | None:
        return next((Location(str(file)) for file in self.files if file.is_file()), None)

    def within(self, project: Path) -> "Target":
        """Let a file that lies in a project import from the project's top, as `python -m` would."""
        is_inside = Path(self.code).is_relative_to(project.resolve())
        return replace(self, search=(project, project / "src")) if is_inside else self

    def find(self, name: str) -> Path | None:
        return next((home / name for home in self.homes if (home / name).exists()), None)

    def classes(self) -> list[str]:
        """Guess its plugins from its text: classes, `FUNCTIONS` or a `SERVER`. The worker has the last word."""
        text = "\n".join(map(read_source, self.files))
        servers = _SERVER.findall(text)
        if not self.members:
            return list(dict.fromkeys(_CLASS.findall(text))) or ([SERVER] if servers else [])
        names = [member.rpartition(".")[2] for member in self.members]
        guesses = [SERVER if name in servers else name if _CLASS_NAME.fullmatch(name) else FUNCTIONS for name in names]
        return list(dict.fromkeys(guesses))

    def name_of(self, class_name: str) -> str:
        """Give the source name of one of its classes, or of its `FUNCTIONS` or `SERVER`."""
        return self.stem if class_name == SERVER else source_name(class_name) or self.stem


def source_name(class_name: str) -> str:
    """Name a source after its class: `HTTPProbePlugin` gives `http_probe`."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", class_name.removesuffix("Plugin"))
    return words.lower().strip("_")


def read_source(file: Path) -> str:
    """Read enough of a file to search it for patterns. What is wrong with the file is for its import to say."""
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as text:
            return text.read(MAX_SOURCE)
    except OSError:
        return ""


def parse_reference(text: str, base: Path) -> Target:
    """Read a path or a module's name, with or without `:member`. Raises UserError if the path does not exist."""
    match = re.fullmatch(r"(.+):([^\W\d][\w.]*(?:\(\))?)", text)
    code, members = (match[1], (match[2],)) if match and not (base / text).exists() else (text, ())
    path = resolve_path(code, base)
    if path.exists():
        return Target(path.resolve(), members)
    if code.endswith((".py", ".zip")) or not all(part.isidentifier() for part in code.split(".")):
        raise UserError(f"{path} does not exist")
    return Target(code, members, search=(base, base / "src"))


def reference_to(plugin: object) -> str:
    """Write a class, function, module or path as text that `parse_reference` reads back in another process."""
    if isinstance(plugin, str | os.PathLike):
        return str(os.fspath(plugin))
    if not (inspect.isclass(plugin) or inspect.isfunction(inspect.unwrap(plugin)) or inspect.ismodule(plugin)):  # type: ignore[arg-type]
        raise TypeError(f"Plugins run in processes of their own, so pass the class {type(plugin).__name__} itself.")
    name = getattr(plugin, "__qualname__", "")
    file = getattr(inspect.getmodule(plugin), "__file__", None)
    if "<" in name or not file or not Path(file).is_file():
        raise TypeError(f"Plugins run in processes of their own, so define {name} at the top level of a file.")
    path = Path(file).resolve()
    return f"{path.parent if path.name == '__init__.py' else path}:{name}".removesuffix(":")


def targets_in(path: Path) -> list[Target]:
    """Give a file or a Python package as it is, or else the plugins in any other folder."""
    if path.is_dir():
        homes = (path, path.parent) if path.parent.name == "plugins" else (path,)
        return [Target(path, homes=homes)] if (path / "__init__.py").is_file() else scan(path)
    return [Target(path, homes=(path.parent,) if path.parent.name in ("plugins", path.stem) else ())]


def scan(folder: Path) -> list[Target]:
    """Find each ZIP, and each file, package and subfolder's file that has plugins. The rest are helpers."""
    found = []
    for entry in _candidates(folder):
        if entry.is_dir() and (entry / "__init__.py").is_file():
            package = Target(entry, homes=(entry, folder))
            exports_one = bool(re.search(r"\wPlugin\b", read_source(entry / "__init__.py")))
            if exports_one or any(_has_plugins(file) or _is_broken(file) for file in package.files):
                found.append(package)
        elif entry.is_dir():
            found += [Target(file, homes=(entry, folder)) for file in _candidates(entry) if _has_plugins(file)]
        elif entry.suffix.lower() == ".zip" or _has_plugins(entry) or _is_broken(entry):
            found.append(Target(entry, homes=(folder,)))
    return [replace(target, code=Path(target.code).resolve()) for target in found]


def _candidates(folder: Path) -> list[Path]:
    try:
        return sorted(entry for entry in folder.iterdir() if not NOT_PLUGINS.fullmatch(entry.name))
    except OSError:
        return []


def _has_plugins(file: Path) -> bool:
    text = read_source(file) if file.suffix == ".py" else ""
    return bool(_CLASS.search(text) or _MARKED.search(text) or _SERVER.search(text))


def _is_broken(file: Path) -> bool:
    """Tell whether a file does not parse. It may be a plugin, and its author should be told either way."""
    try:
        ast.parse(read_source(file) if file.suffix == ".py" else "")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return True
    return False


def identifier(text: str) -> str:
    return re.sub(r"\W+", "_", text).strip("_").lower() or "plugin"
