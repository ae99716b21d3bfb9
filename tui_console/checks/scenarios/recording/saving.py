"""Saves steps as a new scenario, which starts the same plugins and servers as the console that they came from."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tui_console.base.errors import UserError
from tui_console.base.files import saving
from tui_console.checks import SUFFIX
from tui_console.checks.scenarios.format.discovery import project_folder
from tui_console.checks.scenarios.format.references import relative, relocated
from tui_console.checks.scenarios.format.scenario import VERSION, Recording
from tui_console.checks.scenarios.format.writing import to_toml
from tui_console.config.config import Config
from tui_console.console.console import Console
from tui_console.secrets import shapes
from tui_console.tools.tool import Json

MAX_NAME = 100


def save_steps(
    console: Console, name: str, steps: Sequence[Json], recordings: Sequence[Recording] = (), **top: Any
) -> Path:
    """Writes NAME.scenario.toml, with `top` as further keys. It replaces no file. Raises UserError."""
    path = path_for(name, console.config.options.folder)
    text = to_toml({"version": VERSION, **setup_keys(console, path.parent), **top, "step": steps}, recordings)
    if path.exists():
        raise UserError(f"{path} exists already. Choose another name, or delete it.")
    with saving(path), path.open("x", encoding="utf-8", newline="\n") as file:
        file.write(text)
    return path


def path_for(name: str, folder: Path) -> Path:
    stem = "-".join(name.strip().removesuffix(".toml").removesuffix(".scenario").split())
    if not re.fullmatch(rf"\w[\w.-]{{0,{MAX_NAME - 1}}}", stem):
        raise UserError(f"A test's name is up to {MAX_NAME} letters, digits, spaces, dots, dashes and underscores.")
    home = next(filter(Path.is_dir, [folder / "tests/scenarios", folder / "scenarios", folder / "tests"]), folder)
    return home / f"{stem}{SUFFIX}"


def setup_keys(console: Console, home: Path) -> Json:
    """Gives the keys that name the sources, for a file in the folder `home`."""
    options, sources = console.config.options, console.toolbox.sources
    is_found = all(project_folder(home, working) == options.folder.resolve() for working in (home, options.folder))
    ready = sorted(name for name, source in sources.items() if source.state == "ready")
    is_partial = any(source.state not in ("ready", "off") for source in sources.values())
    keys = {
        "folder": not is_found and relative(options.folder, home),
        "config": options.config and relative(options.folder / options.config, home),
        "plugins": [relocated(reference, options.folder, home) for reference in options.plugins],
        "mcp": [_without_secrets(target, console.config) for target in options.mcp],
        "only": ready if is_partial else list(options.only),
    }
    return {key: value for key, value in keys.items() if value}


def _without_secrets(target: str, config: Config) -> str:
    """Replaces each secret with the variable that holds it."""
    for name, value in sorted(config.env.items(), key=lambda item: -len(item[1])):
        if len(value) >= 8 and shapes.is_secret(name, value):
            target = target.replace(value, f"${{{name}}}")
    if config.secrets.mask(target, "file") != target or shapes.find(target, is_setting=True):
        raise UserError(
            "A server that was given with --mcp has a secret in its command or address, which would end up in the "
            "file. Put the secret in .env, or move the server to config.toml, and save again."
        )
    return target
