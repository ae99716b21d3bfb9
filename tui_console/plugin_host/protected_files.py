"""Lists the files through which the console could be steered, so that file tools treat them with care."""

from collections.abc import Iterable
from pathlib import Path

from tui_console.api.context import ConsoleFiles
from tui_console.base import paths
from tui_console.config.config import Config
from tui_console.config.variables import env_files


def console_files(config: Config, plugin_code: Iterable[Path]) -> ConsoleFiles:
    """Includes what would be used at the next start, if it were written now."""
    folder, named = config.options.folder, config.options.config
    settings = [config.path, folder / "config.toml", folder / ".env", *env_files(config.options)]
    settings += [paths.user_config(), paths.user_data(), *([folder / named] if named else [])]
    code = [folder / "plugins", folder / ".venv", paths.bundled("plugins"), Path(__file__).parents[1]]
    code += [paths.user_cache(), *plugin_code]
    return ConsoleFiles(*(sorted({str(path.resolve()) for path in paths}) for paths in (settings, code)))
