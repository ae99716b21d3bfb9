"""Reads a plugin's ZIP, which may come from anywhere."""

import hashlib
import io
import os
import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from tui_console.base import paths
from tui_console.base.errors import UserError
from tui_console.plugin_host.discovery.targets import Target, identifier, scan
from tui_console.plugin_host.drafts import drafting

FORMAT = 1
"""Kept in the ZIP's comment. A ZIP with none, as made by hand, is of format 1."""
MAX_BYTES = 500 * 1024 * 1024
MAX_ENTRIES = 10_000
MAX_DEPTH = 32
MAX_INDEX = 4 * 1024 * 1024

_LITTER = ("__MACOSX", "__pycache__", ".DS_Store", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Package:
    name: str
    targets: list[Target]


class _Sparing(io.BufferedReader):
    """zipfile reads the whole index at once, and makes an object of each entry before they can be counted."""

    def read(self, size: int | None = -1) -> bytes:
        if size and size > MAX_INDEX:
            raise UserError(f"its list of entries is over the limit of {MAX_INDEX >> 20} MB")
        return super().read(size)


def unpack_cached(archive: Path) -> Package:
    """Unpack it into the cache, once for each content. The version before it stays, for the calls still running."""
    home = cache_of(archive)
    with _reading(archive):
        with archive.open("rb") as file:
            folder = home / hashlib.file_digest(file, "sha256").hexdigest()[:24]
        if not folder.exists():
            for old in sorted(home.glob("[!.]*"), key=os.path.getmtime)[:-1]:
                shutil.rmtree(old, ignore_errors=True)
            with drafting(folder) as draft:
                extract(archive, draft)
    return identify(folder.resolve(), archive)


def cache_of(archive: Path) -> Path:
    return paths.user_cache() / "packages" / hashlib.sha256(bytes(archive.resolve())).hexdigest()[:16]


def extract(archive: Path, folder: Path) -> None:
    """Unpack a ZIP, writing nothing until every entry has been checked. Raises UserError."""
    with _reading(archive), _Sparing(io.FileIO(archive)) as raw, zipfile.ZipFile(raw) as source:
        version = re.fullmatch(rb"tuiconsole package (\d{1,9})", source.comment)
        if version and int(version[1]) > FORMAT:
            raise UserError("it was packed by a newer tuiconsole; upgrade to install it")
        entries = source.infolist()
        if len(entries) > MAX_ENTRIES:
            raise UserError(f"it has {len(entries):,} entries, and the limit is {MAX_ENTRIES:,}")
        if (size := sum(entry.file_size for entry in entries)) > MAX_BYTES:  # zipfile reads no more than is stated
            raise UserError(f"it unpacks to {size >> 20:,} MB, and the limit is {MAX_BYTES >> 20} MB")
        files = {parts: entry for entry in entries if (parts := _checked(entry))}
        if ("__init__.py",) in files:  # the package's contents were zipped, and not its folder
            folder /= _plain_name(archive.stem)
        folder.mkdir(parents=True)
        for parts, entry in files.items():
            path = folder.joinpath(*parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            with source.open(entry) as content, path.open("wb") as file:
                shutil.copyfileobj(content, file)
            if entry.external_attr >> 16 & stat.S_IXUSR:
                path.chmod(0o755)


def _checked(entry: zipfile.ZipInfo) -> tuple[str, ...]:
    """Check an entry, and give the parts of its path, or none for a folder or for litter."""
    name = entry.filename.replace("\\", "/")  # as older Windows tools write them
    if not entry.flag_bits & 0x800:  # macOS and many a `zip` write UTF-8 without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    parts = PurePosixPath(name).parts
    if name.startswith("/") or any(not part.strip(". ") or ":" in part for part in parts):
        raise UserError(f"the entry {entry.filename!r} points outside the package")
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        raise UserError(f"the entry {entry.filename!r} is a link or a device")
    if len(parts) > MAX_DEPTH:
        raise UserError(f"an entry lies more than {MAX_DEPTH} folders deep")
    if entry.flag_bits & 1:
        raise UserError("it is encrypted")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others inflate without a bound
        raise UserError("it uses a compression other than deflate")
    is_litter = any(part in _LITTER or part.startswith("._") for part in parts)
    return () if is_litter or name.endswith("/") else parts


@contextmanager
def _reading(archive: Path) -> Iterator[None]:
    try:
        if archive.stat().st_size > MAX_BYTES:
            raise UserError(f"it is larger than the limit of {MAX_BYTES >> 20} MB")
        yield
    except OSError as error:
        raise UserError(f"{archive}: {error.strerror or error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise UserError(f"{archive}: not a ZIP, or a damaged one ({error})") from error
    except UserError as error:
        raise UserError(f"{archive}: {str(error).removeprefix(f'{archive}: ')}") from error


def identify(folder: Path, archive: Path) -> Package:
    """Find the name and the plugins of an unpacked ZIP, whatever it has been wrapped in or renamed to."""
    homes, name = _unwrap(folder), _plain_name(archive.stem)
    root = homes[0]
    marked = [target for target in scan(root) if Path(target.code).suffix.lower() != ".zip"]
    plain = [
        Target(path, homes=(path,) if path.is_dir() else ())
        for path in sorted(root.iterdir())
        if path.suffix == ".py" or (path / "__init__.py").exists()
    ]
    targets = [replace(target, homes=tuple(dict.fromkeys([*target.homes, *homes]))) for target in marked or plain]
    for wanted in (identifier(archive.stem), name):
        if main := [target for target in targets if target.stem == wanted]:
            return Package(wanted, targets if marked else main)
    if marked and any(_plain_name(home.name) == name for target in targets for home in target.homes):
        return Package(name, targets)
    if len(targets) == 1:
        is_generic = targets[0].stem in ("plugin", "main", "app")  # or all such packages would replace each other
        return Package(name if is_generic else targets[0].stem, targets)
    if not targets:
        raise UserError(f"{archive}: it holds no Python module. It should hold {name}.py or {name}/.")
    modules = " or ".join(Path(target.code).name for target in targets)
    raise UserError(f"{archive}: its main module could be {modules}. Name the ZIP after one of them.")


def _unwrap(folder: Path) -> list[Path]:
    """List the folder that holds the code, then each that only wraps it."""
    inner = [entry for entry in folder.iterdir() if entry.is_dir() and entry.name != "wheels" and entry.name[0] != "."]
    if any(folder.glob("*.py")) or len(inner) != 1 or (inner[0] / "__init__.py").exists():
        return [folder]
    return [*_unwrap(inner[0]), folder]


def _plain_name(stem: str) -> str:
    """Strip from a name what a browser, a file manager or a release has added."""
    return identifier(re.sub(r"(?i)( ?\(\d+\)| (- )?copy| \d+|-v?\d[\da-z.]*|-main|-master)+$", "", stem))
