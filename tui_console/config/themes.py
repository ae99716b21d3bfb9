"""Finds the theme files. Quick to import."""

from pathlib import Path

from tui_console.base import paths
from tui_console.config.options import Options
from tui_console.config.trust import is_trusted


def theme_folders(options: Options) -> list[Path]:
    """List the folders of themes. A theme in a later one replaces its namesake in an earlier one."""
    local = [options.folder / "themes"] if is_trusted(options) else []
    return [paths.bundled("themes"), paths.user_config() / "themes", *local]


def theme_files(options: Options) -> dict[str, Path]:
    return {path.stem: path for folder in theme_folders(options) for path in sorted(folder.glob("*.toml"))}
