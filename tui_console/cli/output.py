"""Prints for the commands without a screen. Whatever is printed passes the mask, whoever prints it."""

import io
import json
import os
import sys
from typing import Any

from tui_console.base.text import one_line, printable
from tui_console.secrets.masking import Secrets
from tui_console.tools.tool import Result


class _MaskedStream(io.TextIOWrapper):
    def __init__(self, stream: io.TextIOWrapper, secrets: Secrets) -> None:
        encoding = stream.encoding if stream.isatty() else "utf-8"
        super().__init__(stream.buffer, encoding, "replace", line_buffering=True)
        self.secrets = secrets

    def write(self, text: str) -> int:
        super().write(self.secrets.mask(text))
        return len(text)

    def close(self) -> None:
        """Leave the stream beneath open, since the interpreter still has it."""
        self.flush()


def take_over_streams() -> None:
    """Make stdout and stderr UTF-8 where they are not a terminal, and mask the environment's secrets in them."""
    secrets = Secrets()
    secrets.learn(os.environ)
    if isinstance(sys.stdout, io.TextIOWrapper) and isinstance(sys.stderr, io.TextIOWrapper):
        sys.stdout, sys.stderr = _MaskedStream(sys.stdout, secrets), _MaskedStream(sys.stderr, secrets)


def mask_with(secrets: Secrets) -> None:
    """From now on, mask a console's secrets, which take in those of its settings and calls."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, _MaskedStream):
            stream.secrets = secrets


def show(text: str, end: str = "\n") -> None:
    """Print outside text to stdout."""
    print(printable(text), end=end, flush=True)


def show_result(result: Result) -> None:
    pictures = [f"[{image.mime}, {len(image.data) * 3 // 4:,} bytes]" for image in result.images]
    show("\n".join(filter(None, [result.text.removesuffix("\n"), *pictures])))


def show_json(data: Any) -> None:
    try:
        text = json.dumps(data, allow_nan=False)
    except ValueError:  # JSON has no NaN, so it becomes a string
        text = json.dumps(json.loads(json.dumps(data), parse_constant=str))
    print(text, flush=True)


def show_status(text: str) -> None:
    """Show progress on a terminal's last line, in place of the last such text. Empty text clears it."""
    if sys.stderr.isatty():
        print(f"\r\x1b[K{one_line(text, 78)}", end="\r", file=sys.stderr, flush=True)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
