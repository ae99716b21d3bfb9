"""Which config file applies, and whether the working folder may be used. Quick to import."""

import re
from contextlib import suppress
from pathlib import Path

from tui_console.base import paths
from tui_console.base.errors import UserError, suggestion
from tui_console.base.files import Memory, read_text, read_toml
from tui_console.config.options import Options

TABLES = ("console", "model", "plugins", "servers", "roles", "keys")


def is_trusted(options: Options) -> bool:
    return options.trust or bool(Memory("trusted").get(str(options.folder.resolve())))


def remember_trust(folder: Path) -> None:
    Memory("trusted").set(str(folder.resolve()), True)


def needs_asking(options: Options) -> bool:
    """Whether the working folder has a config.toml of ours that the user has not yet agreed to."""
    local = options.folder / "config.toml"
    named = options.config and options.config.suffix == ".toml"
    return not named and not _is_users_own(local) and _is_ours(local) and not is_trusted(options)


def config_path(options: Options) -> Path:
    """The TOML file that is read and that changes are saved to. It may not exist."""
    if options.config and options.config.suffix == ".toml":
        return options.folder / options.config
    local = options.folder / "config.toml"
    return local if is_trusted(options) and _is_ours(local) else paths.user_config() / "config.toml"


def near_misses(options: Options) -> list[str]:
    """Why a trusted folder's config.toml is passed over, if it looks like ours but for the spelling of its tables."""
    local = options.folder / "config.toml"
    with suppress(UserError):
        if local.is_file() and is_trusted(options) and not _is_ours(local):
            meant = {key: suggestion(key.lower(), TABLES, cutoff=0.8) for key in read_toml(local) if key not in TABLES}
            return [f"{local} is not used: {key!r} is no table of ours.{hint}" for key, hint in meant.items() if hint]
    return []


def _is_users_own(path: Path) -> bool:
    return path.resolve() == (paths.user_config() / "config.toml").resolve()


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        tables = {key: value for key, value in read_toml(path).items() if key in TABLES and isinstance(value, dict)}
        if not all(isinstance(keys, str) for keys in tables.get("keys", {}).values()):
            del tables["keys"]  # editors have one too, with a table for each mode
        return bool(tables)
    except UserError:
        pass
    try:  # a broken file is ours if it opens one of our tables
        return bool(re.search(rf"(?m)^\s*\[\s*({'|'.join(TABLES)})\s*[].]", read_text(path)))
    except UserError:
        return True  # it cannot be read at all, and the user should hear why
