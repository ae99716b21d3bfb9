"""Says where the console keeps things."""

import os
from pathlib import Path

import platformdirs

APP = "tuiconsole"
VERSION = "0.2.0"
CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR")
"""They say where the certificates of a private authority are."""


def user_config() -> Path:
    """Holds the user's config.toml, .env and themes/."""
    return platformdirs.user_config_path(APP, appauthor=False)


def user_data() -> Path:
    """Holds chats, installed plugins, tokens and remembered answers."""
    return platformdirs.user_data_path(APP, appauthor=False)


def user_cache() -> Path:
    """Holds what can be made again."""
    return platformdirs.user_cache_path(APP, appauthor=False)


def user_logs() -> Path:
    return platformdirs.user_log_path(APP, appauthor=False)


def bundled(folder: str) -> Path:
    """Find the shipped `plugins` or `themes`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def resolve_path(text: str, base: Path) -> Path:
    """Read a path as the user wrote it: `~` is the home folder, and a relative one starts at `base`."""
    return base / os.path.expanduser(text)  # noqa: PTH111  Path.expanduser raises for an unknown user
