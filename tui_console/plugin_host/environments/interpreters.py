"""Finds a plugin's interpreter: the console's, its author's, or one that uv makes for its dependencies."""

import asyncio
import hashlib
import importlib.util
import json
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from tui_console.base import paths
from tui_console.config.config import Config
from tui_console.plugin_host.discovery.planning import Launch
from tui_console.plugin_host.discovery.targets import Target
from tui_console.plugin_host.drafts import drafting
from tui_console.plugin_host.environments.dependencies import Dependencies, DependencyError, declared
from tui_console.process.child import Child, describe_exit
from tui_console.process.pipes import read_lines

INSTALL_TIMEOUT = 900
OLDEST_PYDANTIC = (2, 8)
_PYDANTIC = ("pydantic", "pydantic_core", "annotated_types", "typing_extensions", "typing_inspection")
_PROBE = """
import importlib.machinery, json, sys
try:
    from pydantic.version import VERSION
except Exception:
    VERSION = "0.0"
pydantic = [int(part) for part in VERSION.split(".")[:2]]
print(json.dumps([sys.version_info[:2], importlib.machinery.EXTENSION_SUFFIXES[0], pydantic]))
"""

Report = Callable[[str], object]
"""Takes each line of progress."""


@dataclass(frozen=True)
class Interpreter:
    python: str
    borrowed: tuple[tuple[str, str], ...]
    """The packages that the worker takes from elsewhere, each with the folder that holds it."""


def own_interpreter() -> Interpreter:
    return Interpreter(sys.executable, _ours("tui_console", "docstring_parser"))


class Environments:
    """Its methods raise DependencyError."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._known: dict[Path, Interpreter] = {}
        self._locks: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def interpreter(self, launch: Launch, targets: Sequence[Target], report: Report) -> Interpreter:
        if launch.python:
            return await self._adopt(launch.python, report)
        if needs := declared(targets):
            name = hashlib.sha256(f"{await asyncio.to_thread(needs.digest)} {sys.version} {sys.base_prefix}".encode())
            folder = await self._cached(name.hexdigest()[:24], lambda draft: self._build(draft, needs, report))
            return await self._adopt(folder, report)
        return await self._adopt(launch.venv, report) if launch.venv else own_interpreter()

    def forget(self) -> None:
        """Look at each environment anew, since its owner may have changed it."""
        self._known.clear()

    async def download(self, needs: Dependencies, folder: Path, report: Report) -> None:
        """Put a wheel of each dependency, for this platform, into `folder`."""
        with tempfile.TemporaryDirectory() as scratch:
            pinned, python = Path(scratch, "pinned.txt"), ["--python", needs.python or sys.executable]
            arguments, cwd = _requirement_arguments(needs, Path(scratch))
            await self._uv(["pip", "compile", "--quiet", "-o", str(pinned), *python, *arguments], cwd, report, needs)
            wheel = ["pip", "wheel", "--no-deps", "--wheel-dir", str(folder), "-r", str(pinned)]
            links = ["--find-links", str(needs.wheels)] if needs.wheels else []
            await self._uv(["tool", "run", *python, *wheel, *links], cwd, report, needs)

    async def _build(self, folder: Path, needs: Dependencies, report: Report) -> None:
        report("installing dependencies")
        venv = ["venv", "--quiet", "--relocatable", "--no-project", "--python", needs.python or sys.executable]
        await self._uv([*venv, str(folder)], folder.parent, report, needs)
        arguments, cwd = _requirement_arguments(needs, folder)
        install = ["pip", "install", "--compile-bytecode", "--python", str(folder), "-r", *arguments]
        if needs.wheels:
            try:
                return await self._uv([*install, "--no-index", "--offline", "--no-cache"], cwd, report, needs)
            except DependencyError:
                report("the package's wheels do not suffice here; asking the index")
        return await self._uv(install, cwd, report, needs)

    async def _adopt(self, place: Path, report: Report) -> Interpreter:
        """Use an existing environment. Nothing is ever installed into it."""
        async with self._locks[place]:
            if place not in self._known:
                python = _executable(place)
                self._known[place] = Interpreter(
                    python, own_interpreter().borrowed + await self._lacking(python, report)
                )
        return self._known[place]

    async def _lacking(self, python: str, report: Report) -> tuple[tuple[str, str], ...]:
        lines: list[str] = []
        try:
            await self._run([python, "-I", "-c", _PROBE], Path(__file__).parent, lines.append, timeout=60)
            version, binary, pydantic = json.loads(lines[-1])
        except (DependencyError, ValueError, IndexError) as error:
            raise DependencyError(f"{python} does not run as a Python interpreter", "\n".join(lines)) from error
        if version < [3, 11]:
            raise DependencyError(f"{python} is Python {version[0]}.{version[1]}, and plugins need 3.11 or newer")
        if tuple(pydantic) >= OLDEST_PYDANTIC:
            return ()
        if binary == EXTENSION_SUFFIXES[0]:
            return _ours(*_PYDANTIC)
        from pydantic import VERSION

        def install(draft: Path) -> Awaitable[None]:
            arguments = ["--compile-bytecode", "--python", python, "--target", str(draft), f"pydantic=={VERSION}"]
            return self._uv(["pip", "install", *arguments], draft.parent, report, Dependencies())

        folder = await self._cached(f"pydantic-{VERSION}-{version[0]}.{version[1]}{binary}", install)
        return tuple((name, str(folder)) for name in _PYDANTIC)

    async def _cached(self, name: str, build: Callable[[Path], Awaitable[None]]) -> Path:
        """Give a folder in the cache, which exists only once it is whole."""
        folder = paths.user_cache() / "environments" / name
        async with self._locks[folder]:
            if not folder.exists():
                with drafting(folder) as draft:
                    await build(draft)
        return folder

    async def _uv(self, arguments: list[str], cwd: Path, report: Report, needs: Dependencies) -> None:
        from uv import find_uv_bin

        try:
            await self._run([find_uv_bin(), "--color", "never", *arguments], cwd, report, INSTALL_TIMEOUT)
        except DependencyError as error:
            said = error.failure.detail.split("\n")
            first = next((n for n, line in enumerate(said) if line.lower().startswith(("error", "×"))), 0)
            cause = " ".join(" ".join(said[first:]).split())[:400] or error.failure.message
            raise DependencyError(
                f"its dependencies could not be installed: {cause}", "\n".join(said), needs.location
            ) from error

    async def _run(self, command: list[str], cwd: Path, report: Report, timeout: float) -> None:
        lines: list[str] = []

        def on_line(line: str) -> None:
            if line := line.strip():
                lines.append(line)
                report(line)

        indexes = {name: value for name, value in self._config.env.items() if name.startswith(("UV_", "PIP_"))}
        try:
            child = Child(command, self._config.child_env(indexes), cwd)
        except OSError as error:
            raise DependencyError(f"{command[0]}: {error.strerror}") from error
        child.stdin.close()
        try:
            async with asyncio.timeout(timeout):
                output = read_lines(child.stdout, lambda line: on_line(line.decode(errors="replace")), 4096)
                status, *_ = await asyncio.gather(child.wait(), output, child.follow_stderr(on_line))
        except TimeoutError:
            raise DependencyError(f"it took more than {timeout:g} s") from None
        finally:
            child.kill()
        if status:
            raise DependencyError(f"{Path(command[0]).name} {describe_exit(status)}", "\n".join(lines[-40:]))


def _requirement_arguments(needs: Dependencies, scratch: Path) -> tuple[list[str], Path]:
    """Give uv's arguments, which begin with a requirements file, and a folder whose uv.toml it may obey."""
    listed, excluded = scratch / "listed.txt", scratch / "excluded.txt"
    included = [f"-r {needs.requirements.as_uri()}"] if needs.requirements else []
    listed.write_text("\n".join([*needs.listed, *included]), encoding="utf-8")
    excluded.write_text("tuiconsole", encoding="utf-8")  # a worker borrows the console's own
    links = ["--find-links", str(needs.wheels)] if needs.wheels else []
    home = needs.requirements.parent if needs.requirements else scratch
    return [str(listed), "--excludes", str(excluded), *links], home


def _executable(place: Path) -> str:
    inside = [place / "bin" / "python", place / "Scripts" / "python.exe", place / "python.exe"]
    is_folder = place.is_absolute() and place.is_dir()
    found = next(filter(Path.is_file, inside), None) if is_folder else shutil.which(str(place))
    if not found:
        raise DependencyError(f"there is no Python interpreter at {place}")
    return str(found)


def _ours(*names: str) -> tuple[tuple[str, str], ...]:
    specs = filter(None, map(importlib.util.find_spec, names))
    return tuple((s.name, str(Path(s.origin or "").parents[bool(s.submodule_search_locations)])) for s in specs)
