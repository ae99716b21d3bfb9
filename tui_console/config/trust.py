"""Decides which config file applies, and whether the working folder may be used. Quick to import."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from tui_console.base import paths
from tui_console.base.errors import UserError, suggestion
from tui_console.base.files import Memory, read_text, read_toml
from tui_console.config.options import Options

TABLES = ("console", "model", "plugins", "servers", "roles", "keys", "lint")


def is_trusted(options: Options) -> bool:
    return options.trust or bool(Memory("trusted").get(str(options.folder.resolve())))


def remember_trust(folder: Path) -> None:
    Memory("trusted").set(str(folder.resolve()), True)


def needs_asking(options: Options) -> bool:
    """Whether the working folder has a config.toml of ours that the user has not yet agreed to."""
    return _is_undecided(options) and _is_ours(options.folder / "config.toml")


def screen_should_ask(options: Options) -> bool:
    """Whether the screen asks for trust. Unlike a script, it also does where the folder has only plugins."""
    plugins = options.folder / "plugins"
    has_code = any(any(plugins.glob(pattern)) for pattern in ("[!_.]*.py", "[!_.]*.zip", "[!_.]*/*.py"))
    is_users = has_code and plugins.resolve() != paths.bundled("plugins")
    return needs_asking(options) or (is_users and _is_undecided(options))


def named_config(options: Options) -> Path | None:
    """Give the file that `--config` names, if it is in our own format and not another client's."""
    if not options.config or options.config.suffix.lower() != ".toml":
        return None
    path = options.folder / options.config
    with suppress(UserError):
        if _is_codex(read_toml(path)):
            return None
    return path


def config_path(options: Options) -> Path:
    """Give the TOML file that is read and that changes are saved to. It may not exist."""
    if named := named_config(options):
        return named
    local = options.folder / "config.toml"
    return local if is_trusted(options) and _is_ours(local) else paths.user_config() / "config.toml"


def near_misses(options: Options) -> list[str]:
    """Say why a trusted folder's config.toml is passed over, if it is ours but for the spelling of its tables."""
    local = options.folder / "config.toml"
    with suppress(UserError):
        if local.is_file() and is_trusted(options) and not _is_ours(local):
            meant = {key: suggestion(key.lower(), TABLES, cutoff=0.8) for key in read_toml(local) if key not in TABLES}
            return [f"{local} is not used: {key!r} is no table of ours.{hint}" for key, hint in meant.items() if hint]
    return []


def _is_undecided(options: Options) -> bool:
    is_users_own = (options.folder / "config.toml").resolve() == (paths.user_config() / "config.toml").resolve()
    return not (is_users_own or named_config(options) or is_trusted(options))


def _is_codex(document: dict[str, Any]) -> bool:
    """Whether a config.toml is Codex's, which may also have a `plugins` table and a `model` key."""
    has_ours = any(isinstance(document.get(table), dict) for table in TABLES if table != "plugins")
    return "mcp_servers" in document and not has_ours


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        document = read_toml(path)
        tables = {key: value for key, value in document.items() if key in TABLES and isinstance(value, dict)}
        if not all(isinstance(keys, str) for keys in tables.get("keys", {}).values()):
            del tables["keys"]  # editors have one too, with a table for each mode
        return bool(tables) and not _is_codex(document)
    except UserError:
        pass
    try:  # a broken file is ours if it opens one of our tables
        return bool(re.search(rf"(?m)^\s*\[\s*({'|'.join(TABLES)})\s*[].]", read_text(path)))
    except UserError:
        return True  # it cannot be read at all, and the user should hear why
