"""Makes NAME.zip of a file or a folder, for `plugin pack`."""

import ast
import asyncio
import os
import re
import shutil
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.plugin_host.discovery.targets import read_source, targets_in
from tui_console.plugin_host.drafts import drafting
from tui_console.plugin_host.environments.dependencies import DependencyError, declared
from tui_console.plugin_host.packages import archives
from tui_console.plugin_host.worker_pool import WorkerPool
from tui_console.sources.imports import python_imports
from tui_console.tools.events import Activity, Events, Notice

_LEFT_OUT = re.compile(r"\..*|__pycache__|node_modules|venv|config\.toml|.*\.(pyc|env|egg-info)|.*~")
"""What is private to the author, or made by their tools."""


async def pack(path: Path, vendor: bool, pool: WorkerPool, events: Events) -> Path:
    folder = pool.config.options.folder
    if not path.exists() and (local := folder / "plugins" / path.name).with_suffix(".py").exists():
        path = local.with_suffix(".py")
    elif not path.exists() and (folder / "plugins" / path.name).exists():
        path = folder / "plugins" / path.name
    path = path.resolve()
    if not (path.is_dir() or (path.is_file() and path.suffix == ".py")):
        raise UserError(f"{path} is not a Python file or a folder." if path.exists() else f"{path} does not exist.")
    archive = folder / f"{path.name if path.is_dir() else path.stem}.zip"
    try:
        files = await asyncio.to_thread(_contents, path, archive)
        if path.is_file() and (missed := await asyncio.to_thread(_named_but_left_out, path, files)):
            advice = "To include data, put the plugin in a folder of its own, and pack that."
            events.emit(Notice(f"Left out, though the code names it: {', '.join(missed)}. {advice}", "warning"))
        needs = declared(targets_in(path))
        with drafting(archive) as draft:
            if vendor and needs:
                wheels = draft.with_name("wheels")
                await pool.environments.download(
                    needs, wheels, lambda line: events.emit(Activity("pack", pool.config.secrets.mask(line)[:70]))
                )
                prefix = f"{path.name}/wheels" if path.is_dir() else "wheels"
                files |= {f"{prefix}/{wheel.name}": wheel for wheel in sorted(wheels.glob("*.whl"))}
            await asyncio.to_thread(_write, files, draft)
    except DependencyError as error:
        raise UserError(str(error)) from error
    except OSError as error:
        raise UserError(f"{error.filename or archive}: {error.strerror}") from error
    finally:
        events.emit(Activity("pack", ""))
    return archive


def _contents(path: Path, archive: Path) -> dict[str, Path]:
    """List the files to pack, each under its name in the ZIP."""
    if not (targets := targets_in(path)):
        raise UserError(f"{path} holds no file with a class named *Plugin.")
    extras = [targets[0].find("requirements.txt")]
    if path.is_dir():
        files = [file for file in _walk(path) if file != archive.resolve()]
    else:
        files = _with_imports(path)
        extras.append(path.with_name("favicon.png"))
    files += [extra for extra in extras if extra and extra.is_file()]
    for file in files:
        if file.suffix == ".py":
            _parse(file)
    return {file.relative_to(path.parent).as_posix(): file for file in files}


def _walk(folder: Path) -> Iterator[Path]:
    for root, folders, names in os.walk(folder):
        folders[:] = sorted(
            n for n in folders if not _LEFT_OUT.fullmatch(n) and not Path(root, n, "pyvenv.cfg").exists()
        )
        files = [Path(root, name) for name in sorted(names) if not _LEFT_OUT.fullmatch(name)]
        for link in filter(Path.is_symlink, [*files, *(Path(root, name) for name in folders)]):
            if link.is_dir() or not link.resolve().is_relative_to(folder):
                raise UserError(f"{link} is a link, which a package cannot hold. Put a copy in its place.")
        yield from filter(Path.is_file, files)


def _with_imports(main: Path) -> list[Path]:
    """List a file, and the modules and packages beside it that it imports, directly or not.

    `import secrets` and `import redis` do not mean a secrets.py or a folder of data that happens to lie there.
    """
    files, seen = [main], {main.stem, *sys.stdlib_module_names}
    for file in files:
        for dots, parts in python_imports(read_source(file)) if file.suffix == ".py" else ():
            if dots and file.parent == main.parent:
                raise UserError(f"{file}: it is part of a package, so pack the folder {file.parent}.")
            if not dots and parts and parts[0] not in seen:
                seen.add(parts[0])
                module, folder = main.with_name(f"{parts[0]}.py"), main.with_name(parts[0])
                if module.is_file() and not (folder / "__init__.py").is_file():
                    files.append(module)
                elif any(folder.rglob("*.py")):
                    files += _walk(folder)
    return files


def _named_but_left_out(main: Path, files: dict[str, Path]) -> list[str]:
    """List the neighbours that the code names. They are not packed on a guess, since one may hold a token."""
    nodes = (node for file in files.values() if file.suffix == ".py" for node in ast.walk(_parse(file)))
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    beside = {entry.name for entry in main.parent.iterdir() if not _LEFT_OUT.fullmatch(entry.name)}
    return sorted((beside & {text.partition("/")[0] for text in texts}) - {name.partition("/")[0] for name in files})


def _parse(file: Path) -> ast.AST:
    try:
        return ast.parse(file.read_bytes())
    except (SyntaxError, ValueError) as error:
        raise UserError(f"{file}:{getattr(error, 'lineno', 1) or 1}: {getattr(error, 'msg', error)}") from error


def _write(files: dict[str, Path], archive: Path) -> None:
    """Write the ZIP so that the same files make the same bytes, and so the same checksum."""
    size = sum(file.stat().st_size for file in files.values())
    if len(files) > archives.MAX_ENTRIES or size > archives.MAX_BYTES:
        limits = f"{archives.MAX_ENTRIES:,} files and {archives.MAX_BYTES >> 20} MB"
        raise UserError(f"It has {len(files):,} files and {size >> 20:,} MB. A package may have {limits}.")
    with zipfile.ZipFile(archive, "w") as package:
        package.comment = b"tuiconsole package %d" % archives.FORMAT
        for name, file in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.compress_type = zipfile.ZIP_DEFLATED
            entry.external_attr = (0o100755 if file.stat().st_mode & 0o100 else 0o100644) << 16
            with file.open("rb") as source, package.open(entry, "w") as copy:
                shutil.copyfileobj(source, copy)
