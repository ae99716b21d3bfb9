"""Where themes are. Quick to import."""

from pathlib import Path

from tui_console.base import paths
from tui_console.config.options import Options
from tui_console.config.trust import is_trusted


def theme_folders(options: Options) -> list[Path]:
    """A theme in a later folder replaces one of the same name in an earlier folder."""
    local = [options.folder / "themes"] if is_trusted(options) else []
    return [paths.bundled("themes"), paths.user_config() / "themes", *local]


def theme_files(options: Options) -> dict[str, Path]:
    return {path.stem: path for folder in theme_folders(options) for path in sorted(folder.glob("*.toml"))}
