"""Keeps our own and the libraries' logging off the terminal, in a rotating file with secrets masked."""

import logging
from contextlib import suppress
from logging.handlers import RotatingFileHandler

from tui_console.base import paths
from tui_console.base.text import printable
from tui_console.secrets.masking import Secrets


class _Masked(logging.Formatter):
    def __init__(self, secrets: Secrets) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        return printable(self._secrets.mask(super().format(record), "file"))


def log_to_file(secrets: Secrets) -> None:
    handler: logging.Handler = logging.NullHandler()
    with suppress(OSError):  # a home that cannot be written to should not stop a command
        paths.user_logs().mkdir(mode=0o700, parents=True, exist_ok=True)
        path = paths.user_logs() / "tuiconsole.log"
        handler = RotatingFileHandler(path, maxBytes=1_000_000, backupCount=3, encoding="utf-8", delay=True)
    handler.setFormatter(_Masked(secrets))
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
