"""Imports the author's code as it is on disk now, and reports each file of theirs that is read."""

import importlib
import importlib.util
import os
import sys
import zlib
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from tui_console.api.tools import ToolError
from tui_console.base.authors import is_authors
from tui_console.plugin_host.worker.protocol import Module

OnRead = Callable[[str, int | None], object]
"""Takes a file's path and the CRC-32 of what was read, or None for a file that was looked for in vain."""


class _HostScriptEnds(BaseException):
    """The module that is being imported has come to its `tui_console.run(...)`."""


def _end_host_script(*_: object, **__: object) -> NoReturn:
    raise _HostScriptEnds


class _Loader(SourceFileLoader):
    """Judges bytecode by the source's content. By time and size, it misses a second save within one second."""

    def __init__(self, name: str, path: str, importer: "Importer") -> None:
        super().__init__(name, path)
        self._source = Path(path).read_bytes()
        self._importer = importer

    def get_data(self, path: str) -> bytes:
        return self._source if path == self.path else super().get_data(path)

    def path_stats(self, path: str) -> dict[str, Any]:
        return {"mtime": zlib.crc32(self._source), "size": len(self._source)}

    def exec_module(self, module: ModuleType) -> None:
        self._importer.on_read(self.path, zlib.crc32(self._source))
        try:
            if not self._importer.run_script(module, self._source):
                super().exec_module(module)
        except _HostScriptEnds:
            return


class Importer:
    def __init__(self, on_read: OnRead) -> None:
        self.on_read = on_read
        self.run_script: Callable[[ModuleType, bytes], bool] = lambda module, source: False
        """May run a module's source in its own way, and then says so."""
        self._libraries: dict[str, ModuleSpec] = {}
        sys.meta_path.insert(0, self)
        vars(sys.modules["tui_console"])["run"] = _end_host_script
        importlib.invalidate_caches()

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        if name in self._libraries:
            return self._libraries[name]
        finders = [finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader and is_authors(spec.origin):
            spec.loader = _Loader(name, spec.origin, self)
        return spec

    def load(self, module: Module) -> ModuleType:
        """Import a file, a package's folder, or a module by its name."""
        code, is_path = module.code, module.is_path
        folders, inherited = module.search, module.inherited
        if is_path:
            top, inner = Path(code), list[str]()
            while (top.parent / "__init__.py").is_file() and top.parent.name.isidentifier():
                top, inner = top.parent, [top.stem, *inner]
            folders, inherited = [str(top.parent)], [*inherited, str(Path(code).parent), *module.search]
            library = self.find_spec(top.stem) if top.is_file() and top.stem.isidentifier() else None
            if library and library.origin not in (None, code) and not is_authors(library.origin or ""):
                self._libraries[top.stem] = library  # so that wikipedia.py can import wikipedia
        _search(folders)
        sys.path += [entry for entry in inherited if entry not in sys.path]
        try:
            return importlib.import_module(".".join([self._load_top(top), *inner]) if is_path else code)
        except ImportError as error:
            missing = (error.name or "").split(".")
            for folder in {*folders, *module.search}:  # writing the missing module should bring the plugin back
                for file in (Path(folder, *missing, "__init__.py"), Path(folder, *missing[:-1], f"{missing[-1]}.py")):
                    if not file.exists():
                        self.on_read(str(file), None)
            raise

    def _load_top(self, path: Path) -> str:
        """Import it under its own name, unless that is a library's (`calendar.py`) or illegal (`my-notes.py`)."""
        file, name = (path / "__init__.py", path.name) if path.is_dir() else (path, path.stem)
        if not file.is_file():
            raise ToolError(f"{file} does not exist")
        if getattr(sys.modules.get(name), "__file__", None) == str(file):
            return name
        if name in sys.modules or name in sys.stdlib_module_names or name in self._libraries or not name.isidentifier():
            name = f"_plugin_{zlib.crc32(os.fsencode(file)):x}"
        if name not in sys.modules:
            spec = importlib.util.spec_from_file_location(name, file, loader=_Loader(name, str(file), self))
            assert spec and spec.loader
            sys.modules[name] = importlib.util.module_from_spec(spec)
            try:
                spec.loader.exec_module(sys.modules[name])
            except BaseException:
                del sys.modules[name]
                raise
        return name


def _search(folders: Sequence[str]) -> None:
    """Put folders ahead of installed libraries, but after Python's own, which an `email.py` must not break."""
    first = next((n for n, entry in enumerate(sys.path) if entry.endswith("-packages")), len(sys.path))
    sys.path[first:first] = [folder for folder in dict.fromkeys(folders) if folder not in sys.path[: first + 1]]
