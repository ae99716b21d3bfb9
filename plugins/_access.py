"""Reads and writes files for the bundled plugins, and asks the user where that needs consent."""

import codecs
import os
import re
from contextlib import suppress
from pathlib import Path

from tui_console import Context, ToolError
from tui_console.base import files
from tui_console.base.errors import UserError

MAX_BYTES = 10 * 1024 * 1024
SAMPLE_BYTES = 64 * 1024
KEY_FILE = re.compile(
    r"""(?ix)
    (
        .*\.(env|envrc|key|pem|p8|p12|pfx|pkcs12|ppk|jks|keystore|keytab|kdbx|ovpn|secrets?|token|tfvars|tfstate)
      | env\.(local|dev|development|prod|production|staging|test) | env\.(json|ya?ml)
      | id_(rsa|dsa|ecdsa|ed25519)\w* | .*kubeconfig | _netrc | htpasswd | pgpass
      | wp-config\.php | local\.settings\.json
    )
    (\.(bak|backup|old|orig|local|dev|prod|production|json|txt|\d+))* ~?
    """
)
KEY_WORD = re.compile(
    r"(?i)(?<![a-z])(secrets?|credentials?|creds|passw(or)?ds?|tokens?|(api|private|access)[-_]?keys?|service[-_]?account"
    r"(key)?|adminsdk)(?![a-z])"
)
DATA_SUFFIXES = ("", ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties", ".xml", ".csv", ".txt")
"""Of files in which a key word says what they hold. In code or prose it only says what they are about."""


def locate(path: str) -> Path:
    """Find where the path really leads."""
    if not path.strip() or "\0" in path:
        raise ToolError("Give the path of a file.")
    real = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111
    try:
        with suppress(FileNotFoundError, NotADirectoryError):
            real.stat()
    except OSError as error:  # such as a name that is too long
        raise ToolError(f"{path}: {error.strerror}.") from error
    return real


async def permit(ctx: Context, read: str | None = None, write: str | None = None, append: bool = False) -> None:
    """Ask the user, at most once, unless this only reads an ordinary file in the working folder."""
    settings, code = await ctx.console_files()
    deeds = []
    every_time = False
    if read and (reason := _caution(read, settings)):
        deeds.append(f"read {locate(read)} ({reason})")
    if write:
        target = locate(write)
        if target.exists() and not target.is_file():
            raise ToolError(f"{write} is not a regular file.")
        every_time = _is_among(target, [*settings, *code])
        verb = "create" if not target.exists() else "append to" if append else "replace"
        caution = " (part of the console's own settings or plugins)" if every_time else ""
        deeds.append(f"{verb} {target}{caution}")
    wish = " and ".join(deeds)
    if deeds and not await ctx.confirm(f"{wish[0].upper()}{wish[1:]}?", every_time=every_time):
        raise ToolError(f"The user did not allow this: {wish}.")


def _caution(path: str, settings: list[str]) -> str | None:
    """Say why reading this file needs the user's consent, if it does."""
    real = locate(path)
    folder = Path.cwd().resolve()
    if not real.is_relative_to(folder):
        return "outside the working folder"
    if _is_among(real, settings):
        return "the console's settings"
    inside = [real, *real.parents][: len(real.relative_to(folder).parts)]
    if any(place.name.startswith(".") or _has_hidden_flag(place) for place in inside):
        return "hidden"
    return (
        "it may hold keys" if _may_hold_keys(real.relative_to(folder)) or KEY_FILE.fullmatch(Path(path).name) else None
    )


def _may_hold_keys(path: Path) -> bool:
    is_data = path.suffix.lower() in DATA_SUFFIXES
    return bool(KEY_FILE.fullmatch(path.name) or (is_data and KEY_WORD.search(str(path))))


def _has_hidden_flag(path: Path) -> bool:
    """Tell whether Windows marks the file as hidden."""
    return path.exists() and bool(getattr(path.stat(), "st_file_attributes", 0) & 2)


def _is_among(path: Path, places: list[str]) -> bool:
    """Tell whether the path is or lies in one of the places. It ignores case, as macOS and Windows do."""
    return any(Path(str(path).lower()).is_relative_to(place.lower()) for place in places)


def read_text(path: Path) -> str:
    """Read a text file, with its line ends as they are."""
    if path.exists() and not path.is_file():
        raise ToolError(f"{path} is {'a folder' if path.is_dir() else 'not a regular file'}.")
    try:
        text = files.read_text(path, MAX_BYTES)
    except UserError as error:
        raise ToolError(str(error)) from error
    if "\0" in text:
        raise ToolError(f"{path} is not UTF-8 text. If it is text, save it as UTF-8.")
    return text


def write_text(path: Path, text: str, append: bool = False) -> None:
    """Replace a file, or add to it, whole or not at all."""
    try:
        if append and path.exists():
            files.append(path, _as_continuation(path, text))
        else:
            files.replace_content(path, text.encode())
    except OSError as error:
        raise ToolError(f"{path} could not be written: {error.strerror}.") from error


def _as_continuation(path: Path, text: str) -> bytes:
    """Encode the text as the file is, with its line ends. Raises ToolError where the encoding cannot be told."""
    with path.open("rb") as file:
        start = file.read(SAMPLE_BYTES)
    encoding = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(start[:2], "utf-8")
    if encoding == "utf-8" and (b"\0" in start or not (text.isascii() or _is_utf_8(path))):
        raise ToolError(f"{path} is not UTF-8 text, so adding this would mix two encodings. Save it as UTF-8 first.")
    if start.count("\r\n".encode(encoding)) == start.count("\n".encode(encoding)) > 0:
        text = re.sub(r"\r?\n", "\r\n", text)
    return text.encode(encoding)


def _is_utf_8(path: Path) -> bool:
    with suppress(UnicodeDecodeError), path.open(encoding="utf-8") as file:
        while file.read(SAMPLE_BYTES):
            pass
        return True
    return False
